//! Which agents visitors may use, and what an agent must be like for that.

use axum::http::StatusCode;
use futures::FutureExt;
use providers::Settings;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Public;
use super::budget::{Budget, Tariff};
use crate::machine::Machine;
use crate::server::Refusal;
use crate::server::catalog::Served;

/// These run what a model wrote, and so what a visitor asked for, in the server's own process.
const UNFIT_TOOLS: [&str; 3] = ["bash", "run_js", "load_extension"];
/// The `max_tokens` of a model that has none. Without one, no reservation would cover its reply.
const REPLY_TOKENS: u32 = 2048;

impl Public {
    pub fn publishes(&self, name: &str) -> bool {
        self.published.is_empty() || self.published.iter().any(|published| published == name)
    }

    /// Whether each published agent is there, and fit to be.
    pub fn check(&self, served: &Served) -> Result<(), String> {
        if let Some(name) = self.published.iter().find(|name| served.agents.iter().all(|agent| agent.name != **name)) {
            return Err(format!("--publish: There is no agent called {name}. Give its file's name, with no ending."));
        }
        for agent in served.agents.iter().filter(|agent| self.publishes(&agent.name)) {
            let file = agent.loaded().map(|(_, checked)| checked.json.clone()).map_err(String::clone);
            file.iter().for_each(|file| warn_of_bare_page_tools(&agent.name, file));
            let fitted = file.and_then(|mut file| self.fit(&mut file).map_err(|Refusal(_, why)| why));
            let advice = "With --publish NAME, only the agents that you name are published.";
            fitted.map_err(|why| format!("The agent {} can't be published. {why} {advice}", agent.name))?;
        }
        Ok(())
    }

    /// Caps the replies of each model in an agent file, and says what they cost.
    pub fn fit(&self, file: &mut Value) -> Result<Vec<Tariff>, Refusal> {
        let mut tariffs = Vec::new();
        let fitted = if file.is_object() { self.walk(file, &mut tariffs) } else { Err("It isn't served now.".into()) };
        fitted.map(|()| tariffs).map_err(|why| Refusal(StatusCode::UNPROCESSABLE_ENTITY, why))
    }

    fn walk(&self, file: &mut Value, tariffs: &mut Vec<Tariff>) -> Result<(), String> {
        for place in ["/model", "/context/model"] {
            if let Some(model) = file.pointer_mut(place).filter(|model| **model != "demo" && !model.is_null()) {
                tariffs.push(self.tariff(model)?);
            }
        }
        for tool in file.get_mut("tools").and_then(Value::as_array_mut).into_iter().flatten() {
            if let Some(name) = tool["builtin"].as_str().filter(|name| UNFIT_TOOLS.contains(name)) {
                return Err(format!("Its tool {name} would run visitors' code in the server. Remove that tool."));
            }
            tool.get_mut("agent").map(|agent| self.walk(agent, tariffs)).transpose()?;
        }
        Ok(())
    }

    fn tariff(&self, model: &mut Value) -> Result<Tariff, String> {
        if let Some(short) = model.as_str() {
            *model = json!(Settings::short(short)?);
        }
        let mut settings = model.clone();
        // The file may spell it with a unit, and it has no bearing on the price.
        settings.as_object_mut().map(|settings| settings.remove("timeout"));
        let endpoint = Settings::deserialize(settings).map_err(|error| error.to_string())?.resolve()?;
        let reply_tokens = endpoint.settings.max_tokens.unwrap_or(REPLY_TOKENS);
        model["max_tokens"] = reply_tokens.into();
        let price = endpoint.facts(&Machine).now_or_never().and_then(|facts| facts.price);
        if price.is_none() && matches!(self.budget, Budget::MicroDollars(_)) {
            return Err(format!(
                "No price is known for {}. Give the model a `price: {{input, output}}` in US dollars for a million \
                 tokens, or give --daily-budget in tokens.",
                endpoint.label()
            ));
        }
        Ok(Tariff { url: endpoint.head().url, endpoint, price: price.unwrap_or_default(), reply_tokens })
    }
}

/// While the agent runs in a page, the page describes such a tool. A visitor's page isn't believed.
fn warn_of_bare_page_tools(agent: &str, file: &Value) {
    let tools = file["tools"].as_array().into_iter().flatten();
    for tool in tools.filter(|tool| tool["page"] == true && tool["description"].is_null()) {
        crate::terminal::note(&format!(
            "warning: The page tool {} of {agent} has no `description`. For visitors only the file counts, so write \
             its `description`, `parameters` and `read_only` there.",
            tool["name"]
        ));
    }
}
