//! Reads the values of a lesson file, and says where one is wrong.

use protocol::text::clip;
use serde_json::Value;

/// The most items in a list, which keeps the page responsive.
pub const MOST: usize = 50;

/// A JSON Pointer into the file, and what is wrong there.
#[derive(Debug, PartialEq)]
pub struct Mistake(pub String, pub String);

impl Mistake {
    /// The message with its line, from the `lines` of the `yaml` module.
    pub fn located(&self, lines: &Value) -> String {
        let mut outward = std::iter::successors(Some(self.0.as_str()), |at| Some(at.rsplit_once('/')?.0));
        format!("line {}: {}", outward.find_map(|at| lines[at].as_u64()).unwrap_or(1), self.1)
    }
}

pub type Read<T> = Result<T, Mistake>;

/// A value and its place. One that is missing is `null`.
pub struct Field<'a> {
    pub value: &'a Value,
    pub at: String,
    pub key: &'a str,
}

impl<'a> Field<'a> {
    pub fn root(value: &'a Value) -> Self {
        Self { value, at: String::new(), key: "the lesson" }
    }

    pub fn get(&self, key: &'a str) -> Self {
        Self { value: &self.value[key], at: format!("{}/{}", self.at, key.replace('~', "~0").replace('/', "~1")), key }
    }

    pub fn wrong<T>(&self, why: impl Into<String>) -> Read<T> {
        Err(Mistake(self.at.clone(), why.into()))
    }

    pub fn expected<T>(&self, what: &str) -> Read<T> {
        match self.value {
            Value::Null => self.wrong(format!("`{}` is missing or empty. It takes {what}.", self.key)),
            value if value.get("en").or(value.get("zh")).is_some() => self.wrong(
                "Only `en` and `zh` can stand side by side. For another language, write the text itself in their place.",
            ),
            _ => self.wrong(format!("Expected {what} in `{}`.", self.key)),
        }
    }

    pub fn given(&self, key: &'a str) -> Option<Self> {
        Some(self.get(key)).filter(|field| !field.value.is_null())
    }

    pub fn members(&self) -> Read<Vec<Self>> {
        let Value::Object(members) = self.value else { return self.expected("a mapping") };
        Ok(members.keys().map(|key| self.get(key)).collect())
    }

    /// Refuses any key but `known`.
    pub fn keys(&self, known: &[&str]) -> Read<()> {
        let unknown = self.members()?.into_iter().find(|member| !known.contains(&member.key));
        unknown.map_or(Ok(()), |it| {
            // Between braces a comma ends the text, and what follows it becomes a key with no value.
            let comma =
                if it.value.is_null() { " If it belongs to the text before it, put that text in quotes." } else { "" };
            it.wrong(format!("Unknown key `{}`. Here, use: {}.{comma}", clip(it.key, 80), known.join(", ")))
        })
    }

    /// The items of a list. A single value is a list of one, and a missing one is empty.
    pub fn items(&self) -> Vec<Self> {
        let item = |(index, value)| Self { value, at: format!("{}/{index}", self.at), key: self.key };
        match self.value {
            Value::Null => Vec::new(),
            Value::Array(items) => items.iter().enumerate().map(item).collect(),
            value => vec![Self { value, at: self.at.clone(), key: self.key }],
        }
    }

    /// `items`, which were read from this, unless there are none or too many.
    pub fn some<T>(&self, items: Vec<T>) -> Read<Vec<T>> {
        if (1..=MOST).contains(&items.len()) {
            Ok(items)
        } else {
            self.wrong(format!("Give 1 to {MOST} items in `{}`.", self.key))
        }
    }

    /// Text that must be there. A number or `true` is as good as its spelling.
    pub fn text(&self) -> Read<String> {
        match self.value {
            Value::String(text) if !text.trim().is_empty() => Ok(text.clone()),
            Value::Number(_) | Value::Bool(_) => Ok(self.value.to_string()),
            _ => self.expected("text (in quotes, if it has `: `)"),
        }
    }

    pub fn text_or_none(&self) -> Read<String> {
        if self.value.is_null() { Ok(String::new()) } else { self.text() }
    }

    pub fn texts(&self) -> Read<Vec<String>> {
        self.items().iter().map(Self::text).collect()
    }

    /// One of `words`, or empty if it is missing.
    pub fn word(&self, words: &[&'static str]) -> Read<&'static str> {
        match words.iter().find(|word| self.value == **word) {
            None if !self.value.is_null() => self.expected(&format!("one of {}", words.join(", "))),
            found => Ok(found.copied().unwrap_or_default()),
        }
    }

    pub fn flag(&self) -> Read<bool> {
        self.value
            .as_bool()
            .or(self.value.is_null().then_some(false))
            .map_or_else(|| self.expected("true or false"), Ok)
    }

    pub fn number(&self, most: usize) -> Read<usize> {
        let number = self.value.as_u64().filter(|number| (1..=most as u64).contains(number));
        number.map_or_else(|| self.expected(&format!("a number from 1 to {most}")), |number| Ok(number as usize))
    }
}
