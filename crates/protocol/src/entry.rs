//! The entries of a conversation's append-only tree.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{CallEnd, CallStart, ContextChange, Failure, FileChange, Image, Reply, unset};

/// An entry's place in the order of appending, from 0.
pub type EntryId = u32;

/// One node of the tree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Entry {
    /// Unique in its conversation.
    pub id: EntryId,
    /// `None` for the root.
    pub parent: Option<EntryId>,
    /// Milliseconds since 1970.
    pub at: u64,
    /// What happened.
    pub body: Body,
}

/// What an entry records. A `call` is an index into the calls of the latest [`Plan`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Body {
    /// The agent from here on.
    Agent(Box<AgentInfo>),
    /// A run starts, or a run that ended early is continued.
    RunStart {},
    /// A message waits for its moment to enter.
    Queued(Input),
    /// A message enters the model's context. A steer or follow-up is the oldest such one in the queue.
    User(Input),
    /// A model call ended.
    Plan(Box<Plan>),
    /// The user changed a call's arguments.
    Arguments {
        /// Which call.
        call: usize,
        /// JSON text that replaces the model's.
        text: String,
    },
    /// The user allowed a call.
    Approval {
        /// Which call.
        call: usize,
        /// It came in with a file or link, so it isn't this user's consent.
        #[serde(default, skip_serializing_if = "unset")]
        imported: bool,
    },
    /// A call is about to be made.
    CallStart(CallStart),
    /// A call has its result, whether or not it was made.
    CallEnd(CallEnd),
    /// A turn ended.
    Reflect(Reflect),
    /// A hook changed or blocked something.
    Hook(HookEffect),
    /// Text that the program adds to the model's context: what memory recalled, or the summary of a branch.
    Recall(Recall),
    /// Files of the workspace changed.
    Files(Vec<FileChange>),
    /// Older messages were summarised, dropped or cleared, for the model only.
    Context(Box<ContextChange>),
    /// An entry of the sub-agent that this call runs.
    Child(usize, Box<Body>),
    /// The app's own text, which the model never sees.
    Note(String),
    /// A run ended.
    RunEnd(RunEnd),
    /// An entry of a kind that this version doesn't know. Its stored line is kept as it is.
    Unknown {},
}

impl Body {
    /// What it records, whichever agent it is about, and how many sub-agents deep that is.
    pub fn innermost(&self) -> (&Self, usize) {
        let (mut body, mut depth) = (self, 0);
        while let Self::Child(_, inner) = body {
            (body, depth) = (inner, depth + 1);
        }
        (body, depth)
    }

    /// Like [`innermost`](Self::innermost), to change it.
    pub fn innermost_mut(&mut self) -> &mut Self {
        if let Self::Child(_, inner) = self { inner.innermost_mut() } else { self }
    }
}

/// The resolved agent, and what a front end shows of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AgentInfo {
    /// Its name.
    pub name: String,
    /// The model's label, such as `ollama/qwen3`.
    pub model: String,
    /// Whether the model is the scripted one.
    pub scripted: bool,
    /// The agent file as JSON, with `${NAME}` unfilled.
    pub file: Value,
    /// A hash of the text that it was loaded from, which tells a changed file from an edit made in the conversation.
    #[serde(skip_serializing_if = "unset")]
    pub source: Option<u32>,
    /// It was changed since it was loaded.
    #[serde(skip_serializing_if = "unset")]
    pub edited: bool,
    /// If so, a hash of each key's value as it was loaded.
    #[serde(skip_serializing_if = "unset")]
    #[schemars(skip)]
    pub before: Vec<(String, u32)>,
}

/// A message from the user.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Input {
    /// What they wrote.
    pub text: String,
    /// What they pasted.
    #[serde(skip_serializing_if = "unset")]
    pub images: Vec<Image>,
    /// When it enters.
    pub via: Via,
    /// It replaces the message of another branch.
    #[serde(skip_serializing_if = "unset")]
    pub edited: bool,
}

impl Input {
    /// A message of text alone.
    pub fn new(text: impl Into<String>, via: Via) -> Self {
        Self { text: text.into(), via, ..Self::default() }
    }
}

/// When a message enters. With no run under way, each starts one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Via {
    /// At the start of a run.
    #[default]
    Prompt,
    /// Before the next Plan. Calls that haven't started are skipped.
    Steer,
    /// When the run would end.
    FollowUp,
}

/// One model call, and how its reply was read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Plan {
    /// The reply. Under a text protocol its text and calls are read from `written`.
    pub reply: Reply,
    /// The model's label.
    pub model: String,
    /// How long the call took.
    pub ms: u32,
    /// How long the first piece took.
    #[serde(skip_serializing_if = "unset")]
    pub first_token_ms: Option<u32>,
    /// US dollars; `None` if the usage or the price is unknown.
    #[serde(skip_serializing_if = "unset")]
    pub cost: Option<f64>,
    /// Under a text protocol, the text as the model wrote it, without `cut`.
    #[serde(skip_serializing_if = "unset")]
    pub written: Option<String>,
    /// An Observation that the model wrote itself, and all after it.
    #[serde(skip_serializing_if = "unset")]
    pub cut: Option<String>,
    /// Why the reply can't be used. The model is told this and asked again.
    #[serde(skip_serializing_if = "unset")]
    pub problem: Option<String>,
    /// For a failed call, the wait before it is tried again.
    #[serde(skip_serializing_if = "unset")]
    pub retry_in_ms: Option<u32>,
    /// The user wrote this in the model's place.
    #[serde(skip_serializing_if = "unset")]
    pub by_user: bool,
}

/// What a turn carries forward.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Reflect {
    /// The size of the context: the service's last count, plus an estimate for what came after.
    pub tokens: u64,
    /// The model's window, if known.
    #[serde(default, skip_serializing_if = "unset")]
    pub window: Option<u64>,
}

/// What a hook did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HookEffect {
    /// The hook's name.
    pub hook: String,
    /// Where, such as `before_tool`.
    pub point: String,
    /// It blocked the step, rather than changed it.
    pub blocked: bool,
    /// Its own words.
    pub detail: String,
}

/// Text that the program adds to the model's context.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Recall {
    /// Where it came from, for people.
    pub source: String,
    /// What the model reads.
    pub text: String,
}

/// How a run ended.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RunEnd {
    /// The outcome.
    pub status: Status,
    /// Why, unless it is `done`.
    #[serde(skip_serializing_if = "unset")]
    pub reason: String,
    /// The answer, where it isn't the text of the last Plan: a `final` tool's result, or a hook's change.
    #[serde(skip_serializing_if = "unset")]
    pub answer: Option<String>,
    /// Set when the status is `error`.
    #[serde(skip_serializing_if = "unset")]
    pub error: Option<Failure>,
}

impl RunEnd {
    /// An end before the answer.
    pub fn early(status: Status, reason: impl Into<String>) -> Self {
        Self { status, reason: reason.into(), ..Self::default() }
    }

    /// An end by `failure`.
    pub fn failed(failure: Failure) -> Self {
        Self { error: Some(failure.clone()), ..Self::early(Status::Error, failure.message) }
    }
}

/// The outcomes of a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// It has an answer.
    #[default]
    Done,
    /// It reached one of its limits.
    Limit,
    /// The user or a hook stopped it.
    Stopped,
    /// The model call failed.
    Error,
}
