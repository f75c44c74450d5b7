//! An assertion as it is written: a cell `[not-]type[(threshold)][:value]`, or a mapping.

use protocol::text::text_of;
use serde_json::{Value, json};

/// A cell that holds a mapping, for what the short form can't say.
const WHOLE: &str = "assert:";

const SUPPORTED: &str = "equals contains icontains contains-any contains-all icontains-any icontains-all starts-with \
    regex is-json contains-json llm-rubric grade latency cost trajectory:tool-used trajectory:tool-sequence \
    trajectory:tool-args-match trajectory:step-count";

/// The types whose value is never a list.
pub const TAKE_TEXT: [&str; 4] = ["contains", "icontains", "starts-with", "regex"];

/// promptfoo's other types. Were they unknown, their cells would be read as expected answers.
const OTHERS: &str = "javascript python ruby fn eval file webhook similar levenshtein rouge-n bleu gleu meteor \
    perplexity perplexity-score classifier moderation guardrails factuality g-eval pi answer-relevance \
    context-faithfulness context-recall context-relevance conversation-relevance model-graded-closedqa \
    model-graded-factuality search-rubric agent-rubric select-best max-score is-refusal is-html is-sql is-xml \
    contains-html contains-sql contains-xml is-valid-function-call is-valid-openai-function-call \
    is-valid-openai-tools-call tool-call-f1 finish-reason word-count skill-used trace-span-count trace-span-duration \
    trace-error-spans trajectory:goal-success trajectory";

/// The mapping that a cell stands for. A cell with no known type is the expected answer.
pub fn from_cell(cell: &str) -> Value {
    if let Some(Ok(whole)) = cell.strip_prefix(WHOLE).map(serde_json::from_str) {
        return whole;
    }
    let body = cell.strip_prefix("not-").unwrap_or(cell);
    let typed = SUPPORTED.split(' ').chain(OTHERS.split(' ')).find_map(|kind| {
        let rest = body.strip_prefix(kind)?;
        let mut whole = json!({"type": cell[..cell.len() - rest.len()]});
        let (threshold, rest) = rest.strip_prefix('(').and_then(|it| it.split_once(')')).unwrap_or(("", rest));
        if !threshold.is_empty() {
            whole["threshold"] = serde_json::from_str(threshold).unwrap_or_else(|_| threshold.into());
        }
        match rest.strip_prefix(':') {
            Some(value) => whole["value"] = value.trim().into(),
            // A bare word, such as `python` or `cost`, is an answer.
            None if rest.is_empty() && (kind.contains('-') || !threshold.is_empty()) => {}
            None => return None,
        }
        Some(whole)
    });
    typed.unwrap_or_else(|| json!({"type": "equals", "value": cell}))
}

/// The cell for a mapping, in the short form if that reads back the same.
pub fn to_cell(whole: &Value) -> String {
    let Some(mut members) = whole.as_object().cloned() else { return text_of(whole) };
    // The evaluation has one grader, and no metrics by name.
    members.retain(|key, value| !value.is_null() && !["metric", "provider"].contains(&key.as_str()));
    let long = format!("{WHOLE}{}", Value::from(members.clone()));
    let mut short = text_of(&whole["type"]);
    if whole["value"].is_array() && TAKE_TEXT.contains(&short.trim_start_matches("not-")) {
        return long;
    }
    short.extend(members.get("threshold").map(|threshold| format!("({threshold})")));
    if let Some(value) = members.get_mut("value") {
        *value = text_of(value).into();
        short += &format!(":{}", text_of(value));
    }
    if from_cell(&short) == Value::from(members) { short } else { long }
}

/// The items of a JSON list, or of text with commas, perhaps in brackets. Double quotes keep a comma within an item.
pub fn items(text: &str) -> Vec<String> {
    if let Ok(Value::Array(items)) = serde_json::from_str(text) {
        return items.iter().map(text_of).collect();
    }
    let inner = text.strip_prefix('[').and_then(|it| it.strip_suffix(']'));
    let text = inner.filter(|it| it.contains(',') && !it.contains(']')).unwrap_or(text);
    let (mut quoted, paired) = (false, text.matches('"').count().is_multiple_of(2));
    let items = text.split(|letter| {
        quoted ^= letter == '"' && paired;
        letter == ',' && !quoted
    });
    let items = items.map(str::trim).filter(|item| !item.is_empty());
    items.map(|item| item.strip_prefix('"').and_then(|it| it.strip_suffix('"')).unwrap_or(item).into()).collect()
}
