//! What the requests of all four APIs share.

use std::borrow::Cow;

use agent::{Answered, Context, Message};
use protocol::Image;

use crate::json::{self, Field};
use crate::output::Decoder;
use crate::{Endpoint, Reasoning};

/// One wire API.
pub(crate) struct Adapter {
    /// Writes one message of the history. Its result is kept for later requests.
    pub message: fn(&Endpoint, &Message) -> Vec<Written>,
    /// Writes the body around the messages.
    pub body: fn(&Endpoint, &Context, &[&Written]) -> String,
    pub decoder: fn() -> Box<dyn Decoder>,
}

/// A message, or a block of one, as JSON.
pub(crate) struct Written {
    pub from: Speaker,
    pub json: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Speaker {
    User,
    Model,
    Tool,
}

impl Speaker {
    pub fn says(self, message: &impl serde::Serialize) -> Written {
        Written { from: self, json: json::write(message) }
    }
}

/// Adds an array as the last member of the JSON object `head`, so that each request starts as the one before did.
pub(crate) fn with_list(head: String, key: &str, items: &[&str]) -> String {
    let mut body = open_list(head, key);
    body.reserve(items.iter().map(|item| item.len() + 1).sum::<usize>() + 2);
    close_list(body, items.iter().copied())
}

/// Like [`with_list`], for APIs whose messages are each a role and a list of blocks.
pub(crate) fn with_messages<'a>(
    head: String,
    key: &str,
    messages: impl Iterator<Item = &'a [&'a Written]>,
    model_role: &str,
    blocks_key: &str,
) -> String {
    let mut body = open_list(head, key);
    for (index, blocks) in messages.enumerate() {
        let role = if blocks.iter().all(|block| block.from == Speaker::Model) { model_role } else { "user" };
        body.extend([if index > 0 { "," } else { "" }, r#"{"role":""#, role, r#"",""#, blocks_key, r#"":["#]);
        body = close_list(body, blocks.iter().map(|block| block.json.as_str()));
    }
    body + "]}"
}

fn open_list(mut head: String, key: &str) -> String {
    head.pop();
    head.extend([if head.len() > 1 { ",\"" } else { "\"" }, key, "\":["]);
    head
}

fn close_list<'a>(mut body: String, items: impl Iterator<Item = &'a str>) -> String {
    for (index, item) in items.enumerate() {
        body.extend([if index > 0 { "," } else { "" }, item]);
    }
    body + "]}"
}

/// What the next reply may do with tools.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Choice<'a> {
    Auto,
    None,
    Required,
    Tool(&'a str),
}

impl<'a> Choice<'a> {
    /// A choice that forces a call holds only for the reply to a user message, or the run could never end.
    pub fn of(endpoint: &'a Endpoint, context: &Context) -> Self {
        let asked = matches!(context.messages.last().map(|message| &**message), Some(Message::User { .. }));
        match endpoint.settings.tool_choice.as_deref().filter(|_| !context.tools.is_empty()) {
            Some("none") => Self::None,
            Some("required") if asked => Self::Required,
            Some(name) if asked && name != "auto" && context.tools.iter().any(|tool| tool.name == name) => {
                Self::Tool(name)
            }
            _ => Self::Auto,
        }
    }
}

/// The temperature for either of OpenAI's APIs.
pub(crate) fn openai_temperature(endpoint: &Endpoint) -> Option<f64> {
    let reasons = endpoint.is_openai_reasoner() && endpoint.settings.reasoning != Some(Reasoning::Off);
    endpoint.settings.temperature.filter(|_| !reasons)
}

/// OpenAI takes four stop sequences at most, and Anthropic no blank one.
pub(crate) fn stops(context: &Context) -> Vec<&str> {
    context.stop.iter().map(String::as_str).filter(|stop| !stop.trim().is_empty()).take(4).collect()
}

/// A call's name. OpenAI and Anthropic refuse a history in which even an invented one breaks `[A-Za-z0-9_-]{1,64}`.
pub(crate) fn name(call: &Answered) -> Cow<'_, str> {
    let letters = call.name.chars().take(64).map(|letter| if is_plain(letter) { letter } else { '_' });
    if call.name.is_empty() { "unnamed".into() } else { letters.collect() }
}

fn is_plain(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_' || letter == '-'
}

/// A call's arguments, for the APIs that take an object and not its text.
pub(crate) fn arguments(call: &Answered) -> Field<'_> {
    Some(Field::new(&call.arguments)).filter(|given| given.json().starts_with('{')).unwrap_or(Field::new("{}"))
}

pub(crate) fn data_url(image: &Image) -> String {
    format!("data:{};base64,{}", image.mime, image.data)
}

/// The text of a user message, unless it is blank beside images. Anthropic and Gemini refuse blank text.
pub(crate) fn user_text<'a>(text: &'a str, images: &[Image]) -> Option<&'a str> {
    if text.trim().is_empty() { images.is_empty().then_some("(empty)") } else { Some(text) }
}

/// What introduces a tool's images where they can't go in its result.
pub(crate) fn caption(call: &Answered) -> String {
    format!("Returned by {}:", call.name)
}

/// `id` if it matches `[A-Za-z0-9_-]{1,longest}`, and otherwise one made from it that does.
pub(crate) fn fit_id(id: &str, longest: usize) -> Cow<'_, str> {
    let plain = id.chars().all(is_plain);
    if plain && (1..=longest).contains(&id.len()) { id.into() } else { format!("call_{}", digest(id)).into() }
}

/// Nine letters and digits that stand for `id` (FNV-1a in base 62).
pub(crate) fn digest(id: &str) -> String {
    const DIGITS: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    let hash =
        id.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    (0..9).map(|place| char::from(DIGITS[(hash / 62u64.pow(place) % 62) as usize])).collect()
}
