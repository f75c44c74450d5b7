//! A front end for tests.

use std::cell::RefCell;
use std::rc::Rc;

use futures::channel::mpsc::UnboundedSender;
use futures::executor::{LocalPool, block_on};
use futures::task::LocalSpawnExt;
use loopscope_host::{Replayed, World};
use protocol::*;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::world::{Files, Linked, Network, Timers, services};

pub const CALCULATOR: &str = include_str!("../../../../examples/calculator.yaml");
pub const ORDERS: &str = include_str!("../../../../examples/order-desk.yaml");
pub const WEATHER: &str = include_str!("../../../../examples/weather.yaml");
pub const LATE: &str = "Where are orders SF123 and SF124? Tell the customer if one is late.";

/// An agent whose model and tools are on the test network.
pub fn shop() -> Value {
    json!({
        "name": "shop",
        "model": {"base_url": "https://llm.example/v1", "name": "small"},
        "tools": [
            {"name": "look", "parameters": {"type": "object"}, "mock": "found"},
            {"name": "pay", "http": {"method": "POST", "url": "https://shop.example/pay"}, "confirm": false},
        ],
    })
}

/// What a front end knows.
#[derive(Default)]
pub struct Shown {
    pub view: View,
    pub opened: Opened,
    pub state: State,
    pub tree: Tree,
    pub entries: Vec<Entry>,
    pub problems: Vec<String>,
    pub unstored: Vec<String>,
    pub events: Vec<Event>,
}

pub struct Rig {
    pool: LocalPool,
    commands: UnboundedSender<Command>,
    inbox: Rc<RefCell<Vec<Event>>>,
    pub clock: Rc<Timers>,
    pub store: Rc<Files>,
    pub network: Rc<Network>,
    pub modules: Rc<Linked>,
    pub shown: Shown,
}

impl Rig {
    pub fn on(store: Rc<Files>) -> Self {
        Self::with(store, |world| world)
    }

    pub fn with(store: Rc<Files>, change: impl FnOnce(World) -> World) -> Self {
        let (pool, inbox) = (LocalPool::new(), Rc::new(RefCell::new(Vec::new())));
        let (clock, network, modules): (Rc<Timers>, Rc<Network>, Rc<Linked>) = Default::default();
        let (spawner, events) = (pool.spawner(), inbox.clone());
        let world = World {
            http: network.clone(),
            clock: clock.clone(),
            modules: modules.clone(),
            store: Some(store.clone()),
            extras: loopscope_host::Extras::linked(services()),
            spawn: Rc::new(move |task| _ = spawner.spawn_local(task)),
            backend: false,
            page: false,
            paced: true,
        };
        let commands = loopscope_host::start(change(world), move |event| events.borrow_mut().push(event));
        Self { pool, commands, inbox, clock, store, network, modules, shown: Shown::default() }
    }

    pub fn new(source: impl ToString) -> Self {
        let mut rig = Self::on(Rc::default());
        rig.run(Command::New(Start::of(source.to_string())));
        rig
    }

    /// Another tab, or this one after a crash, with the same conversation open.
    pub fn reloaded(&self) -> Self {
        let mut rig = Self::on(self.store.clone());
        rig.run(Command::Open(self.id()));
        rig
    }

    /// Sends a command and lets no time pass.
    pub fn post(&mut self, command: Command) -> &mut Self {
        self.commands.unbounded_send(command).unwrap();
        self.poll();
        self
    }

    fn poll(&mut self) {
        self.pool.run_until_stalled();
        let shown = &mut self.shown;
        for event in self.inbox.take() {
            match event.clone() {
                Event::Opened(opened) => (shown.opened, shown.entries, shown.tree) = (opened, vec![], Tree::default()),
                Event::Entry(entry) => shown.entries.push(entry),
                Event::State(state) => shown.state = state,
                Event::Branches(tree) => shown.tree = tree,
                Event::Problem(why) => shown.problems.push(why),
                Event::Unstored(why) => shown.unstored.push(why),
                _ => {}
            }
            shown.view.apply(event.clone());
            shown.events.push(event);
        }
    }

    /// Lets time pass until the next timer.
    pub fn tick(&mut self) -> bool {
        let ticked = self.clock.tick();
        self.poll();
        ticked
    }

