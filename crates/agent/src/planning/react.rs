//! The `react` protocol: the Thought, Action and Observation lines of Yao et al., "ReAct" (2022).

use std::rc::Rc;

use protocol::Plan;
use protocol::text::{json_values, plain, resolve};
use serde_json::Value;

use super::{Protocol, Reading, Transcript, call, instruct, read_text, sole_parameter};
use crate::{Answered, Context, ToolSpec};

const SHAPE: &str = "Thought: <your reasoning>\nAction: <one action>";

/// Plans as text, with `Tool[argument]` and `Finish[answer]`, or with `Action Input:` and `Final Answer:`.
#[derive(Default)]
pub struct React(Transcript);

impl Protocol for React {
    fn present(&self, context: &mut Context) {
        let mut text = format!("Work in steps. Each reply is exactly:\n{SHAPE}\n\nThe actions:\n");
        for tool in &context.tools {
            let (name, description, schema) = (&tool.name, &tool.description, &tool.parameters);
            text += &match only_parameter(tool) {
                Some((parameter, schema)) => format!("- {name}[{parameter}]: {description} {parameter}: {schema}\n"),
                None => format!("- {name}[JSON object]: {description} The object's schema: {schema}\n"),
            };
        }
        text += "- Finish[answer]: Answer the user, once you have what you need.";
        instruct(context, &text);
        (context.schema, context.stop) = (None, vec!["\nObservation:".into()]);
        self.0.present(context, write);
    }

    fn read(&self, plan: &mut Plan, tools: &[Rc<ToolSpec>]) {
        let advice = |(why, end)| (format!("Your reply couldn't be read: {why}. Reply with:\n{SHAPE}"), end);
        read_text(plan, |text| parse(text, tools).map_err(advice));
    }
}

/// The parameter of a tool that is shown as `Tool[argument]`.
fn only_parameter(tool: &ToolSpec) -> Option<(&str, &Value)> {
    sole_parameter(tool).filter(|_| tool.parameters["properties"].as_object().is_some_and(|all| all.len() == 1))
}

fn write(text: &str, call: Option<&Answered>, tools: &[Rc<ToolSpec>]) -> String {
    let Some(call) = call else { return format!("Thought: I can answer.\nAction: Finish[{text}]") };
    let arguments: Value = serde_json::from_str(&call.arguments).unwrap_or_default();
    let parameter = resolve(&call.name, tools, |tool| &tool.name).and_then(|tool| only_parameter(tool));
    let bare = parameter.and_then(|(name, _)| arguments.as_object().filter(|all| all.len() == 1)?.get(name)?.as_str());
    // The model copies what it is shown, so that must read back as the same call.
    let reads_back =
        |bare: &&str| bare.starts_with(|c: char| !"{\"".contains(c)) && bare.trim() == *bare && !bare.contains('\n');
    let input = bare.filter(reads_back).or(call.malformed.as_deref().filter(|text| !text.is_empty()));
    format!("Thought: {text}\nAction: {}[{}]", call.name, input.unwrap_or(&call.arguments))
}

#[derive(Clone, Copy, PartialEq)]
enum Label {
    Thought,
    Action,
    Input,
    Answer,
    Observation,
}

/// A labelled part of a reply: where its label starts, and where its text does.
struct Part {
    label: Label,
    start: usize,
    text: usize,
}

/// The label that `line` starts with, such as `Thought 2:` or `**Action:**`, and its length.
fn label(line: &str) -> Option<(Label, usize)> {
    let (colon, mark) = line.char_indices().take(32).find(|(_, c)| matches!(c, ':' | '：'))?;
    let label = match plain(&line[..colon]).trim_end_matches(|c: char| c.is_ascii_digit()) {
        "thought" => Label::Thought,
        "action" => Label::Action,
        "actioninput" => Label::Input,
        "finalanswer" => Label::Answer,
        "observation" => Label::Observation,
        _ => return None,
    };
    let rest = &line[colon + mark.len_utf8()..];
    Some((label, line.len() - rest.strip_prefix("**").unwrap_or(rest).len()))
}

