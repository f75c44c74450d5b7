//! Body and response templates, as the module `http`, so that a browser loads them only for a tool that has one.

use async_trait::async_trait;
use protocol::{Fault, Observation};
use serde_json::{Value, json};
use world::Modules;

use super::template::Arguments;
use super::{HttpTool, body, shape};

const NAME: &str = "http";

/// That module alone, in this program.
pub struct Templates;

impl Templates {
    /// Writes a body from `arguments`, or shapes a `response`.
    pub fn fill(input: &Value) -> Result<Value, String> {
        if let Some(arguments) = input["arguments"].as_object() {
            return Ok(match body::write(input, arguments, input["type"].as_str()) {
                Ok((body, mime)) => json!({"body": body, "type": mime}),
                Err(why) => json!({"invalid": why}),
            });
        }
        let paths: Vec<_> = input["pick"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
        let response = input["response"].as_str().unwrap_or_default();
        protocol::text::check_values(response)?;
        Ok(shape::shaped(&paths, input["template"].as_str(), response).unwrap_or_else(|| response.into()).into())
    }
}

#[async_trait(?Send)]
impl Modules for Templates {
    async fn call(&self, _: &str, input: Value) -> Result<Value, String> {
        Self::fill(&input)
    }
}

/// The body and content type that the tool's template gives, if it has one. `given` is its own content type.
pub async fn body(
    tool: &HttpTool,
    arguments: &Arguments,
    given: Option<&str>,
) -> Result<Option<[String; 2]>, Observation> {
    let settings = &tool.settings;
    let (key, template) = match (&settings.text, &settings.form, &settings.body) {
        (Some(text), ..) => ("text", text.as_str().into()),
        (_, Some(form), _) => ("form", form.clone()),
        (.., Some(body)) => ("body", body.clone()),
        _ => return Ok(None),
    };
    let input = Value::from_iter([(key, template), ("arguments", arguments.clone().into()), ("type", given.into())]);
    let written = tool.modules.call(NAME, input).await;
    let written = written.map_err(|why| Observation::fault(Fault::Failed, format!("Nothing was sent. {why}")))?;
    match written["invalid"].as_str() {
        Some(why) => Err(super::invalid(why)),
        None => Ok(Some(["body", "type"].map(|key| written[key].as_str().unwrap_or_default().into()))),
    }
}

/// What the tool's `pick` and `template` make of `response`.
pub async fn shape(HttpTool { settings, modules, .. }: &HttpTool, response: String) -> Result<String, String> {
    if settings.pick.is_empty() && settings.template.is_none() {
        return Ok(response);
    }
    let (pick, template) = (settings.pick.clone().into(), settings.template.clone().into());
    let input = Value::from_iter([("pick", pick), ("template", template), ("response", Value::from(response))]);
    Ok(modules.call(NAME, input).await?.as_str().unwrap_or_default().into())
}
