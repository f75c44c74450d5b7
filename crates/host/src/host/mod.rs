//! Carries out commands, and opens conversations.

mod hand_over;

use std::rc::Rc;

use protocol::{AgentInfo, Body, Breakpoints, Command, Edit, Event, Query, Start};

use crate::file::{self, Loaded};
use crate::log::{Journal, Log, Wires};
use crate::query::Asked;
use crate::session::Session;
use crate::{Env, import, page};

const GONE: &str = "That conversation is no longer stored.";
const TORN: &str = "The last line of this conversation was cut short, as by a crash, and is left out. \
                    Every step before it is kept.";

pub struct Host {
    pub env: Rc<Env>,
    session: Option<Rc<Session>>,
    breakpoints: Breakpoints,
    /// The agent of the latest `New`.
    home: Option<AgentInfo>,
    /// The open conversation's journal, and those of earlier ones that are still being stored.
    journals: Vec<Rc<Journal>>,
    made: u32,
    /// The commands that another host would need first: keys, breakpoints, and the latest `New` and `Offer`.
    settings: Vec<Command>,
    /// The last command needs extras that are elsewhere.
    outgrown: bool,
}

/// A conversation to open.
struct Opening {
    id: String,
    log: Log,
    wires: Wires,
    /// 0 if the store doesn't have it.
    revision: u64,
}

impl Host {
    pub fn new(env: Rc<Env>) -> Self {
        let (session, breakpoints, home, journals, made, settings, outgrown) = Default::default();
        Self { env, session, breakpoints, home, journals, made, settings, outgrown }
    }

    async fn carry_out(&mut self, command: Command) -> Result<(), String> {
        // A run under way isn't cut off for the extras: the command is refused instead.
        if let Command::Edit(Edit::File(file)) | Command::Ask(_, Query::Check(file) | Query::CheckText(file, _)) =
            &command
            && !self.session.as_ref().is_some_and(|session| session.is_running())
        {
            self.require([file].into_iter())?;
        }
        match command {
            Command::New(start) => self.start(start).await?,
            Command::Reply(number, outcome) => self.env.requests.reply(number, outcome),
            Command::Offer(mut offer) => {
                self.env.requests.hooks.replace(std::mem::take(&mut offer.hooks));
                if let (Some(session), Some(home)) = (&self.session, &self.home) {
                    page::take_offer(offer, &home.file, session).await?;
                }
            }
            Command::Open(id) => {
                let (log, revision) = self.fetch(&id).await?.ok_or(GONE)?;
                self.open(Opening { id, log: log?, wires: Wires::default(), revision }, None, None).await?;
            }
            Command::Import(text) => {
                let agent = self.session.as_ref().map_or_else(file::plain, |session| session.info());
                let (log, wires) = import::read(text, agent, &self.env.world).await?;
                let opening = Opening { wires, ..self.fresh(log) };
                self.open(opening, None, None).await?;
            }
            Command::Rename(_, title) if title.trim().is_empty() => return Err("A title can't be empty.".into()),
            Command::Rename(id, title) => {
                self.settle().await;
                self.env.store()?.rename(&id, title.trim()).await?;
            }
            Command::Delete(id) => self.delete(&id).await?,
            Command::Key(model, key) => self.env.keys.bind(&file::model::service(&model)?, &key)?,
            Command::Break(breakpoints) => {
                self.session.iter().for_each(|session| session.break_at(&breakpoints));
                self.breakpoints = breakpoints;
            }
            Command::Ask(number, query) => {
                let asked =
                    Asked { env: self.env.clone(), session: self.session.clone(), journals: self.journals.clone() };
                self.env
                    .launch(Box::pin(async move { asked.env.emit(Event::Answer(number, asked.answer(query).await)) }));
            }
            Command::Trust => self.session()?.trust().await,
            Command::Send(input) => self.session()?.send(input).await?,
            Command::Continue => self.session()?.resume(false).await?,
            Command::Step => self.session()?.resume(true).await?,
            Command::Abort => self.session()?.abort().await?,
            Command::Allow(ticket, arguments) => self.session()?.allow(ticket, arguments).await?,
            Command::Deny(ticket) => self.session()?.deny(ticket).await?,
            Command::Answer(text) => self.session()?.answer(text).await?,
            Command::Note(text) => self.session()?.note(text)?,
            Command::Edit(edit) => self.session()?.edit(edit).await?,
            Command::Checkout { leaf, summary } => self.session()?.checkout(leaf, summary).await?,
        }
        Ok(())
    }

    /// Drops the run that is under way, as a crash would.
    pub async fn leave(&self) {
        if let Some(session) = &self.session {
            session.leave().await;
        }
    }

    fn session(&self) -> Result<&Rc<Session>, String> {
        self.session.as_ref().ok_or_else(|| Session::NONE.into())
    }