fn parts(text: &str) -> Vec<Part> {
    let mut start = 0;
    let lines = text.split_inclusive('\n').filter_map(|line| {
        start += line.len();
        label(line).map(|(label, length)| Part { label, start: start - line.len(), text: start - line.len() + length })
    });
    lines.collect()
}

fn parse(text: &str, tools: &[Rc<ToolSpec>]) -> Result<Reading, (&'static str, usize)> {
    let parts = parts(text);
    let at = parts.iter().position(|part| part.label != Label::Thought).ok_or(("it has no Action", text.len()))?;
    let part = &parts[at];
    let thought = text[parts[..at].first().map_or(0, |first| first.text)..part.start].trim().to_owned();
    let next = |after: usize| parts.get(after + 1).map_or(text.len(), |part| part.start);
    let answer = |answer: &str, end| Reading { text: answer.trim().into(), thought: thought.clone(), call: None, end };
    let final_answer = |at: usize| {
        let invented = parts[at..].iter().find(|part| part.label == Label::Observation);
        let end = invented.map_or(text.len(), |part| part.start);
        answer(&text[parts[at].text..end], end)
    };
    let (name, input, end) = match part.label {
        Label::Answer => return Ok(final_answer(at)),
        Label::Action if parts.get(at + 1).is_some_and(|part| part.label == Label::Input) => {
            let (start, end) = (parts[at + 1].text, next(at + 1));
            let input = text[start..end].trim();
            let is_object = input.trim_start_matches('`').trim_start_matches("json").trim_start().starts_with('{');
            let fenced = is_object.then(|| json_values(input).next()?.ok()).flatten();
            (&text[part.text..next(at)], fenced.map_or(input.into(), |(value, _)| value.to_string()), end)
        }
        Label::Action => {
            let line = text[part.text..next(at)].trim_start().lines().next().unwrap_or_default();
            match line.find('[').and(text[part.text..].find('[')).map(|open| part.text + open) {
                Some(open) => {
                    let close = closing(text, open, next(at)).ok_or(("its [ is never closed", next(at)))?;
                    (&text[part.text..open], text[open + 1..close].trim().into(), close + 1)
                }
                None => (line, String::new(), next(at)),
            }
        }
        Label::Observation => return Err(("you wrote an Observation, which only a tool can", part.start)),
        _ => return Err(("it has an Action Input and no Action", text.len())),
    };
    let name = name.trim_matches(|c: char| c.is_whitespace() || "`*\"'".contains(c));
    let is_tool = resolve(name, tools, |tool| &tool.name).is_some();
    // A stray full stop or fence after the action is no invention.
    let end = if text[end..].chars().any(char::is_alphanumeric) { end } else { text.len() };
    let answer_follows = parts.get(at + 1).is_some_and(|part| part.label == Label::Answer);
    match plain(name).as_str() {
        "finish" | "finalanswer" | "none" if !is_tool && input.is_empty() && answer_follows => Ok(final_answer(at + 1)),
        "finish" | "finalanswer" if !is_tool && input.is_empty() => Err(("its answer is empty", end)),
        "finish" | "finalanswer" if !is_tool => Ok(answer(&input, end)),
        "" => Err(("its Action is empty", end)),
        _ => Ok(Reading { text: thought, thought: String::new(), call: Some(call(name, &input, tools)), end }),
    }
}

/// The `]` for the `[` at `open`: the one that balances it, unless more of the argument follows on its line; then the
/// last one before the next label at `limit`.
fn closing(text: &str, open: usize, limit: usize) -> Option<usize> {
    let mut depth = 0;
    let balanced = text.bytes().enumerate().skip(open).find(|(_, byte)| {
        depth += i32::from(*byte == b'[') - i32::from(*byte == b']');
        depth == 0
    });
    let ends_line = |close: &usize| {
        let rest = text[close + 1..].lines().next().unwrap_or_default();
        !rest.contains(']') || label(rest).is_some()
    };
    balanced.map(|(close, _)| close).filter(ends_line).or_else(|| Some(open + text.get(open..limit)?.rfind(']')?))
}
