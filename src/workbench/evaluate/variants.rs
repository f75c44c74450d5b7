//! The variants that are compared, and how they are run.

use leptos::prelude::*;
use protocol::evaluate::Order;
use protocol::{AgentInfo, Query};

use super::desk::Desk;
use super::draft::{Choice, Draft};
use super::sheet::remove;
use crate::dialogs::connections;
use crate::widgets::{button, checkbox, line, live, row};
use crate::workbench::watched;

type Text = Box<dyn Fn() -> String + Send + Sync>;
type Setter = Box<dyn Fn(String)>;

pub fn variants(desk: Desk, changed: Trigger) -> AnyView {
    let count = Memo::new(move |_| desk.draft.read().variants.len());
    let cards = move |_: &AgentInfo| {
        vec![live(move || (0..count.get()).map(|index| untrack(|| card(desk, index, count.get() > 1))).collect())]
    };
    let known = connections::kept().into_iter().map(|connection| {
        view! { <option value=connection.model.as_str().map_or_else(|| connection.model.to_string(), String::from) /> }
    });
    let number = move |label, at: fn(&mut Draft) -> &mut usize| {
        let now = at(&mut desk.draft.write_untracked()).to_string();
        let set = move |text: String| desk.edit(|draft| *at(draft) = text.parse().unwrap_or(0));
        field(label, "number", Box::new(move || now.clone()), Box::new(String::new), Box::new(set))
    };
    let grader = field(
        "Grader of rubrics",
        "model",
        Box::new(move || desk.draft.read().grader.clone()),
        Box::new(|| "The first variant's model".into()),
        Box::new(move |text| desk.edit(|draft| draft.grader = text)),
    );
    let settings =
        vec![number("Repeats", |it| &mut it.repeats), number("Runs at once", |it| &mut it.concurrency), grader];
    let approve = Signal::derive(move || desk.draft.read().approve);
    view! {
        <div class="variants">{watched(changed, || Query::Agent, cards)}</div>
        {row(vec![button("Add a variant", "", move || desk.edit(|draft| draft.variants.push(Choice::default())))])}
        <datalist id="known-models">{known.collect_view()}</datalist>
        {row(settings)}
        {checkbox("Approve read-only tools that ask", approve, move |on| desk.edit(|draft| draft.approve = on))}
        {line("dim", "Each run is a dry run, with its own memory and files. Tools use their mocks, and a write with no mock is refused.")}
    }
    .into_any()
}

fn card(desk: Desk, index: usize, removable: bool) -> AnyView {
    let choice = move || desk.draft.read().variants.get(index).cloned().unwrap_or_default();
    let text = move |read: fn(Choice) -> String| -> Text { Box::new(move || read(choice())) };
    let set = move |at: fn(&mut Choice) -> &mut String| -> Setter {
        Box::new(move |text| desk.edit(|draft| *at(&mut draft.variants[index]) = text))
    };
    let (agent, info) = (Memo::new(move |_| choice().agent), RwSignal::new(None::<AgentInfo>));
    Effect::new(move || {
        desk.files.track();
        let name = agent.get();
        desk.act(async move {
            let described = desk.engine.ask(Order::Describe(desk.start(&name).await?)).await?;
            if agent.try_get_untracked() == Some(name) {
                info.set(Some(described));
            }
            Ok(())
        });
    });
    let own = move |key: &str| info.with(|info| info.as_ref()?.file[key].as_str().map(String::from));
    let model = move || info.with(|info| info.as_ref().map(|info| info.model.clone())).unwrap_or_default();

    let mut agents: Vec<_> = desk.site.read().agents.iter().map(|file| file.name.clone()).collect();
    agents.extend(Some(agent.get()).filter(|name| !name.is_empty() && !agents.contains(name)));
    let protocols = ["native", "json", "react"].map(String::from).into();
    let drop_it = move || desk.replace("The variant was removed.", |draft| drop(draft.variants.remove(index)));
    let instruct = move |text: Option<String>| desk.edit(|draft| draft.variants[index].instructions = text);
    let title = format!("Variant {}", index + 1);
    view! {
        <section class="card stack" aria-label=title.clone()>
            <div class="row">
                <h3>{title.clone()}</h3>
                {removable.then(|| remove(format!("Remove variant {}", index + 1), Box::new(drop_it)))}
            </div>
            <div class="pair">
                {field("Name", "text", text(|it| it.name), Box::new(move || choice().label(&desk.home(), &desk.draft.read().variants)), set(|it| &mut it.name))}
                {pick("Agent", "With this tab's edits", agents, ", as saved", agent.into(), set(|it| &mut it.agent))}
                {field("Model", "model", text(|it| it.model), Box::new(model), set(|it| &mut it.model))}
                {pick("Protocol", "The agent's", protocols, "", Signal::derive(move || choice().protocol), set(|it| &mut it.protocol))}
            </div>
            <label class="field">"Instructions"
                <textarea
                    spellcheck="false"
                    disabled=move || info.read().is_none()
                    prop:value=move || choice().instructions.or_else(|| own("instructions")).unwrap_or_default()
                    on:input:target=move |e| instruct(Some(e.target().value()))
                />
            </label>
            <div class="row">
                <button type="button" class="small" disabled=move || choice().instructions.is_none() on:click=move |_| instruct(None)>
                    "Use the agent's own"
                </button>
            </div>
        </section>
    }
    .into_any()
}

/// `kind` is the input's type, or `model`.
fn field(label: &'static str, kind: &'static str, text: Text, usual: Text, set: Setter) -> AnyView {
    let is_model = kind == "model";
    view! {
        <label class="field">{label}
            <input
                type=if is_model { "text" } else { kind }
                list=is_model.then_some("known-models")
                title=is_model.then_some("Such as ollama/qwen3, or {base_url: URL, name: NAME}")
                min=(kind == "number").then_some("1")
                spellcheck="false"
                autocomplete="off"
                placeholder=usual
                prop:value=text
                on:input:target=move |e| set(e.target().value())
            />
        </label>
    }
    .into_any()
}

/// The first option, `usual`, stands for no choice. `suffix` follows each of the others.
fn pick(
    label: &'static str,
    usual: &str,
    options: Vec<String>,
    suffix: &'static str,
    chosen: Signal<String>,
    set: Setter,
) -> AnyView {
    let options =
        [(String::new(), usual.into())].into_iter().chain(options.into_iter().map(move |it| (it.clone(), it + suffix)));
    let option = move |(value, name): (String, String)| {
        view! { <option value=value.clone() prop:selected=move || *chosen.read() == value>{name}</option> }
    };
    view! {
        <label class="field">{label}
            <select on:change:target=move |e| set(e.target().value())>{options.map(option).collect_view()}</select>
        </label>
    }
    .into_any()
}
