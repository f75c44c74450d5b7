//! The host in a module Web Worker, started by `public/worker.js`. Messages are JSON text: the page sends one
//! [`Setup`] and then commands, and the worker posts arrays of events. A file to import comes as its bytes.
//!
//! It is built twice, from `src/bin`. The lean build loads first, and hands over to the full one when an agent needs
//! the [`Extras`].

mod batch;
mod clock;
mod evaluate;
mod health;
mod http;
mod idb;
mod local;
mod modules;
mod outbox;
mod script;
mod shelf;
mod store;

use std::rc::Rc;

use futures::channel::mpsc::UnboundedSender;
use host::{Extras, Services};
use protocol::{Command, Event, Setup};
use wasm_bindgen::prelude::*;
use web_sys::DedicatedWorkerGlobalScope;

pub use crate::evaluate::Evaluator;
use crate::outbox::Outbox;

#[wasm_bindgen]
extern "C" {
    /// Raises the Worker's `error` event in the page.
    #[wasm_bindgen(js_name = reportError)]
    fn report_error(error: JsError);
}

/// A running host.
#[wasm_bindgen]
pub struct Host {
    commands: UnboundedSender<Command>,
    outbox: Rc<Outbox>,
}

impl Host {
    /// Starts it without the extras. When they are needed it ends, and gives `hand_over` the commands for its
    /// successor.
    pub fn lean(setup: &str, load: js_sys::Function, hand_over: js_sys::Function) -> Result<Self, JsValue> {
        Self::start(setup, load, |outbox, _| {
            Extras::Elsewhere(Box::new(move |commands| {
                outbox.flush();
                let json = |command| JsValue::from(serde_json::to_string(command).expect("commands are plain data"));
                let _ = hand_over.call1(&JsValue::NULL, &commands.iter().map(json).collect::<js_sys::Array>());
            }))
        })
    }

    /// Starts it with the extras.
    pub fn full(setup: &str, load: js_sys::Function) -> Result<Self, JsValue> {
        let (script, shelf) = (Rc::new(script::QuickJs::default()), Rc::new(shelf::IndexedShelf::default()));
        Self::start(setup, load, |_, user| Extras::linked(Services { script, shelf, user: user.into(), folder: None }))
    }

    /// `load` takes a module's name and a number, and resolves with a fresh copy of its exports.
    fn start(
        setup: &str,
        load: js_sys::Function,
        extras: impl FnOnce(Rc<Outbox>, &str) -> Extras,
    ) -> Result<Self, JsValue> {
        std::panic::set_hook(Box::new(|panic| report_error(JsError::new(&panic.to_string()))));
        let outbox = Outbox::new()?;
        let Setup { token, backend, page, lessons, server, origin, forget } = serde_json::from_str(setup)
            .map_err(|error| JsError::new(&format!("The worker's first message must be its setup: {error}")))?;
        let fetch = http::Fetch { token, server, origin, embedded: page };
        let http: Rc<dyn world::Http> = if lessons { Rc::new(host::Offline::default()) } else { Rc::new(fetch) };
        let world = host::World {
            http: Rc::new(local::WithLocal(http)),
            clock: Rc::new(clock::Timers),
            modules: Rc::new(modules::Imports::new(load)),
            store: if lessons || forget { None } else { Some(Rc::new(store::Indexed::open())) },
            spawn: Rc::new(wasm_bindgen_futures::spawn_local),
            extras: extras(outbox.clone(), if lessons { "lessons" } else { host::LOCAL_USER }),
            backend,
            page,
            paced: !lessons,
        };
        let events = outbox.clone();
        Ok(Self { commands: host::start(world, move |event| events.push(event)), outbox })
    }
}

#[wasm_bindgen]
impl Host {
    /// Passes on a command.
    pub fn send(&self, command: &str) -> Result<(), JsError> {
        self.pass(serde_json::from_str(command).map_err(|error| format!("The worker couldn't read a command: {error}")))
    }

    /// Imports a file, which is too large for the page to make a command of.
    pub fn import(&self, file: Vec<u8>) -> Result<(), JsError> {
        self.pass(
            String::from_utf8(file)
                .map(Command::Import)
                .map_err(|_| "The file isn't UTF-8 text. Save it as UTF-8.".into()),
        )
    }

    fn pass(&self, command: Result<Command, String>) -> Result<(), JsError> {
        match command {
            Ok(command) => self.commands.unbounded_send(command).map_err(|_| JsError::new("The host has ended."))?,
            Err(why) => self.outbox.push(Event::Problem(why)),
        }
        Ok(())
    }
}

fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}

/// The words of something that JavaScript threw.
fn describe(error: &JsValue) -> String {
    let message = error.dyn_ref::<js_sys::Error>().map(|error| error.message().into());
    message.or_else(|| error.as_string()).unwrap_or_else(|| "no reason given".into())
}
