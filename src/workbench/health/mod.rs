//! The Health page. A worker of its own reads the store, and lives while the page is shown.

mod charts;
mod export;
mod figures;
mod runs;

use leptos::html::Div;
use leptos::prelude::*;
use leptos::task::spawn_local;
use protocol::health::{Filter, Pick, Question, Report};
use protocol::{Query, Setup};
use wasm_bindgen::prelude::*;
use web_sys::{IntersectionObserver, IntersectionObserverEntry, Worker};

use crate::proxy::Proxy;
use crate::session::{Session, session};
use crate::widgets::{Answer, answered, button, line, live, select};

const HOUR: u64 = 3_600_000;
const PERIODS: [(&str, u64); 5] = [
    ("All time", u64::MAX),
    ("Last hour", HOUR),
    ("Last 24 hours", 24 * HOUR),
    ("Last 7 days", 168 * HOUR),
    ("Last 30 days", 720 * HOUR),
];

#[derive(Clone, Copy)]
struct Health {
    /// Talks to the worker that has read the store.
    reader: Session,
    /// How many such workers have been started.
    reads: RwSignal<u32>,
    filter: Memo<Filter>,
    /// Which runs are listed, and their heading.
    pick: RwSignal<(Pick, String)>,
    list: NodeRef<Div>,
}

pub fn health() -> AnyView {
    let (period, agent, reads) = (RwSignal::new(0), RwSignal::new(None::<String>), RwSignal::new(0));
    let filter = Memo::new(move |_| {
        reads.track();
        Filter { since: (js_sys::Date::now() as u64).saturating_sub(PERIODS[period.get()].1), agent: agent.get() }
    });
    let pick = RwSignal::new((Pick::All, "All runs".into()));
    let health = Health { reader: Session::default(), reads, filter, pick, list: NodeRef::new() };
    let (debugger, token) = (session(), StoredValue::new(expect_context::<Proxy>().0));
    let read = move || spawn_local(health.read(debugger, token.get_value()));
    let page = NodeRef::<Div>::new();
    when_shown(page, move |shown| if shown { read() } else { health.stop() });
    on_cleanup(move || health.stop());

    let east_minutes = -js_sys::Date::new_0().get_timezone_offset() as i32;
    let report = health.watch(move || Question::Report(filter.get(), east_minutes));
    let (agents, any) = (RwSignal::new(Vec::new()), RwSignal::new(false));
    let figures = answered(report, move |report: &Report| {
        if *agents.read() != report.agents {
            agents.set(report.agents.clone());
        }
        any.set(report.total.runs > 0);
        figures::figures(health, report)
    });
    let crash = live(move || {
        let say = |why| line("bad", format!("The conversations couldn't be read: {why}. Press Refresh to try again."));
        health.reader.crashed.get().map(say).into_iter().collect()
    });
    view! {
        <link rel="stylesheet" href="health.css" />
        <div class="health" node_ref=page>
            <div class="row wrap filters">
                <h2 class="grow">"Health"</h2>
                {live(move || vec![choose(agents.get(), agent)])}
                {select("Period", PERIODS.map(|(name, _)| name.into()).into(), period)}
                {button("Refresh", "", read)}
            </div>
            {crash}
            {figures}
            <div class="runs" node_ref=health.list tabindex="-1" hidden=move || !any.get()>{runs::runs(health)}</div>
        </div>
    }
    .into_any()
}

fn choose(agents: Vec<String>, agent: RwSignal<Option<String>>) -> AnyView {
    let chosen = agents.iter().position(|name| Some(name) == agent.read_untracked().as_ref());
    let (chosen, options) = (RwSignal::new(chosen.map_or(0, |at| at + 1)), [vec!["All agents".into()], agents.clone()]);
    Effect::new(move || agent.set(chosen.get().checked_sub(1).map(|at| agents[at].clone())));
    select("Agent", options.concat(), chosen)
}

/// A page stays mounted while another is shown.
fn when_shown(page: NodeRef<Div>, changed: impl Fn(bool) + Copy + 'static) {
    Effect::new(move |_| {
        let crossed = Closure::<dyn Fn(_)>::new(move |entries: Vec<IntersectionObserverEntry>| {
            entries.last().into_iter().for_each(|entry| changed(entry.is_intersecting()));
        });
        let observer = IntersectionObserver::new(crossed.as_ref().unchecked_ref()).ok()?;
        observer.observe(&page.get()?.into());
        let kept = StoredValue::new_local((observer, crossed));
        on_cleanup(move || kept.with_value(|(observer, _)| observer.disconnect()));
        Some(())
    });
}

impl Health {
    async fn read(self, debugger: Session, token: Option<String>) {
        // The debugger says so itself if its conversation can't be stored.
        let _ = debugger.ask_json(Query::Flush).await;
        if self.reads.try_update(|reads| *reads += 1).is_some() {
            self.reader.crashed.set(None);
            self.reader.attach(crate::browser::worker("health"));
            self.reader.set_up(&Setup { token, ..Setup::default() });
        }
    }

    fn stop(self) {
        self.reader.worker().iter().for_each(Worker::terminate);
    }

    async fn ask(self, question: Question) -> Result<String, String> {
        let question = serde_json::to_string(&question).and_then(|json| serde_json::from_str(&json));
        self.reader.ask_json(Query::Module("health".into(), question.expect("questions are plain data"))).await
    }

    /// The latest answer to `question`. The last one stays until another has come.
    fn watch(self, question: impl Fn() -> Question + 'static) -> Answer {
        let (answer, latest) = (RwSignal::new(None), StoredValue::new(0));
        Effect::new(move || {
            *latest.write_value() += 1;
            let (question, number, has_reader) = (question(), latest.get_value(), self.reads.get() > 0);
            spawn_local(async move {
                let new = if has_reader { Some(self.ask(question).await) } else { None };
                if latest.try_get_value() == Some(number) && *answer.read_untracked() != new {
                    answer.set(new);
                }
            });
        });
        answer
    }

    /// A button that lists the runs behind a figure. With no runs it is only a picture.
    fn lead(
        self,
        class: &'static str,
        to: Option<Pick>,
        heading: String,
        about: String,
        body: Vec<AnyView>,
    ) -> AnyView {
        let is_empty = to.is_none();
        let show = move |_| {
            self.pick.set((to.clone().unwrap_or_default(), heading.clone()));
            self.list.get_untracked().map(|list| (list.scroll_into_view(), list.focus()));
        };
        view! {
            <button type="button" class=class aria-label=about.clone() title=about disabled=is_empty on:click=show>
                {body}
            </button>
        }
        .into_any()
    }
}
