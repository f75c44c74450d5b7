//! The Agent tab: the agent's file as a form and as YAML. `docs/editor.md` describes it.

mod apply;
mod draft;
mod files;
mod form;
mod home;
mod values;
mod yaml;

use std::cell::LazyCell;

use draft::Editor;
use leptos::html::Textarea;
use leptos::prelude::*;
use protocol::{Body, Entry, Event};
use web_sys::Worker;

use crate::agents::CHANGED;
use crate::proxy::Proxy;
use crate::widgets::{button, line, live, row};

thread_local! {
    /// It outlasts the tab's view, so that a change is still applied once the user has turned to another tab.
    static EDITOR: LazyCell<(Owner, Editor)> = LazyCell::new(|| {
        let owner = Owner::default();
        let editor = owner.with(Editor::default);
        window_event_listener_untyped(CHANGED, move |_| editor.run(editor.load()));
        window_event_listener_untyped("beforeunload", move |event| {
            if untrack(|| editor.is_unsaved()) {
                event.prevent_default();
            }
        });
        (owner, editor)
    });
}

pub fn tab(worker: Worker, proxy: Proxy) -> AnyView {
    let (editor, area) = (EDITOR.with(|kept| kept.1), NodeRef::new());
    editor.proxy.set_value(proxy);
    if editor.session.worker().as_ref() != Some(&worker) {
        editor.session.listen(worker, move |event| {
            if let Event::Entry(Entry { body: Body::Agent(_), .. }) = event {
                editor.run(editor.compare());
            }
        });
    }
    editor.run(editor.load());
    let shortcut = move |event: web_sys::KeyboardEvent| {
        if event.key() == "s" && (event.ctrl_key() || event.meta_key()) {
            event.prevent_default();
            editor.run(editor.save(&[]));
        }
    };
    let problem = Memo::new(move |_| editor.saved.read().as_ref().map(|saved| saved.as_ref().err().cloned()));
    let body = live(move || match problem.get() {
        None => vec![line("dim waiting", "Working…")],
        Some(Some(why)) => vec![line("warn", why)],
        Some(None) => {
            let apply = move |_| editor.run(editor.apply(false));
            let halves = untrack(|| [form::form(editor), yaml::area(editor, area)]);
            vec![view! { <div class="halves" on:focusout=apply>{halves}</div> }.into_any()]
        }
    });
    view! {
        <link rel="stylesheet" href="editor.css" />
        <div class="editor stack" on:keydown=shortcut>
            <div class="top stack" tabindex="-1">{saving(editor)}{files::actions(editor)}{notices(editor)}</div>
            {body}
            {mistake(editor, area)}
        </div>
    }
    .into_any()
}

/// The file's name, whether it is saved, and Save.
fn saving(editor: Editor) -> AnyView {
    let file = move || editor.saved.get().and_then(Result::ok).map(|saved| saved.file);
    let is_unsaved = Memo::new(move |_| editor.is_unsaved());
    let state = move || {
        let home = editor.home.read();
        match is_unsaved.get() {
            _ if home.is_locked() => "To save, open the link that `loopscope serve` printed.",
            true => "Not saved",
            false if editor.base().is_none() => "No such file",
            false if home.is_folder() => "Saved on disk",
            false if home.kept(&editor.name.read()).is_some() => "Saved in this browser",
            false => "An example. Your changes are saved in this browser.",
        }
    };
    let cannot_save = move || !is_unsaved.get() || editor.home.read().is_locked() || editor.rival.read().is_some();
    view! {
        <div class="row wrap" hidden=move || file().is_none()>
            <h2>{file}</h2>
            <span class="dim grow" class:unsaved=is_unsaved role="status">{state}</span>
            <button type="button" disabled=move || !is_unsaved.get() on:click=move |_| editor.run(editor.revert())>
                "Revert"
            </button>
            <button type="button" class="go" disabled=cannot_save on:click=move |_| editor.run(editor.save(&[]))>
                "Save"
            </button>
        </div>
    }
    .into_any()
}

