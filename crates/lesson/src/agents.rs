//! A lesson's agents. They come from anyone, so they get the scripted model and only tools that reach nothing.

use protocol::text::tool_name;
use serde_json::Value;

use crate::encyclopaedia::Encyclopaedia;
use crate::fields::{Field, Mistake, Read};

const KEYS: [&str; 14] = [
    "name",
    "description",
    "model",
    "protocol",
    "instructions",
    "variables",
    "tools",
    "script",
    "limits",
    "context",
    "results",
    "guards",
    "memory",
    "output",
];
const TOOL_KEYS: [&str; 12] = [
    "name",
    "description",
    "parameters",
    "mock",
    "mocks",
    "builtin",
    "agent",
    "read_only",
    "confirm",
    "timeout",
    "final",
    "results",
];

/// The tools that an agent gets from its protocol, its memory and its budget for results.
pub(crate) const ADDED: [&str; 5] = ["think", "remember", "recall", "forget", "read_result"];

/// One of a lesson's agents.
#[derive(Clone, Debug)]
pub struct Agent {
    /// Its place in the lesson file.
    at: String,
    pub(crate) key: String,
    file: Value,
}

impl Agent {
    pub(crate) fn read(agent: &Field, encyclopaedia: &Encyclopaedia) -> Read<Self> {
        Ok(Self { at: agent.at.clone(), key: agent.key.into(), file: file(agent, encyclopaedia)? })
    }

    /// Its agent file, for the host.
    pub fn source(&self) -> String {
        format!("{:#}", self.file)
    }

    /// Moves the host's `problem` to its line in the lesson. `source` and `lesson` are outputs of the `yaml` module.
    pub fn place(&self, problem: &str, source: &Value, lesson: &Value) -> String {
        let numbered = problem.strip_prefix("line ").and_then(|rest| rest.split_once(": "));
        let (line, why) = numbered.map_or((None, problem), |(line, why)| (line.parse::<u64>().ok(), why));
        let inner = source["lines"].as_object().into_iter().flatten().find(|(_, known)| known.as_u64() == line);
        let at = format!("{}{}", self.at, inner.map_or("", |(pointer, _)| pointer));
        Mistake(at, why.into()).located(&lesson["lines"])
    }

    /// Whether a call can be written as text.
    pub(crate) fn writes_calls(&self) -> bool {
        self.file["protocol"].as_str().is_some_and(|protocol| protocol != "native")
    }

    /// The names of the tools that it lists, and of those of its sub-agents.
    pub(crate) fn tools(&self) -> Vec<String> {
        let (mut names, mut files) = (Vec::new(), vec![&self.file]);
        while let Some(file) = files.pop() {
            for tool in file["tools"].as_array().into_iter().flatten() {
                let name =
                    [&tool["name"], &tool["builtin"], &tool["agent"]["name"]].into_iter().find_map(Value::as_str);
                names.extend(name.map(tool_name));
                files.extend(tool.get("agent"));
            }
        }
        names
    }
}

/// The agent file that `agent` stands for. The host checks the rest of it.
fn file(agent: &Field, encyclopaedia: &Encyclopaedia) -> Read<Value> {
    let closed = |Mistake(at, why)| Mistake(at, why + " A lesson contacts nothing and runs no code.");
    agent.members()?;
    agent.keys(&KEYS).map_err(closed)?;
    let models = [agent.get("model"), agent.get("context").get("model"), agent.get("memory").get("embeddings")];
    if let Some(model) = models.iter().find(|model| !model.value.is_null() && *model.value != "demo") {
        return model.wrong("A lesson uses the scripted model alone. Remove this, and give its replies in `script`.");
    }
    let mut whole = agent.value.clone();
    whole["model"] = "demo".into();
    if whole["name"].is_null() {
        whole["name"] = agent.key.into();
    }
    let tool = |tool: &Field| {
        tool.keys(&TOOL_KEYS).map_err(closed)?;
        let mut entry = tool.value.clone();
        if let Some(member) = tool.given("agent") {
            entry["agent"] = file(&member, encyclopaedia)?;
        }
        match tool.get("builtin").word(&["calculator", "current_time", "echo", "Search", "Lookup"])? {
            name @ ("Search" | "Lookup") => {
                encyclopaedia.tool(name).map_or_else(|| tool.wrong(format!("{name} needs an `encyclopaedia`.")), Ok)
            }
            _ => Ok(entry),
        }
    };
    whole["tools"] = agent.get("tools").items().iter().map(tool).collect::<Read<_>>()?;
    Ok(whole)
}
