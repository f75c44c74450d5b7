//! An agent file's values, as the form reads and writes them.

use serde_json::{Map, Value, json};

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Line,
    Text,
    /// A list of texts, a line each.
    Lines,
    /// What isn't a number is kept as text, for the check to judge: `2m` is a time.
    Number,
}

impl Shape {
    pub fn value(self, text: &str) -> Value {
        match self {
            _ if text.trim().is_empty() => Value::Null,
            Self::Line => text.trim().into(),
            Self::Text => text.into(),
            Self::Lines => text.lines().map(str::trim).filter(|line| !line.is_empty()).collect(),
            Self::Number => serde_json::from_str(text).map_or_else(|_| text.trim().into(), Value::Number),
        }
    }
}

pub fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join("\n"),
        other => other.to_string(),
    }
}

pub fn get<'a>(file: &'a Value, path: &[String]) -> &'a Value {
    path.iter().fold(file, |value, key| &value[key])
}

/// Gives the key at `path` a value. Null removes it, and the mapping around it if that is then empty.
pub fn set(holder: &mut Value, path: &[String], new: Value) {
    let Some((key, rest)) = path.split_first() else { return *holder = new };
    if !holder.is_object() {
        *holder = match holder.as_str().and_then(|model| model.split_once('/')) {
            // A setting needs the long form of `model`.
            Some((provider, name)) => json!({"provider": provider, "name": name}),
            None if key == "base_url" && holder.is_string() => json!({"name": holder}),
            None => Map::new().into(),
        };
    }
    let members = holder.as_object_mut().expect("it was just made a mapping");
    if !members.contains_key(key) {
        // A new key goes where people expect it.
        let order = ["name", "description", "model", "protocol", "instructions", "variables", "prompts", "tools"];
        let earlier = order.iter().position(|it| it == key).map(|place| &order[..place]);
        let after = earlier.and_then(|earlier| members.keys().rposition(|key| earlier.contains(&key.as_str())));
        members.shift_insert(after.map_or(members.len(), |after| after + 1), key.clone(), Value::Null);
    }
    set(&mut members[key], rest, new);
    if members[key].is_null() || !rest.is_empty() && members[key] == json!({}) {
        members.shift_remove(key);
    }
}

/// The top-level keys whose values differ.
pub fn differing(left: &Value, right: &Value) -> Vec<String> {
    let only_right = right.as_object().into_iter().flat_map(Map::keys).filter(|key| left.get(key).is_none());
    let keys = left.as_object().into_iter().flat_map(Map::keys).chain(only_right);
    keys.filter(|key| left[key] != right[key]).cloned().collect()
}

/// The line that a message such as `line 3: …` names.
pub fn line_of(message: &str) -> Option<usize> {
    message.strip_prefix("line ")?.split_once(':')?.0.parse().ok()
}
