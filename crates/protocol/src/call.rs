//! The entries of a tool's call, and what it gave.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Image, unset};

/// The start of a call that passed its checks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CallStart {
    /// Which call.
    pub call: usize,
    /// The tool that its name resolved to.
    pub tool: String,
    /// Whether it is safe to make again.
    pub read_only: bool,
    /// The arguments, if a hook changed them.
    #[serde(default, skip_serializing_if = "unset")]
    pub arguments: Option<String>,
}

/// The result of a call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CallEnd {
    /// Which call.
    pub call: usize,
    /// What the model is told.
    pub result: Observation,
    /// How long the tool ran.
    pub ms: u32,
}

/// What the model is told about a call.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Observation {
    /// The result, or what went wrong and how to recover.
    pub text: String,
    /// The whole result, if `text` was cut to a budget.
    #[serde(skip_serializing_if = "unset")]
    pub whole: Option<String>,
    /// What the tool printed for people. The model doesn't see it.
    #[serde(skip_serializing_if = "unset")]
    pub console: String,
    /// Pictures that the tool returned.
    #[serde(skip_serializing_if = "unset")]
    pub images: Vec<Image>,
    /// Set if the call didn't succeed.
    #[serde(skip_serializing_if = "unset")]
    pub fault: Option<Fault>,
    /// Where it came from, for people: an HTTP status, or `mock`.
    #[serde(skip_serializing_if = "unset")]
    pub label: String,
    /// This result is the run's answer.
    #[serde(rename = "final", skip_serializing_if = "unset")]
    pub is_final: bool,
    /// The user wrote this in the tool's place.
    #[serde(skip_serializing_if = "unset")]
    pub by_user: bool,
    /// The size of the whole text, set only in an event that carries just its start.
    #[serde(skip_serializing_if = "unset")]
    pub bytes: Option<usize>,
}

impl Observation {
    /// A successful result.
    pub fn ok(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// A result that tells the model what went wrong.
    pub fn fault(fault: Fault, text: impl Into<String>) -> Self {
        Self { fault: Some(fault), ..Self::ok(text) }
    }
}

/// The ways in which a call doesn't succeed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    /// No tool has that name.
    UnknownTool,
    /// The arguments aren't JSON or don't fit the schema.
    Invalid,
    /// The tool reported an error.
    Failed,
    /// The tool took too long.
    Timeout,
    /// The user said no.
    Denied,
    /// A hook said no.
    Blocked,
    /// It wasn't started.
    Skipped,
    /// It was cut off while running, so whether it took effect is unknown.
    Interrupted,
}

impl Fault {
    /// A heading for people.
    pub fn title(self) -> &'static str {
        match self {
            Self::UnknownTool => "Unknown tool",
            Self::Invalid => "Invalid input",
            Self::Failed => "Failed",
            Self::Timeout => "Timed out",
            Self::Denied => "Denied",
            Self::Blocked => "Blocked",
            Self::Skipped => "Skipped",
            Self::Interrupted => "Interrupted",
        }
    }
}
