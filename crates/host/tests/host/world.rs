//! A clock, a store and a network in memory.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use async_trait::async_trait;
use futures::channel::oneshot;
use serde_json::{Value, json};
use world::{Clock, Http, HttpError, Lines, Modules, Request, Response, Store};

thread_local! {
    /// Shared by a test's hosts, so that their conversations get different ids.
    static CHANCE: RefCell<fastrand::Rng> = const { RefCell::new(fastrand::Rng::with_seed(1)) };
}

/// Its time moves from one timer to the next, when it is told to.
#[derive(Default)]
pub struct Timers {
    pub elapsed: Cell<u64>,
    timers: RefCell<Vec<(u64, oneshot::Sender<()>)>>,
}

impl Timers {
    /// Fires the next timer. False if there is none.
    pub fn tick(&self) -> bool {
        let mut timers = self.timers.borrow_mut();
        timers.retain(|(_, timer)| !timer.is_canceled());
        let Some(next) = (0..timers.len()).min_by_key(|index| timers[*index].0) else { return false };
        self.elapsed.set(timers.remove(next).0);
        true
    }
}

#[async_trait(?Send)]
impl Clock for Timers {
    fn now(&self) -> u64 {
        1_790_000_000_000 + self.elapsed.get()
    }

    async fn sleep(&self, ms: u32) {
        if ms > 0 {
            let (timer, fired) = oneshot::channel();
            self.timers.borrow_mut().push((self.elapsed.get() + u64::from(ms), timer));
            let _ = fired.await;
        }
    }

    fn random(&self) -> f64 {
        CHANCE.with_borrow_mut(fastrand::Rng::f64)
    }

    fn local_time(&self) -> String {
        "2026-09-21T14:13:20+00:00".into()
    }
}

/// Its lines, its summary and its title.
type File = (String, String, Option<String>);

/// Keeps each conversation as one file, whose length is its revision.
#[derive(Default)]
pub struct Files {
    pub files: RefCell<BTreeMap<String, File>>,
    pub full: Cell<bool>,
    /// Appends never finish.
    pub stuck: Cell<bool>,
    /// Appends take a while on this clock.
    pub slow: RefCell<Option<Rc<Timers>>>,
    pub unavailable: Cell<bool>,
    pub wire_reads: Cell<usize>,
}

impl Files {
    pub fn text(&self, id: &str) -> String {
        self.files.borrow()[id].0.clone()
    }

    pub fn put(&self, id: &str, text: impl Into<String>) {
        self.files.borrow_mut().entry(id.into()).or_default().0 = text.into();
    }
}

#[async_trait(?Send)]
impl Store for Files {
    async fn append(&self, id: &str, revision: u64, lines: Lines) -> Result<u64, String> {
        if self.stuck.get() {
            std::future::pending::<()>().await;
        } else if self.full.get() {
            return Err("The disk is full.".into());
        }
        let slow = self.slow.borrow().clone();
        if let Some(clock) = slow {
            clock.sleep(30).await;
        }
        let mut files = self.files.borrow_mut();
        let (text, summary, _) = files.entry(id.into()).or_default();
        if text.len() as u64 != revision {
            return Err("Another tab changed this conversation.".into());
        }
        text.extend([lines.entries, lines.wires]);
        *summary = lines.summary;
        Ok(text.len() as u64)
    }

    async fn entries(&self, id: &str) -> Result<Option<(String, u64)>, String> {
        if self.unavailable.get() {
            return Err("Storage is blocked.".into());
        }
        Ok(self.files.borrow().get(id).map(|(text, ..)| (text.clone(), text.len() as u64)))
    }

    async fn wires(&self, id: &str) -> Result<String, String> {
        self.wire_reads.set(self.wire_reads.get() + 1);
        Ok(self.text(id))
    }

