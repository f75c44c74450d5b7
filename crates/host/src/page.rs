//! Asking the page that embeds the agent, for its tools and its hooks.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use agent::{Calling, Conversation, Hook, Point, Tool, Verdict};
use async_trait::async_trait;
use futures::channel::oneshot;
use protocol::{Edit, Event, Fault, Observation, Offer, Request, Status};
use serde_json::{Map, Value};
use toolkit::script::hook;

use crate::Env;
use crate::session::Session;

type Outcome = Result<String, String>;

/// The requests that wait for the page's reply.
#[derive(Default)]
pub struct Requests {
    made: Cell<u32>,
    open: RefCell<Vec<(u32, oneshot::Sender<Outcome>)>>,
    /// The points at which the page has a hook.
    pub hooks: RefCell<Vec<String>>,
}

impl Requests {
    pub fn are_open(&self) -> bool {
        !self.open.borrow().is_empty()
    }

    pub fn reply(&self, number: u32, outcome: Outcome) {
        self.close(number).map(|waiting| waiting.send(outcome));
    }

    fn close(&self, number: u32) -> Option<oneshot::Sender<Outcome>> {
        let mut open = self.open.borrow_mut();
        let index = open.iter().position(|(open, _)| *open == number)?;
        Some(open.swap_remove(index).1)
    }
}

/// Cancels a request that is dropped before its reply.
struct Waiting<'a>(&'a Env, u32);

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        if self.0.requests.close(self.1).is_some() {
            self.0.emit(Event::Cancel(self.1));
        }
    }
}

pub async fn ask(env: &Env, request: Request) -> Outcome {
    env.requests.made.update(|made| made + 1);
    let (waiting, (sender, reply)) = (Waiting(env, env.requests.made.get()), oneshot::channel());
    env.requests.open.borrow_mut().push((waiting.1, sender));
    env.emit(Event::Request(waiting.1, request));
    reply.await.map_err(|_| "The page didn't answer.")?
}

/// A function of the page.
pub struct PageTool {
    pub name: String,
    pub env: Rc<Env>,
}

#[async_trait(?Send)]
impl Tool for PageTool {
    async fn call(&self, arguments: Value, _: &Calling<'_>) -> Observation {
        let outcome = ask(&self.env, Request::Tool { name: self.name.clone(), arguments: arguments.to_string() }).await;
        let result = outcome.map_or_else(|why| Observation::fault(Fault::Failed, why), Observation::ok);
        Observation { label: "page".into(), ..result }
    }
}

/// Puts values over the file's own `variables`, unless those are a mistake that loading it will name.
pub fn set_variables(file: &mut Value, variables: Map<String, Value>) {
    if let Value::Null | Value::Object(_) = file["variables"] {
        variables.into_iter().for_each(|(name, value)| file["variables"][name] = value);
    }
}

/// Makes the session's agent `file` with the tools and variables that the page offers.
pub async fn take_offer(offer: Offer, file: &Value, session: &Rc<Session>) -> Result<(), String> {
    let mut file = file.clone();
    set_variables(&mut file, offer.variables);
    for tool in offer.tools {
        let mut tools = file["tools"].as_array_mut().map(std::mem::take).unwrap_or_default();
        match (tools.iter_mut().find(|it| it["page"] == true && it["name"] == tool["name"]), tool) {
            // Where the file describes the tool too, it has the last word.
            (Some(Value::Object(known)), Value::Object(keys)) => {
                keys.into_iter().for_each(|(key, value)| _ = known.entry(key).or_insert(value));
            }
            (_, tool) => tools.push(tool),
        }
        file["tools"] = tools.into();
    }
    if file == session.next_info().file { Ok(()) } else { session.edit(Edit::File(file)).await }
}

/// The page's hooks for the agent of this name, if there is a page.
pub fn hook(agent: &str, env: &Rc<Env>) -> Option<Box<dyn Hook>> {
    env.world.page.then(|| Box::new(PageHook { agent: agent.into(), env: env.clone() }) as _)
}

struct PageHook {
    agent: String,
    env: Rc<Env>,
}

#[async_trait(?Send)]
impl Hook for PageHook {
    fn name(&self) -> &str {
        "page"
    }

    async fn at(&self, point: &mut Point<'_>, conversation: &Conversation) -> Verdict {
        let name = hook::name(point);
        if !self.env.requests.hooks.borrow().iter().any(|known| known == name) {
            return Verdict::Pass;
        }
        let event = hook::event(point, conversation).to_string();
        let request = Request::Hook { agent: self.agent.clone(), point: name.into(), event };
        // The host takes no command while it stops a run, so it would never get this reply.
        if matches!(point, Point::RunEnd(end) if end.status != Status::Done) {
            self.env.emit(Event::Request(0, request));
            return Verdict::Pass;
        }
        let changes = ask(&self.env, request).await.map(|json| serde_json::from_str(&json).unwrap_or_default());
        let verdict = changes.and_then(|changes| hook::apply(changes, point));
        verdict.unwrap_or_else(|why| Verdict::Block(format!("Its {name} hook failed. {why}")))
    }
}
