//! Which conversation this tab has open, and the agent that it starts from.

use leptos::prelude::*;
use leptos::task::spawn_local;
use protocol::{Command, Query, Start};
use serde_json::{Value, json};

use super::{Site, on_server};
use crate::agents;
use crate::browser::{self, Kept};
use crate::dialogs::share_link;

/// Kept for the tab: the conversation that Health loaded the page again for.
pub const WANTED: &str = "wanted";

const IMPORT_MEGABYTES: u32 = 256;

impl Site {
    /// Keeps what a reload needs to come back to the same conversation.
    pub(super) fn remember(self) {
        let session = self.session;
        Effect::new(move |_| {
            let id = session.opened.read().as_ref()?.id.clone();
            Kept::ForTab.set(&self.key("conversation"), &json!([id, self.foreign.get_value()]).to_string());
            Some(())
        });
        // What the user changed in the agent holds for this tab's next conversations too.
        Effect::new(move || {
            let agent = session.agent.read();
            if agent.source.is_some() && !self.foreign.get_value() {
                let edited = serde_json::to_string(&*agent).ok().filter(|_| agent.edited);
                Kept::ForTab.set(&self.key("edited"), &edited.unwrap_or_default());
            }
        });
    }

    /// Shows the agent file `name`, with this tab's conversation of it if there is one.
    pub fn choose(self, name: String) {
        let address = browser::address();
        address.search_params().set("agent", &name);
        browser::replace_address(&address);
        self.agent.set(name);
        self.session.problem.set(None);
        spawn_local(self.reopen());
    }

    pub fn new_conversation(self) {
        self.session.problem.set(None);
        spawn_local(self.begin(None));
    }

    /// Opens a stored conversation, or imports one.
    pub fn open(self, command: Command) {
        self.foreign();
        self.session.act(command);
    }

    /// Opens a conversation's file.
    pub async fn import(self, file: &web_sys::File) -> Result<(), String> {
        match self.session.worker().filter(|_| !on_server()) {
            Some(worker) => browser::transfer(file, IMPORT_MEGABYTES, &worker).await?,
            None => self.session.send(Command::Import(browser::text(file, IMPORT_MEGABYTES).await?)),
        }
        self.foreign();
        self.session.problem.set(None);
        Ok(())
    }

    /// Notes that the next conversation isn't one of the agent file.
    pub fn foreign(self) {
        self.foreign.set_value(true);
        Kept::ForTab.set(agents::OPEN, "");
    }

    /// Makes `model` the one that this tab's new conversations of the agent start with.
    pub fn keep_model(self, model: &Value) {
        Kept::ForTab.set(&self.key("model"), &model.to_string());
    }

    /// Starts a conversation with the agent as its file has it.
    pub fn drop_edits(self) {
        ["edited", "model"].into_iter().for_each(|setting| Kept::ForTab.set(&self.key(setting), ""));
        self.new_conversation();
    }

    /// Has the open conversation take up the agent's file if that has changed. False if it can't just now.
    pub async fn catch_up(self) -> bool {
        let (session, name) = (self.session, self.agent.get_untracked());
        let source = self.read_source().await;
        let is_busy = untrack(|| session.busy() || session.editing.get() > 0 || session.unstored.read().is_some());
        if self.source.read_value().as_ref().is_none_or(|last| *last == source) || self.foreign.get_value() {
            return true;
        } else if is_busy || name != self.agent.get_untracked() {
            return false;
        }
        session.problem.set(None);
        self.begin_with(source, self.conversation().map(|(id, _)| id));
        true
    }

    /// Downloads a stored conversation, or the open one.
    pub fn export(self, id: Option<String>) {
        spawn_local(async move {
            if let Some(file) = self.session.report(self.session.ask::<String>(Query::Export(id)).await) {
                browser::download("conversation.jsonl", &file);
            }
        });
    }

    pub(super) async fn reopen(self) {
        let asked = Kept::ForTab.get(WANTED).filter(|id| !id.is_empty()).inspect(|_| Kept::ForTab.set(WANTED, ""));
        match asked.map(|id| (id, true)).or_else(|| self.conversation()) {
            Some((id, true)) => {
                self.begin(None).await;
                self.open(Command::Open(id));
            }
            kept => self.begin(kept.map(|(id, _)| id)).await,
        }
    }

    /// This tab's conversation of the agent, and whether it is foreign.
    fn conversation(self) -> Option<(String, bool)> {
        serde_json::from_str(&Kept::ForTab.get(&self.key("conversation"))?).ok()
    }

    async fn read_source(self) -> Result<String, String> {
        let name = self.agent.get_untracked();
        let file = self.about.read_untracked().agents.iter().find(|file| file.name == name).cloned();
        match file {
            Some(_) if let Some(text) = agents::kept_text(&self.about.read_untracked(), &name) => Ok(text),
            Some(file) => self.get(&file.url).await.map_err(|why| format!("The agent {name} doesn't load. {why}")),
            None if name.is_empty() => {
                Err("There is no agent file here. Add one to the folder, or in the Agent tab.".into())
            }
            None => Err(format!("There is no agent called {name}. Choose one from the list.")),
        }
    }

    async fn begin(self, reopen: Option<String>) {
        let name = self.agent.get_untracked();
        let source = self.read_source().await;
        if name == self.agent.get_untracked() {
            self.begin_with(source, reopen);
        }
    }

    fn begin_with(self, source: Result<String, String>, reopen: Option<String>) {
        self.source.set_value(Some(source.clone()));
        let Some(source) = self.session.report(source) else { return };
        Kept::ForTab.set(agents::OPEN, &self.agent.read_untracked());
        let model = Kept::ForTab.get(&self.key("model")).and_then(|model| serde_json::from_str(&model).ok());
        let edited = Kept::ForTab.get(&self.key("edited")).and_then(|edited| serde_json::from_str(&edited).ok());
        self.foreign.set_value(false);
        self.session.send(Command::New(Start { source, model, edited, reopen, ..Start::default() }));
    }

    pub(super) async fn open_link(self, packed: Option<String>) {
        let Some(packed) = packed else { return };
        if let Some(file) = self.session.report(share_link::unpack(&packed).await) {
            self.open(Command::Import(file));
        }
    }

    fn key(self, setting: &str) -> String {
        key(setting, &self.agent.read_untracked())
    }
}

/// Where this tab keeps a setting of an agent.
pub fn key(setting: &str, agent: &str) -> String {
    format!("{}{setting}.{agent}", if on_server() { "server." } else { "" })
}
