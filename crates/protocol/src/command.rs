//! What a front end tells the host.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{AgentInfo, Call, EntryId, ErrorKind, Input, Observation, Query, Ticket};

/// The first message that a page sends its worker. All later ones are commands.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Setup {
    /// The launch token of the server's proxy. Without one, requests are made directly. An empty one isn't sent.
    pub token: Option<String>,
    /// Whether the page's origin answers the relative URLs of tools.
    pub backend: bool,
    /// Whether the page runs page tools.
    pub page: bool,
    /// Whether it plays lessons. Then nothing is contacted, no conversation is stored, and memory is kept apart.
    pub lessons: bool,
    /// The address of the proxy's server, ending in `/`, if the worker's script isn't beside it.
    #[serde(skip_serializing_if = "crate::unset")]
    pub server: String,
    /// Where the relative URLs of tools lead, if not to the page's origin.
    #[serde(skip_serializing_if = "crate::unset")]
    pub origin: Option<String>,
    /// Whether conversations are kept in memory only.
    #[serde(skip_serializing_if = "crate::unset")]
    pub forget: bool,
}

/// What a page adds to the agent that it embeds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Offer {
    /// Its functions, as entries of `tools:`.
    pub tools: Vec<Value>,
    /// The points at which it has a hook.
    pub hooks: Vec<String>,
    /// Values over the file's own `variables`.
    pub variables: Map<String, Value>,
}

/// Commands are carried out in the order sent. One that can't be is answered by [`Event::Problem`](crate::Event).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    /// Starts an empty conversation.
    New(Start),
    /// Opens a stored conversation.
    Open(String),
    /// Opens a file or a link from outside, as a conversation of its own.
    Import(String),
    /// Accepts the URLs that an imported agent would contact.
    Trust,
    /// Gives a stored conversation a title.
    Rename(String, String),
    /// Removes a stored conversation.
    Delete(String),
    /// Binds a key, which is never logged, to the origin of a `model:` value.
    Key(Value, String),
    /// Starts a run, or queues the message if one is under way.
    Send(Input),
    /// Runs on from a pause, or from a run that ended early.
    Continue,
    /// Like `Continue`, for one step.
    Step,
    /// Cuts the stream and the running tools, and ends the run.
    Abort,
    /// Allows the call that waits under this ticket, with other arguments if given.
    Allow(Ticket, Option<String>),
    /// Refuses the call that waits under this ticket.
    Deny(Ticket),
    /// Gives the result of the call that asks for one.
    Answer(String),
    /// Adds text that the model never sees.
    Note(String),
    /// Sets where runs pause.
    Break(Breakpoints),
    /// Changes what is about to happen, or forks at a past step and runs on.
    Edit(Edit),
    /// Moves to another branch.
    Checkout {
        /// Its last entry.
        leaf: EntryId,
        /// Whether a summary of the branch that is left comes along.
        summary: bool,
    },
    /// Replaces what the page adds to the agent of the latest `New`, from the next Plan on.
    Offer(Offer),
    /// Asks a question, answered by [`Event::Answer`](crate::Event) with the same number.
    Ask(u32, Query),
    /// Gives the outcome of the [`Event::Request`](crate::Event) with this number. A late one is ignored.
    Reply(u32, Result<String, String>),
}

/// What a conversation starts from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Start {
    /// The agent file, in YAML or JSON.
    pub source: String,
    /// A `model:` value to use in place of the file's.
    pub model: Option<Value>,
    /// Values for the `{{variables}}` of its instructions, over the file's own.
    pub variables: Map<String, Value>,
    /// An agent that was made by editing the file's. If `source` has changed since, only its edited keys are used.
    pub edited: Option<Box<AgentInfo>>,
    /// A stored conversation to reopen instead, if it is still there.
    pub reopen: Option<String>,
}

impl Start {
    /// A new conversation with the agent file as it is.
    pub fn of(source: impl Into<String>) -> Self {
        Self { source: source.into(), ..Self::default() }
    }
}

/// Where runs pause.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Breakpoints {
    /// Before each model call.
    pub plan: bool,
    /// Before tools are called.
    pub act: bool,
    /// When a turn's results are in.
    pub observe: bool,
    /// When a call or the model has failed.
    pub error: bool,
    /// Before these tools.
    pub tools: Vec<String>,
}

/// A change. `at` is the Plan that it replaces or belongs to; `None` means the next one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the variants say what their fields are")]
pub enum Edit {
    /// Other text for the user's message `at`.
    Message { at: EntryId, text: String },
    /// Other instructions or another `model:` value.
    Agent { at: Option<EntryId>, instructions: Option<String>, model: Option<Value> },
    /// Another agent file, from the next Plan on.
    File(Value),
    /// A reply in the model's place.
    Reply { at: Option<EntryId>, text: String, calls: Vec<Call> },
    /// The next reply as a model would write it, to be read by the agent's protocol.
    Written(String),
    /// A failure in the model's place.
    Fault { at: Option<EntryId>, kind: ErrorKind },
    /// Other arguments for a call.
    Arguments { at: EntryId, call: usize, text: String },
    /// A result, or a fault, in the tool's place.
    Result { at: EntryId, call: usize, result: Observation },
}
