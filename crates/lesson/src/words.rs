//! The two languages of the lessons and of the page around them.

use std::cell::Cell;

use serde_json::Value;

thread_local! {
    static CHINESE: Cell<bool> = const { Cell::new(false) };
}

/// Takes a tag such as `zh-CN`. Any language but Chinese gets English.
pub fn speak(tag: &str) {
    CHINESE.set(tag.starts_with("zh"));
}

/// One of two texts, by the language.
pub fn t<T>(english: T, chinese: T) -> T {
    if CHINESE.get() { chinese } else { english }
}

/// `value`, with each mapping of `en` and `zh` alone replaced by its member for the language.
pub(crate) fn translated(value: &Value) -> Value {
    match value {
        Value::Object(members) => match members.get(t("en", "zh")).or(members.values().next()) {
            Some(chosen) if members.keys().all(|key| key == "en" || key == "zh") => translated(chosen),
            _ => members.iter().map(|(key, member)| (key.clone(), translated(member))).collect(),
        },
        Value::Array(items) => items.iter().map(translated).collect(),
        _ => value.clone(),
    }
}
