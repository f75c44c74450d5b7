//! The conversation as its user sees it.

mod approval;
mod composer;
mod markdown;
mod page;
mod row;

use leptos::prelude::*;
use protocol::{Command, Input, State, Via};

use self::approval::Approval;
use self::composer::Composer;
use self::page::{PAGE_ROWS, page};
use crate::browser::after_frame;
use crate::embedded;
use crate::follow::Follow;
use crate::session::session;
use crate::widgets::{button, line, live};

#[component]
pub fn Chat() -> impl IntoView {
    let (session, follow) = (session(), Follow::new());
    let (late, held) = (Trigger::new(), StoredValue::new(false));
    // When turns rush by, the canvas is drawn in one frame and the chat in a later one, which keeps both short.
    let rows = Memo::new(move |shown: Option<&usize>| {
        late.track();
        let (shown, rows) = (shown.copied().unwrap_or(0), embedded::chat_rows(session));
        let rushes = rows > shown + 2 && *session.state.read_untracked() == State::Running;
        held.set_value(rushes && !held.get_value());
        if held.get_value() {
            after_frame(move || late.notify());
        }
        if held.get_value() { shown } else { rows }
    });
    let pages = move || {
        session.opened.track();
        untrack(|| follow.resume());
        // A view of its own for each branch, so that no page of the last one is reused.
        let count = Memo::new(move |_| rows.get().div_ceil(PAGE_ROWS));
        let latest = Memo::new(move |_| rows.get().saturating_sub(PAGE_ROWS / 2) / PAGE_ROWS);
        let draw = move |index| page(index, rows, latest, follow);
        view! { <For each=move || 0..count.get() key=|index| *index children=draw /> }
    };
    let queued = Memo::new(move |_| session.view.read().queued.clone());
    let waiting = move || queued.read().iter().map(|input| row::message(input, true)).collect_view();
    let empty = Memo::new(move |_| rows.get() == 0);
    let to_end = live(move || {
        (!follow.on.get()).then(|| button("↓ Latest", "latest", move || follow.resume())).into_iter().collect()
    });
    view! {
        <section class="chat" aria-label="Chat">
            <div class="pane" node_ref=follow.pane tabindex="0" on:scroll=move |_| follow.scrolled()>
                <div class="messages" node_ref=follow.content>
                    {move || empty.get().then(welcome)}
                    {pages}
                    <Approval />
                    {waiting}
                </div>
            </div>
            {to_end}
            <Composer sent=move || follow.resume() />
        </section>
    }
}

fn welcome() -> impl IntoView {
    let session = session();
    let agent = session.agent;
    let prompt = move |text: &str| {
        let input = Input::new(text, Via::Prompt);
        button(text, "prompt", move || session.act(Command::Send(input.clone())))
    };
    let content = live(move || {
        let agent = agent.read();
        let mut parts = vec![view! { <h2>{agent.name.clone()}</h2> }.into_any()];
        parts.extend(agent.file["description"].as_str().map(|text| line("", text)));
        if agent.scripted {
            let advice = if embedded::is_on() { "" } else { " Choose a real one above." };
            parts
                .push(line("dim", format!("The model is scripted: it follows fixed rules, and needs no key.{advice}")));
        }
        let prompts = agent.file["prompts"].as_array().into_iter().flatten();
        parts.extend(prompts.filter_map(|text| text.as_str()).map(prompt));
        parts
    });
    view! { <div class="welcome stack" part="welcome">{content}</div> }
}
