//! Importing an OpenAPI file: its operations are listed, and those that are picked become HTTP tools.

use leptos::prelude::*;
use leptos::task::spawn_local;
use protocol::Query;
use serde_json::{Value, json};

use super::change::{Change, list};
use crate::session::session;
use crate::widgets::{button, checkbox, file_input, input, line, live, row};
use crate::{browser, format};

/// More operations than this would crowd a model's context, so none is picked at first.
const FEW: usize = 20;
/// How many operations are on screen at once.
const SHOWN: usize = 200;

pub fn form(change: Change, close: impl Fn() + Copy + 'static) -> Vec<AnyView> {
    let (session, spec) = (session(), StoredValue::new(String::new()));
    let (listed, picked) = (RwSignal::new(None::<Result<Value, String>>), RwSignal::new(Vec::<String>::new()));
    let (base_url, filter) = (RwSignal::new(String::new()), RwSignal::new(String::new()));
    let choose = move |file| {
        spawn_local(async move {
            let outcome = async {
                let text = browser::text(&file, 20).await?;
                spec.try_set_value(text.clone());
                session.ask::<Value>(Query::Openapi(json!({"brief": true}), text)).await
            };
            let outcome = outcome.await;
            let all = outcome.as_ref().map(names).unwrap_or_default();
            picked.try_set(if all.len() <= FEW { all } else { Vec::new() });
            listed.try_set(Some(outcome));
        });
    };
    let add = move || {
        let base_url = Some(base_url.read().trim().to_owned()).filter(|url| !url.is_empty());
        let (input, text) = (json!({"operations": picked.get(), "base_url": base_url}), spec.get_value());
        change.make(async move |file| {
            if input["operations"] == json!([]) {
                return Err("Choose a file, and pick at least one operation.".into());
            }
            let mut made: Value = session.ask(Query::Openapi(input, text)).await?;
            list(file, "tools").append(list(&mut made, "tools"));
            Ok(())
        });
    };
    let operations = live(move || match &*listed.read() {
        None => vec![],
        Some(Err(why)) => vec![line("bad", why)],
        Some(Ok(made)) => {
            let (all, tools) = (names(made), made["tools"].clone());
            let count = format::plural(all.len() as u64, "operation");
            let skipped = made["skipped"].as_array().into_iter().flatten().take(SHOWN);
            let skipped =
                skipped.map(|it| line("dim", format!("Skipped {}: {}", text(&it["name"]), text(&it["reason"]))));
            let picks = view! { <div class="list">{live(move || operations(&tools, filter, picked))}{skipped.collect_view()}</div> };
            let mut urls = made["tools"].as_array().into_iter().flatten().map(|tool| text(&tool["http"]["url"]));
            let label = match urls.any(|url| url.starts_with('/')) {
                true => "Base URL. The file names no host, so without this only mocks answer",
                false => "Base URL, if not the file's own",
            };
            vec![
                input(label, "url", base_url),
                input(&format!("Filter {count}"), "search", filter),
                row(vec![
                    button("All", "small", move || picked.set(all.clone())),
                    button("None", "small", move || picked.write().clear()),
                ]),
                picks.into_any(),
            ]
        }
    });
    let actions = row(vec![button("Add the picked operations", "go", add), button("Cancel", "", close)]);
    vec![file_input("An OpenAPI 3.0 or 3.1 file, in JSON or YAML", choose), operations, actions, change.status()]
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn names(made: &Value) -> Vec<String> {
    made["tools"].as_array().into_iter().flatten().map(|tool| text(&tool["name"]).into()).collect()
}

fn operations(tools: &Value, filter: RwSignal<String>, picked: RwSignal<Vec<String>>) -> Vec<AnyView> {
    let wanted = filter.read().to_lowercase();
    let labelled = tools.as_array().into_iter().flatten().map(|tool| {
        let name = text(&tool["name"]).to_owned();
        (format!("{name} · {}", text(&tool["http"]["method"])), StoredValue::new(name))
    });
    let pick = |(label, name): (String, StoredValue<String>)| {
        checkbox(label, Signal::derive(move || picked.read().contains(&name.read_value())), move |on| {
            picked.write().retain(|it| *it != *name.read_value());
            picked.write().extend(on.then(|| name.get_value()));
        })
    };
    labelled.filter(|(label, _)| label.to_lowercase().contains(&wanted)).take(SHOWN).map(pick).collect()
}
