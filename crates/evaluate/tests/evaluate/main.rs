//! Datasets, assertions and scores, on real hosts with the scripted model.

mod assertions;
mod datasets;
#[path = "../../../../tests/support/fuzz.rs"]
mod fuzz;
mod rig;
mod scores;
