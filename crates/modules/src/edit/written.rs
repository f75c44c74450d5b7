//! Takes changes to a loaded agent back to its file, where one entry stands for an OpenAPI document, an MCP server or
//! another file.

use std::collections::HashMap;

use serde_json::{Map, Value, json};

/// The file `written`, which loads as `was`, changed so that it loads as `now`.
pub fn agent(written: &Value, was: &Value, now: &Value, notes: &mut Vec<String>) -> Value {
    let mut file = written.as_object().cloned().unwrap_or_default();
    file.retain(|key, _| was[key].is_null() || !now[key].is_null());
    for (key, value) in now.as_object().into_iter().flatten().filter(|(key, it)| was[key] != **it && !it.is_null()) {
        let value = match key.as_str() {
            "tools" => tools(list(&written[key]), list(&was[key]), list(value), notes).into(),
            _ => value.clone(),
        };
        file.insert(key.clone(), value);
    }
    file.into()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn name(tool: &Value) -> &str {
    [&tool["name"], &tool["builtin"], &tool["agent"]["name"]].iter().find_map(|it| it.as_str()).unwrap_or("agent")
}

/// Whether the entry gives way to its tools when it is loaded.
fn is_source(entry: &Value) -> bool {
    !entry["openapi"].is_null() || !entry["mcp"].is_null() && entry["operation"].is_null()
}

/// The loaded tools of each written entry.
fn shares<'a>(written: &[Value], mut loaded: &'a [Value]) -> Vec<&'a [Value]> {
    let share = |(index, entry): (usize, &Value)| {
        let next = written.get(index + 1).filter(|next| !is_source(next));
        let is_own = |tool: &&Value| match &entry["mcp"] {
            Value::Null => !tool["http"].is_null() && Some(*tool) != next,
            server => tool["mcp"] == *server && Some(*tool) != next,
        };
        let most = if is_source(entry) { entry["operations"].as_array().map_or(usize::MAX, Vec::len) } else { 1 };
        let count = loaded.iter().take(most).take_while(|tool| !is_source(entry) || is_own(tool)).count();
        loaded.split_off(..count).unwrap_or_default()
    };
    written.iter().enumerate().map(share).collect()
}

fn tools(written: &[Value], was: &[Value], now: &[Value], notes: &mut Vec<String>) -> Vec<Value> {
    let shares = shares(written, was);
    let owned =
        shares.iter().enumerate().flat_map(|(owner, tools)| tools.iter().map(move |it| (name(it), (owner, it))));
    let owners: HashMap<_, _> = owned.collect();
    // Of two documents in a row, it isn't known where the first one's tools end.
    let hidden = |owner: usize| {
        let later = written[owner + 1..].iter().zip(&shares[owner + 1..]);
        later.take_while(|(entry, share)| is_source(entry) && share.is_empty()).count()
    };
    // A document's entry holds its tools' mocks.
    let fits = |owner: usize, old: &Value, tool: &Value| {
        old == tool || !written[owner]["openapi"].is_null() && hidden(owner) == 0 && unmocked(old) == unmocked(tool)
    };
    // For each source, the tools that it still stands for.
    let mut left = vec![Vec::new(); written.len()];
    for tool in now {
        if let Some((owner, _)) = owners.get(name(tool)).filter(|(owner, old)| fits(*owner, old, tool)) {
            left[*owner].push(tool);
        }
    }
    let (mut entries, mut placed) = (Vec::new(), vec![false; written.len()]);
    for (index, tool) in now.iter().enumerate() {
        match owners.get(name(tool)).copied() {
            // The tools of a server that is new. One may have the name of a tool that was removed.
            _ if !tool["operation"].is_null() && written.iter().all(|entry| entry["mcp"] != tool["mcp"]) => {
                if now[..index].iter().all(|earlier| earlier["mcp"] != tool["mcp"]) {
                    entries.push(server(tool, now));
                }
            }
            Some((owner, old)) if fits(owner, old, tool) => {
                if std::mem::replace(&mut placed[owner], true) {
                    continue;
                }
                let (mut entry, hidden) = (written[owner].clone(), hidden(owner));
                if hidden == 0 && !entry["openapi"].is_null() {
                    gather_mocks(&mut entry, &left[owner]);
                }
                if left[owner].len() < shares[owner].len() && hidden > 0 {
                    notes.push("Two OpenAPI documents follow each other. Pick their tools with `operations`.".into());
                } else if left[owner].len() < shares[owner].len() {
                    entry["operations"] = left[owner].iter().map(|tool| name(tool)).collect();
                }
                entries.push(entry);
                entries.extend_from_slice(&written[owner + 1..][..hidden]);
            }
            Some((owner, old)) if !written[owner]["agent"].is_null() && tool["agent"].is_object() => {
                let (mut entry, inner) = (tool.clone(), &written[owner]["agent"]);
                entry["agent"] = match inner.as_str() {
                    None => agent(inner, &old["agent"], &tool["agent"], notes),
                    Some(path) => {
                        let changed = old["agent"] != tool["agent"];
                        notes.extend(changed.then(|| format!("Make the changes to {} in {path}.", name(tool))));
                        path.into()
                    }
                };
                entries.push(entry);
            }
            _ => entries.push(tool.clone()),
        }
    }
    entries
}

const MOCKS: [&str; 2] = ["mock", "mocks"];

fn unmocked(tool: &Value) -> Map<String, Value> {
    let mut members = tool.as_object().cloned().unwrap_or_default();
    members.retain(|key, _| !MOCKS.contains(&key.as_str()));
    members
}

/// Gives a document's entry the mocks of its `tools`, by their names.
fn gather_mocks(entry: &mut Value, tools: &[&Value]) {
    for key in MOCKS {
        let mocked = tools.iter().filter(|tool| !tool[key].is_null());
        let by_name: Map<_, _> = mocked.map(|tool| (name(tool).into(), tool[key].clone())).collect();
        if !by_name.is_empty() {
            entry[key] = by_name.into();
        } else if let Some(members) = entry.as_object_mut() {
            members.shift_remove(key);
        }
    }
}

/// The entry for the MCP server of `tool`, with the keys that all of its tools have in common.
fn server(tool: &Value, all: &[Value]) -> Value {
    let siblings = || all.iter().filter(|other| other["mcp"] == tool["mcp"]);
    let shared =
        |key: &&str| !tool[key].is_null() && tool[key] != json!({}) && siblings().all(|it| it[key] == tool[key]);
    let keys = ["mcp", "headers", "confirm", "timeout", "final", "results"].into_iter().filter(shared);
    let mut entry: Map<_, _> = keys.map(|key| (key.into(), tool[key].clone())).collect();
    // Only a trusted server's tools can have been taken as read-only.
    entry.extend(siblings().any(|it| it["read_only"] == true).then(|| ("trust".into(), true.into())));
    entry.into()
}
