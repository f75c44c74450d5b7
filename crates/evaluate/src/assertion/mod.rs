//! Assertions on a run's answer, path, time and cost.

pub mod path;
pub mod written;

use protocol::evaluate::Outcome;
use protocol::figures::{dollars, duration};
use protocol::text::{clip, json_values, text_of};
use regex_lite::Regex;
use schema::Schema;
use serde_json::Value;
use world::Modules;
use written::items;

use crate::case::Variables;

pub struct Assertion {
    /// As it was written.
    pub text: String,
    pub negated: bool,
    pub weight: f64,
    /// What it tests, or why it can't be used. Then it never holds, negated or not.
    pub test: Result<Test, String>,
}

pub enum Test {
    Equals(String),
    Contains {
        items: Vec<String>,
        all: bool,
        any_case: bool,
    },
    StartsWith(String),
    Matches(Regex),
    Json {
        whole: bool,
        schema: Option<Schema>,
    },
    Latency(f64),
    Cost(f64),
    Path(path::Test),
    /// What a model is to judge, and the least score that passes.
    Rubric(String, Option<f64>),
}

impl Assertion {
    pub async fn read(cell: &str, variables: &Variables, modules: &dyn Modules) -> Self {
        let whole = written::from_cell(cell);
        let kind = whole["type"].as_str().unwrap_or_default();
        let (negated, kind) = kind.strip_prefix("not-").map_or((false, kind), |kind| (true, kind));
        let weight = whole["weight"].as_f64().unwrap_or(1.0).max(0.0);
        Self { text: cell.into(), negated, weight, test: Test::read(kind, &whole, variables, modules).await }
    }
}

