//! The page: a header, and three panes of which a narrow screen shows one.

use leptos::prelude::*;
use protocol::{Pause, State};

use crate::canvas::{Canvas, Timeline};
use crate::debugger::Toolbar;
use crate::dialogs::{Dialog, Dialogs, dialogs};
use crate::inspector::Inspector;
use crate::notices::Notices;
use crate::pages;
use crate::session::{Session, session};
use crate::side::{Glue, Side};
use crate::site::{Site, on_server, run_on, site};
use crate::widgets::{button, tabs};

const PANES: [&str; 3] = ["Workbench", "Canvas", "Inspector"];

/// The index in [`PANES`] of the one that a narrow screen shows.
#[derive(Clone, Copy)]
pub struct Pane(pub RwSignal<usize>);

impl Pane {
    pub fn show_inspector(self) {
        self.0.set(2);
    }
}

/// The page.
pub fn app(worker: web_sys::Worker, glue: Glue) -> impl IntoView {
    let (session, pane) = (Session::default(), RwSignal::new(0));
    session.attach(worker);
    provide_context(session);
    provide_context(Site::start(session, glue));
    provide_context(Pane(pane));
    provide_context(RwSignal::new(None::<Dialog>));
    Effect::new(move || {
        if matches!(*session.state.read(), State::Paused(Pause::Approval { .. } | Pause::Answer { .. })) {
            pane.set(0);
        }
    });
    let page = pages::page();
    view! {
        <Header page />
        <Notices />
        <main data-pane=move || PANES[pane.get()] hidden=move || page.get() != 0>
            {tabs("panes", &PANES, pane)}
            <Side />
            <section class="stage" aria-label="Canvas"><Toolbar /><Canvas /><Timeline /></section>
            <Inspector />
        </main>
        {pages::pages(page)}
        <Dialogs />
    }
}

#[component]
fn Header(page: RwSignal<usize>) -> impl IntoView {
    let (session, site, dialog) = (session(), site(), dialogs());
    let model = Memo::new(move |_| {
        let agent = session.agent.read();
        (if agent.model.is_empty() { "Model".into() } else { agent.model.clone() }, agent.scripted)
    });
    let agents = move || {
        let (about, chosen) = (site.about.read(), site.agent.get());
        let unknown = about.agents.iter().all(|file| file.name != chosen).then_some(&chosen);
        let names = unknown.into_iter().chain(about.agents.iter().map(|file| &file.name));
        let option = |name: &String| view! { <option value=name.clone() prop:selected={*name == chosen}>{name.clone()}</option> };
        names.map(option).collect_view()
    };
    view! {
        <header>
            <h1><img src="icon.svg" alt="" width="20" height="20" /><span>"Loopscope"</span></h1>
            {pages::navigation(page)}
            <select aria-label="Agent" on:change:target=move |e| site.choose(e.target().value())>{agents}</select>
            <button
                type="button"
                class="opens model"
                title="Choose the model"
                on:click=move |_| dialog.set(Some(Dialog::Model(None)))
            >
                <span>{move || model.get().0}</span>
                {move || model.read().1.then(|| view! { <span class="tag">"scripted"</span> })}
            </button>
            <select
                aria-label="Where conversations run"
                hidden=move || !site.about.read().unlocked
                on:change:target=|e| run_on(&e.target().value())
            >
                <option value="tab">"In this tab"</option>
                <option value="server" selected=on_server()>"On the server"</option>
            </select>
            {button("New", "", move || site.new_conversation())}
            {button("History", "", move || dialog.set(Some(Dialog::History)))}
            {button("Share", "", move || dialog.set(Some(Dialog::Share)))}
            {button("Embed", "", move || dialog.set(Some(Dialog::Embed)))}
        </header>
    }
}