    async fn start(&mut self, Start { source, model, variables, edited, reopen }: Start) -> Result<(), String> {
        let (env, source) = (self.env.clone(), source.as_str());
        let (mut written, mut hash) =
            (file::source::parse(source, &*env.world.modules).await?, file::source::hash(source));
        // Other values make it another file, so a conversation that is reopened takes them up.
        for (name, value) in &variables {
            hash = file::source::hash(&format!("{hash}{name}={value}"));
        }
        page::set_variables(&mut written, variables);
        let hash = Some(hash);
        if let Some(model) = model {
            // A mistake in it has no line.
            file::model::endpoint(&model)?;
            written["model"] = model;
        }
        let mut outdated = edited.filter(|edited| edited.edited);
        let info = outdated.take_if(|edited| edited.source == hash);
        let info = info.map_or_else(|| file::describe(written, hash), |edited| *edited);
        self.require(outdated.iter().map(|old| &old.file).chain([&info.file]))?;
        let stored = match &reopen {
            Some(id) => self.fetch(id).await,
            None => Ok(None),
        };
        // A store that fails, or a conversation that can't be read, mustn't leave a page with nothing at each reload.
        let mut warning = stored.as_ref().err().map(|why| format!("The last conversation wasn't reopened. {why}"));
        let loaded = match Loaded::resolve(info, true, &env).await {
            Ok((loaded, _)) => match outdated.filter(|old| !old.before.is_empty()) {
                Some(old) => {
                    let (loaded, said) = file::edits::carry_over(&old, loaded, &env).await;
                    warning = warning.or(said);
                    Some(loaded)
                }
                None => Some(loaded),
            },
            // Nor must an MCP server that is down: the conversation holds its tools.
            Err(mistake) if mistake.at.ends_with("/mcp") && matches!(stored, Ok(Some(_))) => {
                warning = Some(mistake.message);
                None
            }
            Err(mistake) => return Err(mistake.located(source, &*env.world.modules).await),
        };
        self.home = loaded.as_ref().map(|loaded| loaded.info.clone());
        let mut opening = self.empty();
        if let (Some(id), Ok(Some((log, revision)))) = (reopen, stored) {
            (opening.id, opening.revision) = (id, revision);
            match log {
                Ok(log) => opening.log = log,
                Err(why) => opening.log.damage = Some(why),
            }
        }
        self.open(opening, loaded, warning).await
    }

    fn empty(&mut self) -> Opening {
        self.fresh(Log::new(self.home.clone().unwrap_or_else(file::plain), self.env.world.clock.now()))
    }

    fn fresh(&mut self, log: Log) -> Opening {
        let clock = &self.env.world.clock;
        self.made += 1;
        let chance = ((clock.random() * f64::from(u32::MAX)) as u32).wrapping_add(self.made);
        Opening { id: format!("{:011x}-{chance:08x}", clock.now()), log, wires: Wires::default(), revision: 0 }
    }

    async fn settle(&self) {
        Journal::settle(&self.journals).await;
    }

    /// A stored conversation, or why it can't be read, with its revision.
    async fn fetch(&self, id: &str) -> Result<Option<(Result<Log, String>, u64)>, String> {
        let Some(store) = &self.env.world.store else { return Ok(None) };
        let read = async || {
            self.settle().await;
            Ok(store.entries(id).await?.map(|(text, revision)| (Log::read(&text), revision)))
        };
        match read().await? {
            Some((Ok(_), _)) if self.is_open(id) => {
                // Its run may have added more meanwhile, and adds its last as it is left.
                self.leave().await;
                read().await
            }
            stored => Ok(stored),
        }
    }

    fn is_open(&self, id: &str) -> bool {
        self.session.as_ref().is_some_and(|session| session.journal.id == id)
    }

    /// Shows a conversation in place of the open one. `file` is its agent file as it is now.
    async fn open(&mut self, opening: Opening, file: Option<Loaded>, warning: Option<String>) -> Result<(), String> {
        self.require(opening.log.entries.iter().filter_map(|entry| match &entry.body {
            Body::Agent(info) => Some(&info.file),
            _ => None,
        }))?;
        self.leave().await;
        self.journals.retain(|journal| journal.writer.is_busy());
        self.journals.iter().for_each(|journal| journal.writer.closed.set(true));

        let Opening { id, log, wires, revision } = opening;
        let warning = warning.or(log.torn.then(|| TORN.into()));
        let journal = Rc::new(Journal::new(self.env.clone(), id, &log, wires, revision));
        let session = Rc::new(Session::new(self.env.clone(), journal.clone(), log));
        session.break_at(&self.breakpoints);
        session.show();
        file.into_iter().for_each(|file| session.take_file(file));
        warning.into_iter().for_each(|warning| self.env.emit(Event::Problem(warning)));
        session.restore().await;
        self.journals.push(journal);
        self.session = Some(session);
        Ok(())
    }

    async fn delete(&mut self, id: &str) -> Result<(), String> {
        self.env.store()?;
        if self.is_open(id) {
            let opening = self.empty();
            self.open(opening, None, None).await?;
        }
        self.settle().await;
        self.env.store()?.delete(id).await
    }
}
