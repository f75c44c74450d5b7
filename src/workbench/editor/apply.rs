//! Between the text and the open conversation, in both directions; and saving.

use leptos::prelude::*;
use protocol::{AgentInfo, Command, Edit, Query, ToolInfo};
use serde_json::{Value, json};

use super::draft::{Editor, plain};
use super::home::Saved;
use super::values::{differing, set};
use crate::agents::{OPEN, SAVED};
use crate::browser::Kept;
use crate::pages::announce;
use crate::site;
use crate::workbench::change::added_origins;

impl Editor {
    /// The open conversation's agent, unless that came from the history, from outside or from another file.
    async fn live(self) -> Option<Value> {
        Kept::ForTab.get(OPEN).filter(|open| *open == *self.name.read_untracked())?;
        Some(self.session.ask::<AgentInfo>(Query::Agent).await.ok()?.file)
    }

    /// `agent` as a conversation would have it, with its MCP servers' tools listed.
    async fn listed(self, agent: Value) -> Result<Value, String> {
        if agent["tools"].to_string().contains("\"mcp\":") {
            self.session.ask(Query::Check(agent)).await
        } else {
            Ok(agent)
        }
    }

    /// Later changes are counted from the text as it is.
    pub async fn start_from_here(self) -> Result<(), String> {
        let is_typing = untrack(|| self.is_unsaved()) && !self.applied.read_value().is_null();
        if let Some(verdict) = self.verdict().filter(|_| !is_typing) {
            self.applied.set_value(verdict.json);
        }
        if is_typing { self.apply(false).await } else { self.compare().await }
    }

    /// Finds what was changed in the conversation by other means, such as the Tools tab or the model picker.
    pub async fn compare(self) -> Result<(), String> {
        let (live, applied) = (self.live().await, self.applied.get_value());
        let is_detached = live.is_none() && !applied.is_null();
        let copy = if is_detached { self.session.ask::<AgentInfo>(Query::Agent).await.ok() } else { None };
        let copy = copy.filter(|copy| copy.file["name"] == applied["name"]);
        self.their_instructions.set(copy.and_then(|copy| copy.file["instructions"].as_str().map(String::from)));
        self.detached.set(is_detached);
        let mut differences = match live.filter(|_| !applied.is_null()) {
            Some(live) => differing(&self.listed(applied).await.unwrap_or_else(|_| live.clone()), &live),
            None => Vec::new(),
        };
        // Saved along with a prompt, the switch would make a server report writes that it never made.
        differences.retain(|key| key != "dry_run");
        self.differences.set(differences);
        let tools: Vec<ToolInfo> = self.session.ask(Query::Tools).await.unwrap_or_default();
        let tokens = |tool: &ToolInfo| {
            protocol::text::tokens(&format!("{} {} {}", tool.name, tool.description, tool.parameters))
        };
        self.tool_tokens.set(tools.iter().map(tokens).sum());
        Ok(())
    }

    /// Gives the conversation the keys that have changed in the text, or with `whole` all of them.
    pub async fn apply(self, whole: bool) -> Result<(), String> {
        self.check().await?;
        let (Some(verdict), Some(live)) = (self.verdict(), self.live().await) else { return self.compare().await };
        let (new, mut file) = (verdict.json, live.clone());
        let keys = self
            .applied
            .with_value(|applied| differing(if whole || applied.is_null() { &live } else { applied }, &new));
        keys.iter().for_each(|key| set(&mut file, std::slice::from_ref(key), new[key].clone()));
        if file != live {
            let mut origins = added_origins(self.session, &live, &file).await?;
            // The proxy may have been granted some already.
            origins.retain(|origin| verdict.origins.contains(origin) || self.proxy.read_value().0.is_none());
            if !origins.is_empty() {
                self.asking.set(Some((origins, false)));
                return Ok(());
            }
            let file = self.session.ask(Query::Check(file)).await?;
            self.session.act(Command::Edit(Edit::File(file)));
        }
        if keys.iter().any(|key| key == "model") {
            self.drop_picked_model();
        }
        self.asking.update(|asking| _ = asking.take_if(|(_, to_save)| !*to_save));
        self.applied.set_value(new);
        self.compare().await
    }

    /// The picker's choice would otherwise outlast the file's.
    fn drop_picked_model(self) {
        Kept::ForTab.set(&site::key("model", &self.name.read_untracked()), "");
    }

    /// Writes the conversation's differences into the text.
    pub async fn take_differences(self) -> Result<(), String> {
        self.apply(false).await?;
        // A new MCP server is written as a reference, and only then is it known which of its tools to pick.
        for _ in 0..2 {
            let was = self.listed(self.verdict().ok_or("Mend the mistake in the text first.")?.json).await?;
            let (text, Some(live)) = (self.text.get_untracked(), self.live().await) else { break };
            let mut now = was.clone();
            self.differences.get_untracked().into_iter().for_each(|key| now[&key] = live[&key].clone());
            let new = self.rewrite(json!({"text": text, "was": was, "now": now})).await?;
            new.filter(|_| text == *self.text.read_untracked()).into_iter().for_each(|new| self.set_text(new));
            self.check().await?;
        }
        self.verdict().into_iter().for_each(|verdict| self.applied.set_value(verdict.json));
        self.compare().await
    }

    /// Goes back to the file as it is saved.
    pub async fn revert(self) -> Result<(), String> {
        let saved = self.rival.get_untracked().or_else(|| self.saved.get_untracked()?.ok()).unwrap_or_default();
        self.rebase(saved.clone(), plain(saved.text.as_deref().unwrap_or_default()));
        self.asking.set(None);
        self.apply(false).await
    }

    pub async fn allow(self, origins: Vec<String>, to_save: bool) -> Result<(), String> {
        self.asking.set(None);
        for origin in &origins {
            self.proxy.get_value().grant(origin).await?;
        }
        if to_save { self.save(&origins).await } else { self.apply(false).await }
    }

    /// `allowed` are the origins that the owner has just agreed to have in the file.
    pub async fn save(self, allowed: &[String]) -> Result<(), String> {
        self.said.set(None);
        self.checked.write_untracked().take();
        self.check().await?;
        let Some((text, Ok(verdict))) = self.checked.get_untracked() else {
            return Err("Nothing was saved. Mend the mistake first.".into());
        };
        if verdict.refusal.is_some() {
            return Err("Nothing was saved.".into());
        } else if !verdict.origins.iter().all(|origin| allowed.contains(origin)) {
            self.asking.set(Some((verdict.origins, true)));
            return Ok(());
        }
        // An MCP server that is down is no reason not to save.
        let applied = self.apply(false).await;
        let (home, name, base) = (self.home.get_untracked(), self.name.get_untracked(), untrack(|| self.base()));
        match home.write(&name, &text, base.as_deref()).await {
            Ok(written) => {
                let saved = self.saved.get_untracked().and_then(Result::ok).unwrap_or_default();
                self.rebase(Saved { text: Some(written), ..saved }, self.text.get_untracked());
                self.drop_picked_model();
                home.keep_allowed(allowed);
                announce(SAVED, "");
                applied
            }
            Err(why) => self.load().await.and(Err(why)),
        }
    }
}
