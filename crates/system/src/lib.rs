//! The traits of `world` for a program outside a browser. They need a Tokio runtime. See `docs/library.md`.

mod machine;
mod net;

pub use machine::Machine;
pub use net::{Network, Relayed, cause, is_loopback, send, split_origin};
