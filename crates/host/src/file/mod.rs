//! Builds an agent from its file. `docs/agent-file.md` describes the keys.

pub mod credentials;
pub mod edits;
pub mod json_schema;
pub mod model;
mod reach;
mod shape;
pub mod source;
pub mod tools;
pub mod typed;

use std::rc::Rc;

use agent::planning::{Json, React, Think};
use agent::{Agent, Model, Output, ToolSpec};
use protocol::AgentInfo;
use providers::Endpoint;
pub use reach::requests;
use serde_json::{Value, json};
use shape::{AgentFile, Protocol};
use source::Mistake;
use toolkit::context::{self, Keeper};

use crate::extras::Parts;
use crate::remote::Remote;
use crate::{Env, World};

/// How many sub-agents can stand below an agent, one under the other.
pub const DEEPEST_TEAM: usize = 3;
pub const TOO_DEEP: &str = "Sub-agents can be nested three deep at most.";

/// An agent that is ready to run, in one conversation.
pub struct Loaded {
    pub info: AgentInfo,
    pub agent: Agent,
    pub endpoint: Endpoint,
    /// Keeps its context within the window.
    pub keeper: Rc<Keeper>,
    /// `None` for a plain agent.
    pub parts: Option<Rc<dyn Parts>>,
}

/// What front ends are told of `file`.
pub fn describe(file: Value, source: Option<u32>) -> AgentInfo {
    let name = file["name"].as_str().unwrap_or("agent").into();
    let model = model::service(&file["model"]).map_or_else(|_| "unknown".into(), |endpoint| endpoint.label());
    AgentInfo { name, model, scripted: file["model"] == model::DEMO, file, source, ..AgentInfo::default() }
}

/// The scripted model with no tools, for a conversation that brings no agent.
pub fn plain() -> AgentInfo {
    describe(json!({"name": "chat", "model": model::DEMO}), None)
}

impl Loaded {
    /// Like [`build`](Self::build), for a file as people write it: each OpenAPI document, and if `online` each MCP
    /// server, gives way to its tools. Also returns what was left out.
    pub async fn resolve(mut info: AgentInfo, online: bool, env: &Rc<Env>) -> Result<(Self, Vec<String>), Mistake> {
        let resolved = match env.world.extras.needed_by(&info.file)? {
            Some(factory) => factory.resolve(&mut info.file, online, env).await?,
            None => Default::default(),
        };
        let loaded = Self::build(info, env).await.map_err(|mistake| resolved.as_written(mistake))?;
        Ok((loaded, resolved.warnings))
    }

    /// Contacts nothing.
    pub async fn build(info: AgentInfo, env: &Rc<Env>) -> Result<Self, Mistake> {
        let (file, world) = (AgentFile::read(&info.file)?, &env.world);
        let parts = world.extras.needed_by(&info.file)?.map(|factory| factory.parts(&info, env)).transpose()?;
        let endpoint = model::endpoint(&file.model).map_err(|mistake| mistake.under("/model"))?;
        let (model, remote) = connect(&file.model, &endpoint, &file.script, env)?;
        let instructions = protocol::text::fill(&file.instructions, &info.file["variables"]);
        let mut agent = Agent { limits: file.limits.resolve()?, ..Agent::new(&instructions, model) };
        file.output.iter().try_for_each(|schema| tools::check_schema(schema, "/output"))?;
        agent.output =
            file.output.clone().map(Output::new).transpose().map_err(|why| Mistake::in_schema("/output", why))?;
        if let Some(remote) = remote.as_ref().filter(|_| agent.limits.cost.is_some())
            && remote.price().await.is_none()
        {
            let advice = "Give the model a `price: {input, output}` in US dollars for a million tokens.";
            let message = format!("A cost limit needs a price, and none is known for {}. {advice}", info.model);
            return Err(Mistake::new("/limits/cost", message));
        }
        let tool_results = tools::add_all(&file, &mut agent, parts.as_deref(), env).await?;
        agent.hooks.extend(crate::page::hook(&info.name, env));
        if let Some(parts) = &parts {
            parts.equip(&mut agent).await?;
        }
        match file.protocol {
            Protocol::Native => {}
            Protocol::Json => agent.protocol = Box::new(Json::default()),
            Protocol::React => agent.protocol = Box::new(React::default()),
        }
        if file.protocol == Protocol::Json && agent.tools.specs().iter().all(|spec| spec.name != Think::NAME) {
            tools::add(&mut agent, (Think::spec(), Box::new(Think)))?;
        }
        let setup = context_setup(file, remote, env)?;
        let setup = context::Setup { tool_results, max_tokens: endpoint.settings.max_tokens, ..setup };
        let keeper = context::install(&mut agent, setup).map_err(|why| Mistake::new("/tools", why))?;
        Ok(Self { info, agent, endpoint, keeper, parts })
    }

    /// The tools that its file gives it.
    pub fn tools(&self) -> impl Iterator<Item = Rc<ToolSpec>> {
        self.agent.tools.specs().into_iter().filter(|spec| !spec.after_cut && **spec != Think::spec())
    }
}

fn context_setup(file: AgentFile, remote: Option<Rc<Remote>>, env: &Env) -> Result<context::Setup, Mistake> {
    file.context.check().map_err(|why| Mistake::from(why).under("/context"))?;
    file.results.check().map_err(|why| Mistake::from(why).under("/results"))?;
    let window = |remote: Option<Rc<Remote>>| -> context::Window {
        // The first look starts the look-up, so that it is done by the first message.
        remote.as_ref().map(|remote| remote.window());
        Box::new(move || remote.as_ref()?.window())
    };
    let summariser = file.context.model.as_ref().map(|model| {
        let endpoint = model::endpoint(model).map_err(|mistake| mistake.under("/context/model"))?;
        connect(model, &endpoint, &[], env).map(|(model, remote)| (model, window(remote)))
    });
    let spawn = env.world.spawn.clone();
    Ok(context::Setup {
        summariser: summariser.transpose()?,
        window: Some(window(remote)),
        settings: file.context,
        results: file.results,
        spawn: Some(Box::new(move |task| spawn(task))),
        ..Default::default()
    })
}

type Connected = (Rc<dyn Model>, Option<Rc<Remote>>);

fn connect(model: &Value, endpoint: &Endpoint, rules: &[demo::Rule], env: &Env) -> Result<Connected, Mistake> {
    if model == model::DEMO {
        return Ok((scripted(rules.to_vec(), endpoint, &env.world)?, None));
    }
    let remote = Rc::new(Remote::new(endpoint, &env.world, &env.keys));
    Ok((remote.clone(), Some(remote)))
}

fn scripted(rules: Vec<demo::Rule>, endpoint: &Endpoint, world: &World) -> Result<Rc<dyn Model>, Mistake> {
    let script =
        demo::Script::new(rules).map_err(|(rule, key, why)| Mistake::new(format!("/script/{rule}/{key}"), why))?;
    let service = demo::Demo { script, pace: world.paced.then(|| world.clock.clone()) };
    Ok(providers::connect(endpoint.clone(), None, Rc::new(service), world.clock.clone()))
}
