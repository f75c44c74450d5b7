//! A JSON Schema (2020-12) checker for tool arguments, with messages that a model can act on.
//!
//! A constraint is either enforced or refused when the schema is compiled; none is passed over.
//!
//! ```
//! use loopscope_schema::Schema;
//! use serde_json::json;
//!
//! let schema = Schema::compile(&json!({"required": ["id"]})).unwrap();
//! assert_eq!(schema.check(&json!({})), ["id is required"]);
//! ```

mod check;
mod compile;
pub mod fit;
mod format;
mod keywords;
mod pattern;
mod rule;
mod source;
mod spelling;
mod value;
mod wording;

use std::fmt;

use serde_json::Value;

pub use spelling::nearest;

/// A compiled schema.
#[derive(Debug, Clone)]
pub struct Schema {
    nodes: Vec<Vec<rule::Rule>>,
}

/// A part of a schema that is malformed or can't be enforced.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Unsupported {
    /// The keys and indexes that lead to it within the schema.
    pub path: Vec<String>,
    /// What is wrong, and what to do about it.
    pub message: String,
}

impl Schema {
    /// Compiles a schema. A definition that nothing refers to isn't read.
    pub fn compile(schema: &Value) -> Result<Schema, Unsupported> {
        compile::compile(schema).map(|nodes| Schema { nodes })
    }

    /// What is wrong with `value`, in at most eight messages. Empty if it is valid.
    pub fn check(&self, value: &Value) -> Vec<String> {
        check::check(&self.nodes, value)
    }
}

impl fmt::Display for Unsupported {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if !self.path.is_empty() {
            write!(f, "{}: ", self.path.join("."))?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for Unsupported {}
