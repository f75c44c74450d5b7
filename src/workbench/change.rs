//! Changing the agent. A change that adds an origin asks the owner first.

use leptos::prelude::*;
use leptos::task::spawn_local;
use protocol::{Command, Edit, Query};
use serde_json::Value;

use crate::proxy::{self, Proxy};
use crate::session::{Session, session};
use crate::widgets::{button, line, live, row};

#[derive(Clone, Copy)]
pub struct Change {
    /// The agent file as it is.
    pub file: StoredValue<Value>,
    /// A new file, and its origins that wait to be confirmed.
    asking: RwSignal<Option<(Value, Vec<String>)>>,
    said: RwSignal<Option<(&'static str, String)>>,
    proxy: StoredValue<Proxy>,
    session: Session,
}

impl Change {
    pub fn new(file: &Value) -> Self {
        let (file, proxy) = (StoredValue::new(file.clone()), StoredValue::new(expect_context()));
        Self { file, asking: RwSignal::new(None), said: RwSignal::new(None), proxy, session: session() }
    }

    /// Another change to the same file, with a place of its own on screen.
    pub fn another(self) -> Self {
        Self::new(&self.file.read_value())
    }

    /// The agent becomes what `edit` makes of its file, from the next Plan on.
    pub fn make(self, edit: impl AsyncFnOnce(&mut Value) -> Result<(), String> + 'static) {
        let (old, session) = (self.file.get_value(), self.session);
        self.attempt(async move {
            let mut new = old.clone();
            edit(&mut new).await?;
            let added = added_origins(session, &old, &new).await?;
            if added.is_empty() {
                return self.apply(new).await;
            }
            self.asking.try_set(Some((new, added)));
            Ok(())
        });
    }

    /// Like [`make`](Self::make), for an edit that can't fail.
    pub fn edit(self, edit: impl FnOnce(&mut Value) + 'static) {
        self.make(async move |file| {
            edit(file);
            Ok(())
        });
    }

    /// Sets a key of the file.
    pub fn set(self, key: &'static str, value: Value) {
        self.edit(move |file| file[key] = value);
    }

    /// The question, the wait or the error.
    pub fn status(self) -> AnyView {
        live(move || {
            let said = self.said.get().map(|(class, text)| line(class, text));
            said.into_iter().chain(self.asking.get().map(|(file, origins)| self.question(file, origins))).collect()
        })
    }

    fn question(self, file: Value, origins: Vec<String>) -> AnyView {
        let text = format!("Let agents in this playground contact {}?", origins.join(" and "));
        let allow = move || {
            let (file, origins, proxy) = (file.clone(), origins.clone(), self.proxy.get_value());
            self.attempt(async move {
                for origin in &origins {
                    proxy.grant(origin).await?;
                }
                self.apply(file).await
            });
        };
        let actions = vec![button("Allow the origin", "go", allow), button("Don't", "", move || self.asking.set(None))];
        // Below a long form it would be out of sight. The focus isn't on Allow, where a second Enter would grant.
        let card = NodeRef::<leptos::html::Div>::new();
        Effect::new(move |_| crate::browser::focus(card.get().map(Into::into)));
        view! { <div class="ask stack" role="alert" tabindex="-1" node_ref=card><b>{text}</b>{row(actions)}</div> }
            .into_any()
    }

    fn attempt(self, work: impl Future<Output = Result<(), String>> + 'static) {
        self.asking.set(None);
        self.said.set(Some(("dim waiting", "Working…".into())));
        spawn_local(async move { drop(self.said.try_set(work.await.err().map(|why| ("bad", why)))) });
    }

    /// The file is checked first, so that a mistake is shown beside the form that made it.
    async fn apply(self, file: Value) -> Result<(), String> {
        let file = self.session.ask(Query::Check(file)).await?;
        self.session.act(Command::Edit(Edit::File(file)));
        Ok(())
    }
}

/// The origins that the agent `new` would contact, and that neither `old` does nor the owner has confirmed.
pub async fn added_origins(session: Session, old: &Value, new: &Value) -> Result<Vec<String>, String> {
    let origins = async |file: &Value| {
        let urls: Vec<String> = session.ask(Query::Contacts(file.clone())).await?;
        Ok::<Vec<_>, String>(urls.iter().filter_map(|url| proxy::origin(url)).collect())
    };
    let (known, mut added) = ([origins(old).await?, proxy::confirmed()].concat(), origins(new).await?);
    added.retain(|origin| !known.contains(origin));
    added.sort_unstable();
    added.dedup();
    Ok(added)
}

/// The list at `key` of an agent file, which may not have one yet.
pub fn list<'a>(file: &'a mut Value, key: &str) -> &'a mut Vec<Value> {
    if !file[key].is_array() {
        file[key] = Value::Array(Vec::new());
    }
    file[key].as_array_mut().expect("it was just made a list")
}

/// Whether a tool's entry says that it has an effect.
pub fn writes(entry: &Value) -> bool {
    let is_read = |method: &str| ["GET", "HEAD"].iter().any(|read| method.eq_ignore_ascii_case(read));
    !entry["read_only"].as_bool().unwrap_or_else(|| entry["http"]["method"].as_str().is_none_or(is_read))
}

/// JSON or YAML text as a value. JSON needs no module.
pub async fn parse(session: Session, text: &str) -> Result<Value, String> {
    match serde_json::from_str(text.trim_start_matches('\u{feff}')) {
        Ok(value) => Ok(value),
        Err(_) => Ok(session.ask::<Value>(Query::Module("yaml".into(), text.into())).await?["value"].take()),
    }
}