    /// Carries out a command that must succeed, and lets time pass until nothing waits for it.
    pub fn run(&mut self, command: Command) -> &mut Self {
        self.post(command).finish()
    }

    pub fn finish(&mut self) -> &mut Self {
        while self.tick() {}
        assert_eq!(self.shown.problems, [""; 0]);
        self
    }

    /// Why a command is refused. It must have no other effect.
    pub fn refused(&mut self, command: Command) -> String {
        let before = self.shown.events.len();
        self.post(command);
        assert!(matches!(self.shown.events[before..], [Event::Problem(_)]), "{:?}", &self.shown.events[before..]);
        self.shown.problems.pop().unwrap()
    }

    pub fn say(&mut self, text: &str) -> &mut Self {
        self.run(send(text, Via::Prompt))
    }

    pub fn allow(&mut self) -> &mut Self {
        self.run(Command::Allow(self.shown.state.ticket(), None))
    }

    pub fn deny(&mut self) -> &mut Self {
        self.run(Command::Deny(self.shown.state.ticket()))
    }

    pub fn edit(&mut self, edit: Edit) -> &mut Self {
        self.run(Command::Edit(edit))
    }

    pub fn try_ask<T: DeserializeOwned>(&mut self, query: Query) -> Result<T, String> {
        let number = self.shown.events.len();
        self.post(Command::Ask(number as u32, query));
        loop {
            let mut events = self.shown.events[number..].iter();
            if let Some(Event::Answer(_, answer)) = events.find(|event| matches!(event, Event::Answer(..))) {
                return answer.clone().map(|json| serde_json::from_str(&json).unwrap());
            }
            assert!(self.tick(), "no answer came");
        }
    }

    pub fn ask<T: DeserializeOwned>(&mut self, query: Query) -> T {
        self.try_ask(query).unwrap()
    }

    pub fn export(&mut self) -> String {
        self.ask(Query::Export(None))
    }

    /// The conversation as the store has it.
    pub fn stored(&self) -> String {
        self.store.text(&self.id())
    }

    pub fn id(&self) -> String {
        self.shown.opened.id.clone()
    }

    pub fn answer(&self) -> &str {
        self.shown.view.answer()
    }

    pub fn status(&self) -> Status {
        self.shown.view.end().unwrap().status
    }

    pub fn pause(&self) -> Pause {
        let State::Paused(pause) = &self.shown.state else { panic!("not paused: {:?}", self.shown.state) };
        pause.clone()
    }

    pub fn turns(&self) -> Vec<&TurnRow> {
        self.shown.view.rows.iter().filter_map(Row::turn).collect()
    }

    /// The entry of the branch's Plan at `index`.
    pub fn plan(&self, index: usize) -> EntryId {
        self.turns()[index].id.unwrap()
    }

    pub fn result(&self, turn: usize, call: usize) -> &Observation {
        &self.turns()[turn].calls[call].end.as_ref().unwrap().1.result
    }

    /// The request of the branch's last Plan.
    pub fn last_request(&mut self) -> String {
        self.ask::<Exchange>(Query::Wire(self.plan(self.turns().len() - 1))).request
    }

    /// Whatever a test has done must replay as it was recorded.
    pub fn replays(&mut self) {
        let replayed = replay(&self.export(), None).unwrap();
        assert_eq!(replayed.difference, None);
        assert!(replayed.steps > 0);
    }
}

pub fn send(text: &str, via: Via) -> Command {
    Command::Send(Input::new(text, via))
}

pub fn replay(file: &str, agent: Option<&str>) -> Result<Replayed, String> {
    let agent = agent.map(check).transpose()?.map(|checked| checked.json);
    block_on(loopscope_host::replay(file, agent, offline()))
}

pub fn offline() -> World {
    World::offline(Rc::new(Timers::default()), Rc::new(Linked::default()), services())
}

pub fn check(source: &str) -> Result<loopscope_host::Checked, String> {
    block_on(loopscope_host::check(source, "agent.yaml", &|_| Err("There is no such file.".into()), offline()))
}

#[track_caller]
pub fn has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} isn't in {text:?}");
}
