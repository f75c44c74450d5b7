//! The course: lessons played on the real loop, canvas and inspector. It is a wasm file and a worker of its own.

mod authors;
mod checkpoint;
mod contents;
mod course;
mod moves;
mod page;
mod player;
mod progress;
mod results;
mod stage;
#[cfg(test)]
mod tests;

pub use course::LearnGlue;
use leptos::prelude::*;
use lesson::words::{self, t};
use protocol::Setup;
use wasm_bindgen::prelude::*;

use self::course::Course;
use crate::browser::{self, Kept};
use crate::session::Session;
use crate::widgets::{button, line, live};

/// The Learn pages. Going from one to another loads nothing, so it works as soon as the first is shown.
pub fn learn(worker: web_sys::Worker, glue: LearnGlue) -> impl IntoView {
    let session = Session::default();
    session.attach(worker);
    session.set_up(&Setup { lessons: true, page: true, ..Setup::default() });
    provide_context(session);
    let asked = browser::address().search_params().get("lang");
    asked.iter().for_each(|language| Kept::ForGood.set("learn.language", language));
    speak(&asked.or(Kept::ForGood.get("learn.language")).or(window().navigator().language()).unwrap_or_default());
    let course = Course::load(session, glue);
    provide_context(course);
    window_event_listener(leptos::ev::popstate, move |_| course.visit.notify());
    window_event_listener(leptos::ev::click, move |event| _ = follow(&event, course));

    let (presenting, spoken) = (RwSignal::new(false), Trigger::new());
    let header = live(move || {
        spoken.track();
        vec![header(presenting, spoken)]
    });
    let notices = live(move || {
        let crashed = session.crashed.get().map(|why| format!("The worker stopped ({why}). Reload the page."));
        crashed.into_iter().chain(session.problem.get()).map(|problem| line("bad", problem)).collect()
    });
    let content = live(move || {
        spoken.track();
        course.visit.track();
        match &*course.sources.read() {
            None => vec![line("dim waiting", t("Loading the lessons…", "正在加载课程…"))],
            Some(Err(why)) => vec![line("bad", why)],
            Some(Ok(_)) => vec![untrack(|| route(course))],
        }
    });
    view! { <div class="learn" class:presenting=presenting>{header}<div class="alerts">{notices}</div>{content}</div> }
}

fn speak(language: &str) {
    words::speak(language);
    document().document_element().map(|page| page.set_attribute("lang", t("en", "zh-Hans")));
}

fn route(course: Course) -> AnyView {
    course.session.problem.set(None);
    document().set_title(t("Learn · Loopscope", "学习 · Loopscope"));
    let address = browser::address();
    let path = address.origin() + &address.pathname();
    let name =
        path.strip_prefix(&course.address("")).unwrap_or_default().trim_end_matches("index.html").trim_end_matches('/');
    let name = js_sys::decode_uri_component(name).map_or(name.into(), String::from);
    match address.hash().split_once('=') {
        Some(("#lesson", packed)) => page::shared(packed.into()),
        Some(("#results", packed)) => results::handed_in(packed.into()),
        _ if name.is_empty() => contents::contents(),
        _ => page::named(name),
    }
}

/// Takes a plain click on a link to a Learn page.
fn follow(event: &web_sys::MouseEvent, course: Course) -> Option<()> {
    let link = event.target()?.dyn_into::<web_sys::Element>().ok()?.closest("a[data-learn]").ok()??;
    if !(event.ctrl_key() || event.meta_key() || event.shift_key() || event.alt_key()) {
        event.prevent_default();
        course.go(&link.unchecked_into::<web_sys::HtmlAnchorElement>().href());
    }
    Some(())
}

fn header(presenting: RwSignal<bool>, spoken: Trigger) -> AnyView {
    let switch = move || {
        let (other, address) = (t("zh", "en"), browser::address());
        address.search_params().delete("lang");
        browser::replace_address(&address);
        Kept::ForGood.set("learn.language", other);
        speak(other);
        spoken.notify();
    };
    view! {
        <header>
            <span class="brand"><img src="icon.svg" alt="" width="20" height="20" />"Loopscope"</span>
            <nav aria-label=t("Pages", "页面")>
                <a href="./">{t("Playground", "调试台")}</a>
                {link("", t("Learn", "学习").into(), "here")}
            </nav>
            <button
                type="button"
                class="presents"
                aria-pressed=move || presenting.get().to_string()
                on:click=move |_| presenting.update(|on| *on = !*on)
            >
                {t("Presenter view", "演示视图")}
            </button>
            <span lang=t("zh-Hans", "en")>{button(t("中文", "English"), "", switch)}</span>
        </header>
    }
    .into_any()
}

/// A link to the lesson `name`, or with none to the list of them.
fn link(name: &str, label: String, class: &'static str) -> AnyView {
    view! { <a href=course::course().address(name) class=class data-learn="">{label}</a> }.into_any()
}

/// Markdown from a lesson. Its HTML is shown as text, and no picture is loaded.
fn prose(text: &str) -> AnyView {
    let (mut stream, mut html) = (markdown::Stream::default(), String::new());
    loop {
        let update = stream.advance(text);
        html += &update.settled;
        if !update.more {
            // A line of a file is broken to fit the editor, not the page.
            let html = (html + &update.open).replace("<br>", " ");
            return view! { <div class="prose" inner_html=html></div> }.into_any();
        }
    }
}

/// A page's heading. It takes the keyboard, as no page is loaded that would start it afresh.
fn heading(text: String) -> AnyView {
    Effect::new(|| focus("title"));
    view! { <h1 id="title" tabindex="-1">{text}</h1> }.into_any()
}

fn focus(id: &str) {
    browser::focus(document().get_element_by_id(id));
}
