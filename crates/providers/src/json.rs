//! JSON as services really send it, and as they want it sent.

use std::borrow::Cow;

pub(crate) use protocol::surrogates::{mend, split_half};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

/// Declares the structs of a request. A field that has its default value is left out, so one that must be sent even
/// when empty or false is an `Option`.
macro_rules! sent {
    ($($(#[$outer:meta])* struct $name:ident $(<$a:lifetime>)? {
        $($(#[$inner:meta])* $field:ident: $type:ty),* $(,)?
    })*) => {$(
        #[derive(Default, PartialEq, serde::Serialize)]
        $(#[$outer])*
        struct $name $(<$a>)? {
            $($(#[$inner])* #[serde(skip_serializing_if = "protocol::unset")] $field: $type),*
        }
    )*};
}
pub(crate) use sent;

/// The JSON text of a request's struct, which has no way to fail.
pub(crate) fn write(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

/// A value that is read only when asked for. Services disagree on the type of nearly every field, and one that is
/// `null`, missing or of an odd type must not cost the rest of its event.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Field<'a>(#[serde(borrow)] Option<&'a RawValue>);

impl PartialEq for Field<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.json() == other.json()
    }
}

impl<'a> Field<'a> {
    /// Unset if `json` is malformed.
    pub fn new(json: &'a str) -> Self {
        serde_json::from_str(json).unwrap_or_default()
    }

    pub fn is_set(self) -> bool {
        self.0.is_some()
    }

    pub fn or(self, other: Self) -> Self {
        Self(self.0.or(other.0))
    }

    /// Whether an `error` field holds one. Some gateways send it blank in every chunk.
    pub fn is_error(self) -> bool {
        !matches!(self.json(), "" | "\"\"" | "{}" | "false")
    }

    /// As it was written; empty if unset.
    pub fn json(self) -> &'a str {
        self.0.map_or("", RawValue::get)
    }

    /// What stands between a string's quotes, escapes and all; empty for any other value.
    pub fn escaped(self) -> &'a str {
        self.json().strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or_default()
    }

    pub fn text(self) -> Cow<'a, str> {
        unescape(self.escaped())
    }

    /// A count, also if it was written as `12.0` or `"12"`.
    pub fn count(self) -> Option<u64> {
        let digits = self.json().trim_matches('"');
        digits.strip_suffix(".0").unwrap_or(digits).parse().ok()
    }

    /// The default if it has another shape.
    pub fn read<T: Deserialize<'a> + Default>(self) -> T {
        self.0.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default()
    }

    /// The items of an array.
    pub fn items(self) -> Vec<Field<'a>> {
        self.read()
    }

    pub fn value(self) -> Value {
        value(self.json())
    }
}

/// `null` if `json` is malformed.
pub(crate) fn value(json: &str) -> Value {
    serde_json::from_str(&mend(json)).unwrap_or_default()
}

pub(crate) fn unescape(escaped: &str) -> Cow<'_, str> {
    if !escaped.contains('\\') {
        return escaped.into();
    }
    serde_json::from_str::<String>(&["\"", &mend(escaped), "\""].concat()).unwrap_or_default().into()
}

/// Tells whether a growing JSON text has closed its outermost bracket, reading each byte once.
#[derive(Default)]
pub(crate) struct Brackets {
    read: usize,
    depth: usize,
    in_string: bool,
    closed: bool,
}

impl Brackets {
    pub fn are_closed(&mut self, json: &str) -> bool {
        while let Some(byte) = json.as_bytes().get(self.read) {
            self.read += 1;
            match byte {
                b'"' => self.in_string = !self.in_string,
                b'\\' if self.in_string => self.read += 1,
                b'{' | b'[' if !self.in_string => (self.depth, self.closed) = (self.depth + 1, false),
                b'}' | b']' if !self.in_string => (self.depth, self.closed) = (self.depth.max(1) - 1, self.depth <= 1),
                _ => {}
            }
        }
        self.closed
    }
}
