//! A thousand seeded conversations with services that fail, and a user who stops and reloads at any moment.

mod rules;
mod service;
mod streams;

use std::collections::HashSet;
use std::rc::Rc;

use fastrand::Rng;
use loopscope_host::World;
use protocol::*;
use serde_json::{Value, json};

use crate::fuzz::rounds;
use crate::rig::{Rig, replay, send};
use crate::world::Files;
use service::{ANSWER, SECRET, Service};

const APIS: [&str; 4] = ["openai-chat", "openai-responses", "anthropic", "gemini"];
/// No run needs this many timers to end.
const MOST_TICKS: usize = 20_000;

fn model(api: &str) -> Value {
    // Only Claude is held to signing its thinking.
    let name = if api == "anthropic" { "claude-x" } else { "m" };
    json!({"api": api, "base_url": format!("https://{api}.example/v1"), "name": name, "api_key": "${KEY}"})
}

fn agent(api: &str, random: &mut Rng) -> String {
    let tool = |name: &str, method: &str, confirm: bool| {
        let http = json!({"method": method, "url": format!("https://shop.example/{name}")});
        json!({"name": name, "parameters": {"type": "object"}, "http": http, "confirm": confirm})
    };
    let tools = [tool("look", "GET", false), tool("pay", "POST", false), tool("refund", "POST", true)];
    // The small window brings summaries, which are model calls that can fail too.
    let context = json!({"window": random.choice([1500, 100_000, 100_000])});
    json!({"name": "shop", "model": model(api), "instructions": "Help.", "tools": tools, "context": context})
        .to_string()
}

/// A user, with the tab that is open now.
struct Visit {
    tab: Rig,
    service: Rc<Service>,
    source: String,
    /// How many entries the store is known to have.
    safe: usize,
}

impl Visit {
    fn open(source: String, service: Rc<Service>, store: Rc<Files>, reopen: Option<String>) -> Self {
        let mut tab = Rig::with(store, |world| World { http: service.clone(), ..world });
        tab.clock.elapsed.set(service.clock.replace(tab.clock.clone()).elapsed.get());
        tab.store.slow.borrow_mut().iter_mut().for_each(|clock| *clock = tab.clock.clone());
        APIS.iter().for_each(|api| _ = tab.post(Command::Key(model(api), SECRET.into())));
        tab.post(Command::New(Start { reopen, ..Start::of(&source) }));
        assert_eq!(tab.shown.problems, [""; 0]);
        Self { tab, service, source, safe: 0 }
    }

    /// The tab dies with no last word, and another opens its conversation.
    fn reload(self) -> Self {
        let Self { mut tab, service, source, safe } = self;
        let (id, store, before) = (tab.id(), tab.store.clone(), std::mem::take(&mut tab.shown));
        drop(tab);
        assert_no_secret(&before.events);
        let (is_stored, is_slow) = (store.files.borrow().contains_key(&id), store.slow.borrow().is_some());
        let mut next = Self::open(source, service, store, Some(id));
        if is_stored {
            let kept = &next.tab.shown.entries;
            assert!(before.entries.starts_with(kept), "the stored entries aren't those that were shown");
            assert!(kept.len() >= if is_slow { safe } else { before.entries.len() }, "an entry was lost");
            next.safe = kept.len();
        } else {
            assert!(safe == 0 && (is_slow || before.entries.len() == 1), "the conversation was lost");
        }
        next
    }

    fn act(mut self, random: &mut Rng, number: usize) -> Self {
        let tab = &mut self.tab;
        match (random.u8(..12), tab.shown.state.clone()) {
            (0..2, _) => return self.reload(),
            (2, _) => assert_eq!(tab.post(Command::Abort).shown.state, State::Idle, "Stop had to wait"),
            (3, _) => {
                let model = Some(model(random.choice(APIS).unwrap()));
                tab.post(Command::Edit(Edit::Agent { at: None, instructions: None, model }));
            }
            (4, _) if tab.shown.view.rows.iter().any(|row| row.turn().is_some()) => {
                let shown = tab.shown.entries.len();
                tab.ask::<()>(Query::Flush);
                self.safe = shown;
            }
            (5, State::Paused(Pause::Approval { ticket, .. })) => _ = tab.post(Command::Deny(ticket)),
            (6.., State::Paused(Pause::Approval { ticket, .. })) => _ = tab.post(Command::Allow(ticket, None)),
            (6.., State::Paused(_)) => _ = tab.post(Command::Continue),
            (7.., State::Running) => {}
            _ => self.say(&format!("Message {number}."), random.choice([Via::Prompt, Via::Steer]).unwrap()),
        }
        self
    }

    fn say(&mut self, text: &str, via: Via) {
        let entries = &self.tab.post(send(text, via)).shown.entries;
        let is_it = |entry: &Entry| matches!(&entry.body, Body::User(it) | Body::Queued(it) if it.text == text);
        assert!(entries.iter().any(is_it), "a message was lost");
    }

