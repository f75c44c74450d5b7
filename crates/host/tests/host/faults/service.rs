//! Model services and a shop, which fail at random and echo the key when they do.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use async_trait::async_trait;
use fastrand::Rng;
use futures::{StreamExt, future, stream};
use serde_json::{Value, json};
use world::{Clock, Http, HttpError, Request, Response};

use super::{APIS, rules, streams};
use crate::fuzz::{garble, mutate};
use crate::world::Timers;

pub const SECRET: &str = "sk-test-4f9a1c7e2b";
pub const ANSWER: &str = "All done, 谢谢.";

pub struct Service {
    /// That of the tab which is open.
    pub clock: RefCell<Rc<Timers>>,
    /// From now on nothing fails, and the model just answers.
    pub is_well: Cell<bool>,
    /// The ticket of each write that has reached the shop.
    pub writes: RefCell<Vec<Value>>,
    random: RefCell<Rng>,
}

/// What tells one write's arguments from another's.
pub fn ticket(arguments: &str) -> Value {
    serde_json::from_str::<Value>(arguments).unwrap_or_default()["ticket"].clone()
}

impl Service {
    pub fn new(random: Rng) -> Self {
        Self { clock: RefCell::default(), is_well: false.into(), writes: RefCell::default(), random: random.into() }
    }

    fn reply(&self, api: &str, random: &mut Rng) -> String {
        let count = if self.is_well.get() { 0 } else { random.choice([0, 1, 1, 2, 3]).unwrap() };
        let call = |index| streams::Call {
            // Some services number the calls of each reply from the start.
            id: format!("call_{}", if random.bool() { index } else { random.u32(..) }),
            name: random.choice(["look", "look", "pay", "pay", "pay", "refund", "no such tool"]).unwrap(),
            arguments: if random.u8(..12) > 0 { json!({"ticket": random.u32(..)}) } else { json!([1]) },
        };
        let calls: Vec<_> = (0..count).map(call).collect();
        let text = if self.is_well.get() { ANSWER } else { random.choice([ANSWER, ANSWER, " ", ""]).unwrap() };
        let mut events = streams::events(api, text, &calls);
        let (at, other) = (random.usize(..events.len()), random.usize(..events.len()));
        let fault = if self.is_well.get() { u8::MAX } else { random.u8(..20) };
        match fault {
            0 => _ = events.remove(at),
            1 => events.insert(other, events[at].clone()),
            2 => events.swap(at, other),
            3 | 4 => mutate(random, &mut events[at]),
            5 => events.insert(at, json!({"type": "error", "error": {"message": format!("Overloaded for {SECRET}")}})),
            _ => {}
        }
        let body: String = events.iter().map(|event| format!("data: {event}\n\n")).collect();
        if fault == 6 { garble(random, &body) } else { body }
    }

    /// Sends `body` in three pieces, unless it is cut, reset or stalled on the way.
    fn deliver(&self, status: u16, kind: &str, body: String, echo: &str, random: &mut Rng) -> Response {
        let (mut body, fault) = (body.into_bytes(), if self.is_well.get() { u8::MAX } else { random.u8(..20) });
        if fault < 3 {
            body.truncate(random.usize(..=body.len()));
        }
        let end = match fault {
            0 => stream::pending().boxed_local(),
            1 => stream::iter([Err(HttpError::Network(format!("Reset for {echo}.")))]).boxed_local(),
            _ => stream::empty().boxed_local(),
        };
        let last = body.split_off(random.usize(..=body.len()));
        let middle = body.split_off(random.usize(..=body.len()));
        let clock = self.clock.borrow().clone();
        let pieces = stream::iter([body, middle, last]).then(move |piece| {
            let clock = clock.clone();
            async move {
                clock.sleep(20).await;
                Ok(piece)
            }
        });
        let headers = [("content-type", kind), ("retry-after", "2"), ("x-echo", echo)];
        let headers = headers.map(|(name, value)| (name.into(), value.into())).into();
        Response { status, headers, body: pieces.chain(end).boxed_local() }
    }
}

#[async_trait(?Send)]
impl Http for Service {
    async fn send(&self, request: Request) -> Result<Response, HttpError> {
        let mut random = self.random.borrow_mut().fork();
        let api = APIS.into_iter().find(|api| request.url.starts_with(&format!("https://{api}.")));
        assert_eq!(request.headers.iter().any(|(_, value)| value.contains(SECRET)), api.is_some());
        assert!(!request.body.contains(SECRET) && !request.url.contains(SECRET));
        match api {
            Some(api) => rules::check(api, &request.body).unwrap_or_else(|why| panic!("{why}: {}", request.body)),
            None if request.method == "POST" => self.writes.borrow_mut().push(ticket(&request.body)),
            None => {}
        }
        // The shop has no key to echo.
        let echo = if api.is_some() { SECRET } else { "you" };
        let error = json!({"error": {"message": format!("Not for {echo}.")}}).to_string();
        let (status, kind, body) = match (if self.is_well.get() { u8::MAX } else { random.u8(..30) }, api) {
            (0, _) => future::pending().await,
            (1, _) => return Err(HttpError::Network(format!("No route for {echo}."))),
            (2..7, _) => (random.choice([429, 429, 429, 500, 503, 401]).unwrap(), "application/json", error),
            (_, Some(api)) => (200, "text/event-stream", self.reply(api, &mut random)),
            _ => (200, "text/plain", "A line. ".repeat(random.choice([0, 1, 1, 150]).unwrap())),
        };
        Ok(self.deliver(status, kind, body, echo, &mut random))
    }
}
