//! Origins, bodies and secrets.

mod http;
mod secrets;
