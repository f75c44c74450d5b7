//! Answers questions. Each is a task of its own, so a slow one holds up no command.

pub mod export;
mod inspect;
mod models;
mod search;
mod tools;

use std::rc::Rc;

use protocol::{Entry, EntryId, Query, Side, View};
use serde_json::Value;

use crate::file::{self, Loaded};
use crate::log::{Journal, Log};
use crate::session::Session;
use crate::{Env, to_json};

const NO_STEP: &str = "There is no such step.";

/// The host as it was when a question came.
pub struct Asked {
    pub env: Rc<Env>,
    pub session: Option<Rc<Session>>,
    pub journals: Vec<Rc<Journal>>,
}

impl Asked {
    /// The JSON of the answer.
    pub async fn answer(&self, query: Query) -> Result<String, String> {
        Ok(match query {
            Query::Entry(id) => to_json(self.session()?.conversation.entries().get(id as usize).ok_or(NO_STEP)?),
            Query::Report(end) => {
                to_json(&View::of_last_run(&agent::path(&self.session()?.conversation.entries(), Some(end))).last_run())
            }
            Query::Saw(plan) => to_json(&inspect::saw(self.session()?, plan).await?),
            Query::Prompt => to_json(&inspect::prompt(self.session()?).await?),
            Query::LeftOut(change) => to_json(&inspect::left_out(self.session()?, change).ok_or(NO_STEP)?),
            Query::Wire(plan) => to_json(&inspect::exchange(self.session()?, plan).await?),
            Query::Curl(plan) => to_json(&inspect::curl(&inspect::exchange(self.session()?, plan).await?)?),
            Query::Agent => to_json(&self.session()?.next_info()),
            Query::Tools => to_json(&tools::list(&*self.session()?.agent().await?)),
            Query::Try { tool, arguments } => {
                to_json(&tools::attempt(self.session()?, tool, arguments, &self.env).await?)
            }
            Query::Contacts(file) => to_json(&file::requests(&file).iter().map(|it| &it.url).collect::<Vec<_>>()),
            Query::Check(file) => {
                self.session()?.may_run()?;
                Loaded::resolve(file::describe(file, None), true, &self.env).await?.0.info.file.to_string()
            }
            Query::CheckText(file, text) => match Loaded::resolve(file::describe(file, None), false, &self.env).await {
                Ok((loaded, _)) => loaded.info.file.to_string(),
                Err(mistake) => return Err(mistake.located(&text, &*self.env.world.modules).await),
            },
            Query::Module(name, input) => self.env.world.modules.call(&name, input).await?.to_string(),
            Query::Openapi(keys, text) => {
                let (modules, mut input) = (&*self.env.world.modules, keys.as_object().cloned().unwrap_or_default());
                input.insert("spec".into(), file::source::document(&text, modules).await?);
                modules.call("openapi", input.into()).await?.to_string()
            }
            Query::Summarise(text) => {
                let session = self.session()?;
                session.may_run()?;
                let keeper = session.agent().await?.keeper.clone();
                to_json(&match text {
                    Some(text) => keeper.edit_summary(&session.conversation, &text)?,
                    None => keeper.compact(&session.conversation).await?,
                })
            }
            Query::Files | Query::File(_) | Query::PutFile(..) | Query::Memory(_) => {
                let session = self.session()?;
                matches!(query, Query::PutFile(..)).then(|| session.may_run()).transpose()?;
                let parts = session.agent().await?.parts.clone().ok_or("This agent has no files and no memory.")?;
                parts.answer(query, &session.conversation).await?
            }
            Query::Services => to_json(&models::services()),
            Query::Models(model) => to_json(&models::list(&self.env, &model).await?),
            Query::TestModel(model) => to_json(&models::test(&self.env, model).await?),
            Query::Sample(plan) => to_json(&models::sample(self.session()?, plan).await?),
            Query::Search(text) => to_json(&search::branch(self.session()?, &text)),
            Query::Compare(left, right) => {
                let sides = [("left", self.side(left).await?), ("right", self.side(right).await?)];
                self.env.world.modules.call("compare", Value::from_iter(sides)).await?.to_string()
            }
            Query::Flush => {
                Journal::settle(&self.journals).await;
                let failure = self.session.as_ref().and_then(|session| session.journal.writer.failure());
                failure.map_or(Ok("null"), Err)?.into()
            }
            Query::History(text) => to_json(&self.history(&text).await?),
            Query::Export(id) => to_json(&self.export(id).await?),
            Query::Share { wire } => to_json(&export::share(self.session()?, wire).await?),
        })
    }

    fn session(&self) -> Result<&Session, String> {
        self.session.as_deref().ok_or_else(|| Session::NONE.into())
    }

    /// The lines of a stored conversation.
    async fn stored(&self, id: &str) -> Result<String, String> {
        Journal::settle(&self.journals).await;
        Ok(self.env.store()?.entries(id).await?.ok_or("That conversation is no longer stored.")?.0)
    }

    async fn side(&self, side: Side) -> Result<Value, String> {
        match side {
            Side::Leaf(leaf) => path_json(&self.session()?.conversation.entries(), Some(leaf)),
            Side::Stored(id) => Log::read(&self.stored(&id).await?).and_then(|log| path_json(&log.entries, log.leaf)),
        }
    }
}

/// Through text, so that entries need only one serializer in the download.
fn path_json(entries: &[Entry], leaf: Option<EntryId>) -> Result<Value, String> {
    let path = Some(agent::path(entries, leaf)).filter(|path| !path.is_empty()).ok_or("There is no such branch.")?;
    serde_json::from_str(&to_json(&path)).map_err(|error| error.to_string())
}
