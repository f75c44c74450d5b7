//! The checker's verdicts and its messages.

mod agrees_with_jsonschema;
#[path = "../../../../tests/support/fuzz.rs"]
mod fuzz;
mod messages;
