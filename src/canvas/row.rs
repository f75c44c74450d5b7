//! One row of the canvas: its nodes and the edges that lead to them.

use std::time::Duration;

use leptos::prelude::*;

use super::layout::{Edges, NODE_HEIGHT, Place, height, is_folded, place};
use super::nodes::{Node, node};
use crate::app::Pane;
use crate::session::session;
use crate::step::{Part, Step, parts};

/// A turn with more nodes than this, from many calls at once, is drawn only where it is on screen.
const FEW_PARTS: usize = 24;

/// The steps that other branches took differently, each with the number of its versions.
pub type Forks = Memo<Vec<(Step, usize)>>;

pub fn element_id(step: Step) -> String {
    format!("step-{}-{}-{}", step.row, step.part.column(), step.part.call())
}

/// `window` is the top and the bottom of what is worth drawing.
pub fn row(index: usize, top: Signal<i32>, window: Memo<(i32, i32)>, forks: Forks) -> impl IntoView {
    let session = session();
    let parts = Memo::new(move |_| session.row(index, parts).unwrap_or_default());
    let drawn = move || {
        let mut parts = parts.get();
        if parts.len() > FEW_PARTS {
            let (top, (start, end)) = (top.get(), window.get());
            parts.retain(|part| (start - NODE_HEIGHT..end).contains(&(top + place(*part).y)));
        }
        parts
    };
    let edges = move || {
        parts.track();
        let view = session.view.read_untracked();
        let (row, folded) = (view.rows.get(index)?, session.folded.read_untracked());
        let above = view.rows[..index].iter().rfind(|above| !is_folded(above, &folded));
        let edges =
            above.into_iter().fold(Edges::within(row), |edges, above| edges.after(above, depth(above) < depth(row)));
        Some(edges_view(edges))
    };
    let number = untrack(|| session.row(index, |row| row.turn().map(|turn| turn.number))).flatten();
    let future = move || session.replaying.get() && session.selected.get().is_some_and(|at| at.row < index);
    let band = move || {
        let (depth, height) = session.row(index, |row| (depth(row), height(row))).filter(|(depth, _)| *depth > 0)?;
        Some(view! { <div class="band" data-depth=depth style:height=px(height)></div> })
    };
    // A turn's sub-agents can be folded once it has called one.
    let has_members = Memo::new(move |_| {
        session.row(index, |_| ());
        let view = session.view.read_untracked();
        view.rows.get(index + 1).and_then(|below| below.member.as_ref()).is_some_and(|member| member.within == index)
    });
    let fold = move || {
        let is_folded = session.folded.read().contains(&index);
        let toggle = move |_| session.fold(index);
        let label = if is_folded { "▸ Unfold" } else { "▾ Fold" };
        has_members.get().then(|| view! { <span class="fork unfold" aria-hidden="true" on:click=toggle>{label}</span> })
    };
    view! {
        <div class="line" class:future=future style:top=move || px(top.get())>
            {band}
            {edges}
            {fold}
            {number.map(|number| view! { <span class="turn" aria-hidden="true">{number}</span> })}
            <For each=drawn key=|part| (part.column(), part.call()) let:part>
                {step_view(Step { row: index, part }, forks)}
            </For>
        </div>
    }
}

/// The row of the Plan that a pause holds back.
pub fn next_plan(top: i32) -> impl IntoView {
    let session = session();
    let view = session.view.read_untracked();
    let edges = view.rows.last().into_iter().fold(Edges::default(), |edges, above| edges.after(above, false));
    let Place { x, y, width, height } = place(Part::Plan);
    let pane = expect_context::<Pane>();
    let open = move |_| {
        session.selected.set(None);
        pane.show_inspector();
    };
    view! {
        <div class="line" style:top=px(top) aria-hidden="true">
            {edges_view(edges)}
            <div
                class="node plan held"
                style:left=px(x)
                style:top=px(y)
                style:width=px(width)
                style:height=px(height)
                on:click=open
            >
                {content(Node::next_plan())}
            </div>
        </div>
    }
}

fn depth(row: &protocol::Row) -> usize {
    row.member.as_ref().map_or(0, |member| member.depth)
}

fn px(pixels: i32) -> String {
    format!("{pixels}px")
}

fn edges_view(Edges { solid, looping, heads }: Edges) -> impl IntoView {
    view! {
        <svg aria-hidden="true"><path d=solid /><path class="looping" d=looping /><path class="heads" d=heads /></svg>
    }
}

fn step_view(step: Step, forks: Forks) -> impl IntoView {
    let (session, pane) = (session(), expect_context::<Pane>());
    let node = Memo::new(move |_| {
        session.row(step.row, |row| node(row, step.part, &session.state_at(step.row))).flatten().unwrap_or_default()
    });
    let class = move || {
        let future = session.replaying.get() && session.selected.get().is_some_and(|at| at < step);
        let (whole, future) = (if step.part == Part::Whole { "whole" } else { "" }, if future { "future" } else { "" });
        node.with(|node| format!("node {} {} {whole} {future}", node.tone, node.state))
    };
    let versions = move || {
        let versions = forks.read().iter().find(|(at, _)| *at == step)?.1;
        Some(view! { <span class="fork">{format!("{versions} forks")}</span> })
    };
    let open = move |_| {
        session.selected.set(Some(step));
        pane.show_inspector();
    };
    let Place { x, y, width, height } = place(step.part);
    view! {
        <div
            id=element_id(step)
            role="option"
            aria-selected=move || if session.selected.get() == Some(step) { "true" } else { "false" }
            class=class
            style:left=px(x)
            style:top=px(y)
            style:width=px(width)
            style:height=px(height)
            on:click=open
        >
            {move || content(node.get())}
            {versions}
        </div>
    }
}

fn content(Node { title, tag, figure, body, code, meter, remark, retry_at, .. }: Node) -> impl IntoView {
    view! {
        <div class="head">
            <b>{title}</b>
            {(!tag.is_empty()).then(|| view! { <span class="tag">{tag}</span> })}
            <i>{figure}</i>
        </div>
        {meter.filter(|_| remark.is_none()).map(|percent| view! { <div class="meter"><u style:width=format!("{percent}%")></u></div> })}
        {remark.map(|remark| view! { <p class="remark">{remark}</p> })}
        {retry_at.map(countdown)}
        <p class:code=code>{body}</p>
    }
}

fn countdown(until: u64) -> impl IntoView {
    let left = move || ((until as f64 - js_sys::Date::now()) / 1000.0).ceil().max(0.0) as u32;
    let seconds = RwSignal::new(left());
    if let Ok(timer) = set_interval_with_handle(move || seconds.set(left()), Duration::from_millis(250)) {
        on_cleanup(move || timer.clear());
    }
    view! { <p class="remark">{move || format!("Retrying in {} s", seconds.get())}</p> }
}