impl Test {
    async fn read(kind: &str, whole: &Value, variables: &Variables, modules: &dyn Modules) -> Result<Self, String> {
        let written = text_of(&whole["value"]);
        let mut keys = whole.as_object().into_iter().flat_map(|members| members.keys());
        if ["javascript", "python", "ruby", "fn", "eval", "file"].contains(&kind) || written.starts_with("file://") {
            return Err("Unsupported: an assertion can't run code or read a file.".into());
        } else if let Some(key) = keys.find(|key| !["type", "value", "threshold", "weight"].contains(&key.as_str())) {
            return Err(format!("Unsupported: an assertion can't have `{key}`."));
        } else if let Some(name) = protocol::text::variables(&written).find(|name| variables.get(name).is_none()) {
            return Err(format!("Malformed: no column gives {{{{{name}}}}} a value."));
        } else if whole["value"].is_array() && written::TAKE_TEXT.contains(&kind) {
            return Err(format!("Malformed: `{kind}` takes one text. For a list, use contains-any or contains-all."));
        }
        let number = |text: &str| {
            let number = text.trim().parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0);
            number.ok_or_else(|| format!("Malformed: `{kind}` needs a number, as in {kind}(1)."))
        };
        let threshold = whole.get("threshold").map(|threshold| number(&text_of(threshold))).transpose()?;
        let missing = || format!("Malformed: `{kind}` needs a value, as in {kind}:text.");
        let text = || Some(variables.fill(&written)).filter(|text| !text.is_empty()).ok_or_else(missing);
        let limit = || threshold.map_or_else(|| number(&variables.fill(&written)), Ok);
        let any_case = kind.starts_with('i');
        Ok(match kind {
            "equals" if whole["value"].is_null() => return Err(missing()),
            "equals" => Self::Equals(variables.fill(&written)),
            "contains" | "icontains" => Self::Contains { items: vec![text()?], all: true, any_case },
            "contains-any" | "contains-all" | "icontains-any" | "icontains-all" => {
                let items: Vec<_> = items(&written).iter().map(|item| variables.fill(item)).collect();
                if items.is_empty() || items.iter().any(String::is_empty) {
                    return Err(missing());
                }
                Self::Contains { items, all: kind.ends_with("all"), any_case }
            }
            "starts-with" => Self::StartsWith(text()?),
            "regex" => Self::Matches(Regex::new(&text()?).map_err(|error| format!("Malformed pattern: {error}."))?),
            "is-json" | "contains-json" => {
                let schema = match structured(&written, variables, modules).await? {
                    _ if written.is_empty() => None,
                    schema => Some(Schema::compile(&schema).map_err(|why| format!("Malformed schema: {why}"))?),
                };
                Self::Json { whole: kind == "is-json", schema }
            }
            "latency" => Self::Latency(limit()?),
            "cost" => Self::Cost(limit()?),
            "llm-rubric" | "grade" => Self::Rubric(text()?, threshold),
            "" => return Err("Malformed: an assertion needs a `type`.".into()),
            _ => match kind.strip_prefix("trajectory:").filter(|kind| path::KINDS.contains(kind)) {
                Some(short) => {
                    let test = path::Test::read(short, structured(&written, variables, modules).await?, threshold);
                    Self::Path(test.map_err(|why| format!("Malformed: `{kind}` {why}"))?)
                }
                None => return Err(format!("Unsupported: Loopscope has no such assertion as `{kind}`.")),
            },
        })
    }

    /// Whether it holds before any negation, and what was found. A rubric is the grader's to judge.
    pub fn check(&self, run: &Outcome, steps: &[path::Step], negated: bool) -> Result<(bool, String), String> {
        let answer = run.answer.as_str();
        let holds = match self {
            Self::Equals(expected) => {
                let json = |text| serde_json::from_str(text).ok().filter(|it: &Value| it.is_object() || it.is_array());
                let as_json = json(answer).zip(json(expected));
                [answer, answer.trim()].contains(&expected.as_str())
                    || as_json.is_some_and(|(found, expected)| path::same(&found, &expected, false))
            }
            Self::Contains { items, all, any_case } => {
                let fold = |text: &str| if *any_case { text.to_lowercase() } else { text.into() };
                let answer = fold(answer);
                let found = items.iter().filter(|item| answer.contains(&fold(item))).count();
                if *all { found == items.len() } else { found > 0 }
            }
            Self::StartsWith(start) => answer.starts_with(start),
            Self::Matches(pattern) => pattern.is_match(answer),
            Self::Json { whole, schema } => {
                let values: Vec<Value> = match whole {
                    true => serde_json::from_str(answer).into_iter().collect(),
                    false => json_values(answer).flatten().map(|(value, _)| value).collect(),
                };
                let problems = values.iter().map(|value| schema.as_ref().map_or(vec![], |schema| schema.check(value)));
                match problems.min_by_key(Vec::len) {
                    Some(problems) if !problems.is_empty() => return Ok((false, problems.join("; "))),
                    fitting => fitting.is_some(),
                }
            }
            Self::Latency(most) => return Ok((run.ms as f64 <= *most, format!("It took {}.", duration(run.ms)))),
            Self::Cost(most) => {
                let cost = run.cost.ok_or("The cost is unknown. Give the model a `price: {input, output}`.")?;
                return Ok((cost <= *most, format!("It cost {}.", dollars(cost))));
            }
            Self::Path(test) => return Ok(test.check(steps, negated)),
            Self::Rubric(..) => return Err("The scripted model can't judge a rubric. Choose a grader.".into()),
        };
        Ok((holds, format!("The answer is “{}”", clip(answer.trim(), 200))))
    }
}

/// The value of JSON or YAML in a cell, with its variables filled in. Other text stays text.
async fn structured(text: &str, variables: &Variables, modules: &dyn Modules) -> Result<Value, String> {
    fn fill(value: &mut Value, variables: &Variables) {
        match value {
            Value::String(text) => *text = variables.fill(text),
            Value::Array(items) => items.iter_mut().for_each(|item| fill(item, variables)),
            Value::Object(members) => members.values_mut().for_each(|member| fill(member, variables)),
            _ => {}
        }
    }
    if let Ok(mut value) = serde_json::from_str(text) {
        fill(&mut value, variables);
        return Ok(value);
    }
    let text = variables.fill(text);
    if !text.starts_with(['{', '[']) && !text.contains(':') {
        return Ok(text.into());
    }
    host::document(&text, modules).await.map_err(|why| format!("Malformed: the value isn't JSON or YAML ({why})."))
}