    /// Lets time pass, and agrees to everything, until the run has ended.
    fn see_out(&mut self) {
        for _ in 0..MOST_TICKS {
            match (self.tab.tick(), self.tab.shown.state.clone()) {
                (true, _) => {}
                (false, State::Running) => panic!("the run waits for nothing"),
                (false, State::Paused(Pause::Approval { ticket, .. })) => {
                    _ = self.tab.post(Command::Allow(ticket, None))
                }
                (false, State::Paused(_)) => _ = self.tab.post(Command::Continue),
                (false, _) => return,
            }
        }
        panic!("the run doesn't end");
    }
}

fn assert_no_secret(holder: &impl serde::Serialize) {
    assert!(!serde_json::to_string(holder).unwrap().contains(SECRET), "the key got out");
}

/// Each write that the shop got is a call of its own in the log, and no call started twice.
fn assert_no_write_repeats(entries: &[Entry], mut writes: Vec<Value>) {
    let (mut plan, mut started) = (None, HashSet::new());
    for entry in entries {
        match &entry.body {
            Body::Plan(it) => plan = Some((entry.id, &it.reply.calls)),
            Body::CallStart(start) if !start.read_only => {
                let (id, calls) = plan.unwrap();
                assert!(started.insert((id, start.call)), "a write started twice");
                let ticket = service::ticket(&calls[start.call].arguments);
                writes.iter().position(|write| *write == ticket).map(|at| writes.remove(at));
            }
            _ => {}
        }
    }
    assert_eq!(writes, [Value::Null; 0], "writes that the log doesn't account for");
}

/// Says which conversation failed.
struct Seed(u64);

impl Drop for Seed {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("The seed was {}.", self.0);
        }
    }
}

/// Returns its entries.
fn converse(api: &str, Seed(seed): &Seed) -> Vec<Entry> {
    let mut random = Rng::with_seed(*seed);
    let store = Files { slow: random.bool().then(Rc::default).into(), ..Files::default() };
    let service = Rc::new(Service::new(random.fork()));
    let mut visit = Visit::open(agent(api, &mut random), service.clone(), store.into(), None);
    visit.say("Pay for my order.", Via::Prompt);
    for number in 0..6 {
        (0..random.choice([0, 1, 2, 4, 9, 20]).unwrap()).for_each(|_| _ = visit.tab.tick());
        visit = visit.act(&mut random, number);
    }
    visit.see_out();

    // Whatever has happened, the conversation can go on once the services are well.
    service.is_well.set(true);
    visit.say("Thanks.", Via::Prompt);
    visit.see_out();
    let tab = &mut visit.tab;
    assert_eq!((tab.status(), tab.answer()), (Status::Done, ANSWER));
    assert_eq!((&*tab.shown.problems, &*tab.shown.unstored), (&[][..], &[][..]));
    assert_no_write_repeats(&tab.shown.entries, service.writes.take());
    assert!(!tab.stored().contains(SECRET), "the key was stored");
    if seed % 5 == 0 {
        tab.ask::<Value>(Query::Share { wire: true });
        tab.ask::<Value>(Query::Curl(tab.plan(tab.turns().len() - 1)));
        assert_eq!(replay(&tab.export(), None).unwrap().difference, None);
    }
    visit.safe = visit.tab.shown.entries.len();
    visit.reload().tab.shown.entries
}

/// A quarter of the conversations start on each API.
fn survives(index: usize) {
    let (mut kinds, mut faults) = (Vec::new(), Vec::new());
    for entry in rounds(250).flat_map(|round| converse(APIS[index], &Seed(round * 4 + index as u64))) {
        match entry.body {
            Body::Plan(plan) => kinds.push(plan.reply.error.map(|failure| failure.kind)),
            Body::CallEnd(end) => faults.push(end.result.fault),
            _ => {}
        }
    }
    // The faults did come about.
    for kind in [ErrorKind::Network, ErrorKind::RateLimit, ErrorKind::Auth, ErrorKind::Stopped] {
        assert!(kinds.contains(&Some(kind)), "{kind:?}");
    }
    for fault in [Fault::Failed, Fault::Timeout, Fault::Interrupted, Fault::Invalid, Fault::UnknownTool] {
        assert!(faults.contains(&Some(fault)), "{fault:?}");
    }
    assert!(faults.iter().filter(|fault| fault.is_none()).count() > 100);
}

#[test]
fn conversations_on_chat_completions_survive_any_fault() {
    survives(0);
}

#[test]
fn conversations_on_responses_survive_any_fault() {
    survives(1);
}

#[test]
fn conversations_on_anthropic_survive_any_fault() {
    survives(2);
}

#[test]
fn conversations_on_gemini_survive_any_fault() {
    survives(3);
}
