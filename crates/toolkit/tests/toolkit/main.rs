//! Tools and hooks, alone and in the real loop.

mod context;
#[path = "../../../../tests/support/fuzz.rs"]
mod fuzz;
mod guards;
mod http;
mod http_templates;
mod local;
mod mcp;
mod memory;
mod played;
mod script;
mod support;
mod workspace;
