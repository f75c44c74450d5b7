//! The commands that do one thing and exit.

mod eval;
pub mod link;
pub mod progress;
pub mod run;
pub mod setup;
pub mod starter;
mod trace;

use std::path::PathBuf;

pub use eval::Eval;
use protocol::figures::plural;
use protocol::{Query, Start};
pub use run::Run;
use serde_json::{Value, json};
pub use trace::Trace;

use crate::access::{Access, Variables};
use crate::agent_file::AgentFile;
use crate::{Outcome, lessons, machine, store, terminal};

#[derive(clap::Args)]
pub struct Check {
    /// An agent file, a lesson, or the name of a built-in example
    agent: PathBuf,
    /// Print the tools, or a lesson's verdicts, as JSON
    #[arg(long)]
    json: bool,
}

impl Check {
    pub async fn run(self) -> Outcome {
        if lessons::is_at(&self.agent) {
            return lessons::check(&self.agent, self.json).await;
        }
        let AgentFile { checked, folder } = AgentFile::load(&self.agent).await?;
        checked.warnings.iter().for_each(|warning| terminal::note(&format!("warning: {warning}")));
        // Only its MCP servers are contacted, for their tools.
        let access = Access::new(&checked.requests, &Variables::load(folder.as_deref())?);
        let mut host = evaluate::Driver::start(machine::world(access.into(), None, machine::services()));
        let loaded = host.load(Start::of(checked.json.to_string()), &mut drop).await;
        loaded.map_err(|why| format!("{}: {why}", self.agent.display()))?;
        let tools: Vec<Value> =
            serde_json::from_str(&host.ask(Query::Tools).await?).map_err(|error| error.to_string())?;
        if self.json {
            terminal::result(&json!({"tools": tools}).to_string())?;
            return Ok(true);
        }
        let mut text = format!("{} is valid, and has {}.", self.agent.display(), plural(tools.len() as u64, "tool"));
        for tool in &tools {
            let field = |name| tool[name].as_str().unwrap_or_default();
            let parameters = tool["parameters"]["properties"].as_object().into_iter().flat_map(|all| all.keys());
            let parameters = parameters.map(String::as_str).collect::<Vec<_>>().join(", ");
            text += &format!("\n  {}({parameters})  {}", field("name"), progress::brief(field("description")));
        }
        terminal::result(&text)?;
        Ok(true)
    }
}

#[derive(clap::Args)]
pub struct Replay {
    /// A file from `run --save`, or exported from the playground
    file: PathBuf,
    /// Replay with this agent in place of the recorded one
    #[arg(long)]
    agent: Option<PathBuf>,
}

impl Replay {
    pub async fn run(self) -> Outcome {
        let agent = match &self.agent {
            Some(path) => Some(AgentFile::load(path).await?.checked.json),
            None => None,
        };
        let replayed = host::replay(&store::read(&self.file)?, agent, machine::offline()).await;
        let replayed = replayed.map_err(|why| format!("{}: {why}", self.file.display()))?;
        if replayed.unrecorded > 0 {
            let calls = plural(replayed.unrecorded as u64, "model call");
            terminal::note(&format!("warning: Not checked, as the recording is missing or damaged: {calls}."));
        }
        let same = format!("Replayed {} with no difference.", plural(replayed.steps as u64, "step"));
        terminal::result(replayed.difference.as_ref().unwrap_or(&same))?;
        Ok(replayed.difference.is_none())
    }
}
