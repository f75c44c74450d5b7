//! Measuring, shortening, marking and searching text.

use serde_json::Value;

/// The start of `text`, at most `bytes` long, ending between characters.
pub fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// The start of `text`, with an ellipsis if there is more.
pub fn clip(text: &str, bytes: usize) -> String {
    if text.len() <= bytes { text.to_owned() } else { format!("{}…", head(text, bytes)) }
}

/// A string as it is, nothing as empty, and any other value as JSON.
pub fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

/// A rough token count. `docs/context.md` compares it with real tokenizers.
pub fn tokens(text: &str) -> u64 {
    let mut before = b' ';
    // A token tends to end where letters, capitals and digits meet, as they do all through an id or base64.
    let quarters = text.bytes().map(|byte| match (std::mem::replace(&mut before, byte), byte) {
        (b' ', b' ') | (_, 0x80..=0xbf) => 0u64,
        (b'0'..=b'9', b'a'..=b'z') | (b'a'..=b'z' | b'A'..=b'Z', b'0'..=b'9') | (_, 0xe0..=0xef) => 4,
        (b'a'..=b'z' | b'0'..=b'9', b'A'..=b'Z') => 6,
        (_, b'a'..=b'z' | b' ') => 1,
        (_, b'0'..=b'9') => 3,
        (_, 0xf0..) => 8,
        _ => 2,
    });
    quarters.sum::<u64>().div_ceil(4)
}

/// `text` between `<data>` marks. If it holds a plan's label or the end mark it becomes one JSON string, in which
/// neither reads as such.
pub fn as_data(text: &str) -> String {
    let is_label = |before_colon: &str| {
        let word = plain(before_colon);
        let word = word.trim_end_matches(|c: char| c.is_ascii_digit());
        ["thought", "action", "actioninput", "finalanswer", "observation"].iter().any(|label| word.ends_with(label))
    };
    if text.rsplit([':', '：']).skip(1).any(is_label) || text.to_ascii_lowercase().contains("</data") {
        format!("<data quoted>{}</data>", Value::from(text).to_string().replace("</", "<\\/"))
    } else {
        format!("<data>{text}</data>")
    }
}

/// The text that [`as_data`] marked.
pub fn from_data(marked: &str) -> Option<String> {
    match marked.strip_suffix("</data>")?.split_once('>')? {
        ("<data", text) => Some(text.into()),
        ("<data quoted", json) => serde_json::from_str(json).ok(),
        _ => None,
    }
}

/// `name` in lower case, without spaces and separators.
pub fn plain(name: &str) -> String {
    name.chars().filter(|c| !c.is_ascii() || c.is_ascii_alphanumeric()).map(|c| c.to_ascii_lowercase()).collect()
}

/// The item called `name`, or else the only one whose name differs just in case, spaces and separators.
pub fn resolve<'a, T>(name: &str, items: &'a [T], name_of: impl Fn(&T) -> &str) -> Option<&'a T> {
    items.iter().find(|item| name_of(item) == name).or_else(|| {
        // OpenAI's models sometimes write the namespace that they were shown the tool in.
        let wanted = plain(name.trim().trim_start_matches("functions."));
        let mut near = items.iter().filter(|item| plain(name_of(item)) == wanted);
        near.next().filter(|_| near.next().is_none())
    })
}

/// The JSON objects and arrays in `text`, each with where it ends, or why one that began can't be read.
pub fn json_values(text: &str) -> impl Iterator<Item = Result<(Value, usize), serde_json::Error>> {
    /// Each try may read to the end of the text.
    const TRIES: usize = 24;
    let mut from = 0;
    let values = std::iter::from_fn(move || {
        let start = from + text[from..].find(['{', '['])?;
        let mut stream = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Value>();
        let value = stream.next()?;
        from = start + stream.byte_offset().max(1);
        Some(value.map(|value| (value, from)))
    });
    values.take(TRIES)
}

/// Refuses JSON that would take far more memory once read than as text.
pub fn check_values(json: &str) -> Result<(), &'static str> {
    const MOST: usize = 1_000_000;
    let (mut quoted, mut escaped) = (false, false);
    let mut starts = json.bytes().filter(|byte| {
        quoted ^= *byte == b'"' && !escaped;
        escaped = *byte == b'\\' && !escaped;
        !quoted && matches!(byte, b',' | b'[' | b'{')
    });
    let is_over = json.len() > MOST && starts.nth(MOST).is_some();
    if is_over { Err("It is over the limit of 1,000,000 values.") } else { Ok(()) }
}

/// The name of the tool that runs the sub-agent called `agent`, unless its entry gives one.
pub fn tool_name(agent: &str) -> String {
    agent.replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-', "_")
}

/// Literal text, each piece followed by the name of a `{{variable}}` and the way it was written, if one comes next.
fn with_variables(template: &str) -> impl Iterator<Item = (&str, Option<(&str, &str)>)> {
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
    template.split_inclusive("}}").map(move |piece| {
        match piece.strip_suffix("}}").and_then(|it| it.rsplit_once("{{")) {
            Some((before, name)) if is_name(name.trim()) => (before, Some((name.trim(), &piece[before.len()..]))),
            _ => (piece, None),
        }
    })
}

/// The name of each `{{variable}}` in `template`, repeats included.
pub fn variables(template: &str) -> impl Iterator<Item = &str> {
    with_variables(template).filter_map(|(_, variable)| Some(variable?.0))
}

/// `template` with each `{{variable}}` that has a member in `values` filled in. A value isn't read as a template.
pub fn fill(template: &str, values: &Value) -> String {
    let mut filled = String::new();
    for (literal, variable) in with_variables(template) {
        filled += literal;
        match variable.map(|(name, written)| (&values[name], written)) {
            None => {}
            Some((Value::Null, written)) => filled += written,
            Some((value, _)) => filled += &text_of(value),
        }
    }
    filled
}
