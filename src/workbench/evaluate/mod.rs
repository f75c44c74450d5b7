//! The Evaluate page: cases, variants and results.

mod cases;
mod desk;
mod draft;
mod engine;
mod grid;
mod results;
pub mod save;
mod sheet;
mod variants;

use desk::{Desk, Phase};
use leptos::prelude::*;
use protocol::evaluate::Verdict;

use crate::format::{count, plural};
use crate::widgets::{button, line, live, row, tabs};

const TABS: [&str; 3] = ["Cases", "Variants", "Results"];
const CASES: usize = 0;
const RESULTS: usize = 2;

/// `changed` fires when the debugger's agent may have changed.
pub fn page(changed: Trigger) -> AnyView {
    let desk = Desk::new();
    Effect::new(move || {
        changed.track();
        desk.act(desk.follow());
    });
    for event in [save::SAVED, crate::agents::CHANGED] {
        let listener = window_event_listener_untyped(event, move |_| {
            desk.files.notify();
            desk.act(desk.follow());
        });
        on_cleanup(move || listener.remove());
    }
    let content = live(move || {
        let (tab, is_loaded) = (desk.tab.get(), desk.key.read().is_some());
        vec![untrack(|| match tab {
            _ if !is_loaded => line("dim waiting", "Loading…"),
            CASES => cases::cases(desk),
            RESULTS => results::results(desk),
            _ => variants::variants(desk, changed),
        })]
    });
    view! {
        <link rel="stylesheet" href="evaluate.css" />
        <div class="evaluate stack">
            <div class="row wrap">
                <h2>"Evaluate "{move || desk.key.get()}</h2>
                <span class="dim grow">{move || size(desk)}</span>
                {controls(desk)}
            </div>
            {live(move || desk.engine.problem.get().map(|why| line("bad", why)).into_iter().collect())}
            {estimate(desk)}
            <div hidden=move || desk.key.read().is_none()>{tabs("", &TABS, desk.tab)}</div>
            {undo(desk)}
            {content}
        </div>
    }
    .into_any()
}

fn size(desk: Desk) -> String {
    let draft = desk.draft.read();
    let filled = draft.dataset.rows.iter().filter(|row| row.iter().any(|cell| !cell.trim().is_empty()));
    let (cases, variants) = (plural(filled.count() as u64, "case"), draft.variants.len() as u64);
    let repeats = (draft.repeats > 1).then(|| format!(" × {} repeats", draft.repeats));
    format!("{cases} × {}{}", plural(variants, "variant"), repeats.unwrap_or_default())
}

fn controls(desk: Desk) -> AnyView {
    let left = Memo::new(move |_| desk.results.with(|it| (it.count(None), it.count(Some(Verdict::Error)))));
    let total = move || desk.results.read().runs.len();
    let done = move || total() - left.get().0;
    let (is_running, is_idle) = (move || desk.phase.get() == Phase::Running, move || desk.phase.get() == Phase::Idle);
    let resume = live(move || {
        let label = match is_idle().then(|| left.get()) {
            None | Some((0, 0)) => return vec![],
            Some((0, errors)) => format!("Retry {}", plural(errors as u64, "error")),
            Some((left, errors)) => format!("Resume ({} left)", count((left + errors) as u64)),
        };
        vec![button(label, "", move || desk.act(desk.resume()))]
    });
    // One button is both Run and Stop, so that it keeps the focus.
    view! {
        <progress aria-label="Runs made" max=total value=done hidden=move || !is_running()></progress>
        <span class="dim" hidden=move || !is_running()>
            {move || format!("{} of {}", count(done() as u64), count(total() as u64))}
        </span>
        {resume}
        <button
            type="button"
            class=move || if is_running() { "danger" } else { "go" }
            aria-disabled=move || (desk.phase.get() == Phase::Preparing).then_some("true")
            on:click=move |_| if is_running() { desk.act(desk.stop()) } else { desk.act(desk.run()) }
        >
            {move || if is_running() { "Stop" } else { "Run" }}
        </button>
    }
    .into_any()
}

fn estimate(desk: Desk) -> AnyView {
    let card = live(move || {
        let Some((_, estimate)) = &*desk.proposed.read() else { return vec![] };
        let mut parts = vec![line("", estimate.sentence())];
        parts.extend(estimate.warnings.iter().map(|warning| line("warn", warning)));
        parts.push(row(vec![
            button("Start", "go", move || desk.act(desk.begin())),
            button("Cancel", "", move || desk.proposed.set(None)),
        ]));
        vec![view! { <div class="card cut stack">{parts}</div> }.into_any()]
    });
    view! { <div class="said" role="status">{card}</div> }.into_any()
}

fn undo(desk: Desk) -> AnyView {
    let offer = live(move || {
        let Some((what, _)) = &*desk.before.read() else { return vec![] };
        vec![row(vec![line("dim", what), button("Undo", "small", move || desk.undo())])]
    });
    view! { <div class="said" role="status">{offer}</div> }.into_any()
}
