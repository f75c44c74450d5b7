//! A shelf in memory, a scripted embedding service, and a clock that moves only when told to.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use async_trait::async_trait;
pub use futures::executor::block_on;
pub use loopscope_toolkit::memory::*;
pub use protocol::Fact;
pub use serde_json::{Value, json};
use world::shelf::{Record, Shelf};
use world::{Clock, Http, HttpError, Request, Response};

/// Each key's revision and value.
type Scope = BTreeMap<u32, (u64, Vec<u8>)>;

#[derive(Default)]
pub struct World {
    pub scopes: RefCell<BTreeMap<String, Scope>>,
    pub is_broken: Cell<bool>,
    pub now: Cell<u64>,
    pub requests: RefCell<Vec<Request>>,
    /// These answer the next requests; a status of 0 never answers.
    pub answers: RefCell<VecDeque<(u16, &'static str)>>,
}

fn revision_of(scope: &Scope) -> u64 {
    scope.values().map(|(revision, _)| *revision).max().unwrap_or(0)
}

/// Lets another task come in between.
async fn give_way() {
    let mut waited = false;
    std::future::poll_fn(|context| {
        context.waker().wake_by_ref();
        if std::mem::replace(&mut waited, true) { std::task::Poll::Ready(()) } else { std::task::Poll::Pending }
    })
    .await;
}

#[async_trait(?Send)]
impl Shelf for World {
    async fn read(&self, scope: &str, since: u64) -> Result<(u64, Vec<Record>), String> {
        if self.is_broken.get() {
            return Err("The disk is gone.".into());
        }
        let mut scopes = self.scopes.borrow_mut();
        let scope = scopes.entry(scope.into()).or_default();
        let new = scope.iter().filter(|(_, (revision, _))| *revision > since);
        Ok((revision_of(scope), new.map(|(key, (_, value))| (*key, value.clone())).collect()))
    }

    async fn write(&self, scope: &str, revision: u64, records: Vec<Record>) -> Result<bool, String> {
        give_way().await;
        let mut scopes = self.scopes.borrow_mut();
        let scope = scopes.entry(scope.into()).or_default();
        let is_current = revision_of(scope) == revision;
        scope.extend(records.into_iter().filter(|_| is_current).map(|(key, value)| (key, (revision + 1, value))));
        Ok(is_current)
    }
}

/// Its three dimensions are dogs, drinks and all else. It answers in reverse order, and refuses the word "refused".
#[async_trait(?Send)]
impl Http for World {
    async fn send(&self, request: Request) -> Result<Response, HttpError> {
        self.requests.borrow_mut().push(request.clone());
        let answer = self.answers.borrow_mut().pop_front();
        match answer.or(request.body.contains("refused").then_some((400, "Not that."))) {
            Some((0, _)) => return std::future::pending().await,
            Some((status, body)) => return Ok(Response::whole(status, "application/json", body)),
            None => {}
        }
        let body: Value = serde_json::from_str(&request.body).unwrap();
        let data = body["input"].as_array().unwrap().iter().enumerate().rev().map(|(index, text)| {
            let has = |words: [&str; 2]| words.iter().any(|word| text.as_str().unwrap().contains(word));
            let (dog, drink) = (has(["dog", "puppy"]), has(["tea", "beverage"]));
            json!({"index": index, "embedding": ([dog, drink, !dog && !drink].map(u8::from))})
        });
        Ok(Response::whole(200, "application/json", json!({"data": data.collect::<Vec<_>>()}).to_string()))
    }
}

#[async_trait(?Send)]
impl Clock for World {
    fn now(&self) -> u64 {
        self.now.get()
    }
    /// Long enough for anything that isn't stuck.
    async fn sleep(&self, _: u32) {
        for _ in 0..100 {
            give_way().await;
        }
    }
    fn random(&self) -> f64 {
        0.5
    }
    fn local_time(&self) -> String {
        String::new()
    }
}

impl World {
    pub fn new() -> Rc<Self> {
        Rc::default()
    }

    /// The same memory each time, as another process would open it.
    pub fn memory(self: &Rc<Self>, file: Value) -> Rc<Memory> {
        self.of("desk", LOCAL_USER, file)
    }

    pub fn of(self: &Rc<Self>, agent: &str, user: &str, file: Value) -> Rc<Memory> {
        Memory::new(settings(file), agent, user, self.clone(), self.clone(), self.clone())
    }

    pub fn holds(&self, text: &str) -> bool {
        let scopes = self.scopes.borrow();
        scopes.values().flat_map(Scope::values).any(|(_, value)| String::from_utf8_lossy(value).contains(text))
    }
}

pub fn settings(file: Value) -> Settings {
    let settings: Settings = serde_json::from_value(file).unwrap();
    settings.check().unwrap();
    settings
}

pub fn fact(kind: &str, key: &str, text: &str) -> Fact {
    Fact { kind: kind.into(), key: key.into(), text: text.into(), ..Fact::default() }
}

pub fn note(text: &str) -> Fact {
    fact("", "", text)
}

pub fn save(memory: &Memory, facts: impl IntoIterator<Item = Fact>) {
    assert_eq!(block_on(memory.save(facts.into_iter().collect())).problems, [""; 0]);
}

/// The texts of the first five facts.
pub fn find(memory: &Memory, query: &str) -> Vec<String> {
    block_on(memory.search(query, 0, 5)).facts.into_iter().map(|fact| fact.text).collect()
}

pub fn problems(memory: &Memory, query: &str) -> String {
    block_on(memory.search(query, 0, 5)).problems.join(" ")
}
