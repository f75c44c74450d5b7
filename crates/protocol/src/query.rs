//! Questions that a front end asks the host, and the shapes of the answers.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{EntryId, MemoryQuery, Totals};

/// A question. Each names the type whose JSON answers it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Query {
    /// An entry with nothing left out: `Entry`.
    Entry(EntryId),
    /// The run that ends with this entry: `Report`.
    Report(EntryId),
    /// What the model was sent for this Plan: [`Saw`].
    Saw(EntryId),
    /// What the next Plan would be sent, before hooks: `Vec<Seen>`.
    Prompt,
    /// What this change of the context took from the model: `Vec<Seen>`.
    LeftOut(EntryId),
    /// The request and response of this Plan: [`Exchange`].
    Wire(EntryId),
    /// The request of this Plan as a shell command: `String`.
    Curl(EntryId),
    /// The agent of the next Plan: `AgentInfo`.
    Agent,
    /// Its tools: `Vec<ToolInfo>`.
    Tools,
    /// Calls one of them by itself, logging nothing: `Observation`.
    Try {
        /// Its name.
        tool: String,
        /// JSON text.
        arguments: String,
    },
    /// The URLs that this agent file would contact: `Vec<String>`.
    Contacts(Value),
    /// Validates this agent file: the file with its MCP servers' tools listed, `Value`.
    Check(Value),
    /// Validates this agent file, contacting nothing, and gives a mistake its line in this text: the file, `Value`.
    CheckText(Value, String),
    /// Calls a module, such as `yaml`: its output, `Value`.
    Module(String, Value),
    /// Calls the `openapi` module with these keys, and the document of this text as `spec`: its output, `Value`.
    Openapi(Value, String),
    /// Summarises the older messages now, or puts this text in the summary's place: `null`.
    Summarise(Option<String>),
    /// The files of the branch's workspace: `Vec<FileInfo>`.
    Files,
    /// One of them: `FileView`.
    File(String),
    /// Stores a file of the user's in the workspace, or with no text removes it: `null`.
    PutFile(String, Option<String>),
    /// A question for the agent's memory.
    Memory(MemoryQuery),
    /// The known model services: `Vec<Service>`.
    Services,
    /// The models that the service of this `model:` value has: `Vec<String>`.
    Models(Value),
    /// Makes one small call to this `model:` value: the milliseconds it took, `u32`.
    TestModel(Value),
    /// Asks this Plan again five times, running no tool: `Vec<Sampled>`.
    Sample(EntryId),
    /// The entries of the branch that contain this text: `Vec<Found>`.
    Search(String),
    /// Two branches side by side: [`Comparison`].
    Compare(Side, Side),
    /// Answers `null` once every entry so far is stored, or why it can't be.
    Flush,
    /// The stored conversations that contain this text, newest first: `Vec<Stored>`.
    History(String),
    /// A conversation, or the open one, as a file: `String`.
    Export(Option<String>),
    /// The open conversation made ready for a link: [`Shared`].
    Share {
        /// Whether it includes the recorded requests and responses.
        wire: bool,
    },
}

/// A tool as the agent has it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolInfo {
    /// What the model calls it.
    pub name: String,
    /// For the model.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub parameters: Value,
    /// It has no effect.
    pub read_only: bool,
    /// It waits for approval.
    pub confirm: bool,
}

/// A recorded request, block by block.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Saw {
    /// In the order sent.
    pub blocks: Vec<Seen>,
    /// How many of them the previous request also began with.
    pub unchanged: usize,
    /// The previous request's block at that place, if it had one. A prompt cache is broken from there.
    pub was: Option<Seen>,
}

/// A model service that the picker offers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Service {
    /// As in `ollama/qwen3`.
    pub id: String,
    /// For people.
    pub title: String,
    /// Its usual address.
    pub base_url: String,
    /// The variable that usually holds its key, if it needs one.
    pub key_variable: Option<String>,
}

/// The samples of a Plan that chose the same action.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sampled {
    /// The calls, or that it answered or failed.
    pub action: String,
    /// What each sample said.
    pub texts: Vec<String>,
}

/// A match of a search.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Found {
    /// The entry that holds it.
    pub entry: EntryId,
    /// The match with some text around it.
    pub excerpt: String,
}

/// A branch to compare.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Side {
    /// The branch of the open conversation that ends here.
    Leaf(EntryId),
    /// The latest branch of a stored conversation.
    Stored(String),
}

/// Two branches side by side.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    /// Of the left and the right.
    pub totals: [Totals; 2],
    /// How many steps come before the first difference.
    pub same: usize,
    /// The steps from the first difference on.
    pub steps: Vec<[Option<Compared>; 2]>,
    /// How many further steps were left out.
    pub more: usize,
}

/// One side of a step.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Compared {
    /// Such as `Plan · turn 2`.
    pub title: String,
    /// Its text in pieces, each marked if the other side lacks it.
    pub pieces: Vec<(String, bool)>,
}

/// A conversation in the store.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Stored {
    /// Its key.
    pub id: String,
    /// Its first message, unless it was renamed.
    pub title: String,
    /// Its agent's name.
    pub agent: String,
    /// When it was last added to.
    pub at: u64,
}

/// What a link would hold.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Shared {
    /// The conversation as a file.
    pub file: String,
    /// What is in it, for people, a line each.
    pub contents: Vec<String>,
}

/// One block of a recorded request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seen {
    /// Who it is from.
    pub role: Role,
    /// Its content as readable text.
    pub text: String,
}

/// The kinds of block in a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// The system prompt.
    Instructions,
    /// The definitions of the tools.
    Tools,
    /// A user message.
    User,
    /// An earlier reply.
    Assistant,
    /// A tool's result.
    Result,
}

/// One model call as it crossed the wire, with `${NAME}` in place of each secret.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Exchange {
    /// Where the request went.
    pub url: String,
    /// The request's headers.
    pub headers: Vec<(String, String)>,
    /// The request's body.
    pub request: String,
    /// The response's status, or 0 if none came.
    pub status: u16,
    /// The response's body, as far as it came.
    pub response: String,
}
