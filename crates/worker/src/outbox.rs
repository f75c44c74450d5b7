//! Decides when events cross to the page.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use protocol::Event;
use wasm_bindgen::prelude::*;
use web_sys::{MessageChannel, MessagePort};

use crate::batch::{Batch, is_urgent};
use crate::clock::Timer;
use crate::scope;

/// The least time until the next batch that nobody waits for, after one in which so many `turns` started. When they go
/// by faster than anyone reads, drawing them would only slow the run down.
fn gap_ms(turns: u32) -> u32 {
    match turns {
        0..=1 => 50,
        2..=10 => 200,
        _ => 500,
    }
}

/// Posts the first event after a quiet spell at once, and later ones in batches.
pub struct Outbox {
    batch: RefCell<Batch>,
    /// Runs from the last batch until the next is due. `None` in a quiet spell.
    gap: RefCell<Option<Timer>>,
    /// A message to ourselves flushes after this task and its microtasks, without the least delay of a nested timer.
    wake: MessagePort,
    woken: Cell<bool>,
    /// How many turns have started since the last batch.
    turns: Cell<u32>,
    flush: Closure<dyn Fn()>,
}

impl Outbox {
    pub fn new() -> Result<Rc<Self>, JsValue> {
        let channel = MessageChannel::new()?;
        let outbox = Rc::<Self>::new_cyclic(|outbox| {
            let outbox = outbox.clone();
            let flush = Closure::new(move || outbox.upgrade().iter().for_each(|outbox| outbox.flush()));
            let (batch, gap, woken, turns) = Default::default();
            Self { batch, gap, wake: channel.port1(), woken, turns, flush }
        });
        channel.port2().set_onmessage(Some(outbox.flush.as_ref().unchecked_ref()));
        Ok(outbox)
    }

    pub fn push(&self, event: Event) {
        self.turns.update(|turns| turns + u32::from(matches!(event, Event::TurnStart(_))));
        if (is_urgent(&event) || self.gap.borrow().is_none()) && !self.woken.replace(true) {
            self.wake.post_message(&JsValue::NULL).expect("null can be posted");
        }
        if let Some(full) = self.batch.borrow_mut().push(event) {
            post(full);
        }
    }

    pub fn flush(&self) {
        self.woken.set(false);
        let posted = self.batch.borrow_mut().take().map(post).is_some();
        let gap = gap_ms(self.turns.take());
        self.gap.replace(posted.then(|| Timer::start(gap, self.flush.as_ref().unchecked_ref())));
    }
}

fn post(message: String) {
    scope().post_message(&message.into()).expect("text can be posted");
}
