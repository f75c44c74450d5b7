//! "Save as test case". The button is the app's, and leaves the case for the Evaluate page, which may not be loaded yet.

use leptos::prelude::*;
use protocol::{Row, RowKind, Status};
use serde_json::Value;

use crate::browser::Kept;
use crate::inspector::agent::tool_name;
use crate::session::session;
use crate::workbench::change::writes;

/// The event of the window that says that a case is waiting.
pub const SAVED: &str = "loopscope-case";

/// For the run that `row` is part of.
pub fn button(row: usize) -> AnyView {
    let session = session();
    crate::widgets::row(vec![crate::widgets::button("Save as test case", "", move || {
        Kept::ForTab.set("case", &Value::from(case(&session.view.read_untracked().rows, row)).to_string());
        crate::pages::announce(SAVED, "");
    })])
}

/// The run's message, its answer and its tools.
fn case(rows: &[Row], within: usize) -> Vec<String> {
    let is_end = |row: &Row| row.member.is_none() && matches!(row.kind, RowKind::End(_));
    let first = rows[..within].iter().rposition(is_end).map_or(0, |end| end + 1);
    // A run that was continued has its message in the one before.
    let is_message = |row: &Row| row.member.is_none() && matches!(row.kind, RowKind::User(_));
    let first = rows[first..=within].iter().position(is_message).map(|at| first + at);
    let first = first.or_else(|| rows[..within].iter().rposition(is_message)).unwrap_or(0);
    let (mut case, mut said) = (vec![String::new(); 2], "");
    for (index, row) in rows.iter().enumerate().skip(first) {
        match &row.kind {
            RowKind::User(input) if index == first => case[0] = input.text.clone(),
            RowKind::Turn(turn) => {
                said = &turn.plan.reply.text;
                case.extend(turn.calls.iter().filter(|call| call.started.is_some()).map(|call| call.tool.clone()));
            }
            RowKind::End(end) if is_end(row) && index >= within => {
                case[1].extend((end.status == Status::Done).then(|| end.answer.as_deref().unwrap_or(said)));
                break;
            }
            _ => {}
        }
    }
    case
}

/// The case that waits: a message, its answer, and then its tools.
pub fn take() -> Option<Vec<String>> {
    let case: Vec<String> = serde_json::from_str(&Kept::ForTab.get("case")?).ok()?;
    Kept::ForTab.set("case", "");
    (case.len() >= 2).then_some(case)
}

/// What holds of a run of the agent `file` that called `tools`, and gave `answer`.
pub fn assertions(answer: &str, tools: &[String], file: &Value) -> Vec<String> {
    let answer = (!answer.trim().is_empty()).then(|| format!("equals:{}", answer.trim()));
    // A sub-agent's calls come between those of its caller's turn, so the order of the rows may not be theirs.
    let mut used = Vec::new();
    tools.iter().for_each(|tool| used.extend((!used.contains(tool)).then(|| tool.clone())));
    // A fix is often a write that no longer happens.
    let writers = file["tools"].as_array().into_iter().flatten().filter(|tool| writes(tool));
    let spared: Vec<_> = writers.filter_map(tool_name).filter(|name| !used.contains(name)).collect();
    let paths = [("", used), ("not-", spared)].into_iter().filter(|(_, names)| !names.is_empty());
    answer
        .into_iter()
        .chain(paths.map(|(not, names)| format!("{not}trajectory:tool-used:{}", names.join(", "))))
        .collect()
}