/// It stands below the text, which would otherwise move as mistakes come and go.
fn mistake(editor: Editor, area: NodeRef<Textarea>) -> AnyView {
    let verdict = Memo::new(move |_| Some(editor.checked.read().as_ref()?.1.clone().map(|verdict| verdict.refusal)));
    let mistake = live(move || match verdict.get() {
        Some(Err(why)) => {
            let go =
                |line| button("Show the line", "small", move || area.get().iter().for_each(|it| yaml::go_to(it, line)));
            vec![row([line("bad grow", &why)].into_iter().chain(values::line_of(&why).map(go)).collect())]
        }
        Some(Ok(Some(refusal))) => vec![line("warn", refusal)],
        _ => vec![],
    });
    view! { <div class="mistake" aria-live="polite">{mistake}</div> }.into_any()
}

fn question(class: &'static str, text: String, answers: Vec<AnyView>) -> AnyView {
    // An answer takes the card away. The focus would go with it, and Ctrl+S to the browser.
    let card = NodeRef::<leptos::html::Div>::new();
    let keep_focus = move || crate::browser::focus(card.get_untracked()?.closest(".top").ok()?);
    view! {
        <div class=format!("card cut {class}") role="alert" node_ref=card>
            <p>{text}</p>
            <div on:click=move |_| _ = keep_focus()>{row(answers)}</div>
        </div>
    }
    .into_any()
}

/// Each is drawn again only when it changes, so that a button isn't replaced while it is being pressed.
fn notices(editor: Editor) -> Vec<AnyView> {
    let (asking, rival) = (Memo::new(move |_| editor.asking.get()), Memo::new(move |_| editor.rival.get()));
    let is_asking = move || asking.read().is_some() || rival.read().is_some();
    let differences =
        Memo::new(move |_| if is_asking() { String::new() } else { editor.differences.read().join(", ") });
    let origins = live(move || {
        let Some((origins, to_save)) = asking.get() else { return vec![] };
        let (text, yes) = match (origins.join(" and "), to_save) {
            (all, true) => (
                format!("Not saved yet. Once it is in the file, {all} stays allowed, also after a restart."),
                "Allow and save",
            ),
            (all, false) => (format!("Let agents in this playground contact {all}?"), "Allow the origin"),
        };
        let allow = button(yes, "go", move || editor.run(editor.allow(origins.clone(), to_save)));
        vec![question("", text, vec![allow, button("Don't", "", move || editor.asking.set(None))])]
    });
    let conflict = live(move || {
        let Some(saved) = rival.get() else { return vec![] };
        let text = format!("{} was changed elsewhere, in lines that you have changed too.", saved.file);
        let theirs = crate::widgets::long_text("code short", saved.text.clone().unwrap_or_default());
        let answers = vec![
            button("Keep my text", "", move || editor.rebase(saved.clone(), editor.text.get())),
            button("Take the file's", "", move || editor.run(editor.revert())),
        ];
        let theirs = view! { <details><summary>"The file as it is now"</summary>{theirs}</details> };
        vec![question("", text, answers), theirs.into_any()]
    });
    let detached = Memo::new(move |_| editor.detached.get());
    let theirs =
        Memo::new(move |_| editor.their_instructions.get().filter(|it| editor.value.read()["instructions"] != **it));
    let elsewhere = live(move || {
        if let Some(theirs) = theirs.get() {
            let take = move || editor.type_field(vec!["instructions".into()], theirs.as_str().into());
            let text = "The open conversation has its own copy of this agent, with other instructions.";
            return vec![question("waiting", text.into(), vec![button("Write them into the text", "", take)])];
        } else if detached.get() {
            return vec![line(
                "dim",
                "The open conversation has its own copy of an agent. Press New to run this file.",
            )];
        }
        let Some(keys) = Some(differences.get()).filter(|keys| !keys.is_empty()) else { return vec![] };
        let answers = vec![
            button("Write that into the text", "", move || editor.run(editor.take_differences())),
            button("Apply the text instead", "", move || editor.run(editor.apply(true))),
        ];
        vec![question("waiting", format!("The open conversation's agent differs in: {keys}."), answers)]
    });
    let said = live(move || editor.said.get().map(|why| line("bad", why)).into_iter().collect());
    vec![said, conflict, origins, elsewhere]
}
