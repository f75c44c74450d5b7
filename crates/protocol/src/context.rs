//! What is left out of a model's context.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::figures::plural;
use crate::{Usage, text, unset};

/// How the instructions of a request for a summary begin.
pub const SUMMARY_TASK: &str = "You keep the summary of a conversation between a user and an assistant.";

/// A change to the messages that the model is sent. An index is into those messages as they stood before it: `cuts` are
/// made, the first `older` messages go except those `kept`, and `summary` is put first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ContextChange {
    /// How many messages, from the first, are left out.
    #[serde(skip_serializing_if = "unset")]
    pub older: usize,
    /// Those among them that stay: the user's current request, and a summary that isn't replaced.
    #[serde(skip_serializing_if = "unset")]
    pub kept: Vec<usize>,
    /// What stands for the messages that are left out; empty if they are only dropped.
    #[serde(skip_serializing_if = "unset")]
    pub summary: String,
    /// Results that were cleared or shortened.
    #[serde(skip_serializing_if = "unset")]
    pub cuts: Vec<ResultCut>,
    /// Why a summary couldn't be made. Then nothing changes.
    #[serde(skip_serializing_if = "unset")]
    pub failure: Option<String>,
    /// The size of the context before, in tokens.
    pub before: u64,
    /// Its size after.
    pub after: u64,
    /// The window that it was fitted to.
    #[serde(skip_serializing_if = "unset")]
    pub window: Option<u64>,
    /// How many tokens the service counts for 100 estimated ones; 0 if that is unknown.
    #[serde(skip_serializing_if = "unset")]
    pub scale: u64,
    /// The service had refused the request as too long, so `window` holds from here on.
    #[serde(skip_serializing_if = "unset")]
    pub overflow: bool,
    /// The summariser's label; empty if no model was asked, as when the user wrote the summary.
    #[serde(skip_serializing_if = "unset")]
    pub model: String,
    /// Summed over the summariser's calls.
    #[serde(skip_serializing_if = "unset")]
    pub usage: Option<Usage>,
    /// Their price in US dollars, if known.
    #[serde(skip_serializing_if = "unset")]
    pub cost: Option<f64>,
    /// The user asked for it, or wrote it.
    #[serde(skip_serializing_if = "unset")]
    pub by_user: bool,
}

/// What the model reads in place of a result and its pictures.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ResultCut {
    /// Which message.
    pub message: usize,
    /// Which of its calls.
    pub call: usize,
    /// A part of the result, or only how to read it again.
    pub text: String,
}

impl ContextChange {
    /// Whether the message at `index` stays.
    pub fn keeps(&self, index: usize) -> bool {
        index >= self.older || self.kept.contains(&index)
    }

    /// The summary as the model reads it. It retells what tools returned, so it is marked as data too.
    pub fn summary_message(&self) -> Option<String> {
        let heading = "[From the program, not the user] A summary of the earlier messages, which are left out:";
        (!self.summary.is_empty()).then(|| format!("{heading}\n{}", text::as_data(&self.summary)))
    }

    /// What it did, for people.
    pub fn title(&self) -> String {
        let messages = plural(self.older.saturating_sub(self.kept.len()) as u64, "message");
        match (self.summary.is_empty(), self.model.is_empty()) {
            _ if self.failure.is_some() => "Summary failed".into(),
            (false, true) => "Summary edited".into(),
            (false, false) => format!("Summarised {messages}"),
            _ if self.cuts.is_empty() => format!("Dropped {messages}"),
            _ => format!("Shortened {}", plural(self.cuts.len() as u64, "result")),
        }
    }
}

impl Usage {
    /// The counts of both calls, as far as they are known.
    pub fn sum(first: Option<Self>, second: Option<Self>) -> Option<Self> {
        let (Some(a), Some(b)) = (first, second) else { return first.or(second) };
        Some(Self {
            input: a.input.saturating_add(b.input),
            output: a.output.saturating_add(b.output),
            cached: a.cached.saturating_add(b.cached),
            cache_written: a.cache_written.saturating_add(b.cache_written),
        })
    }
}
