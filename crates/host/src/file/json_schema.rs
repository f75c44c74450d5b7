//! The JSON Schema of an agent file, for editors. It comes from the types that read the file; those here stand in
//! where a key is read by hand. Only the binary calls it, so no wasm file holds it.
#![allow(dead_code, reason = "these types are only described")]

use std::borrow::Cow;

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Map, Value, json};

use super::shape::AgentFile;

/// What `public/agent.schema.json` holds.
pub fn json_schema() -> Value {
    let mut generator = SchemaSettings::draft07().with_transform(RecursiveTransform(tidy)).into_generator();
    let mut schema = generator.root_schema_for::<AgentFile>().to_value();
    schema["title"] = "Loopscope agent".into();
    // A sub-agent may leave it out, so it isn't required.
    schema["properties"]["model"]["examples"] = json!(["demo", "ollama/qwen3"]);
    let definitions = &mut schema["definitions"];
    for (holder, key) in [("ModelSettings", "timeout"), ("Case", "delay")] {
        let description = definitions[holder]["properties"][key]["description"].take();
        definitions[holder]["properties"][key] = Duration::json_schema(&mut generator).to_value();
        definitions[holder]["properties"][key]["description"] = description;
    }
    schema
}

/// Drops what says nothing to someone who writes the file: Rust's number formats, and empty defaults.
fn tidy(schema: &mut Schema) {
    schema.remove("format");
    let empty = [json!(null), json!(""), json!([]), json!({})];
    if schema.get("default").is_some_and(|default| empty.contains(default)) {
        schema.remove("default");
    }
}

pub struct Duration;

impl JsonSchema for Duration {
    fn schema_name() -> Cow<'static, str> {
        "Duration".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["number", "string"], "minimum": 0, "pattern": "^ *[0-9.]+ *(ms|s|m|h)? *$"})
    }
}

#[derive(JsonSchema)]
#[serde(untagged)]
pub enum Model {
    /// `demo`, which is scripted, or PROVIDER/NAME.
    Short(String),
    Long(Box<providers::Settings>),
}

#[derive(JsonSchema)]
#[serde(untagged)]
pub enum Memory {
    On(bool),
    Settings(Box<toolkit::memory::Settings>),
}

#[derive(JsonSchema)]
#[serde(untagged)]
pub enum SubAgent {
    /// A path, relative to this file.
    Path(String),
    Inline(Box<AgentFile>),
}

#[derive(JsonSchema)]
#[serde(untagged)]
pub enum Document {
    /// A path, relative to this file.
    Path(String),
    Inline(Map<String, Value>),
}

#[derive(JsonSchema)]
#[serde(untagged)]
pub enum Mocks {
    Cases(Vec<toolkit::Case>),
    /// Beside `openapi`: the cases of each tool, by its name.
    ByTool(std::collections::BTreeMap<String, Vec<toolkit::Case>>),
}

/// The name of a built-in tool.
pub fn builtin(_: &mut SchemaGenerator) -> Schema {
    let names = [&toolkit::BUILTINS[..], &crate::extras::BUILTINS].concat();
    json_schema!({"enum": names})
}
