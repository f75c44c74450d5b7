//! The workspace, in a run of the real loop on the real shell.
mod branches;
mod folder;
mod tools;

use std::rc::Rc;

use crate::played::Played;
use loopscope_toolkit::workspace::{Folder, TOOLS, Workspace};
use protocol::{AgentInfo, Body};
use serde_json::{Value, json};

/// Answers late, as a module that must be fetched does.
struct Shell;

#[async_trait::async_trait(?Send)]
impl world::Modules for Shell {
    async fn call(&self, _: &str, input: Value) -> Result<Value, String> {
        let (sender, receiver) = futures::channel::oneshot::channel();
        std::thread::spawn(move || sender.send(shell::call(input)));
        receiver.await.unwrap()
    }
}

fn agent_entry(files: Value) -> Body {
    Body::Agent(Box::new(AgentInfo { file: json!({"workspace": {"files": files}}), ..AgentInfo::default() }))
}

fn on(folder: Option<Rc<dyn Folder>>) -> (Played, Rc<Workspace>) {
    let (mut played, workspace) = (Played::new(), Workspace::new(Rc::new(Shell), folder));
    for (spec, tool) in TOOLS.map(|name| workspace.tool(name).unwrap()) {
        played.agent.tools.add(spec, tool).unwrap();
    }
    (played, workspace)
}

fn with(files: Value) -> (Played, Rc<Workspace>) {
    let (played, workspace) = on(None);
    played.log.append(agent_entry(files));
    (played, workspace)
}

type Call = (&'static str, Value);

fn read(path: &str) -> Call {
    ("read", json!({"path": path}))
}

fn write(path: &str, content: &str) -> Call {
    ("write", json!({"path": path, "content": content}))
}

fn edit(path: &str, old: &str, new: &str) -> Call {
    ("edit", json!({"path": path, "old_text": old, "new_text": new}))
}

fn bash(command: &str) -> Call {
    ("bash", json!({"command": command}))
}

/// What the model is told, with `!` before a failure.
fn told(played: &Played, calls: &[Call]) -> Vec<String> {
    let mark = |result: protocol::Observation| result.fault.map_or("", |_| "!").to_owned() + &result.text;
    played.call(calls).into_iter().map(mark).collect()
}
