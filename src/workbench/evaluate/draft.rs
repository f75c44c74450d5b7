//! The cases and variants as the user is editing them, and the suite that they stand for.

use leptos::prelude::*;
use protocol::Start;
use protocol::evaluate::{DESCRIPTION, Dataset, INPUT, Order, Suite, Variant};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::desk::Desk;
use crate::browser::Kept;
use crate::{agents, site};

/// The agents of the example, which every site has a copy of.
pub const EXAMPLE_AGENTS: [&str; 2] = ["support-single", "support-team"];

#[derive(Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Draft {
    pub dataset: Dataset,
    pub variants: Vec<Choice>,
    pub repeats: usize,
    pub concurrency: usize,
    pub grader: String,
    pub approve: bool,
}

/// A variant. What is empty is as the agent has it.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Choice {
    pub name: String,
    /// An agent as it is saved; or empty for the one that the header names, with this tab's edits.
    pub agent: String,
    pub instructions: Option<String>,
    pub model: String,
    pub protocol: String,
}

impl Default for Draft {
    fn default() -> Self {
        let mut dataset = Dataset { columns: vec![DESCRIPTION.into(), INPUT.into()], rows: Vec::new() };
        dataset.expected(0);
        let variants = vec![Choice::default()];
        Self { dataset, variants, repeats: 1, concurrency: 4, grader: String::new(), approve: false }
    }
}

impl Choice {
    /// Its name, or else what sets it apart.
    pub fn label(&self, home: &str, all: &[Self]) -> String {
        let agent = if self.agent.is_empty() { home } else { &self.agent };
        let saved = if self.agent == home && all.iter().any(|it| it.agent.is_empty()) { "as saved" } else { "" };
        let edited = if self.instructions.is_some() { "edited" } else { "" };
        let model = if self.model.trim().starts_with('{') { "other model" } else { self.model.trim() };
        let parts: Vec<_> =
            [agent, saved, edited, model, &self.protocol].into_iter().filter(|it| !it.is_empty()).collect();
        if self.name.trim().is_empty() { parts.join(", ") } else { self.name.trim().into() }
    }
}

impl Desk {
    pub async fn suite(self) -> Result<Suite, String> {
        let Draft { dataset, variants: choices, repeats, concurrency, grader, approve } = self.draft.get_untracked();
        let mut variants = Vec::<Variant>::new();
        for choice in choices.iter().cloned() {
            let mut name = choice.label(&self.home(), &choices);
            if variants.iter().any(|known| known.name == name) {
                name += &format!(" ({})", variants.len() + 1);
            }
            let protocol = Some(choice.protocol).filter(|protocol| !protocol.is_empty());
            let changes = [
                ("model", self.model(&choice.model).await?),
                ("instructions", choice.instructions.map(Value::from)),
                ("protocol", protocol.map(Value::from)),
            ];
            let changes: Map<_, _> = changes.into_iter().filter_map(|(key, it)| Some((key.into(), it?))).collect();
            variants.push(Variant { name, start: self.start(&choice.agent).await?, changes });
        }
        Ok(Suite { dataset, variants, repeats, concurrency, grader: self.model(&grader).await?, approve })
    }

    async fn model(self, text: &str) -> Result<Option<Value>, String> {
        Ok(match text.trim() {
            "" => None,
            long if long.starts_with('{') => {
                let parsed = self.engine.ask(Order::Parse(long.into())).await;
                Some(parsed.map_err(|why| format!("The model {long} can't be read: {why}"))?)
            }
            short => Some(short.into()),
        })
    }

    /// What a new conversation with `agent` would start from, with this tab's model. An `agent` that is empty stands for
    /// the header's, with this tab's edits too.
    pub async fn start(self, agent: &str) -> Result<Start, String> {
        let name = if agent.is_empty() { self.home() } else { agent.into() };
        let about = self.look().await?;
        let source = match agents::kept_text(&about, &name) {
            Some(text) => text,
            None => {
                let served = about.agents.into_iter().find(|file| file.name == name).map(|file| file.url);
                let example = || EXAMPLE_AGENTS.contains(&name.as_str()).then(|| format!("examples/{name}.yaml"));
                let url = served.or_else(example).ok_or_else(|| format!("There is no agent called {name} here."))?;
                self.get(&url).await.map_err(|why| format!("The agent {name} doesn't load. {why}"))?
            }
        };
        let kept = |setting: &str| Kept::ForTab.get(&site::key(setting, &name)).unwrap_or_default();
        let (model, edited) = (serde_json::from_str(&kept("model")).ok(), serde_json::from_str(&kept("edited")).ok());
        Ok(Start { source, model, edited: edited.filter(|_| agent.is_empty()), ..Start::default() })
    }
}
