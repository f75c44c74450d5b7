//! The entries of `tools:`. Those that only the extras can make are handed to them.

use std::rc::Rc;

use agent::{Agent, Tool, ToolSpec};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use toolkit::context::Results;
use toolkit::{BUILTINS, Case, HttpSettings, HttpTool, Mock};

use super::shape::AgentFile;
use super::source::Mistake;
use super::{credentials, json_schema, typed};
use crate::extras::{self, Parts};
use crate::page::PageTool;
use crate::{Env, World};

pub type Made = (ToolSpec, Box<dyn Tool>);

#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ToolEntry {
    /// 1 to 64 letters, digits, _ or -.
    name: Option<String>,
    /// For the model.
    description: Option<String>,
    /// The JSON Schema of its arguments.
    pub parameters: Option<Value>,
    /// The request that it makes.
    http: Option<HttpSettings>,
    /// The page that embeds the agent runs it.
    page: bool,
    /// One result for any arguments. Beside `openapi`, one for each tool, by its name.
    mock: Option<Value>,
    /// Cases, of which the first that matches answers.
    #[schemars(with = "json_schema::Mocks")]
    mocks: Vec<Case>,
    /// One of Loopscope's own tools.
    #[schemars(schema_with = "json_schema::builtin")]
    pub builtin: Option<String>,
    /// A JavaScript function, which runs in the sandbox.
    pub js: Option<String>,
    /// The URL of an MCP server.
    pub mcp: Option<String>,
    /// An OpenAPI document.
    #[schemars(with = "json_schema::Document")]
    openapi: Option<IgnoredAny>,
    /// Another agent.
    #[schemars(with = "json_schema::SubAgent")]
    pub agent: Option<Value>,
    /// It has no effect.
    pub read_only: Option<bool>,
    /// It waits for approval; by default unless it is read-only.
    confirm: Option<bool>,
    /// Such as `30s`.
    #[schemars(with = "json_schema::Duration")]
    pub timeout: Option<f64>,
    /// Its result is the run's answer.
    #[serde(rename = "final")]
    is_final: bool,
    /// Its own budget for a result.
    results: Option<Results>,
    /// Sent with each request of `mcp` or `openapi`.
    #[schemars(with = "std::collections::BTreeMap<String, String>")]
    headers: Option<IgnoredAny>,
    /// Added to each request of `openapi`.
    #[schemars(with = "serde_json::Map<String, Value>")]
    query: Option<IgnoredAny>,
    /// In place of the OpenAPI document's server.
    #[schemars(with = "String")]
    base_url: Option<IgnoredAny>,
    /// The tools to take from `mcp` or `openapi`; all by default.
    #[schemars(with = "Vec<String>")]
    operations: Option<IgnoredAny>,
    /// Believe the MCP server when it says that a tool is read-only.
    #[schemars(with = "bool")]
    trust: Option<IgnoredAny>,
    /// The MCP server's own name for this one tool.
    pub operation: Option<String>,
    /// The MCP server runs it only as a task.
    pub task: bool,
}

/// Gives `agent` the tools of `file`, and returns the `results` of those that have their own.
pub async fn add_all(
    file: &AgentFile,
    agent: &mut Agent,
    parts: Option<&dyn Parts>,
    env: &Rc<Env>,
) -> Result<Vec<(String, Results)>, Mistake> {
    let mut results = Vec::new();
    // A server that hasn't been asked has no tools yet.
    for (index, entry) in file.tools.iter().enumerate().filter(|(_, it)| it.mcp.is_none() || it.operation.is_some()) {
        let added = async {
            let made = match parts.filter(|_| entry.is_extra()) {
                Some(parts) => entry.check().and(parts.tool(entry, index, &agent.limits).await)?,
                None => entry.check().and_then(|()| entry.make(env))?,
            };
            let made = entry.finish(made, file.dry_run, &env.world)?;
            results.extend(entry.results.map(|own| (made.0.name.clone(), own)));
            add(agent, made)
        };
        added.await.map_err(|mistake| mistake.under(&format!("/tools/{index}")))?;
    }
    Ok(results)
}

