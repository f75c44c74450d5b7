//! A part of a schema's JSON that knows where it is, so that reading it can fail with a path.

use serde_json::{Number, Value};

use crate::Unsupported;
use crate::pattern::Pattern;
use crate::wording::describe;

pub type Result<T> = std::result::Result<T, Unsupported>;

#[derive(Clone)]
pub struct Source<'a> {
    pub value: &'a Value,
    pub path: Vec<String>,
}

impl<'a> Source<'a> {
    fn child(&self, key: &str, value: &'a Value) -> Self {
        Source { value, path: self.path.iter().cloned().chain([key.to_owned()]).collect() }
    }

    pub fn get(&self, key: &str) -> Option<Self> {
        let value = match self.value {
            Value::Array(items) => items.get(key.parse::<usize>().ok()?),
            other => other.get(key),
        };
        Some(self.child(key, value?))
    }

    pub fn refuse(&self, message: impl Into<String>) -> Unsupported {
        Unsupported { path: self.path.clone(), message: message.into() }
    }

    pub fn expected(&self, what: &str) -> Unsupported {
        let name = self.path.last().map_or("the schema".to_owned(), |key| format!("`{key}`"));
        self.refuse(format!("{name} must be {what}, not {}", describe(self.value)))
    }

    pub fn entries(&self) -> Result<Vec<(&'a str, Self)>> {
        let map = self.value.as_object().ok_or_else(|| self.expected("an object"))?;
        Ok(map.iter().map(|(key, value)| (key.as_str(), self.child(key, value))).collect())
    }

    pub fn items(&self, what: &str) -> Result<Vec<Self>> {
        let items = self.value.as_array().ok_or_else(|| self.expected(what))?;
        Ok(items.iter().enumerate().map(|(index, value)| self.child(&index.to_string(), value)).collect())
    }

    pub fn names(&self) -> Result<Vec<String>> {
        let items = self.items("a list of property names, such as [\"id\"]")?;
        items.iter().map(|item| item.text().map(str::to_owned)).collect()
    }

    pub fn text(&self) -> Result<&'a str> {
        self.value.as_str().ok_or_else(|| self.expected("a string"))
    }

    pub fn flag(&self) -> Result<bool> {
        self.value.as_bool().ok_or_else(|| self.expected("true or false"))
    }

    pub fn number(&self) -> Result<Number> {
        self.value.as_number().cloned().ok_or_else(|| self.expected("a number"))
    }

    pub fn count(&self) -> Result<u64> {
        let count = self.value.as_f64().filter(|count| *count >= 0.0 && count.fract() == 0.0);
        count.map(|count| count as u64).ok_or_else(|| self.expected("a whole number, 0 or more"))
    }

    pub fn regex(&self, pattern: &str) -> Result<Pattern> {
        Pattern::new(pattern).map_err(|error| {
            self.refuse(format!(
                "this pattern can't be used ({error}); look-around, back-references and \\p{{..}} aren't available"
            ))
        })
    }
}
