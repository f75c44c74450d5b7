//! The host as a front end meets it: commands in, events out, with the real scripted model and modules.

mod agent_file;
mod examples;
mod faults;
mod forks;
mod format;
#[path = "../../../../tests/support/fuzz.rs"]
mod fuzz;
mod garbled;
mod hand_over;
mod importing;
mod json_schema;
mod models;
mod questions;
mod random;
mod replaying;
mod rig;
mod stepping;
mod storage;
mod teams;
mod world;