pub fn add(agent: &mut Agent, (spec, tool): Made) -> Result<(), Mistake> {
    if agent.tools.has(&spec.name) {
        return Err(Mistake::new("/name", format!("Two tools are named `{}`. Rename one.", spec.name)));
    }
    agent.tools.add(spec, tool).map_err(|why| Mistake::in_schema("/parameters", why))
}

/// Refuses a mapping of names to types, which as a schema would allow anything and tell the model nothing.
pub fn check_schema(schema: &Value, at: &str) -> Result<(), Mistake> {
    let shapes = ["type", "properties", "required", "additionalProperties", "items", "enum", "const", "$ref"];
    let has_shape = |key: &String| shapes.contains(&key.as_str()) || key.ends_with("Of");
    match schema.as_object() {
        Some(keys) if !keys.is_empty() && !keys.keys().any(has_shape) => {
            Err(Mistake::new(at, "This must be a JSON Schema, as in {type: object, properties: {id: {type: string}}}."))
        }
        _ => Ok(()),
    }
}

/// A tool as a dry run has it: one with an effect is refused, so there is nothing to ask about.
pub fn without_effect((spec, tool): Made) -> Made {
    if spec.read_only { (spec, tool) } else { (harmless(spec), Box::new(toolkit::Refusal)) }
}

fn harmless(spec: ToolSpec) -> ToolSpec {
    ToolSpec { read_only: true, confirm: false, alone: spec.alone || !spec.read_only, ..spec }
}

impl ToolEntry {
    fn is_extra(&self) -> bool {
        let builtin = self.builtin.as_deref().is_some_and(|name| extras::BUILTINS.contains(&name));
        builtin || self.js.is_some() || self.mcp.is_some() || self.agent.is_some()
    }

    fn has_mocks(&self) -> bool {
        self.mock.is_some() || !self.mocks.is_empty()
    }

    fn check(&self) -> Result<(), Mistake> {
        let kinds = [
            ("builtin", self.builtin.is_some()),
            ("http", self.http.is_some()),
            ("js", self.js.is_some()),
            ("page", self.page),
            ("mcp", self.mcp.is_some()),
            ("agent", self.agent.is_some()),
        ];
        let kinds: Vec<_> = kinds.into_iter().filter(|(_, given)| *given).map(|(key, _)| key).collect();
        let shared = [&self.headers, &self.query, &self.base_url, &self.operations, &self.trust];
        let stray = ["headers", "query", "base_url", "operations", "trust"].into_iter().zip(shared);
        let stray = stray.filter(|(_, given)| given.is_some() && self.mcp.is_none()).map(|(key, _)| key).next();
        self.results.map(|results| results.check()).transpose().map_err(|why| Mistake::from(why).under("/results"))?;
        let (key, why) = match (kinds.as_slice(), stray) {
            _ if self.openapi.is_some() => ("openapi", extras::UNREAD.into()),
            ([first, second, ..], _) => (*second, format!("A tool is either `{first}` or `{second}`, not both.")),
            (_, Some(key)) => (key, format!("`{key}` goes beside `mcp` or `openapi`, or else inside `http`.")),
            (["builtin"], _) if self.parameters.is_some() => {
                ("parameters", "A built-in tool has its own `parameters`. Remove these.".into())
            }
            ([], _) if !self.has_mocks() => {
                let kinds = "`http`, `js`, `page`, `mock`, `builtin`, `mcp`, `openapi` or `agent`";
                return Err(Mistake::new("", format!("This tool does nothing. Give it {kinds}.")));
            }
            _ if self.timeout == Some(0.0) => ("timeout", "`timeout` must be more than 0 seconds.".into()),
            _ => return Ok(()),
        };
        Err((key, why).into())
    }

