//! What a worker is to a page, for the client of a WebSocket. Its conversations are rooms that others may share.

use axum::http::StatusCode;
use futures::future::BoxFuture;
use protocol::remote::{Cursor, Frame, Hello};
use protocol::{AgentInfo, Breakpoints, Command, Entry, Event, Query, Start};
use serde_json::Value;

use crate::server::caller::{Caller, OWNER, bad, owners_only};
use crate::server::database::Conversation;
use crate::server::public::redact;
use crate::server::rooms::{Order, Seat};
use crate::server::{Refusal, secret};

const MOST_SETTINGS: usize = 64;

pub struct Session {
    caller: Caller,
    /// The agent that the URL names.
    agent: Option<String>,
    page: bool,
    seat: Option<Seat>,
    /// `None` while the client hasn't opened a conversation.
    cursor: Option<Cursor>,
    /// Keys and breakpoints, which hold for each conversation that it opens.
    settings: Vec<Command>,
}

impl Session {
    pub async fn new(mut caller: Caller, agent: Option<String>, hello: Hello) -> Result<Self, Refusal> {
        caller.identify(hello.visitor)?;
        caller.key.get_or_insert_with(secret::random);
        let mut session = Self { caller, agent, page: hello.page, seat: None, cursor: None, settings: Vec::new() };
        if let Some(cursor) = hello.cursor {
            let found = session.find(&cursor.conversation).await?;
            session.seat = found.map(|found| Seat::new(&session.caller.site, found));
            session.cursor = Some(cursor);
        }
        Ok(session)
    }

    /// The frame of events that is due, if any. `None` if the client should connect again.
    pub async fn events(&mut self, wait: bool) -> Option<Option<Frame>> {
        let read = match (&mut self.seat, &self.cursor) {
            (Some(seat), Some(cursor)) => seat.read(cursor, wait).await,
            (None, Some(_)) => Err(crate::server::rooms::gone()),
            (_, None) if wait => std::future::pending().await,
            (_, None) => return Some(None),
        };
        match read {
            Ok((events, cursor)) => {
                let mut events = self.caller.shown(events);
                events.iter_mut().for_each(Event::abridge);
                self.cursor = Some(cursor.clone());
                Some((!events.is_empty()).then_some(Frame::Events(events, cursor)))
            }
            Err(Refusal(status, _)) if status.is_server_error() => None,
            Err(refusal) => {
                let (cursor, _) = (self.cursor.take()?, self.seat.take());
                Some(Some(Frame::Events(vec![Event::Problem(self.caller.told(refusal).1)], cursor)))
            }
        }
    }

    pub async fn take(&mut self, command: Command) -> Result<(), String> {
        self.carry_out(command).await.map_err(|refusal| self.caller.told(refusal).1)
    }

    async fn carry_out(&mut self, command: Command) -> Result<(), Refusal> {
        let is_visitor = self.caller.limits().is_some();
        match command {
            Command::New(start) => self.start(start).await,
            Command::Open(id) => {
                self.caller.count().await?;
                self.attach(self.caller.find(&id).await?, Vec::new()).await
            }
            // A page sends these unasked.
            Command::Break(breakpoints) if is_visitor && breakpoints == Breakpoints::default() => Ok(()),
            Command::Import(_) | Command::Rename(..) | Command::Delete(_) | Command::Key(..) | Command::Break(_)
                if is_visitor =>
            {
                Err(owners_only())
            }
            Command::Import(_) => {
                let new = self.like_the_open_one().await?;
                self.attach(new, vec![command]).await
            }
            Command::Rename(_, title) if title.trim().is_empty() => Err(bad("A title can't be empty.")),
            Command::Rename(id, title) => Ok(self.caller.site.database.rename(&id, title.trim()).await?),
            Command::Delete(id) => {
                if self.seat.as_ref().is_some_and(|seat| seat.conversation.id == id) {
                    let new = self.like_the_open_one().await?;
                    self.attach(new, Vec::new()).await?;
                }
                self.caller.site.database.delete(&id).await?;
                self.caller.site.rooms.evict(&id);
                Ok(())
            }
            Command::Key(..) | Command::Break(_) => {
                self.settings.retain(|known| !known.replaced_by(&command));
                self.settings.drain(..self.settings.len().saturating_sub(MOST_SETTINGS));
                self.settings.push(command.clone());
                if self.seat.is_some() { self.order(command).await } else { Ok(()) }
            }
            // Otherwise a fork would show in the visitor's chat, call their page's tools and spend their budget.
            Command::Edit(_) | Command::Checkout { .. }
                if !is_visitor && let Some(seat) = self.seat.clone().filter(|it| it.conversation.holder != OWNER) =>
            {
                let copy = self.copy(seat).await?;
                self.attach(copy, vec![command]).await
            }
            command => self.order(command).await,
        }
    }

    async fn order(&mut self, command: Command) -> Result<(), Refusal> {
        let drives = self.page && !matches!(command, Command::Key(..) | Command::Break(_) | Command::Reply(..));
        let page = self.cursor.as_ref().filter(|_| drives).map(|cursor| cursor.client);
        let order = Order { page, ..self.caller.order(vec![command])? };
        if order.visitor.is_some() {
            self.caller.count().await?;
        }
        let seat = self.seat.as_mut().ok_or_else(|| bad("No conversation is open. Load an agent first."))?;
        seat.order(order).await.map(drop)
    }

