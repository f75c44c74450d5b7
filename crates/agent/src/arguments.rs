//! The JSON text of a call's arguments.

use serde_json::{Map, Value};

/// The arguments as an object; empty and `null` are `{}`.
pub(crate) fn parse(text: &str) -> Result<Value, String> {
    match serde_json::from_str(if text.trim().is_empty() { "null" } else { text }) {
        Ok(Value::Null) => Ok(Map::new().into()),
        Ok(object @ Value::Object(_)) => Ok(object),
        Ok(_) => Err("they must be a JSON object".into()),
        Err(error) => Err(format!("they aren't valid JSON: {error}")),
    }
}

/// Whether they may be sent back to a service. llama.cpp answers 500 to a history that holds malformed arguments.
pub(crate) fn is_replayable(text: &str) -> bool {
    text.trim_start().starts_with('{') && serde_json::from_str::<&serde_json::value::RawValue>(text).is_ok()
}

/// The same for arguments that differ only in spacing or the order of keys.
pub(crate) fn key(text: &str) -> String {
    let Ok(mut value) = parse(text) else { return text.into() };
    value.sort_all_objects();
    value.to_string()
}
