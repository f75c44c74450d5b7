//! Clocks that stand still, for tests.

use async_trait::async_trait;

use crate::Clock;

const EPOCH: &str = "1970-01-01T00:00:00+00:00";

/// No wait ends, so nothing times out.
pub struct Frozen;

#[async_trait(?Send)]
impl Clock for Frozen {
    fn now(&self) -> u64 {
        0
    }
    async fn sleep(&self, _: u32) {
        std::future::pending().await
    }
    fn random(&self) -> f64 {
        0.5
    }
    fn local_time(&self) -> String {
        EPOCH.into()
    }
}

/// Every wait is over at once, so what isn't ready times out.
pub struct Hasty;

#[async_trait(?Send)]
impl Clock for Hasty {
    fn now(&self) -> u64 {
        0
    }
    async fn sleep(&self, _: u32) {}
    fn random(&self) -> f64 {
        0.5
    }
    fn local_time(&self) -> String {
        EPOCH.into()
    }
}
