//! Runs agents over a dataset and judges the runs, for the page and the command line alike.
//!
//! A file is [read](dataset::read) into a table, whose rows are cases. An [`Evaluation`] gives each run a host of its
//! own, as a dry run with its own memory and files, and checks the case's assertions against what that host emitted.

mod assertion;
mod case;
pub mod dataset;
mod driver;
mod estimate;
mod evaluation;
mod export;
mod grader;
mod run;
mod scratch;

pub use driver::Driver;
pub use evaluation::{Bench, Evaluation, Judged, Worlds};
pub use export::export;
pub use scratch::Scratch;