    fn make(&self, env: &Rc<Env>) -> Result<Made, Mistake> {
        let world = &env.world;
        match (&self.builtin, &self.http) {
            (Some(name), _) => toolkit::builtin(name, &world.clock, &world.modules).ok_or_else(|| {
                let advice = typed::suggest(name, &[&BUILTINS[..], &extras::BUILTINS].concat());
                Mistake::new("/builtin", format!("There is no built-in tool `{name}`. {advice}"))
            }),
            (None, Some(settings)) => self.http(settings, world),
            (None, None) if self.page && world.page => {
                let tool = PageTool { name: self.name.clone().unwrap_or_default(), env: env.clone() };
                Ok((self.spec(false)?, Box::new(tool)))
            }
            (None, None) => Ok(self.mocked(self.spec(!self.page)?, world)),
        }
    }

    /// Applies the keys that every kind of tool takes.
    fn finish(&self, (mut spec, tool): Made, dry_run: bool, world: &World) -> Result<Made, Mistake> {
        spec.name = self.name.clone().unwrap_or(spec.name);
        let plain = spec.name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        if !plain || !(1..=64).contains(&spec.name.len()) {
            return Err(Mistake::new("/name", "A tool needs a `name` of 1 to 64 letters, digits, _ or -."));
        }
        spec.description = self.description.clone().unwrap_or(spec.description);
        // A sub-agent's calls each say for themselves whether they have an effect.
        spec.read_only = self.read_only.filter(|_| self.agent.is_none()).unwrap_or(spec.read_only);
        spec.confirm = self.confirm.unwrap_or(self.read_only.map_or(spec.confirm, |read_only| !read_only));
        // The sandbox keeps its own time, which leaves out the time to load it.
        let timeout = self.timeout.filter(|_| self.js.is_none() && self.builtin.as_deref() != Some("run_js"));
        spec.timeout_ms = timeout.map_or(spec.timeout_ms, |seconds| (seconds * 1000.0).ceil() as u32);
        spec.is_final = self.is_final;
        Ok(match dry_run {
            true if self.has_mocks() => self.mocked(harmless(spec), world),
            true => without_effect((spec, tool)),
            false => (spec, tool),
        })
    }

    pub fn spec(&self, read_only: bool) -> Result<ToolSpec, Mistake> {
        let parameters = self.parameters.clone().unwrap_or_else(|| json!({"type": "object", "properties": {}}));
        if !parameters.is_object() || parameters.get("type").is_some_and(|kind| kind != "object") {
            return Err(Mistake::new("/parameters", "`parameters` must be a JSON Schema with `type: object`."));
        }
        check_schema(&parameters, "/parameters")?;
        Ok(ToolSpec::new("", "", parameters, self.read_only.unwrap_or(read_only)))
    }

    fn http(&self, settings: &HttpSettings, world: &World) -> Result<Made, Mistake> {
        let spec = self.spec(settings.reads())?;
        settings.check(&spec.parameters).map_err(|why| Mistake::from(why).under("/http"))?;
        credentials::check("url", &settings.head().url, &settings.headers).map_err(|mistake| mistake.under("/http"))?;
        if settings.is_relative() && !world.backend {
            return Ok(self.mocked(spec, world));
        }
        let tool = HttpTool { settings: settings.clone(), http: world.http.clone(), modules: world.modules.clone() };
        let tool = tool.boxed(spec.read_only, world.clock.clone());
        Ok((spec, tool))
    }

    fn mocked(&self, spec: ToolSpec, world: &World) -> Made {
        let mut cases = self.mocks.clone();
        cases.extend(self.mock.clone().map(|result| Case { result, ..Case::default() }));
        if cases.is_empty() {
            let why = if self.page { "No page runs this tool" } else { "No server answers this tool's relative URL" };
            let error = format!("{why} here, and it has no mock. Tell the user.");
            cases.push(Case { error: Some(error), ..Case::default() });
        }
        let alone = spec.alone || cases.iter().any(|case| case.ask);
        (ToolSpec { alone, ..spec }, Box::new(Mock { cases, clock: world.clock.clone() }))
    }
}
