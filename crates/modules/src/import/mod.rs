//! Conversations that other programs wrote.

mod content;
mod openai;
mod pi;
mod tree;

use protocol::text::{clip, text_of};
use protocol::{Body, Input, Observation, Plan, Recall};
use serde_json::{Value, json};

const LARGEST_TEXT: usize = 64 << 20;
/// For the names of models and tools, which are copied into many entries.
const LONGEST_NAME: usize = 200;
const FORMATS: &str = "Import one of pi's conversation files, or a JSON list of messages that each have a role.";

/// A message of either format.
enum Message {
    User(Input),
    Reply(Box<Plan>),
    /// With the id and the tool of its call, either of which may be empty.
    Result(String, String, Observation),
    Recall(Recall),
    Note(String),
}

/// A message in its place.
struct Node {
    /// An earlier node, except for the first.
    parent: Option<usize>,
    at: u64,
    message: Message,
}

/// Takes `{"text"}` and returns `{"entries", "title"}`.
///
/// The text is one of pi's conversation files, or OpenAI-style messages as an array, `{messages}` or JSON Lines, of at
/// most 64 MB. The entries have one root, and the last of them is the current leaf. Every run is ended, so no call is
/// left to be made. Where the text gives no times they are 0.
pub fn call(input: &Value) -> Result<Value, String> {
    let text = input["text"].as_str().ok_or("the input must be an object with a text")?;
    if text.len() > LARGEST_TEXT {
        return Err("The file is over the limit of 64 MB. Split it up.".into());
    }
    let text = protocol::surrogates::mend(text.trim_start_matches('\u{feff}'));
    let (nodes, name) = if pi::is_file(&text) { pi::read(&text)? } else { (openai::read(&text)?, None) };
    let entries = tree::entries(nodes)?;
    let said = entries.iter().filter_map(|entry| match &entry.body {
        Body::User(input) => Some(input.text.as_str()),
        _ => None,
    });
    let title = name.as_deref().into_iter().chain(said).find_map(|text| text.trim().lines().next());
    Ok(json!({"entries": entries, "title": clip(title.unwrap_or("Imported conversation").trim_end(), 80)}))
}

/// Adds `messages` as a chain from `parent`.
fn chain(nodes: &mut Vec<Node>, mut parent: Option<usize>, at: u64, messages: Vec<Message>) {
    for message in messages {
        nodes.push(Node { parent: parent.replace(nodes.len()), at, message });
    }
}
