//! Each module, through its JSON.

mod calculator;
mod compare;
mod edit;
#[path = "../../../../tests/support/fuzz.rs"]
mod fuzz;
mod import;
mod openapi;
mod prices;
mod yaml;
