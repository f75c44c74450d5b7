//! The real loop, driven by a model that plays given replies, on a clock that only the tests move.

mod bad_calls;
mod context;
#[path = "../../../../tests/support/fuzz.rs"]
mod fuzz;
mod hooks;
mod json;
mod limits;
mod log;
mod output;
mod react;
mod retries;
mod rig;
mod running;
mod tools;
