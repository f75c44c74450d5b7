//! An agent with the context's hooks, and a tool whose results are as long as it is asked for.

use std::cell::RefCell;
use std::rc::Rc;

use agent::planning::{Json, React};
use agent::{Agent, Calling, Control, Conversation, Model, Tool, ToolSpec};
use futures::executor::LocalPool;
use futures::task::LocalSpawnExt;
pub use loopscope_toolkit::context::{Keep, Keeper, Results, Setup, Spawn, Window, install};
pub use protocol::*;
pub use serde_json::{Value, json};

pub use super::server::*;

pub const ENGLISH: &str = "The parcel left the warehouse on Monday and should arrive within three working days. ";
pub const CHINESE: &str = "您的订单已经从上海仓库发出，预计三天后送达。";
pub const JSON: &str = r#"{"id":"SF107919","total":12.5,"at":"2026-03-02T10:00:00Z"},"#;
pub const TEXTS: [&str; 3] = [ENGLISH, CHINESE, JSON];
pub const STRATEGIES: [&str; 3] = ["summary", "window", "clear"];
pub const PROTOCOLS: [&str; 3] = ["native", "json", "react"];

/// Only a wait of nothing ends.
struct Still;

#[async_trait::async_trait(?Send)]
impl world::Clock for Still {
    fn now(&self) -> u64 {
        0
    }
    async fn sleep(&self, ms: u32) {
        if ms > 0 {
            std::future::pending().await
        }
    }
    fn random(&self) -> f64 {
        0.5
    }
    fn local_time(&self) -> String {
        String::new()
    }
}

pub fn page(number: usize, text: &str, bytes: usize) -> String {
    format!("Page {number}. {} End of {number}.", text.repeat(bytes / text.len()))
}

pub fn read(number: usize, text: &str, bytes: usize) -> Ask {
    ("read", json!({"page": number, "text": TEXTS.iter().position(|it| *it == text), "bytes": bytes}))
}

struct Read;

#[async_trait::async_trait(?Send)]
impl Tool for Read {
    async fn call(&self, arguments: Value, _: &Calling<'_>) -> Observation {
        let [number, text, bytes] = ["page", "text", "bytes"].map(|key| arguments[key].as_u64().unwrap() as usize);
        Observation::ok(page(number, TEXTS[text], bytes))
    }
}

/// A dollar for each token.
pub fn model(server: &Rc<Server>, name: &str) -> Rc<dyn Model> {
    let base_url = Some("http://scripted.invalid/v1".into());
    let endpoint = providers::Settings { base_url, name: name.into(), ..Default::default() }.resolve().unwrap();
    let price = serde_json::from_value(json!({"input": 1e6, "output": 1e6})).unwrap();
    providers::connect(endpoint, Some(price), server.clone(), Rc::new(Still))
}

pub fn setup(context: Value) -> Setup {
    Setup { settings: serde_json::from_value(context).unwrap(), ..Setup::default() }
}

pub struct Rig {
    pub server: Rc<Server>,
    pub agent: Agent,
    pub keeper: Rc<Keeper>,
    pub log: Conversation,
    pub control: Control,
    pub pool: RefCell<LocalPool>,
}

impl Rig {
    /// The server's window is `window`, and the agent is told so.
    pub fn at(window: usize, strategy: &str) -> Self {
        Self::new(window, setup(json!({"window": window, "strategy": strategy})), "native")
    }

    pub fn new(window: usize, setup: Setup, protocol: &str) -> Self {
        let (server, pool) = (Rc::new(Server::new(window)), LocalPool::new());
        let mut agent = Agent::new("Read what you are asked to.", model(&server, "scripted"));
        agent.limits.turns = 1000;
        match protocol {
            "json" => agent.protocol = Box::new(Json::default()),
            "react" => agent.protocol = Box::new(React::default()),
            _ => {}
        }
        for name in ["read", "log", "hand_in"] {
            let spec = ToolSpec::new(name, "Reads a page.", json!({"type": "object"}), true);
            agent.tools.add(ToolSpec { is_final: name == "hand_in", ..spec }, Box::new(Read)).unwrap();
        }
        let spawner = pool.spawner();
        let spawn: Spawn = Box::new(move |task| spawner.spawn_local(task).unwrap());
        let keeper = install(&mut agent, Setup { spawn: Some(spawn), ..setup }).unwrap();
        let log = Conversation::new(vec![], Rc::new(Still), Rc::new(|_| {}));
        Self { server, agent, keeper, log, control: Control::default(), pool: pool.into() }
    }

    /// Takes over the conversation of `other` as it would be read from a file.
    pub fn load(&mut self, other: &Self) {
        let entries = serde_json::from_str(&serde_json::to_string(&*other.log.entries()).unwrap()).unwrap();
        self.log = Conversation::new(entries, Rc::new(Still), Rc::new(|_| {}));
    }

    pub fn wait<T>(&self, work: impl Future<Output = T>) -> T {
        self.pool.borrow_mut().run_until(work)
    }

    /// A run in which the model makes these calls, and then answers.
    pub fn run(&self, prompt: &str, turns: impl IntoIterator<Item = Vec<Ask>>) -> RunEnd {
        self.server.turns.replace(turns.into_iter().collect());
        self.wait(self.agent.run(&self.log, Some(Input::new(prompt, Via::Prompt)), &self.control));
        self.view().end().unwrap().clone()
    }

    /// A run that reads a page a turn, and must reach its answer.
    pub fn reads(&self, pages: usize, text: &str, bytes: usize) {
        let end = self.run("Read the pages.", (0..pages).map(|number| vec![read(number, text, bytes)]));
        assert_eq!(end.status, Status::Done, "{end:?}");
    }

    pub fn view(&self) -> View {
        let (mut view, entries) = (View::default(), self.log.entries());
        agent::path(&entries, self.log.branch().leaf).into_iter().for_each(|it| view.apply(Event::Entry(it.clone())));
        view
    }

    pub fn turns(&self) -> Vec<TurnRow> {
        self.view().rows.iter().filter_map(Row::turn).cloned().collect()
    }

    pub fn results(&self) -> Vec<Observation> {
        self.turns().into_iter().flat_map(|turn| turn.calls).map(|call| call.end.unwrap().1.result).collect()
    }

    pub fn changes(&self) -> Vec<ContextChange> {
        self.turns().into_iter().flat_map(|turn| turn.context).map(|(_, change)| change).collect()
    }

    /// The last request for a plan.
    pub fn sent(&self) -> Value {
        self.server.plans.borrow().last().unwrap().clone()
    }

    pub fn sends(&self, text: &str) -> bool {
        self.sent().to_string().contains(text)
    }
}

/// The id that a cut or cleared result gives.
pub fn id_in(text: &str) -> &str {
    &text.split_once("with id \"").unwrap().1[..9]
}
