//! One row of the chat.

use leptos::prelude::*;
use protocol::text::{clip, head};
use protocol::{Command, ErrorKind, Input, Row, RowKind, RunEnd, State, Status, TurnRow, Via};

use super::markdown::markdown;
use crate::app::Pane;
use crate::browser::after_frame;
use crate::canvas::nodes::node;
use crate::dialogs::{Dialog, dialogs};
use crate::embedded::{self, say};
use crate::session::session;
use crate::step::{Part, Step};
use crate::widgets::{self, button, line, live, long_text, pictures};

const CARDS_AT_ONCE: usize = 25;

pub fn row(index: usize) -> AnyView {
    let session = session();
    let view = session.view.read_untracked();
    match view.rows.get(index).map(|row| &row.kind) {
        // Of a sub-agent, the chat has only the calls.
        _ if view.rows.get(index).is_some_and(|row| row.member.is_some()) => {
            let calls = Memo::new(move |_| {
                session.row(index, |row| row.turn().map_or(0, |turn| turn.calls.len())).unwrap_or(0)
            });
            view! { <div class="reply within">{tool_cards(index, calls)}</div> }.into_any()
        }
        Some(RowKind::User(input)) => message(input, false),
        Some(RowKind::Turn(turn)) => reply(index, turn),
        // A note can quote the instructions, which aren't for a site's visitors.
        Some(RowKind::Note(..)) if embedded::is_on() => ().into_any(),
        Some(RowKind::Note(title, text)) => line("aside", format!("{title}: {}", clip(text, 400))),
        Some(RowKind::End(end)) => run_end(index, end),
        None => ().into_any(),
    }
}

/// What the user or the model says in a row.
pub fn words(row: &Row) -> Option<&str> {
    match &row.kind {
        RowKind::User(input) => Some(input.text.as_str()),
        RowKind::Turn(turn) => Some(turn.plan.reply.text.as_str()),
        RowKind::End(end) => end.answer.as_deref(),
        RowKind::Note(..) => None,
    }
    .filter(|words| row.member.is_none() && !words.is_empty())
}

pub fn message(input: &Input, queued: bool) -> AnyView {
    let label = match (input.via, queued) {
        _ if input.edited => Some("Edited by you"),
        (Via::Prompt, _) => None,
        (Via::Steer, true) => Some("Enters before the next Plan"),
        (Via::FollowUp, true) => Some("Enters when the run would end"),
        (Via::Steer, false) => Some("Steer"),
        (Via::FollowUp, false) => Some("Follow-up"),
    };
    view! {
        <div class="you" part="message" class:queued=queued>
            {label.map(|label| view! { <small>{say(label)}</small> })}
            {pictures(&input.images)}
            {long_text("", input.text.clone())}
        </div>
    }
    .into_any()
}

/// Which parts a reply has so far.
#[derive(Clone, Copy, Default, PartialEq)]
struct Shape {
    thinks: bool,
    speaks: bool,
    calls: usize,
    arriving: bool,
}

fn reply(index: usize, turn: &TurnRow) -> AnyView {
    let session = session();
    let shape = Memo::new(move |_| {
        let shape = |TurnRow { plan, id, .. }: &TurnRow| Shape {
            thinks: !plan.reply.thinking.is_empty(),
            speaks: !plan.reply.text.is_empty(),
            calls: plan.reply.calls.len(),
            arriving: id.is_none(),
        };
        session.row(index, |row| row.turn().map(shape)).flatten().unwrap_or_default()
    });
    let (thinks, speaks) = (Memo::new(move |_| shape.get().thinks), Memo::new(move |_| shape.get().speaks));
    let byline = if turn.plan.by_user { Some("Written by you") } else { turn.scripted.then_some("Scripted model") };
    let text = move || {
        let byline = byline.map(|byline| view! { <small>{byline}</small> });
        speaks.get().then(|| (byline, markdown(index, |row| Some(&row.turn()?.plan.reply.text))))
    };
    let remarks = move || (!shape.get().arriving).then(|| untrack(|| session.row(index, remarks)));
    view! {
        <div class="reply" part="reply" class:arriving=move || shape.get().arriving>
            {move || thinks.get().then(|| thinking(index, shape))}
            {text}
            {tool_cards(index, Memo::new(move |_| shape.get().calls))}
            {remarks}
        </div>
    }
    .into_any()
}

/// Open while nothing else has come, unless the reader says otherwise.
fn thinking(index: usize, shape: Memo<Shape>) -> impl IntoView {
    let chosen = RwSignal::new(None);
    let alone = move || shape.with(|shape| shape.arriving && !shape.speaks && shape.calls == 0);
    let open = Memo::new(move |_| chosen.get().unwrap_or_else(alone));
    let expanded = move || if open.get() { "true" } else { "false" };
    view! {
        <div class="thinking">
            <button type="button" aria-expanded=expanded on:click=move |_| chosen.set(Some(!open.get()))>
                {say("Thinking")}
            </button>
            {move || open.get().then(|| markdown(index, |row| Some(&row.turn()?.plan.reply.thinking)))}
        </div>
    }
}

