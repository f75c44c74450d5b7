//! The dataset, as a table to edit.

use std::sync::Arc;

use leptos::prelude::*;
use protocol::evaluate::{Dataset, EXPECTED, INPUT, Order};

use super::desk::{Desk, Done};
use super::draft::{Choice, EXAMPLE_AGENTS};
use super::sheet::{Sheet, remove, sheet};
use crate::browser;
use crate::format::plural;
use crate::widgets::{button, file_input, input, line, live, row};

const EXAMPLES: [(&str, &str); 9] = [
    ("equals:Done.", "The whole answer. So is a cell with no type"),
    ("contains:lamp", "Also icontains, starts-with, regex, and contains-any or contains-all with a, b"),
    ("is-json", "Perhaps with a schema after a colon"),
    ("llm-rubric:Is polite", "The grader judges it"),
    ("latency(3000)", "At most so many milliseconds; cost(0.01) is in dollars"),
    ("not-trajectory:tool-used:refund", "Any type can have not- before it"),
    ("trajectory:tool-sequence:search, refund", "In this order, perhaps with others between"),
    ("trajectory:tool-args-match:{name: refund, args: {id: A1}}", "Some call has at least these arguments"),
    ("trajectory:step-count:{type: tool, max: 3}", "With no type, model calls count too"),
];

pub fn cases(desk: Desk) -> AnyView {
    let columns = Memo::new(move |_| desk.draft.read().dataset.columns.clone());
    let count = Memo::new(move |_| desk.draft.read().dataset.rows.len());
    let is_empty = Memo::new(move |_| count.get() == 0);
    let download = move || desk.act(desk.download("cases.csv", Order::Write(desk.draft.read().dataset.clone())));
    let actions = row(vec![
        button("Add a case", "", move || desk.edit(|draft| draft.dataset.push(vec![], vec![]))),
        file_input("Open a CSV, TSV, JSON Lines or YAML file", move |file| desk.act(open(desk, file))),
        button("Download the cases", "", download),
    ]);
    let body = live(move || match is_empty.get() {
        false => vec![table(desk, columns.get(), count), new_columns(desk), command(desk)],
        true => vec![empty(desk)],
    });
    let help = EXAMPLES.map(|(code, meaning)| view! { <dt><code>{code}</code></dt><dd class="dim">{meaning}</dd> });
    view! {
        <div class="actions">{actions}</div>
        {body}
        <details><summary>"How to write an assertion"</summary><dl>{Vec::from(help)}</dl></details>
    }
    .into_any()
}

fn command(desk: Desk) -> AnyView {
    let command = format!("loopscope eval AGENT_FILE {}-cases.csv", desk.home());
    view! { <p class="dim">"The cases are kept in this browser. Once downloaded, they run with "<code>{command}</code></p> }
        .into_any()
}

fn empty(desk: Desk) -> AnyView {
    let text = "A case is a message, with what must be true of the run. Add one, open a file, or select a message on the \
                canvas and choose “Save as test case”.";
    let example = button("Run the example: router against single agent", "", move || desk.act(example(desk)));
    view! { <div class="none stack">{line("dim", text)}{example}</div> }.into_any()
}

fn table(desk: Desk, columns: Vec<String>, count: Memo<usize>) -> AnyView {
    let head = |(at, name): (usize, &String)| {
        let said = format!("The column {name} was removed.");
        let drop_column = move || {
            desk.replace(&said, |draft| {
                draft.dataset.columns.remove(at);
                draft.dataset.rows.iter_mut().for_each(|row| drop(row.remove(at)));
            });
        };
        let cross = (name != INPUT).then(|| remove(format!("Remove the column {name}"), Box::new(drop_column)));
        view! { <code>{name.clone()}</code>{cross} }.into_any()
    };
    let heads = ["#".into_any()].into_iter().chain(columns.iter().enumerate().map(head)).collect();
    let widths = format!("76px repeat({}, minmax(190px, 1fr))", columns.len());
    let cells = move |index: usize| {
        let number = index + 1;
        let said = format!("Case {number} was removed.");
        let drop_row = move || desk.replace(&said, |draft| drop(draft.dataset.rows.remove(index)));
        let first =
            view! { <span class="dim">{number}</span>{remove(format!("Remove case {number}"), Box::new(drop_row))} };
        let cell = |(at, name): (usize, &String)| {
            let text = move || desk.draft.with(|it| it.dataset.rows.get(index)?.get(at).cloned()).unwrap_or_default();
            view! {
                <textarea
                    aria-label=format!("{name} of case {number}")
                    spellcheck="false"
                    prop:value=text
                    on:input:target=move |e| desk.edit(|draft| draft.dataset.rows[index][at] = e.target().value())
                />
            }
            .into_any()
        };
        [first.into_any()].into_iter().chain(columns.iter().enumerate().map(cell)).collect()
    };
    sheet(Sheet { label: "Cases", widths, heads, count, follows: true, cells: Arc::new(cells) })
}

fn new_columns(desk: Desk) -> AnyView {
    let name = RwSignal::new(String::new());
    let variable = move || {
        let wanted = name.get().trim_matches(['{', '}', ' ']).to_owned();
        let is_name = protocol::text::variables(&format!("{{{{{wanted}}}}}")).next() == Some(&wanted);
        let advice = "Name the variable as the instructions do: city for {{city}}.";
        desk.engine.problem.set((!is_name).then(|| advice.into()));
        if is_name {
            desk.edit(|draft| _ = draft.dataset.column(&wanted));
        }
    };
    let assertion = move || {
        desk.edit(|draft| {
            let count = draft.dataset.columns.iter().filter(|name| name.starts_with(EXPECTED)).count();
            draft.dataset.expected(count);
        });
    };
    let parts = vec![
        button("Add a column of assertions", "", assertion),
        input("Variable", "text", name),
        button("Add its column", "", variable),
    ];
    view! { <div class="actions">{row(parts)}</div> }.into_any()
}

async fn open(desk: Desk, file: web_sys::File) -> Done {
    let (name, text) = (file.name(), browser::text(&file, 20).await?);
    let read = desk.engine.ask::<Dataset>(Order::Read { name: name.clone(), text }).await;
    let dataset = read.map_err(|why| format!("{name}: {why}"))?;
    desk.engine.problem.set(None);
    let said = format!("Read {} from {name}.", plural(dataset.rows.len() as u64, "case"));
    desk.replace(&said, |draft| draft.dataset = dataset);
    Ok(())
}

async fn example(desk: Desk) -> Done {
    let name = "examples/support-cases.csv";
    let dataset = desk.engine.ask(Order::Read { name: name.into(), text: desk.get(name).await? }).await?;
    let variants = EXAMPLE_AGENTS.map(|agent| Choice { agent: agent.into(), ..Choice::default() }).into();
    desk.replace("The example's cases and variants are loaded.", |draft| {
        (draft.dataset, draft.variants) = (dataset, variants);
    });
    desk.run().await
}
