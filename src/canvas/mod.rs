//! The run as a graph: columns are the four steps and rows are turns. Only the rows on screen are in the page.

mod layout;
pub mod nodes;
mod row;
mod timeline;
mod viewport;

use leptos::prelude::*;
use protocol::{Pause, State};
pub use timeline::Timeline;
use web_sys::KeyboardEvent;

use self::layout::{GAP, Layout, NODE_HEIGHT, WIDTH};
use self::viewport::{HEADINGS, Viewport};
use crate::session::{Session, session};
use crate::step::Step;
use crate::widgets::{button, live};

const STEPS: [(&str, &str); 4] = [
    ("plan", "the model decides"),
    ("act", "a tool is called"),
    ("observe", "what came back"),
    ("reflect", "what is carried forward"),
];
/// Rows this near the pane are drawn ahead of a scroll.
const AHEAD: f64 = 120.0;
const MARGIN: i32 = 56;

#[component]
pub fn Canvas() -> impl IntoView {
    let (session, viewport) = (session(), Viewport::new());
    let follow = viewport.follow;
    let branch = Memo::new(move |before: Option<&u32>| {
        session.opened.track();
        session.folded.track();
        before.map_or(0, |number| number + 1)
    });
    let layout = StoredValue::new((0, Layout::default()));
    let rows_height = Memo::new(move |_| {
        let (of, layout) = &mut *layout.write_value();
        if std::mem::replace(of, branch.get()) != *of {
            *layout = Layout::default();
        }
        layout.update(&session.view.read(), &session.folded.read_untracked());
        (*of, layout.height())
    });
    let top = move |row: usize| {
        rows_height.track();
        layout.read_value().1.top(row)
    };
    let before_plan = Memo::new(move |_| *session.state.read() == State::Paused(Pause::Plan));
    let height =
        move || f64::from(rows_height.get().1 + MARGIN + if before_plan.get() { GAP + NODE_HEIGHT } else { 0 });
    let zoom = Memo::new(move |_| viewport.zoom());
    let window = Memo::new(move |_| {
        let (room, zoom, height) = (follow.size.get().1 - HEADINGS, zoom.get(), height());
        // While following, the rows at the end are drawn in the same frame that scrolls to them.
        let start = if follow.on.get() { height * zoom - room } else { viewport.scroll_top.get() - AHEAD };
        ((start / zoom) as i32, ((start + room + 2.0 * AHEAD) / zoom) as i32)
    });
    let visible = Memo::new(move |_| {
        rows_height.track();
        let (start, end) = window.get();
        (branch.get(), layout.read_value().1.between(start, end))
    });
    let forks = Memo::new(move |_| {
        branch.track();
        let view = session.view.read_untracked();
        session.tree.read().forks.iter().filter_map(|(entry, count)| Some((Step::of(&view, *entry)?, *count))).collect()
    });
    Effect::new(move || {
        session.opened.track();
        follow.resume();
    });
    Effect::new(move |_| {
        let step = session.selected.get().filter(|_| follow.size.get().0 > 0.0)?;
        let within = untrack(|| session.row(step.row, |row| Some(row.member.as_ref()?.within))).flatten();
        within
            .filter(|row| session.folded.read_untracked().contains(row))
            .into_iter()
            .for_each(|row| session.fold(row));
        viewport.reveal(untrack(|| top(step.row)), layout::place(step.part));
        Some(())
    });

    let rows = move || {
        let ((branch, rows), view, folded) =
            (visible.get(), session.view.read_untracked(), session.folded.read_untracked());
        let is_shown = |row: &usize| view.rows.get(*row).is_some_and(|row| !layout::is_folded(row, &folded));
        rows.filter(is_shown).map(|row| (branch, row)).collect::<Vec<_>>()
    };
    let scaled = move |length: f64| format!("{}px", (length * zoom.get()) as i32);
    let heading =
        |(name, meaning): (&'static str, &'static str)| view! { <b class=name>{name}<small>{meaning}</small></b> };
    let hint = live(move || match rows_height.get().1 {
        0 => vec![view! { <p class="hint">"Send a message, and each step of the loop appears here."</p> }.into_any()],
        _ => vec![],
    });
    let controls = live(move || {
        let mut controls = Vec::new();
        controls.extend((!follow.on.get()).then(|| button("Follow the run", "go", move || follow.resume())));
        controls
    });
    view! {
        <div class="canvas">
            <div
                class="pane"
                node_ref=follow.pane
                tabindex="0"
                role="listbox"
                aria-label="Steps"
                aria-activedescendant=move || session.selected.get().map(row::element_id)
                on:scroll=move |_| viewport.scrolled()
                on:wheel=move |event| viewport.wheel(&event)
                on:pointerdown=move |event| viewport.press(&event)
                on:pointermove=move |event| viewport.drag(&event)
                on:keydown=move |event| key(&event, session, viewport)
            >
                <div
                    class="headings"
                    aria-hidden="true"
                    style:width=move || scaled(WIDTH.into())
                    class:brief=move || zoom.get() < 0.7
                >
                    {STEPS.map(heading)}
                </div>
                <div
                    class="sheet"
                    node_ref=follow.content
                    style:width=move || scaled(WIDTH.into())
                    style:height=move || scaled(height())
                >
                    <div class="world" style:scale=move || format!("{}%", (zoom.get() * 100.0).round() as i32)>
                        <For each=rows key=|key| *key let:key>
                            {row::row(key.1, Memo::new(move |_| top(key.1)).into(), window, forks)}
                        </For>
                        {move || before_plan.get().then(|| row::next_plan(rows_height.get().1))}
                    </div>
                </div>
            </div>
            {hint}
            <div class="controls row">
                {controls}
                <button type="button" aria-label="Zoom out" on:click=move |_| viewport.zoom_by(0.8, None)>"−"</button>
                <button type="button" aria-label="Zoom in" on:click=move |_| viewport.zoom_by(1.25, None)>"+"</button>
                {button("Fit", "", move || viewport.fit(untrack(height)))}
            </div>
        </div>
    }
}

fn key(event: &KeyboardEvent, session: Session, viewport: Viewport) {
    let (view, at) = (session.view.read_untracked(), session.selected.get_untracked());
    let to = match (event.key().as_str(), at) {
        _ if event.ctrl_key() || event.meta_key() || event.alt_key() => return,
        ("+" | "=", _) => return viewport.zoom_by(1.25, None),
        ("-", _) => return viewport.zoom_by(0.8, None),
        ("0", _) => return viewport.reset(),
        ("f", Some(at)) if view.rows.get(at.row).is_some_and(|row| row.member.is_none()) => {
            return session.fold(at.row);
        }
        ("Escape", _) => return session.selected.set(None),
        ("Home", _) | ("ArrowRight" | "ArrowDown", None) => Step::at(&view, 0),
        ("End", _) | ("ArrowLeft" | "ArrowUp", None) => Step::last(&view),
        ("ArrowRight", Some(at)) => at.next(&view),
        ("ArrowLeft", Some(at)) => at.previous(&view),
        ("ArrowDown", Some(at)) => Step::at(&view, Step { row: at.row + 1, ..at }.position()),
        ("ArrowUp", Some(at)) => Step::at(&view, Step { row: at.row.saturating_sub(1), ..at }.position()),
        _ => return,
    };
    event.prevent_default();
    session.selected.set(to.or(at));
}