    async fn list(&self) -> Result<Vec<(String, String, Option<String>)>, String> {
        Ok(self.files.borrow().iter().map(|(id, file)| (id.clone(), file.1.clone(), file.2.clone())).collect())
    }

    async fn rename(&self, id: &str, title: &str) -> Result<(), String> {
        self.files.borrow_mut().get_mut(id).ok_or("No such conversation.")?.2 = Some(title.into());
        Ok(())
    }

    async fn delete(&self, id: &str) -> Result<(), String> {
        self.files.borrow_mut().remove(id);
        Ok(())
    }
}

/// Answers with the responses that it was given, in order; once they run out, never.
#[derive(Default)]
pub struct Network {
    pub requests: RefCell<Vec<Request>>,
    responses: RefCell<VecDeque<(u16, String)>>,
}

impl Network {
    pub fn answer(&self, status: u16, body: impl ToString) {
        self.responses.borrow_mut().push_back((status, body.to_string()));
    }

    fn stream(&self, delta: Value, finish: &str) {
        let usage = json!({"prompt_tokens": 1000, "completion_tokens": 100});
        let chunk = json!({"choices": [{"index": 0, "delta": delta, "finish_reason": finish}], "usage": usage});
        self.answer(200, format!("data: {chunk}\n\ndata: [DONE]\n\n"));
    }

    /// A chat completion that says `text`.
    pub fn say(&self, text: &str) {
        self.stream(json!({"content": text}), "stop");
    }

    /// A chat completion that makes these calls.
    pub fn call(&self, calls: &[(&str, Value)]) {
        let calls = calls.iter().enumerate().map(|(index, (name, arguments))| {
            json!({"index": index, "id": format!("c{index}"), "function": {"name": name, "arguments": arguments.to_string()}})
        });
        self.stream(json!({"tool_calls": calls.collect::<Vec<_>>()}), "tool_calls");
    }

    pub fn last(&self) -> Request {
        self.requests.borrow().last().unwrap().clone()
    }

    pub fn count(&self, path: &str) -> usize {
        self.requests.borrow().iter().filter(|request| request.url.contains(path)).count()
    }
}

#[async_trait(?Send)]
impl Http for Network {
    async fn send(&self, request: Request) -> Result<Response, HttpError> {
        self.requests.borrow_mut().push(request);
        let Some((status, body)) = self.responses.borrow_mut().pop_front() else { return std::future::pending().await };
        Ok(Response::whole(
            status,
            if body.starts_with("data:") { "text/event-stream" } else { "application/json" },
            body,
        ))
    }
}

/// The real modules, with a note of each call.
#[derive(Default)]
pub struct Linked {
    pub calls: RefCell<Vec<String>>,
    /// No module ever arrives.
    pub stuck: Cell<bool>,
}

#[async_trait(?Send)]
impl Modules for Linked {
    async fn call(&self, name: &str, input: Value) -> Result<Value, String> {
        self.calls.borrow_mut().push(name.into());
        if self.stuck.get() {
            std::future::pending::<()>().await;
        }
        modules::call(name, &input)
    }
}

/// These tests run no JavaScript and keep no memory; those of the binary and the page do.
struct Absent;

impl world::script::Script for Absent {
    fn start(&self, _: &str, _: String) -> futures::stream::LocalBoxStream<'static, world::script::Signal> {
        Box::pin(futures::stream::empty())
    }
}

#[async_trait(?Send)]
impl world::shelf::Shelf for Absent {
    async fn read(&self, _: &str, _: u64) -> Result<(u64, Vec<world::shelf::Record>), String> {
        Err("There is no shelf.".into())
    }

    async fn write(&self, _: &str, _: u64, _: Vec<world::shelf::Record>) -> Result<bool, String> {
        Err("There is no shelf.".into())
    }
}

pub fn services() -> loopscope_host::Services {
    let absent = Rc::new(Absent);
    loopscope_host::Services { script: absent.clone(), shelf: absent, user: "local".into(), folder: None }
}
