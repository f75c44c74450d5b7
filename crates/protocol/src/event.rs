//! What the host tells a front end.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Body, Delta, Entry, EntryId, text};

/// How much of a tool's result crosses to a page unasked.
const BRIEF_BYTES: usize = 240;

/// A snapshot is `Opened` and then the entries of the branch; what follows are changes.
///
/// | | Start | Progress | End |
/// |---|---|---|---|
/// | run | `RunStart` entry | `State` | `RunEnd` entry |
/// | turn | `TurnStart` | its entries | `Reflect` entry |
/// | user's message | `Queued` entry | | `User` entry |
/// | model's message | `TurnStart` | `Delta` | `Plan` entry |
/// | tool call | `CallStart` entry | `Progress` | `CallEnd` entry |
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// Another conversation or branch is shown from here on.
    Opened(Opened),
    /// An entry joins the branch.
    Entry(Entry),
    /// A model call starts at this time.
    TurnStart(u64),
    /// More of its reply.
    Delta(Delta),
    /// The latest word from the running call at this index.
    Progress(usize, String),
    /// A `TurnStart`, `Delta` or `Progress` of the sub-agent that is at work.
    Child(Box<Event>),
    /// The loop started, paused or ended.
    State(State),
    /// The tree's branches, whenever there are several.
    Branches(Tree),
    /// A command couldn't be carried out.
    Problem(String),
    /// The conversation is no longer being stored, and why.
    Unstored(String),
    /// The JSON that answers a question, or why there is none.
    #[schemars(skip)]
    Answer(u32, Result<String, String>),
    /// The host waits for a [`Command::Reply`](crate::Command) with this number.
    #[schemars(skip)]
    Request(u32, Request),
    /// It waits for that reply no longer.
    #[schemars(skip)]
    Cancel(u32),
}

/// What the host asks of the page that embeds it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    /// To run one of its functions, a `page: true` tool. The reply is the result, or what went wrong.
    Tool {
        /// Its name.
        name: String,
        /// JSON text that fits its schema.
        arguments: String,
    },
    /// To run one of its hooks. The reply is the JSON of the fields that it changed.
    Hook {
        /// The name of the agent or sub-agent.
        agent: String,
        /// Such as `before_tool`.
        point: String,
        /// The JSON of what the hook gets.
        event: String,
    },
}

/// The conversation that is open.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Opened {
    /// Its key in the store.
    pub id: String,
    /// Why it can only be read, if so.
    pub read_only: Option<String>,
    /// For one from outside that isn't trusted yet, the URLs that its agents would contact.
    pub contacts: Option<Vec<String>>,
}

/// What the loop is doing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// No run is under way.
    #[default]
    Idle,
    /// A step is being taken.
    Running,
    /// A run waits for the user.
    Paused(Pause),
}

impl State {
    /// That of the approval that waits, or else one that no call has.
    pub fn ticket(&self) -> Ticket {
        if let Self::Paused(Pause::Approval { ticket, .. }) = self { *ticket } else { (EntryId::MAX, 0) }
    }
}

/// Names one request for approval, by the id and time of the entry before it. A decision counts for no other request.
pub type Ticket = (EntryId, u64);

/// Why a run waits. A `call` is one of the latest turn, which may be a sub-agent's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Pause {
    /// For consent to a call.
    Approval {
        /// Which call.
        call: usize,
        /// The tool that would run.
        tool: String,
        /// What it would run with.
        arguments: String,
        /// Another branch has already made a write with this tool.
        repeat: bool,
        /// What the decision must name. The host fills it in.
        ticket: Ticket,
    },
    /// For the result of a call, whose mock asks the user.
    Answer {
        /// Which call.
        call: usize,
        /// Its tool.
        tool: String,
        /// What it was called with.
        arguments: String,
    },
    /// Before a model call.
    Plan,
    /// Before the call at this index.
    Act(usize),
    /// After a turn's results.
    Observe,
    /// After a failure.
    Error,
    /// It was under way when its conversation or branch was left.
    Left,
}

/// The shape of a conversation with forks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Tree {
    /// Every branch, each after the one that it forked from.
    pub branches: Vec<BranchInfo>,
    /// The entries of the current branch that have alternatives, each with their number, itself included.
    pub forks: Vec<(EntryId, usize)>,
}

/// One path through the tree.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BranchInfo {
    /// From 1, in the order made.
    pub number: usize,
    /// Its last entry.
    pub leaf: EntryId,
    /// How many forks lead to it.
    pub depth: usize,
    /// What sets it apart.
    pub label: String,
    /// It is the one shown.
    pub current: bool,
}

impl Event {
    /// Leaves out what a page shows only on request: most of a result, and what is opaque in a reply.
    pub fn abridge(&mut self) {
        let Self::Entry(entry) = self else { return };
        match entry.body.innermost_mut() {
            Body::Plan(plan) => plan.reply.native = None,
            Body::Files(changes) => changes.iter_mut().flat_map(|change| &mut change.text).for_each(String::clear),
            Body::Context(change) => change.cuts.iter_mut().for_each(|cut| cut.text.clear()),
            Body::CallEnd(end) => {
                let result = &mut end.result;
                (result.whole, result.console) = (None, String::new());
                if result.text.len() > BRIEF_BYTES || !result.images.is_empty() {
                    result.bytes = Some(result.text.len());
                    result.text = text::head(&result.text, BRIEF_BYTES).into();
                    result.images.clear();
                }
            }
            _ => {}
        }
    }

    /// Takes in `next` if it only continues this event; otherwise gives it back.
    pub fn absorb(&mut self, next: Self) -> Option<Self> {
        match (self, &next) {
            (Self::Child(inner), Self::Child(more)) => return inner.absorb((**more).clone()).map(|_| next),
            (Self::Delta(Delta::Text(text)), Self::Delta(Delta::Text(more)))
            | (Self::Delta(Delta::Thinking(text)), Self::Delta(Delta::Thinking(more))) => text.push_str(more),
            (Self::Delta(Delta::Arguments(a, text)), Self::Delta(Delta::Arguments(b, more))) if a == b => {
                text.push_str(more);
            }
            _ => return Some(next),
        }
        None
    }
}
