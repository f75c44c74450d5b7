//! What the Evaluate page holds, and what it does.

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use gloo_net::http::Request;
use leptos::prelude::*;
use leptos::task::spawn_local;
use protocol::evaluate::{Estimate, INPUT, Order, Results, Suite};
use protocol::{AgentInfo, Command, Query, Setup};

use super::draft::Draft;
use super::engine::Engine;
use super::{CASES, RESULTS, save};
use crate::browser::Kept;
use crate::dialogs::connections;
use crate::proxy::{Proxy, read};
use crate::session::{Session, session};
use crate::site::About;
use crate::{agents, browser, pages, site};

pub type Done = Result<(), String>;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Phase {
    #[default]
    Idle,
    Preparing,
    Running,
}

#[derive(Clone, Copy, Default)]
pub struct Desk {
    pub engine: Engine,
    /// The agent whose cases and results are shown, once they are loaded.
    pub key: RwSignal<Option<String>>,
    pub site: RwSignal<About>,
    /// Fires when an agent's file may have changed.
    pub files: Trigger,
    pub draft: RwSignal<Draft>,
    /// What was just removed or replaced, and the draft from before that.
    pub before: RwSignal<Option<(String, Draft)>>,
    /// A suite that waits for its estimate to be accepted.
    pub proposed: RwSignal<Option<(Suite, Estimate)>>,
    pub results: RwSignal<Results>,
    pub phase: RwSignal<Phase>,
    pub tab: RwSignal<usize>,
    /// The agent that the header named when it was last read.
    followed: StoredValue<Option<String>>,
    proxy: StoredValue<Proxy>,
    /// The debugger's conversation.
    session: Session,
}

impl Desk {
    pub fn new() -> Self {
        Self { proxy: StoredValue::new(expect_context()), session: session(), ..Self::default() }
    }

    /// Does `work`, and shows its error.
    pub fn act(self, work: impl Future<Output = Done> + 'static) {
        self.act_boxed(work.boxed_local());
    }

    fn act_boxed(self, work: LocalBoxFuture<'static, Done>) {
        spawn_local(async move { work.await.unwrap_or_else(|why| self.engine.problem.set(Some(why))) });
    }

    pub fn home(self) -> String {
        self.key.get_untracked().unwrap_or_default()
    }

    pub async fn get(self, url: &str) -> Result<String, String> {
        let mut request = Request::get(url);
        if let Some(token) = self.proxy.get_value().0 {
            request = request.header("authorization", &format!("Bearer {token}"));
        }
        read(url, request.send().await).await
    }

    /// Shows what is stored for the agent that the header names, and takes in any run that was saved as a case.
    pub async fn follow(self) -> Done {
        let named = Kept::ForTab.get(agents::CHOSEN).unwrap_or_default();
        if self.followed.write_value().replace(named.clone()).as_ref() != Some(&named) {
            self.key.set(None);
            self.load(named).await.inspect_err(|_| self.followed.set_value(None))?;
        }
        if self.key.read_untracked().is_some()
            && let Some(case) = save::take()
        {
            let agent: AgentInfo = self.session.ask(Query::Agent).await.unwrap_or_default();
            let (message, assertions) = (case[0].clone(), save::assertions(&case[1], &case[2..], &agent.file));
            self.replace("The run is now the last case. Loosen its assertions to what matters.", |draft| {
                draft.dataset.push(vec![(INPUT.into(), message)], assertions);
            });
            self.tab.set(CASES);
        }
        Ok(())
    }

    /// Reads the site's list of agents again.
    pub async fn look(self) -> Result<About, String> {
        let about = agents::about(&self.get("site.json").await?)?;
        if *self.site.read_untracked() != about {
            self.site.set(about.clone());
        }
        Ok(about)
    }

