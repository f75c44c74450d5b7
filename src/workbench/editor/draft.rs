//! The text that is being edited. The form changes it, and it follows the saved file without losing what was typed.

use std::rc::Rc;
use std::time::Duration;

use futures::future::LocalBoxFuture;
use futures::lock::Mutex;
use leptos::prelude::*;
use leptos::task::spawn_local;
use protocol::Query;
use serde_json::{Value, json};

use super::home::{Home, Saved, Verdict};
use super::values;
use crate::agents::CHOSEN;
use crate::browser::Kept;
use crate::proxy::Proxy;
use crate::session::Session;
use crate::workbench::change::parse;

/// A longer text makes typing slow.
pub const LARGEST: usize = 256 << 10;
/// The pause in typing after which the text is checked.
const PAUSE: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, Default)]
pub struct Editor {
    pub session: Session,
    pub proxy: StoredValue<Proxy>,
    pub home: RwSignal<Home>,
    pub name: RwSignal<String>,
    /// The file that the text was made from, or why it can't be edited.
    pub saved: RwSignal<Option<Result<Saved, String>>>,
    /// The file as it is now, if it has changed in lines that the text has changed too.
    pub rival: RwSignal<Option<Saved>>,
    pub text: RwSignal<String>,
    /// What the text last read as, and whether it still does.
    pub value: RwSignal<Value>,
    pub readable: RwSignal<bool>,
    /// The text that was last checked, and the outcome.
    pub checked: RwSignal<Option<(String, Result<Verdict, String>)>>,
    /// The agent that the text last gave the conversation, or would have.
    pub applied: StoredValue<Value>,
    /// The keys in which the conversation's agent differs from that.
    pub differences: RwSignal<Vec<String>>,
    /// The open conversation follows no file, or another one.
    pub detached: RwSignal<bool>,
    /// That conversation's instructions, if its agent has this one's name.
    pub their_instructions: RwSignal<Option<String>>,
    /// Origins that wait to be confirmed, and whether that is in order to save.
    pub asking: RwSignal<Option<(Vec<String>, bool)>>,
    pub said: RwSignal<Option<String>>,
    pub tool_tokens: RwSignal<u64>,
    /// What was typed in the form and isn't in the text yet.
    typed: StoredValue<Vec<(Vec<String>, Value)>>,
    /// The text that the form began from, and the one that it last made. A field that is emptied and filled in again
    /// is written over the first, and so keeps its place and its comment.
    formed: StoredValue<(String, String)>,
    keystrokes: StoredValue<u32>,
    turn: StoredValue<Rc<Mutex<()>>, LocalStorage>,
}

