//! A schema's regular expression.

use std::cell::OnceCell;

use regex_lite::{Error, Regex, RegexBuilder};

/// A few bytes can compile to a megabyte, and a server may list thousands. So only those that are used are kept.
#[derive(Debug, Clone)]
pub struct Pattern {
    source: String,
    compiled: OnceCell<Option<Regex>>,
}

fn compile(source: &str) -> Result<Regex, Error> {
    RegexBuilder::new(source).size_limit(1 << 20).build()
}

impl Pattern {
    pub fn new(source: &str) -> Result<Self, Error> {
        compile(source).map(|_| Self { source: source.into(), compiled: OnceCell::new() })
    }

    pub fn as_str(&self) -> &str {
        &self.source
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.compiled.get_or_init(|| compile(&self.source).ok()).as_ref().is_some_and(|regex| regex.is_match(text))
    }
}
