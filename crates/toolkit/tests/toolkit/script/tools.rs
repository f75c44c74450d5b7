use agent::ToolSpec;
use loopscope_toolkit::script::{function, run_js};
use protocol::{Fault, Observation};
use regex_lite::Regex;
use serde_json::{Value, json};

use super::sandbox;
use crate::support;

fn call(source: &str, timeout: f64) -> Observation {
    let (_, tool) = function(ToolSpec::new("js", "", json!({}), true), source, Some(timeout), &sandbox());
    support::call(&*tool, json!({"a": 2, "b": 3}))
}

/// `tests/sandbox.test.mjs` holds the browser's engine to the same cases.
#[test]
fn code_gives_its_result_or_says_what_went_wrong() {
    let cases: Vec<Value> = serde_json::from_str(include_str!("cases.json")).unwrap();
    for case in cases {
        let timeout = case["timeout"].as_f64().unwrap_or(60.0);
        let result = match case["js"].as_str() {
            Some(source) => call(source, timeout),
            None => support::call(&*run_js(Some(timeout), &sandbox()).1, json!({"code": case["code"]})),
        };
        let fits = match case["fails"].as_str() {
            Some(pattern) => result.fault.is_some() && Regex::new(pattern).unwrap().is_match(&result.text),
            None => result.fault.is_none() && case["is"] == result.text,
        };
        assert!(fits && result.console == case["console"].as_str().unwrap_or(""), "{case}\n{result:?}");
    }
}

#[test]
fn the_loop_waits_longer_than_the_sandbox_so_that_the_console_is_kept() {
    assert!(run_js(Some(100.0), &sandbox()).0.timeout_ms > 100_000);
    assert_eq!(call("() => { for (;;); }", 0.05).fault, Some(Fault::Timeout));
}

#[test]
fn console_output_is_bounded() {
    for text in ["''", "'x'.repeat(300)", "'x'.repeat(1e6)"] {
        let result =
            call(&format!("() => {{ for (let i = 0; i < 1500; i++) console.log(t); }}; const t = {text}"), 60.0);
        assert!(result.console.len() < 22_000 && result.console.lines().count() <= 1001);
        assert!(result.console.ends_with("[Later output is left out.]"), "{result:?}");
    }
}

#[test]
fn code_that_tampers_with_the_runner_gets_no_more_through() {
    let source = "() => { String.prototype.slice = () => 'x'.repeat(1e6); console.log('a'); \
                  Object.prototype.toJSON = () => 'x'.repeat(9e6); return 1; }";
    let result = call(source, 60.0);
    assert_eq!((result.text.as_str(), result.console.as_str()), ("The result is too large. Return less.", ""));
}

#[test]
fn oversized_source_is_refused() {
    assert!(call(&" ".repeat(1_000_001), 60.0).text.contains("limit of 1 MB"));
}