/// A text area has no BOM, and its lines end in LF.
pub fn plain(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

impl Editor {
    /// Does `work` once all earlier work is done, and shows its failure.
    pub fn run(self, work: impl Future<Output = Result<(), String>> + 'static) {
        self.run_boxed(Box::pin(work));
    }

    fn run_boxed(self, work: LocalBoxFuture<'static, Result<(), String>>) {
        let turn = self.turn.get_value();
        spawn_local(async move {
            let _turn = turn.lock().await;
            work.await.err().into_iter().for_each(|why| self.said.set(Some(why)));
        });
    }

    pub fn base(self) -> Option<String> {
        self.saved.read().as_ref()?.as_ref().ok()?.text.clone()
    }

    pub fn is_unsaved(self) -> bool {
        self.base().map_or(!self.text.read().is_empty(), |base| plain(&base) != *self.text.read())
    }

    pub fn draft_key(name: &str) -> String {
        format!("draft.1.{name}")
    }

    /// Sets the text, and keeps it for a reload.
    pub fn set_text(self, text: String) {
        if *self.text.read_untracked() != text {
            self.text.set(text);
        }
        let draft = untrack(|| self.is_unsaved().then(|| json!([self.base(), *self.text.read()]).to_string()));
        Kept::ForTab.set(&Self::draft_key(&self.name.read_untracked()), &draft.unwrap_or_default());
    }

    pub fn type_text(self, text: String) {
        self.set_text(text);
        self.after_typing();
    }

    /// Gives the key at `path` a value, or with null removes it.
    pub fn type_field(self, path: Vec<String>, value: Value) {
        self.typed.write_value().push((path, value));
        self.run(self.write_fields());
        self.after_typing();
    }

    fn after_typing(self) {
        self.said.set(None);
        *self.keystrokes.write_value() += 1;
        let count = self.keystrokes.get_value();
        let check = async move { if self.keystrokes.get_value() == count { self.check().await } else { Ok(()) } };
        set_timeout(move || self.run(check), PAUSE);
    }

    /// Asks the module that changes a text and keeps its comments.
    pub async fn rewrite(self, input: Value) -> Result<Option<String>, String> {
        let made: Value = self.session.ask(Query::Module("compare".into(), json!({"edit": input}))).await?;
        made["notes"][0].as_str().into_iter().for_each(|note| self.said.set(Some(note.into())));
        Ok(made["text"].as_str().map(String::from))
    }

    async fn write_fields(self) -> Result<(), String> {
        while !self.typed.read_value().is_empty() {
            let (text, fields) = (self.text.get_untracked(), self.typed.get_value());
            let origin = self.formed.with_value(|(origin, made)| if *made == text { origin } else { &text }.clone());
            let written = async {
                let mut value = parse(self.session, &text).await?;
                fields.iter().for_each(|(path, new)| values::set(&mut value, path, new.clone()));
                let new = self.rewrite(json!({"text": origin, "value": value})).await?;
                Ok::<_, String>((value, new.unwrap_or_default()))
            };
            let written = written.await;
            if *self.text.read_untracked() == text {
                self.typed.write_value().drain(..fields.len());
                let (value, text) = written?;
                self.formed.set_value((origin, text.clone()));
                self.set_text(text);
                self.show(value);
            }
        }
        Ok(())
    }

    /// The form isn't set back while it is ahead of the text.
    fn show(self, value: Value) {
        if self.typed.read_value().is_empty() && *self.value.read_untracked() != value {
            self.value.set(value);
        }
    }

    /// Brings the form and the verdict up to date with the text.
    pub async fn check(self) -> Result<(), String> {
        self.write_fields().await?;
        let (text, home, name) = (self.text.get_untracked(), self.home.get_untracked(), self.name.get_untracked());
        if self.checked.read_untracked().as_ref().is_some_and(|(checked, _)| *checked == text) {
            return Ok(());
        }
        let value = parse(self.session, &text).await.ok().filter(|value| value.is_object() || value.is_null());
        self.readable.set(value.is_some());
        value.into_iter().for_each(|value| self.show(value));
        let verdict = home.check(&name, &text, !untrack(|| self.is_unsaved()), self.session).await;
        self.checked.set(Some((text, verdict)));
        Ok(())
    }

    /// The verdict on the text as it was last checked, if it loads.
    pub fn verdict(self) -> Option<Verdict> {
        self.checked.read_untracked().as_ref()?.1.clone().ok()
    }

    /// Takes up the agent that is chosen, as it is saved now.
    pub async fn load(self) -> Result<(), String> {
        self.write_fields().await?;
        let (home, name) = (Home::find(self.proxy.get_value().0).await?, Kept::ForTab.get(CHOSEN).unwrap_or_default());
        let saved = match name.is_empty() {
            true => Err("This folder has no agent yet.".into()),
            false => home.read(&name).await,
        };
        let saved = saved.and_then(|saved| match saved.text.as_ref().is_some_and(|text| text.len() > LARGEST) {
            true => Err(format!("{} is over the {} kB that can be edited here.", saved.file, LARGEST >> 10)),
            false => Ok(saved),
        });
        self.home.set(home);
        let is_new = name != *self.name.read_untracked() || !matches!(*self.saved.read_untracked(), Some(Ok(_)));
        if is_new || saved.is_err() {
            self.rival.set(None);
            self.differences.set(Vec::new());
            self.name.set(name);
            self.said.set(None);
            self.asking.set(None);
            self.value.set(Value::Null);
            self.applied.set_value(Value::Null);
        }
        let Ok(now) = saved.clone() else {
            self.checked.set(None);
            self.text.set(String::new());
            self.saved.set(Some(saved));
            return Ok(());
        };
        if is_new {
            let draft = Kept::ForTab
                .get(&Self::draft_key(&self.name.read_untracked()))
                .and_then(|draft| serde_json::from_str(&draft).ok());
            let (base, text) =
                draft.unwrap_or_else(|| (now.text.clone(), plain(now.text.as_deref().unwrap_or_default())));
            self.saved.set(Some(Ok(Saved { text: base, ..now.clone() })));
            self.text.set(text);
        }
        self.follow(now).await?;
        // A file that it refers to may have changed.
        self.checked.write_untracked().take();
        self.check().await?;
        self.start_from_here().await
    }

    /// Merges what has changed in the saved file into the text.
    async fn follow(self, now: Saved) -> Result<(), String> {
        let base = plain(&untrack(|| self.base()).unwrap_or_default());
        let other = now.text.as_deref().map(plain).filter(|other| *other != base);
        let merged = loop {
            let text = self.text.get_untracked();
            let merged = match &other {
                Some(other) if text == base => Some(other.clone()),
                Some(other) => self.rewrite(json!({"text": text, "base": base, "other": other})).await?,
                None => Some(text.clone()),
            };
            if text == *self.text.read_untracked() {
                break merged;
            }
        };
        match merged {
            Some(text) => self.rebase(now, text),
            None => self.rival.set(Some(now)),
        }
        Ok(())
    }

    /// Goes on with `text`, as one that was made from `saved`.
    pub fn rebase(self, saved: Saved, text: String) {
        self.rival.set(None);
        self.saved.set(Some(Ok(saved)));
        self.set_text(text);
    }
}
