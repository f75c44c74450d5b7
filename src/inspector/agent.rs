//! The agent, and what can be changed before its next Plan.

use leptos::prelude::*;
use protocol::{AgentInfo, Edit, Pause, Reply, RowKind, State};
use serde_json::Value;

use super::edit::{self, Draft};
use crate::format;
use crate::session::session;
use crate::widgets::{button, card, line, live, long_text, row, text_area};

pub fn agent() -> Vec<AnyView> {
    let session = session();
    let agent = session.agent;
    let before_plan = Memo::new(move |_| *session.state.read() == State::Paused(Pause::Plan));
    let next = live(move || if before_plan.get() && super::is_editable() { next_plan() } else { vec![] });
    vec![next, live(move || if session.opened.read().is_some() { describe(&agent.read()) } else { vec![] })]
}

fn next_plan() -> Vec<AnyView> {
    let heading = view! { <h2 class="plan">"Paused before Plan"</h2> }.into_any();
    if session()
        .view
        .read_untracked()
        .rows
        .last()
        .is_some_and(|row| row.member.is_some() && !matches!(row.kind, RowKind::End(_)))
    {
        return vec![heading, line("dim", "A sub-agent is about to ask its model.")];
    }
    let (draft, kind) = (Draft::new(&Reply::default()), RwSignal::new(0));
    vec![
        heading,
        line("dim", "Continue to ask the model, or take its place."),
        edit::form("Answer as the model", move || draft.fields(), move || draft.edit(None)),
        edit::form("Inject a fault", move || vec![edit::fault_field(kind)], move || edit::fault(None, kind)),
    ]
}

fn describe(agent: &AgentInfo) -> Vec<AnyView> {
    let text = agent.file["instructions"].as_str().unwrap_or_default().to_owned();
    let instructions = RwSignal::new(text.clone());
    let site = use_context::<crate::site::Site>();
    if site.is_some_and(crate::pages::is_visitor) {
        let why = "Select a step on the canvas to look at it. Only the server's owner can see or change the agent.";
        return vec![line("dim", why)];
    }
    let protocol = protocol::protocol_of(&agent.file);
    let scripted = if agent.scripted { " (scripted)" } else { "" };
    let dry = if agent.file["dry_run"] == true { " · dry run" } else { "" };
    let tools = agent.file["tools"].as_array().map_or(&[][..], Vec::as_slice);
    vec![
        view! { <h2>{agent.name.clone()}</h2> }.into_any(),
        line("dim", format!("{}{scripted} · {protocol} protocol{dry}", agent.model)),
        card("", "Instructions", "", long_text("", text)),
        edit::form(
            "Edit the instructions",
            move || vec![text_area("Instructions", instructions)],
            move || Edit::Agent { at: None, instructions: Some(instructions.get_untracked()), model: None },
        ),
        card(
            "",
            format::plural(tools.len() as u64, "tool"),
            "",
            tools.iter().take(50).map(tool).collect_view().into_any(),
        ),
        site.filter(|_| agent.edited)
            .map(|site| row(vec![button("Start again from the file", "", move || site.drop_edits())]))
            .into_any(),
        line(
            "dim",
            match super::is_editable() {
                true => "Select a step on the canvas to see what the model saw, or to change it and fork.",
                false => "Select a step on the canvas to see what the model saw.",
            },
        ),
    ]
}

pub fn tool_name(tool: &Value) -> Option<String> {
    let member = || tool.get("agent").map(|agent| protocol::text::tool_name(agent["name"].as_str().unwrap_or("agent")));
    tool["name"].as_str().or(tool["builtin"].as_str()).map(String::from).or_else(member)
}

/// The names of the tools of the agent `file`, and of its sub-agents' tools.
pub fn tool_names(file: &Value) -> Vec<String> {
    let tools = file["tools"].as_array().into_iter().flatten();
    tools
        .flat_map(|tool| tool_name(tool).into_iter().chain(tool.get("agent").map(tool_names).unwrap_or_default()))
        .collect()
}

fn tool(tool: &Value) -> impl IntoView + use<> {
    let name = tool_name(tool).unwrap_or_default();
    let description = tool["description"].as_str().or(tool["agent"]["description"].as_str());
    let description =
        protocol::text::clip(description.unwrap_or(if tool["builtin"].is_null() { "" } else { "Built in." }), 200);
    view! { <p class="tool-line"><code>{name}</code><span class="dim">{description}</span></p> }
}