    /// Gives the work of answering, which holds up no command.
    pub async fn ask(&mut self, number: u32, query: Query) -> BoxFuture<'static, Frame> {
        let (caller, is_agent) = (self.caller.clone(), query == Query::Agent);
        let prepared = async {
            let order = caller.order(vec![Command::Ask(number, query)])?;
            // Some questions, such as the history, are about no conversation, but it takes a host to answer.
            if self.seat.is_none() && caller.limits().is_none() {
                let mut seat = Seat::new(&caller.site, self.like_the_open_one().await?);
                seat.order(Order { commands: self.settings.clone(), ..Order::default() }).await?;
                (self.seat, self.cursor) = (Some(seat), None);
            }
            Ok::<_, Refusal>((self.seat.clone().ok_or_else(crate::server::rooms::gone)?, order))
        };
        let prepared = prepared.await;
        Box::pin(async move {
            let answer = async {
                let (mut seat, order) = prepared?;
                let json = seat.order(order).await?;
                Ok(if caller.limits().is_some() { redacted(&json, is_agent) } else { json })
            };
            Frame::Answer(number, answer.await.map_err(|refusal| caller.told(refusal).1))
        })
    }

    /// `source` is a served agent's name or card, or nothing for the URL's agent; from the owner, also an agent file.
    async fn start(&mut self, mut start: Start) -> Result<(), Refusal> {
        self.caller.count().await?;
        let (reopen, source) = (start.reopen.take(), std::mem::take(&mut start.source));
        let card: Value = serde_json::from_str(&source).unwrap_or_default();
        let is_name = !source.is_empty() && !source.contains([':', '\n']);
        let name = card["published"].as_str().or(is_name.then_some(source.as_str()));
        if self.caller.limits().is_some() {
            // A page sends unasked the model and the edits that it has kept. They count as little as its `source`.
            start = start.variables.is_empty().then(Start::default).ok_or_else(owners_only)?;
        }
        let agent = if self.caller.limits().is_none() && name.is_none() && !source.is_empty() {
            start.source = source;
            self.agent.clone().unwrap_or_default()
        } else {
            self.caller.agent(name.or(self.agent.as_deref())).await?.0
        };
        let found = if let Some(id) = reopen { self.find(&id).await? } else { None };
        match found {
            // Only a conversation that was begun from a file's text takes up the text as it is now.
            Some(mut found)
                if !found.start.source.is_empty() && found.thread.is_empty() && !start.source.is_empty() =>
            {
                found.start = start.clone();
                self.attach(found.clone(), vec![Command::New(start)]).await?;
                Ok(self.caller.site.database.update(&found).await?)
            }
            Some(found) => self.attach(found, Vec::new()).await,
            None => {
                let new = Conversation { start, page: self.page, ..self.caller.begin(agent) };
                self.caller.site.database.create(&new, "").await?;
                self.attach(new, Vec::new()).await
            }
        }
    }

    async fn find(&self, id: &str) -> Result<Option<Conversation>, Refusal> {
        let found = self.caller.find(id).await;
        found.map(Some).or_else(|refusal| if refusal.0 == StatusCode::NOT_FOUND { Ok(None) } else { Err(refusal) })
    }

    /// A new conversation with the same agent.
    async fn like_the_open_one(&self) -> Result<Conversation, Refusal> {
        let (agent, start) = match &self.seat {
            Some(seat) => (seat.conversation.agent.clone(), seat.conversation.start.clone()),
            None => (String::new(), Start::of(r#"{"name": "chat", "model": "demo"}"#)),
        };
        let new = Conversation { start, page: self.page, ..self.caller.begin(agent) };
        self.caller.site.database.create(&new, "").await?;
        Ok(new)
    }

    /// The owner's own copy of a visitor's conversation.
    async fn copy(&self, mut seat: Seat) -> Result<Conversation, Refusal> {
        seat.order(self.caller.order(vec![Command::Ask(0, Query::Flush)])?).await?;
        let new = Conversation { page: self.page, ..self.caller.begin(seat.conversation.agent.clone()) };
        self.caller.site.database.copy(&seat.conversation.id, &new, "Copy of a visitor's conversation").await?;
        Ok(new)
    }

    /// Shows `conversation` in place of the open one, after `first`. If that fails, the open one stays.
    async fn attach(&mut self, conversation: Conversation, first: Vec<Command>) -> Result<(), Refusal> {
        let mut seat = Seat::new(&self.caller.site, conversation);
        // Looking in on a run mustn't clear the breakpoints that someone else has set.
        let settings = self.settings.iter().filter(|it| **it != Command::Break(Breakpoints::default())).cloned();
        let (commands, cursor) = (settings.chain(first).collect(), seat.cursor());
        // A read waits out a copy that has died, where an order would fail.
        seat.read(&cursor, false).await?;
        let is_holder = self.page && seat.conversation.holder == self.caller.holder();
        seat.order(Order { commands, page: is_holder.then_some(cursor.client), ..Order::default() }).await?;
        (self.seat, self.cursor) = (Some(seat), Some(cursor));
        Ok(())
    }
}

/// The answer to one of the questions that a visitor may ask.
fn redacted(json: &str, is_agent: bool) -> String {
    let answer = if is_agent {
        let mut agent: AgentInfo = serde_json::from_str(json).unwrap_or_default();
        redact::agent(&mut agent);
        serde_json::to_string(&agent)
    } else {
        let mut entry: Option<Entry> = serde_json::from_str(json).ok();
        entry.iter_mut().for_each(redact::entry);
        serde_json::to_string(&entry)
    };
    answer.expect("entries are plain data")
}