    async fn load(self, key: String) -> Done {
        let backend = self.look().await?.backend;
        self.engine.start(&Setup { token: self.proxy.get_value().0, backend, ..Setup::default() }, self.results);
        self.stop().await?;
        let (draft, results): (Option<String>, Option<Results>) =
            self.engine.ask(Order::Load { key: key.clone() }).await?;
        let draft = draft.map(|draft| serde_json::from_str(&draft)).transpose();
        let draft = draft.map_err(|why| format!("The stored cases can't be read, and are left as they are: {why}"))?;
        if self.followed.get_value().as_ref() == Some(&key) {
            self.draft.set(draft.unwrap_or_default());
            self.tab.set(if results.is_some() { RESULTS } else { CASES });
            self.results.set(results.unwrap_or_default());
            self.before.set(None);
            self.proposed.set(None);
            self.engine.problem.set(None);
            self.key.set(Some(key));
        }
        Ok(())
    }

    /// Changes the draft, and stores it.
    pub fn edit(self, change: impl FnOnce(&mut Draft)) {
        change(&mut self.draft.write());
        self.keep();
    }

    fn keep(self) {
        self.before.set(None);
        self.proposed.set(None);
        let draft = serde_json::to_string(&*self.draft.read_untracked()).expect("a draft is plain data");
        let order = Order::Keep { key: self.home(), draft };
        self.act(self.engine.ask(order));
    }

    /// Like [`edit`](Self::edit), with an offer to undo it.
    pub fn replace(self, what: &str, change: impl FnOnce(&mut Draft)) {
        let before = self.draft.get_untracked();
        self.edit(change);
        self.before.set(Some((what.into(), before)));
    }

    pub fn undo(self) {
        if let Some((_, before)) = self.before.get_untracked() {
            self.edit(|draft| *draft = before);
        }
    }

    /// Estimates the cost, and begins at once if there is none and nothing to warn of.
    pub async fn run(self) -> Done {
        if self.phase.get_untracked() != Phase::Idle || self.key.read_untracked().is_none() {
            return Ok(());
        }
        let (suite, estimate): (_, Estimate) = self
            .during(Phase::Preparing, async {
                let suite = self.suite().await?;
                Ok((suite.clone(), self.engine.ask(Order::Estimate(suite)).await?))
            })
            .await?;
        let is_plain = estimate.is_free() && estimate.warnings.is_empty();
        self.proposed.set(Some((suite, estimate)));
        if is_plain { self.begin().await } else { Ok(()) }
    }

    pub async fn begin(self) -> Done {
        let Some((suite, _)) = self.proposed.write().take() else { return Ok(()) };
        let key = self.home();
        let results = self.during(Phase::Preparing, self.engine.ask(Order::Begin { key: key.clone(), suite })).await?;
        if key != self.home() {
            return Ok(());
        }
        self.results.set(results);
        self.resume().await
    }

    pub async fn resume(self) -> Done {
        let keys = connections::kept().into_iter().map(|connection| (connection.model, connection.key)).collect();
        let order = Order::Run { key: self.home(), id: self.results.read_untracked().id, keys };
        self.proposed.set(None);
        self.before.set(None);
        self.tab.set(RESULTS);
        self.during(Phase::Running, self.engine.ask(order)).await
    }

    pub async fn stop(self) -> Done {
        self.engine.ask(Order::Stop).await
    }

    /// Shows a run on the canvas.
    pub async fn open(self, run: usize) -> Done {
        let (key, id) = (self.home(), self.results.read_untracked().id);
        // The server can't read this browser's conversations.
        pages::show_on_canvas(&match site::on_server() {
            true => Command::Import(self.engine.ask(Order::Log { key, id, run }).await?),
            false => Command::Open(self.engine.ask(Order::Open { key, id, run }).await?),
        });
        Ok(())
    }

    /// A byte order mark tells a spreadsheet that a file is UTF-8.
    pub async fn download(self, name: &str, order: Order) -> Done {
        let (mark, text) = (if name.ends_with(".csv") { "\u{feff}" } else { "" }, self.engine.ask::<String>(order));
        browser::download(&format!("{}-{name}", self.home()), &format!("{mark}{}", text.await?));
        Ok(())
    }

    async fn during<T>(self, phase: Phase, work: impl Future<Output = Result<T, String>>) -> Result<T, String> {
        self.engine.problem.set(None);
        self.phase.set(phase);
        let result = work.await;
        self.phase.set(Phase::Idle);
        result
    }
}
