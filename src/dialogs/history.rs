//! The conversations that this browser keeps.

use leptos::prelude::*;
use leptos::task::spawn_local;
use protocol::{Command, Query, Stored};
use web_sys::File;

use super::dialogs;
use crate::browser;
use crate::session::session;
use crate::site::{on_server, site};
use crate::widgets::{asked, button, file_input, input, line, live, row};

/// How many conversations a click adds to the list.
const PAGE: usize = 50;

pub fn history() -> AnyView {
    let (session, site, dialog) = (session(), site(), dialogs());
    let (text, changed) = (RwSignal::new(String::new()), Trigger::new());
    let list = live(move || {
        changed.track();
        let none = if text.read().is_empty() {
            if on_server() {
                "The server has no conversations yet."
            } else {
                "Conversations are kept here, in this browser."
            }
        } else {
            "None has that text."
        };
        vec![asked(Query::History(text.get()), move |all: &Vec<Stored>| match all.len() {
            0 => vec![line("dim", none)],
            _ => vec![pages(all.clone(), changed)],
        })]
    });
    let import = move |file: File| {
        dialog.set(None);
        spawn_local(async move {
            session.report(site.import(&file).await);
        });
    };
    view! {
        {input("Search", "search", text)}
        <div class="list">{list}</div>
        {file_input("Import a file from Loopscope or pi, or a list of OpenAI-style messages", import)}
    }
    .into_any()
}

fn pages(all: Vec<Stored>, changed: Trigger) -> AnyView {
    let shown = RwSignal::new(PAGE);
    live(move || {
        let more = (all.len() > shown.get()).then(|| button("Show more", "fold", move || *shown.write() += PAGE));
        all.iter().take(shown.get()).map(|stored| item(stored, changed)).chain(more).collect()
    })
}

#[derive(Clone, Copy)]
enum Mode {
    Listed,
    Renaming,
    Deleting,
}

fn item(stored: &Stored, changed: Trigger) -> AnyView {
    let (session, site, dialog) = (session(), site(), dialogs());
    let (id, title, mode) =
        (StoredValue::new(stored.id.clone()), RwSignal::new(stored.title.clone()), RwSignal::new(Mode::Listed));
    let current = session.opened.read_untracked().as_ref().is_some_and(|opened| opened.id == stored.id);
    let open = move |_| {
        if !current {
            site.open(Command::Open(id.get_value()));
        }
        dialog.set(None);
    };
    let rename = move || {
        session.act(Command::Rename(id.get_value(), title.get_untracked()));
        changed.notify();
    };
    let enter = move |event: web_sys::KeyboardEvent| {
        if event.key() == "Enter" && !event.is_composing() {
            rename();
        }
    };
    let delete = move || {
        session.act(Command::Delete(id.get_value()));
        if current {
            site.new_conversation();
        }
        changed.notify();
    };
    let to = move |label: &'static str, next: Mode| button(label, "small", move || mode.set(next));
    let actions = live(move || match mode.get() {
        Mode::Listed => {
            let export = button("Export", "small", move || site.export(Some(id.get_value())));
            vec![row(vec![to("Rename", Mode::Renaming), export, to("Delete", Mode::Deleting)])]
        }
        Mode::Renaming => vec![
            view! { <div class="grow" on:keydown=enter>{input("Title", "text", title)}</div> }.into_any(),
            row(vec![button("Save", "small go", rename), to("Cancel", Mode::Listed)]),
        ],
        Mode::Deleting => {
            vec![row(vec![button("Delete for good", "small danger", delete), to("Keep it", Mode::Listed)])]
        }
    });
    view! {
        <div class="item row wrap">
            <button type="button" class="branch" aria-current=current.then_some("true") on:click=open>
                <b>{stored.title.clone()}</b><span>{format!("{} · {}", stored.agent, browser::date(stored.at))}</span>
            </button>
            {actions}
        </div>
    }
    .into_any()
}
