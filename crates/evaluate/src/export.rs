//! Results as JSON, JUnit's XML and CSV.

use std::cmp::Ordering;

use protocol::evaluate::{Format, Outcome, Results, Verdict};
use protocol::text::text_of;
use serde_json::{Value, json};

use crate::dataset::table;

/// The first variant is the baseline.
pub fn export(results: &Results, format: Format) -> String {
    match format {
        Format::Json => json(results),
        Format::Junit => junit(results),
        Format::Csv => csv(results),
    }
}

fn joined(mut first: Value, second: Value) -> Value {
    second.as_object().into_iter().flatten().for_each(|(key, value)| first[key] = value.clone());
    first
}

/// Each run that was made.
fn records(results: &Results) -> impl Iterator<Item = Value> {
    let mut change = (None, Ordering::Equal);
    results.runs.iter().enumerate().filter_map(move |(run, outcome)| {
        let ((case, variant, repeat), outcome) = (results.place(run), outcome.as_ref()?);
        if change.0 != Some((case, variant)) {
            change = (Some((case, variant)), results.change(case, variant, 0));
        }
        let place = json!({
            "case": case + 1,
            "description": results.cases[case].0,
            "input": results.cases[case].1,
            "variant": results.variants[variant].0,
            "repeat": repeat + 1,
            "pass": outcome.verdict == Verdict::Passed,
            "change": change.1.is_ne().then_some(if change.1.is_gt() { "better" } else { "worse" }),
        });
        Some(joined(place, json!(outcome)))
    })
}

fn json(results: &Results) -> String {
    let variants = results.variants.iter().enumerate();
    let variants =
        variants.map(|(at, (name, model))| joined(json!({"name": name, "model": model}), json!(results.score(at, 0))));
    let report = json!({
        "passed": results.count(Some(Verdict::Passed)),
        "failed": results.count(Some(Verdict::Failed)),
        "errors": results.count(Some(Verdict::Error)),
        "skipped": results.count(None),
        "variants": variants.collect::<Value>(),
        "cases": records(results).collect::<Value>(),
    });
    report.to_string()
}

fn csv(results: &Results) -> String {
    let columns = "case description input variant repeat verdict change reason answer tools turns ms tokens cost";
    let cell = |value: &Value| match value {
        Value::Array(items) => items.iter().map(text_of).collect::<Vec<_>>().join(" "),
        other => text_of(other),
    };
    let rows = records(results).map(|record| columns.split(' ').map(|key| cell(&record[key])).collect());
    table::write(&mut [columns.split(' ').map(String::from).collect()].into_iter().chain(rows))
}

fn junit(results: &Results) -> String {
    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"loopscope\">\n");
    for (variant, (suite, _)) in results.variants.iter().enumerate() {
        let (score, suite, tests) = (results.score(variant, 0), escape(suite), results.cases.len() * results.repeats);
        let (failures, errors) = (score.failed, score.errors);
        let skipped = tests - score.passed - failures - errors;
        let counts = format!(r#"tests="{tests}" failures="{failures}" errors="{errors}" skipped="{skipped}""#);
        xml += &format!("  <testsuite name=\"{suite}\" {counts}>\n");
        for (run, outcome) in results.runs.iter().enumerate().filter(|(run, _)| results.place(*run).1 == variant) {
            let (case, _, repeat) = results.place(run);
            let mut name = format!("{}. {}", case + 1, escape(&results.cases[case].0));
            name.extend((results.repeats > 1).then(|| format!(" (repeat {})", repeat + 1)));
            let seconds = outcome.as_ref().map_or(0.0, |outcome| outcome.ms as f64 / 1000.0);
            let body = outcome.as_ref().map_or("<skipped/>".into(), testcase);
            xml +=
                &format!("    <testcase classname=\"{suite}\" name=\"{name}\" time=\"{seconds}\">{body}</testcase>\n");
        }
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}

fn testcase(outcome: &Outcome) -> String {
    let tag = match outcome.verdict {
        Verdict::Passed => return String::new(),
        Verdict::Failed => "failure",
        Verdict::Error => "error",
    };
    let failed = outcome.checks.iter().filter(|check| !check.pass);
    let details: String = failed.map(|check| format!("{} → {}\n", check.assertion, check.reason)).collect();
    let (reason, details, answer) = (escape(&outcome.reason), escape(&details), escape(&outcome.answer));
    format!("<{tag} message=\"{reason}\">{details}</{tag}><system-out>{answer}</system-out>")
}

fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for letter in text.chars() {
        match letter {
            '&' | '<' | '>' | '"' | '\n' | '\r' | '\t' => escaped += &format!("&#{};", u32::from(letter)),
            // XML can't hold these in any form.
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => escaped.push('\u{fffd}'),
            _ => escaped.push(letter),
        }
    }
    escaped
}
