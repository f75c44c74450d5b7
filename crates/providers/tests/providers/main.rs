//! The crate as its users meet it: a context goes in, a mock service answers, and a draft comes out.

mod corpus;
mod decoding;
mod endpoints;
mod failures;
#[path = "../../../../tests/support/fuzz.rs"]
mod fuzz;
mod histories;
mod mock;
mod options;
mod samples;
mod schemas;
mod streaming;
