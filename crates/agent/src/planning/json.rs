//! The `json` protocol: each reply is `{thought, action, action_input}`.

use std::rc::Rc;

use async_trait::async_trait;
use protocol::text::{json_values, plain, resolve, text_of};
use protocol::{Observation, Plan};
use serde_json::{Map, Value, json};

use super::{Protocol, Reading, Transcript, call, instruct, read_text};
use crate::{Answered, Context, Tool, ToolSpec};

const ANSWER: &str = "final_answer";
const SHAPE: &str = r#"{"thought": "<why>", "action": "<action>", "action_input": <its input>}"#;
/// Held to a schema, a small model may otherwise never leave the thought.
const THOUGHT_CHARACTERS: u32 = 300;

/// Plans as JSON, held to the tools' names and schemas where the service has structured output.
/// Give the agent the [`Think`] tool with it.
#[derive(Default)]
pub struct Json(Transcript);

impl Protocol for Json {
    fn present(&self, context: &mut Context) {
        let answer =
            context.schema.take().map_or_else(|| json!({"type": "string", "minLength": 1}), Rc::unwrap_or_clone);
        let mut text = format!("Reply with one JSON object and nothing else:\n{SHAPE}\n\nThe actions:\n");
        for tool in &context.tools {
            text += &format!("- {}: {} Input: {}\n", tool.name, tool.description, tool.parameters);
        }
        text += &format!("- {ANSWER}: Answer the user, once you have what you need. Input: the answer.");
        instruct(context, &text);

        let inputs = context.tools.iter().map(|tool| (tool.name.as_str(), &tool.parameters));
        context.schema = Some(Rc::new(plan_schema(inputs.chain([(ANSWER, &answer)]))));
        self.0.present(context, write);
    }

    fn read(&self, plan: &mut Plan, tools: &[Rc<ToolSpec>]) {
        read_text(plan, |text| {
            let advice = |why| (format!("Your reply couldn't be read: {why}. Reply with only {SHAPE}"), text.len());
            parse(text, tools).map_err(advice)
        });
    }
}

fn plan_schema<'a>(inputs: impl Iterator<Item = (&'a str, &'a Value)>) -> Value {
    let mut definitions = Map::new();
    let branches = inputs.map(|(name, input)| {
        // A schema's references start at its own root, which is about to move.
        let moved = input.to_string().replace(r##""$ref":"#"##, &format!(r##""$ref":"#/$defs/{name}"##));
        let mut input = input.clone();
        if moved.contains(r#""$ref":"#) {
            input = serde_json::from_str(&moved).unwrap_or(input);
            definitions.insert(name.into(), input.clone());
        }
        let thought = json!({"type": "string", "maxLength": THOUGHT_CHARACTERS});
        json!({
            "type": "object",
            "properties": {"thought": thought, "action": {"const": name}, "action_input": input},
            "required": ["thought", "action", "action_input"],
            "additionalProperties": false,
        })
    });
    let mut schema = json!({"anyOf": branches.collect::<Vec<_>>()});
    if !definitions.is_empty() {
        schema["$defs"] = definitions.into();
    }
    schema
}

fn write(text: &str, call: Option<&Answered>, _: &[Rc<ToolSpec>]) -> String {
    let quoted = |text: &str| Value::from(text).to_string();
    let (thought, action, input) = call.map_or(("I can answer.", ANSWER, quoted(text)), |call| {
        let malformed = call.malformed.as_deref().filter(|text| !text.is_empty());
        (text, &call.name, malformed.map_or_else(|| call.arguments.clone(), quoted))
    });
    format!(r#"{{"thought":{},"action":{},"action_input":{input}}}"#, quoted(thought), quoted(action))
}

fn parse(text: &str, tools: &[Rc<ToolSpec>]) -> Result<Reading, String> {
    let mut why = None;
    for found in json_values(text) {
        let (value, end) = match found {
            Ok((Value::Array(mut items), end)) if items.len() == 1 => (items.remove(0), end),
            Ok(found) => found,
            // What is nested in a plan that was cut off is no plan.
            Err(error) if error.is_eof() => return Err("its JSON ends too early".into()),
            Err(error) => {
                why.get_or_insert(format!("its JSON is malformed: {error}"));
                continue;
            }
        };
        match value["action"].as_str() {
            // An object inside a malformed plan may have a key `action` of its own.
            Some(action) if why.is_none() || value.get("action_input").is_some() => {
                let invented = text[end..].contains("Observation");
                return reading(action, &value, if invented { end } else { text.len() }, tools);
            }
            _ if value.is_object() => drop(why.get_or_insert("\"action\" is missing or isn't a string".into())),
            _ => {}
        }
    }
    Err(why.unwrap_or_else(|| "it holds no JSON object".into()))
}

fn reading(action: &str, plan: &Value, end: usize, tools: &[Rc<ToolSpec>]) -> Result<Reading, String> {
    let thought = plan["thought"].as_str().unwrap_or_default().to_owned();
    let input = text_of(&plan["action_input"]);
    let is_tool = resolve(action, tools, |tool| &tool.name).is_some();
    if !is_tool && ["finalanswer", "answer", "finish", "final", "respond"].contains(&plain(action).as_str()) {
        if input.is_empty() {
            return Err("the answer is missing from \"action_input\"".into());
        }
        return Ok(Reading { text: input, thought, call: None, end });
    }
    let mut call = call(action, &input, tools);
    if action == Think::NAME && tools.iter().any(|tool| **tool == Think::spec()) {
        // Its input says nothing, so without the thought two in a row would count as a repeat.
        call.arguments = json!({"thought": thought}).to_string();
    }
    Ok(Reading { text: thought, thought: String::new(), call: Some(call), end })
}

/// The action that only takes another turn.
pub struct Think;

impl Think {
    /// Its name.
    pub const NAME: &str = "think";

    /// What the model is told of it.
    pub fn spec() -> ToolSpec {
        ToolSpec::new(Self::NAME, "Keep reasoning without acting.", json!({"type": "object", "properties": {}}), true)
    }
}

#[async_trait(?Send)]
impl Tool for Think {
    async fn call(&self, _: Value, _: &crate::Calling<'_>) -> Observation {
        Observation::ok("Noted. Go on.")
    }
}
