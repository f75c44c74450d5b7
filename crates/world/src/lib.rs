//! What Loopscope needs from the machine it runs on. The worker and the binary each supply these traits; every crate
//! below them is plain Rust.

mod http;
pub mod script;
pub mod secrets;
pub mod shelf;
pub mod still;
mod store;

use std::pin::pin;

use async_trait::async_trait;
use futures::future::{Either, select};
pub use http::*;
use serde_json::Value;
pub use store::*;

/// Time, and the little chance that retries need.
#[async_trait(?Send)]
pub trait Clock {
    /// Milliseconds since 1970.
    fn now(&self) -> u64;
    /// Waits. Dropping the future frees the timer.
    async fn sleep(&self, ms: u32);
    /// A number in `0.0..1.0`.
    fn random(&self) -> f64;
    /// The time in RFC 3339, with the local offset.
    fn local_time(&self) -> String;

    /// Milliseconds from `start` until now.
    fn since(&self, start: u64) -> u32 {
        self.now().saturating_sub(start).try_into().unwrap_or(u32::MAX)
    }
}

/// The output of `work`, or `None` if `ms` pass first.
pub async fn timeout<T>(clock: &dyn Clock, ms: u32, work: impl Future<Output = T>) -> Option<T> {
    match select(pin!(work), clock.sleep(ms)).await {
        Either::Left((output, _)) => Some(output),
        Either::Right(_) => None,
    }
}

/// Heavy parts that load on first use: plain functions, JSON in and out.
#[async_trait(?Send)]
pub trait Modules {
    /// Calls the module `name`.
    async fn call(&self, name: &str, input: Value) -> Result<Value, String>;
}
