//! Small parts that several panes use.

mod focus;

use leptos::prelude::*;
use leptos::task::spawn_local;
use protocol::text::head;
use protocol::{Image, Query};
use serde::de::DeserializeOwned;

use crate::embedded::say;
use crate::session::{Session, session};
use crate::{browser, format};

/// The kinds of picture that models read, and that can't hold a script.
pub const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];
/// How much more of a long text each click shows. Laying out much more at once would block the page.
const PAGE_BYTES: usize = 12_000;

pub fn button(label: impl Into<String>, class: &'static str, action: impl Fn() + 'static) -> AnyView {
    boxed_button(label.into(), class, Box::new(action))
}

fn boxed_button(label: String, class: &'static str, action: Box<dyn Fn()>) -> AnyView {
    let press = move |event: web_sys::MouseEvent| {
        // A press by key counts no clicks.
        if event.detail() == 0 {
            focus::pass_on(event_target(&event));
        }
        action();
    };
    view! { <button type="button" part="button" class=class on:click=press>{say(&label)}</button> }.into_any()
}

/// A paragraph in one of the styles `dim`, `bad` or `warn`.
pub fn line(class: &'static str, text: impl Into<String>) -> AnyView {
    view! { <p class=class role=(class == "bad").then_some("alert")>{text.into()}</p> }.into_any()
}

pub fn row(children: Vec<AnyView>) -> AnyView {
    view! { <div class="row wrap">{children}</div> }.into_any()
}

/// A view that is drawn again when a signal that it reads changes.
pub fn live(draw: impl Fn() -> Vec<AnyView> + Send + Sync + 'static) -> AnyView {
    boxed_live(Box::new(draw))
}

/// A closure within a generic function has a new type for each use, and Leptos is compiled again for each type.
fn boxed_live(draw: Box<dyn Fn() -> Vec<AnyView> + Send + Sync>) -> AnyView {
    (move || draw()).into_any()
}

/// Asks the worker, and shows the answer when it comes.
pub fn asked<T: DeserializeOwned>(query: Query, draw: impl Fn(&T) -> Vec<AnyView> + Send + Sync + 'static) -> AnyView {
    let (session, answer) = (session(), RwSignal::new(None));
    spawn_local(fetch(session, query, answer));
    answered(answer, draw)
}

/// The JSON of an answer, once it has come.
pub type Answer = RwSignal<Option<Result<String, String>>>;

async fn fetch(session: Session, query: Query, answer: Answer) {
    answer.try_set(Some(session.ask_json(query).await));
}

/// Only this is compiled once for each type of answer, which keeps the download small.
pub fn answered<T: DeserializeOwned>(
    answer: Answer,
    draw: impl Fn(&T) -> Vec<AnyView> + Send + Sync + 'static,
) -> AnyView {
    show(answer, Box::new(move |json| serde_json::from_str(json).map(|value| draw(&value))))
}

type Draw = Box<dyn Fn(&str) -> serde_json::Result<Vec<AnyView>> + Send + Sync>;

fn show(answer: Answer, draw: Draw) -> AnyView {
    live(move || match &*answer.read() {
        None => vec![line("dim waiting", "Working…")],
        Some(Err(problem)) => vec![line("bad", problem)],
        Some(Ok(json)) => untrack(|| draw(json)).unwrap_or_else(|error| vec![line("bad", error.to_string())]),
    })
}

/// The `tabindex` of a box that may have to scroll to show `text`, so that the keyboard can scroll it.
pub fn scroll_stop(text: &str) -> Option<&'static str> {
    (text.len() > 150 || text.lines().count() > 4).then_some("0")
}

/// Text as it is, a page at a time.
pub fn long_text(class: &'static str, text: String) -> AnyView {
    let stop = scroll_stop(&text);
    let (total, text, pages) = (text.len(), StoredValue::new(text), RwSignal::new(1));
    let page = move |index: usize| {
        text.with_value(|text| head(text, (index + 1) * PAGE_BYTES)[head(text, index * PAGE_BYTES).len()..].to_owned())
    };
    let more = live(move || match total.saturating_sub(pages.get() * PAGE_BYTES) {
        0 => vec![],
        left => vec![row(vec![
            button(format!("Show more ({} left)", format::size(left)), "small", move || *pages.write() += 1),
            button("Download", "small", move || browser::download("text.txt", &text.read_value())),
        ])],
    });
    view! {
        <div class=format!("text {class}") tabindex=stop>
            <For each=move || 0..pages.get() key=|index| *index children=page />
        </div>
        {more}
    }
    .into_any()
}

