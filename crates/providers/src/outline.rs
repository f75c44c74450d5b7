//! Reads a recorded request of any of the four APIs back into blocks that people can read.
//!
//! The body is walked as free-form JSON: the APIs' shapes overlap, and an imported log may hold anything.

use protocol::text::text_of;
use protocol::{Role, Seen};
use serde_json::Value;

use crate::json;

/// What the model saw. Cache marks, signatures and reasoning are left out, so a message that hasn't changed reads the
/// same in every request. Empty if `request` isn't one.
pub fn outline(request: &str) -> Vec<Seen> {
    let body = json::value(request);
    let mut seen = Vec::new();
    let messages = items(first(&body, &["messages", "input", "contents"]));
    let is_system = |message: &&Value| message["role"] == "system" || message["role"] == "developer";
    let (system, messages) = messages.split_at(messages.iter().take_while(is_system).count());

    let given = [first(&body, &["system", "instructions"]), &body["systemInstruction"]["parts"]];
    let instructions = given.into_iter().chain(system.iter().map(|message| &message["content"]));
    add(&mut seen, Role::Instructions, lines(instructions.map(text)));
    let tools = items(&body["tools"]).iter().flat_map(|tool| items(tool.get("functionDeclarations").unwrap_or(tool)));
    add(&mut seen, Role::Tools, lines(tools.map(tool)));
    messages.iter().for_each(|message| add_message(&mut seen, message));
    seen
}

fn add_message(seen: &mut Vec<Seen>, message: &Value) {
    let role = match message["role"].as_str() {
        Some("assistant" | "model") => Role::Assistant,
        Some("system" | "developer") => Role::Instructions,
        Some("tool") => return seen.push(Seen { role: Role::Result, text: text(&message["content"]) }),
        Some(_) => Role::User,
        None if message.is_string() => Role::User,
        None => return add_block(seen, Role::Assistant, message),
    };
    let content = if message.is_string() { message } else { first(message, &["content", "parts"]) };
    items(content).iter().chain(items(&message["tool_calls"])).for_each(|block| add_block(seen, role, block));
}

fn add_block(seen: &mut Vec<Seen>, role: Role, block: &Value) {
    let mut result = |text| seen.push(Seen { role: Role::Result, text });
    let call =
        |call: &Value| format!("{} {}", text_of(&call["name"]), text_of(first(call, &["arguments", "input", "args"])));
    match block["type"].as_str() {
        Some("tool_result" | "function_call_output") => result(text(first(block, &["content", "output"]))),
        Some("tool_use" | "function_call") => add(seen, role, call(block)),
        Some("function") => add(seen, role, call(&block["function"])),
        _ if block["functionCall"].is_object() => add(seen, role, call(&block["functionCall"])),
        _ if block["functionResponse"].is_object() => {
            let (response, images) = (&block["functionResponse"]["response"], &block["functionResponse"]["parts"]);
            let said = response.get("output").or(response.get("error")).unwrap_or(response);
            result(lines([text_of(said), text(images)].into_iter()));
        }
        _ => add(seen, role, text(block)),
    }
}

/// Adds a block. The parts of one reply make one block, and an image joins what it came with.
fn add(seen: &mut Vec<Seen>, role: Role, text: String) {
    match seen.last_mut() {
        _ if text.is_empty() => {}
        Some(last) if last.role == role && (role == Role::Assistant || text == "[image]") => {
            last.text.extend(["\n", &text])
        }
        _ => seen.push(Seen { role, text }),
    }
}

fn tool(tool: &Value) -> String {
    let tool = tool.get("function").unwrap_or(tool);
    let schema = first(tool, &["parameters", "input_schema", "parametersJsonSchema"]);
    format!(
        "{}: {} {}",
        text_of(&tool["name"]),
        text_of(&tool["description"]).replace(['\r', '\n'], " "),
        text_of(schema)
    )
}

/// The readable part of a string, a block or a list of blocks.
fn text(content: &Value) -> String {
    lines(items(content).iter().map(|block| match block {
        Value::String(text) => text.clone(),
        _ if !first(block, &["image_url", "source", "inlineData"]).is_null() => "[image]".into(),
        _ if block["thought"] == true => String::new(),
        _ => text_of(&block["text"]),
    }))
}

fn lines(lines: impl Iterator<Item = String>) -> String {
    lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

fn first<'a>(object: &'a Value, keys: &[&str]) -> &'a Value {
    keys.iter().find_map(|key| object.get(key)).unwrap_or(&Value::Null)
}

/// An array's items, or any other value as the only one.
fn items(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}
