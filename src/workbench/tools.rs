//! The Tools tab: the agent's tools and extensions, each to try, edit or remove.

use leptos::prelude::*;
use protocol::{Query, ToolInfo};
use serde_json::Value;

use super::change::{Change, list, writes};
use super::tool_form::{self, KINDS};
use super::{openapi, trial};
use crate::browser;
use crate::inspector::agent::tool_name;
use crate::widgets::{asked, button, card, checkbox, line, live, row, select};

pub fn tools(file: Value, _: Trigger) -> Vec<AnyView> {
    let change = Change::new(&file);
    let dry = Signal::stored(file["dry_run"] == true);
    let download = move || {
        let file = change.file.read_value();
        let name = format!("{}.json", file["name"].as_str().unwrap_or("agent"));
        browser::download(&name, &crate::format::indented(&file.to_string()));
    };
    let cards = asked(Query::Tools, move |tools: &Vec<ToolInfo>| {
        let extensions = change.file.read_value()["extensions"].as_array().map_or(0, Vec::len);
        let tools = tools.iter().map(|tool| tool_card(tool, change.another()));
        tools.chain((0..extensions).map(|index| extension_card(index, change.another()))).collect()
    });
    vec![
        checkbox("Dry run: use mocks, and refuse a write that has none", dry, move |on| {
            change.set("dry_run", on.into())
        }),
        change.status(),
        adding(change),
        cards,
        line("dim", "Changes hold in this browser tab. The Agent tab can save them to the file."),
        row(vec![button("Download the agent", "", download)]),
    ]
}

fn adding(change: Change) -> AnyView {
    let (open, kind) = (RwSignal::new(false), RwSignal::new(0));
    let cancel = move || open.set(false);
    let form = move || match KINDS.get(kind.get()) {
        Some(kind) => untrack(|| tool_form::form(kind, None, change.another(), cancel)),
        None => untrack(|| openapi::form(change.another(), cancel)),
    };
    live(move || {
        if !open.get() {
            return vec![row(vec![button("Add a tool", "go", move || open.set(true))])];
        }
        let kinds = KINDS.iter().map(|kind| kind.title).chain(["OpenAPI file"]).map(String::from).collect();
        let element = NodeRef::<leptos::html::Div>::new();
        Effect::new(move |_| browser::focus(element.get()?.query_selector("select").ok()?));
        vec![
            view! { <div class="form stack" node_ref=element>{select("Kind", kinds, kind)}{live(form)}</div> }
                .into_any(),
        ]
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Listed,
    Trying,
    Editing,
}

/// Edit and Remove for the item at `index` of the file's list `key`, with the form when it is open.
fn editing(key: &'static str, index: usize, mode: RwSignal<Mode>, change: Change) -> (Vec<AnyView>, AnyView) {
    let remove = move || change.edit(move |file| _ = list(file, key).remove(index));
    let form = live(move || {
        let kind = tool_form::kind_of(key, &change.file.read_value()[key][index]);
        let form = || tool_form::form(kind, Some(index), change.another(), move || mode.set(Mode::Listed));
        if mode.get() == Mode::Editing { untrack(form) } else { vec![] }
    });
    (vec![button("Edit", "small", move || mode.set(Mode::Editing)), button("Remove", "small", remove)], form)
}

fn tool_card(tool: &ToolInfo, change: Change) -> AnyView {
    let (mode, file) = (RwSignal::new(Mode::Listed), change.file.read_value());
    let entries = file["tools"].as_array().map_or(&[][..], Vec::as_slice);
    let index = entries.iter().position(|entry| tool_name(entry).as_ref() == Some(&tool.name));
    let entry = index.map_or(&Value::Null, |index| &entries[index]);
    let kind = index.map(|_| entry["http"]["method"].as_str().unwrap_or(tool_form::kind_of("tools", entry).title));
    let (is_agent, effect) = (entry.get("agent").is_some(), effect(tool, entry, file["dry_run"] == true));
    let (edits, form) = index.map(|index| editing("tools", index, mode, change)).unzip();
    let toggle = move || mode.set(if mode.get() == Mode::Trying { Mode::Listed } else { Mode::Trying });
    let actions = [button("Try", "small", toggle)].into_iter().chain(edits.into_iter().flatten()).collect();
    let tried = ToolInfo { read_only: tool.read_only && !is_agent, ..tool.clone() };
    let trial =
        live(move || if mode.get() == Mode::Trying { untrack(|| trial::form(&tried, index, change)) } else { vec![] });
    let about = protocol::text::clip(&tool.description, 200);
    let body = view! { <div class="stack">{line("dim", about)}{row(actions)}{form}{trial}{change.status()}</div> };
    card("named", &tool.name, kind.map_or(effect.into(), |kind| format!("{kind} · {effect}")), body.into_any())
}

/// What becomes of a call.
fn effect(tool: &ToolInfo, entry: &Value, is_dry: bool) -> &'static str {
    let has_mock = !entry["mock"].is_null() || !entry["mocks"][0].is_null();
    match has_mock {
        true if is_dry => "its mock answers",
        _ if entry.get("agent").is_some() => "as its tools",
        false if is_dry && writes(entry) => "refused: no mock",
        true if tool.confirm => "asks first · has a mock",
        false if tool.confirm => "asks first",
        _ if tool.read_only => "doesn't ask",
        _ => "writes unasked",
    }
}

fn extension_card(index: usize, change: Change) -> AnyView {
    let name = change.file.read_value()["extensions"][index]["name"].as_str().unwrap_or_default().to_owned();
    let (actions, form) = editing("extensions", index, RwSignal::new(Mode::Listed), change);
    card(
        "named",
        name,
        "Extension",
        view! { <div class="stack">{row(actions)}{form}{change.status()}</div> }.into_any(),
    )
}
