//! JavaScript tools and extensions, on the binary's own engine.
mod extensions;
#[path = "../../../../native/src/script.rs"]
mod native;
mod tools;

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use futures::stream::LocalBoxStream;
use loopscope_toolkit::script::Sandbox;
use world::Clock;
use world::script::{Script, Signal};

/// Real sleeps, on threads.
struct Timers;

#[async_trait::async_trait(?Send)]
impl Clock for Timers {
    fn now(&self) -> u64 {
        0
    }
    async fn sleep(&self, ms: u32) {
        let (wake, woken) = futures::channel::oneshot::channel::<()>();
        std::thread::spawn(move || {
            std::thread::sleep(Duration::from_millis(ms.into()));
            drop(wake);
        });
        let _ = woken.await;
    }
    fn random(&self) -> f64 {
        0.5
    }
    fn local_time(&self) -> String {
        String::new()
    }
}

/// The engine, with a count of its programs.
#[derive(Default)]
struct Counted(Cell<u32>);

impl Script for Counted {
    fn start(&self, program: &str, input: String) -> LocalBoxStream<'static, Signal> {
        self.0.update(|count| count + 1);
        native::QuickJs.start(program, input)
    }
}

fn sandbox() -> Sandbox {
    Sandbox { script: Rc::new(native::QuickJs), clock: Rc::new(Timers) }
}