fn remarks(row: &Row) -> Vec<AnyView> {
    let Some(plan) = row.turn().map(|turn| &turn.plan) else { return vec![] };
    let retried = plan.reply.error.as_ref().filter(|_| plan.retry_in_ms.is_some());
    let remarks = [
        retried.map(|failure| format!("{}. This reply failed, and the model is asked again.", failure.kind.title())),
        plan.problem.as_ref().map(|problem| format!("This reply couldn't be used. {}", clip(problem, 300))),
        plan.cut.as_ref().map(|_| "The model went on to write an Observation itself. That was cut off.".into()),
        (plan.reply.stop == protocol::Stop::Length).then(|| "The output cap cut this reply off.".into()),
    ];
    remarks.into_iter().flatten().map(|remark| line("aside", remark)).collect()
}

#[derive(Clone, Default, PartialEq)]
struct ToolCard {
    tone: &'static str,
    mark: &'static str,
    call: String,
    figure: String,
}

fn describe_call(row: &Row, call: usize, state: &State) -> Option<ToolCard> {
    let act = node(row, Part::Act(call), state)?;
    let values = act.body.lines().map(|line| line.split_once(": ").map_or(line, |(_, value)| value).trim_matches('"'));
    let text = format!("{} {}", act.title, head(&values.collect::<Vec<_>>().join(" "), 80));
    let result = row.turn()?.calls.get(call).and_then(|call| call.end.as_ref()).map(|(_, end)| &end.result);
    let (tone, mark, figure) = match result.map(|result| (result.fault, result.by_user)) {
        None => ("act", "…", act.figure),
        Some((Some(fault), _)) => ("bad", "✕", fault.title().to_lowercase()),
        Some((None, true)) => ("observe", "✓", "yours".into()),
        Some(_) if result.is_some_and(|result| result.label == "mock") => ("observe", "✓", "mock".into()),
        Some((None, false)) => ("observe", "✓", act.figure),
    };
    Some(ToolCard { tone, mark, call: text, figure })
}

/// Very many cards come over several frames.
fn tool_cards(row: usize, calls: Memo<usize>) -> impl IntoView {
    let most = RwSignal::new(CARDS_AT_ONCE);
    let shown = move || {
        let (calls, now) = (calls.get(), most.get());
        if calls > now {
            after_frame(move || _ = most.try_set(now + CARDS_AT_ONCE));
        }
        0..calls.min(now)
    };
    view! { <For each=shown key=|call| *call children=move |call| tool_card(row, call) /> }
}

fn tool_card(row: usize, call: usize) -> impl IntoView {
    let (session, pane) = (session(), expect_context::<Pane>());
    let card = Memo::new(move |_| {
        session.row(row, |at| describe_call(at, call, &session.state_at(row))).flatten().unwrap_or_default()
    });
    let open = move |_| {
        let part = if card.read().tone == "act" { Part::Act(call) } else { Part::Observe(call) };
        session.selected.set(Some(Step { row, part }));
        pane.show_inspector();
    };
    move || {
        let ToolCard { tone, mark, call, figure } = card.get();
        view! { <button type="button" class="tool" part="tool" on:click=open><b class=tone>{mark}</b><span>{call}</span><i>{figure}</i></button> }
    }
}

/// The result of a `final` tool. A sub-agent's is a model's words, and any other is data.
fn answer(index: usize, text: &str) -> AnyView {
    let view = session().view.read_untracked();
    let mut turns = view.rows[..index].iter().rev().filter_map(|row| Some((row.member.as_ref(), row.turn()?)));
    let Some((Some(member), turn)) = turns.next() else { return long_text("", text.into()) };
    let byline = format!("{}{}", member.name, if turn.scripted { " · scripted model" } else { "" });
    let text = markdown(index, |row| if let RowKind::End(end) = &row.kind { end.answer.as_ref() } else { None });
    view! { <div class="reply"><small>{byline}</small>{text}</div> }.into_any()
}

fn run_end(index: usize, end: &RunEnd) -> AnyView {
    let (session, dialog) = (session(), dialogs());
    let title = match (end.status, &end.error) {
        (Status::Done, _) => return end.answer.as_ref().map(|text| answer(index, text)).into_any(),
        (_, Some(failure)) => failure.kind.title(),
        (Status::Limit, _) => "Limit reached",
        _ => "Stopped",
    };
    let kind = end.error.as_ref().map(|failure| failure.kind);
    let last = Memo::new(move |_| session.view.read().rows.len() == index + 1 && !session.busy() && session.runnable());
    let actions = live(move || {
        let mut actions =
            vec![button(kind.map_or("Run on", |_| "Try again"), "", move || session.act(Command::Continue))];
        if matches!(kind, Some(ErrorKind::Auth | ErrorKind::NotFound | ErrorKind::Quota | ErrorKind::Network))
            && !embedded::is_on()
        {
            actions.push(button("Check the model", "", move || dialog.set(Some(Dialog::Model(None)))));
        }
        if last.get() { vec![widgets::row(actions)] } else { vec![] }
    });
    view! {
        <div class="ended stack" class:failed=kind.is_some()>
            <p><b>{say(title)}". "</b>{clip(&end.reason, 2000)}</p>{actions}
        </div>
    }
    .into_any()
}