/// A box with a heading, and a figure beside it.
pub fn card(class: &'static str, title: impl Into<String>, figure: impl Into<String>, body: AnyView) -> AnyView {
    view! {
        <section class=format!("card {class}")><h3>{title.into()}<span>{figure.into()}</span></h3>{body}</section>
    }
    .into_any()
}

pub fn pictures(images: &[Image]) -> AnyView {
    let known = images.iter().filter(|image| IMAGE_TYPES.contains(&image.mime.as_str()));
    let source = |image: &Image| format!("data:{};base64,{}", image.mime, image.data);
    known
        .map(|image| view! { <img class="picture" alt="Attached picture" src=source(image) /> })
        .collect_view()
        .into_any()
}

/// A button that copies what `text` gives, and then says so.
pub fn copy_button<F>(label: &'static str, text: impl Fn() -> F + 'static) -> AnyView
where
    F: Future<Output = Result<String, String>> + 'static,
{
    let (session, done) = (session(), RwSignal::new(false));
    let copy = move |_| {
        let text = text();
        spawn_local(async move {
            done.try_set(session.report(async { browser::copy(&text.await?).await }.await).is_some());
        });
    };
    view! {
        <button type="button" on:click=copy on:blur=move |_| _ = done.try_set(false)>
            {move || if done.get() { "Copied" } else { label }}
        </button>
    }
    .into_any()
}

pub fn text_area(label: &str, value: RwSignal<String>) -> AnyView {
    view! {
        <label class="field">{label.to_owned()}
            <textarea spellcheck="false" prop:value=value on:input:target=move |e| value.set(e.target().value()) />
        </label>
    }
    .into_any()
}

/// `kind` is the input's type.
pub fn input(label: &str, kind: &'static str, value: RwSignal<String>) -> AnyView {
    view! {
        <label class="field">{label.to_owned()}
            <input
                type=kind
                spellcheck="false"
                autocomplete="off"
                prop:value=value
                on:input:target=move |e| value.set(e.target().value())
            />
        </label>
    }
    .into_any()
}

pub fn file_input(label: &'static str, chosen: impl Fn(web_sys::File) + 'static) -> AnyView {
    let change = move |event: web_sys::Event| {
        let input = event_target::<web_sys::HtmlInputElement>(&event);
        let files = input.files().into_iter().flat_map(|files| (0..files.length()).filter_map(move |at| files.get(at)));
        files.for_each(&chosen);
        // So that choosing the same file again is a change too.
        input.set_value("");
    };
    view! { <label class="field">{label}<input type="file" on:change=change /></label> }.into_any()
}

/// Chooses the index of one of `options`.
pub fn select(label: &'static str, options: Vec<String>, chosen: RwSignal<usize>) -> AnyView {
    let option = move |(index, name)| view! { <option prop:selected=move || chosen.get() == index>{name}</option> };
    view! {
        <label class="field">{label}
            <select on:change:target=move |e| chosen.set(e.target().selected_index().max(0) as usize)>
                {options.into_iter().enumerate().map(option).collect_view()}
            </select>
        </label>
    }
    .into_any()
}

pub fn checkbox(label: impl Into<String>, checked: Signal<bool>, set: impl Fn(bool) + 'static) -> AnyView {
    boxed_checkbox(label.into(), checked, Box::new(set))
}

fn boxed_checkbox(label: String, checked: Signal<bool>, set: Box<dyn Fn(bool)>) -> AnyView {
    view! {
        <label class="check">
            <input type="checkbox" prop:checked=checked on:change:target=move |e| set(e.target().checked()) />
            {label}
        </label>
    }
    .into_any()
}

/// Buttons of which one is on.
pub fn tabs(class: &'static str, names: &'static [&'static str], chosen: RwSignal<usize>) -> AnyView {
    let tab = move |(index, name): (usize, &&'static str)| {
        let pressed = move || if chosen.get() == index { "true" } else { "false" };
        view! { <button type="button" aria-pressed=pressed on:click=move |_| chosen.set(index)>{*name}</button> }
    };
    view! { <div class=format!("tabs {class}")>{names.iter().enumerate().map(tab).collect_view()}</div> }.into_any()
}

/// A button that opens a panel under itself.
pub fn menu(id: &'static str, label: Signal<String>, panel: AnyView) -> AnyView {
    view! {
        <button type="button" class="opens" popovertarget=id>{label}</button>
        <div class="menu stack" id=id popover="auto">{panel}</div>
    }
    .into_any()
}
