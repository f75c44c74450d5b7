//! The site that serves the page, and the worker's connection to it.

mod about;
mod address;
mod conversation;

pub use about::{About, AgentFile};
use address::take_fragment;
pub use address::{on_server, run_on};
pub use conversation::{WANTED, key};
use gloo_net::http::Request;
use leptos::prelude::*;
use leptos::task::spawn_local;
use protocol::Setup;

use crate::agents;
use crate::browser::{self, Kept};
use crate::dialogs::connections;
use crate::proxy::{self, Proxy, read};
use crate::session::Session;
use crate::side::Glue;

#[derive(Clone, Copy)]
pub struct Site {
    pub about: RwSignal<About>,
    /// The name of the agent file that new conversations start from.
    pub agent: RwSignal<String>,
    pub glue: StoredValue<Glue, LocalStorage>,
    token: StoredValue<Option<String>>,
    /// The open conversation came from the history or from outside, so the agent file doesn't apply to it.
    foreign: StoredValue<bool>,
    /// The agent's text when it was last read, or why there was none.
    source: StoredValue<Option<Result<String, String>>>,
    pub session: Session,
}

pub fn site() -> Site {
    expect_context()
}

impl Site {
    /// Loads the site, and opens what the address or the tab's last visit names.
    pub fn start(session: Session, glue: Glue) -> Self {
        let shared = take_fragment();
        let agent = RwSignal::new(browser::address().search_params().get("agent").unwrap_or_default());
        let (about, foreign, source) = Default::default();
        let (glue, token) = (StoredValue::new_local(glue), StoredValue::new(Kept::ForTab.get("token")));
        let site = Self { about, agent, glue, token, foreign, source, session };
        spawn_local(async move {
            site.take(session.report(site.look().await).unwrap_or_default());
            site.connect().await;
            site.open_link(shared).await;
        });
        site.remember();
        agents::follow(site);
        // A link pasted into a tab that is already open changes only the fragment.
        window_event_listener(leptos::ev::hashchange, move |_| {
            let shared = take_fragment();
            if Kept::ForTab.get("token") == site.token.get_value() {
                spawn_local(site.open_link(shared));
            } else {
                let _ = window().location().reload();
            }
        });
        site
    }

    /// What the site has now.
    pub async fn look(self) -> Result<About, String> {
        agents::about(&self.get("site.json").await?)
    }

    pub fn take(self, about: About) {
        if self.agent.read_untracked().is_empty() {
            self.agent.set(about.agents.first().map(|file| file.name.clone()).unwrap_or_default());
        }
        self.about.set(about);
    }

    /// Starts another worker, on what the last one had stored.
    pub fn restart(self) {
        self.session.attach(self.glue.read_value().start_worker());
        self.session.crashed.set(None);
        spawn_local(self.connect());
    }

    pub fn proxy(self) -> Proxy {
        Proxy(self.token.get_value().filter(|_| self.about.read_untracked().unlocked))
    }

    async fn connect(self) {
        self.session.set_up(&Setup {
            token: self.proxy().0,
            backend: self.about.read_untracked().backend,
            ..Setup::default()
        });
        // A server that was restarted has forgotten them.
        for origin in [proxy::confirmed(), self.about.with_untracked(agents::origins)].concat() {
            self.session.report(self.proxy().grant(&origin).await);
        }
        for connection in connections::kept() {
            self.session.report(connection.open(self, self.session).await);
        }
        self.reopen().await;
    }

    async fn get(self, url: &str) -> Result<String, String> {
        let mut request = Request::get(url);
        if let Some(token) = self.token.get_value() {
            request = request.header("authorization", &format!("Bearer {token}"));
        }
        read(url, request.send().await).await
    }
}
