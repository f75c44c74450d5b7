//! The question that a tool with an effect asks before it runs.

use leptos::prelude::*;
use protocol::{Command, Pause, State, Ticket};

use crate::embedded::say;
use crate::session::session;
use crate::widgets::{button, line, live, long_text, row, text_area};
use crate::{browser, format};

#[component]
pub fn Approval() -> impl IntoView {
    let session = session();
    let state = Memo::new(move |_| session.state.get());
    move || match state.get() {
        State::Paused(Pause::Approval { tool, arguments, repeat, ticket, .. }) => {
            card(ticket, tool, &arguments, repeat).into_any()
        }
        State::Paused(Pause::Answer { tool, arguments, .. }) => question(&tool, &arguments),
        _ => ().into_any(),
    }
}

/// For a mock that asks the user.
fn question(tool: &str, arguments: &str) -> AnyView {
    let (session, text) = (session(), RwSignal::new(String::new()));
    let answer = button("Answer", "go", move || session.act(Command::Answer(text.get_untracked())));
    view! {
        <div class="ask stack" role="group" aria-label="Question">
            <b>{format!("What does {tool} return?")}</b>
            {long_text("code", format::indented(arguments))}
            {text_area("Result", text)}
            {row(vec![answer])}
        </div>
    }
    .into_any()
}

fn card(ticket: Ticket, tool: String, arguments: &str, repeat: bool) -> impl IntoView + use<> {
    let (session, editing, text) = (session(), RwSignal::new(false), RwSignal::new(format::indented(arguments)));
    let shown = text.get_untracked();
    let field = NodeRef::<leptos::html::Div>::new();
    field.on_load(|field| _ = browser::focus(field.query_selector("textarea").ok().flatten()));
    let body = live(move || match editing.get() {
        true => vec![view! { <div node_ref=field>{text_area("Arguments", text)}</div> }.into_any()],
        false => vec![long_text("code", shown.clone())],
    });
    let allow = move || session.act(Command::Allow(ticket, editing.get_untracked().then(|| text.get_untracked())));
    let deny = move || session.act(Command::Deny(ticket));
    let edit = live(move || {
        (!editing.get()).then(|| button("Edit", "owners", move || editing.set(true))).into_iter().collect()
    });
    view! {
        <div class="ask stack" role="group" part="approval" aria-label="Approval">
            <b>{say("Allow {tool}?").replace("{tool}", &tool)}</b>
            {repeat.then(|| line("warn", "Another branch has already run this tool. Allowing it repeats the effect."))}
            {body}
            {row(vec![decision("Allow", "go", Box::new(allow)), edit, decision("Deny", "", Box::new(deny))])}
        </div>
    }
}

/// The next call's button can appear in this one's place at once, so a double click or a held key counts only once.
fn decision(label: &str, class: &'static str, decide: Box<dyn Fn()>) -> AnyView {
    let click = move |event: web_sys::MouseEvent| _ = (event.detail() < 2).then(&decide);
    let key =
        |event: web_sys::KeyboardEvent| _ = (event.repeat() && event.key() == "Enter").then(|| event.prevent_default());
    view! { <button type="button" part="button" class=class on:click=click on:keydown=key>{say(label)}</button> }
        .into_any()
}
