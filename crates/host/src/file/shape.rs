//! The keys of an agent file.

use agent::Limits;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value};
use toolkit::context;

use super::source::{self, Mistake};
use super::tools::ToolEntry;
use super::{json_schema, typed};

const MOST_TOOLS: usize = 10_000;

#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AgentFile {
    // These four are only checked here, and are read from the JSON.
    /// Values for each `{{name}}` in `instructions`.
    variables: Map<String, Value>,
    /// Shown to people, and to an agent that calls this one.
    name: String,
    /// What it is for.
    description: String,
    /// Messages that the playground offers to send.
    prompts: Vec<String>,
    /// Required, except in a sub-agent.
    #[schemars(with = "json_schema::Model")]
    pub model: Value,
    /// How the model asks for tools.
    pub protocol: Protocol,
    /// The system prompt.
    pub instructions: String,
    /// What the model can call.
    pub tools: Vec<ToolEntry>,
    /// What ends a run.
    pub limits: LimitKeys,
    /// How requests are kept within the window.
    pub context: context::Settings,
    /// How much of a result the model is shown.
    pub results: context::Results,
    /// Use mocks, and refuse a write that has none.
    pub dry_run: bool,
    /// A JSON Schema that the answer must fit.
    pub output: Option<Value>,
    /// What the scripted model does.
    pub script: Vec<demo::Rule>,
    // The extras read these.
    /// What may be said and called.
    #[schemars(with = "toolkit::guards::Settings")]
    guards: IgnoredAny,
    /// Facts that outlast a conversation.
    #[schemars(with = "json_schema::Memory")]
    memory: IgnoredAny,
    /// Agents with the same scope share their memory; by default the name.
    memory_scope: String,
    /// The files that the agent starts with.
    #[schemars(with = "toolkit::workspace::Settings")]
    workspace: IgnoredAny,
    /// Tools and hooks in JavaScript.
    #[schemars(with = "Vec<toolkit::script::Settings>")]
    extensions: IgnoredAny,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Protocol {
    #[default]
    Native,
    Json,
    React,
}

#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LimitKeys {
    /// Model calls for each message; 25 by default.
    turns: Option<u32>,
    /// Further tries after a model call that failed; 2 by default.
    retries: Option<u32>,
    /// Identical calls in a row; 3 by default.
    repeats: Option<u32>,
    /// Input and output, summed over the run.
    tokens: Option<u64>,
    /// In US dollars.
    cost: Option<f64>,
    /// In models and tools, such as `2m`.
    #[schemars(with = "json_schema::Duration")]
    time: Option<f64>,
    /// Calls of each tool.
    #[schemars(with = "toolkit::guards::Calls")]
    calls: IgnoredAny,
}

impl AgentFile {
    pub fn read(json: &Value) -> Result<Self, Mistake> {
        source::check_depth(json)?;
        source::check_variables(json)?;
        if !json["tools"][MOST_TOOLS].is_null() {
            return Err(Mistake::new("/tools", "An agent can have 10,000 tools at most. Pick some with `operations`."));
        }
        // A key with nothing after it, as when its items are commented out, is as good as absent.
        let given = json.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
        let mut file: Value = given.map(|(key, value)| (key.clone(), value.clone())).collect();
        let count = |list: &Value| list.as_array().map_or(0, Vec::len);
        typed::to_seconds(&mut file, "/limits/time")?;
        for tool in 0..count(&json["tools"]) {
            typed::to_seconds(&mut file, &format!("/tools/{tool}/timeout"))?;
            for case in 0..count(&json["tools"][tool]["mocks"]) {
                typed::to_seconds(&mut file, &format!("/tools/{tool}/mocks/{case}/delay"))?;
            }
        }
        let file: Self = typed::read(&file)?;
        Ok(if protocol::protocol_of(json) == "json" { Self { protocol: Protocol::Json, ..file } } else { file })
    }
}

impl LimitKeys {
    pub fn resolve(&self) -> Result<Limits, Mistake> {
        let (turns, repeats, tokens) = (self.turns.map(f64::from), self.repeats.map(f64::from), self.tokens);
        let counts = [("turns", turns), ("repeats", repeats), ("tokens", tokens.map(|tokens| tokens as f64))];
        let mut all = counts.into_iter().chain([("cost", self.cost), ("time", self.time)]);
        if let Some((key, _)) = all.find(|(_, limit)| limit.is_some_and(|limit| limit <= 0.0)) {
            return Err(Mistake::new(format!("/limits/{key}"), format!("The limit `{key}` must be more than 0.")));
        }
        let usual = Limits::default();
        Ok(Limits {
            turns: self.turns.unwrap_or(usual.turns),
            retries: self.retries.unwrap_or(usual.retries),
            repeats: self.repeats.unwrap_or(usual.repeats),
            tokens,
            cost: self.cost,
            time_ms: self.time.map(|seconds| (seconds * 1000.0).ceil() as u64),
        })
    }
}
