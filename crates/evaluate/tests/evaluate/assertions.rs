use protocol::evaluate::{Dataset, Outcome, Verdict};

use crate::fuzz::{garble, rounds};
use crate::rig::{SINGLE, TEAM, cases, evaluate, read};

/// The team answers "SF124 is at the Leeds depot, and arrives on Thursday.", by logistics and then track_parcel.
const WHERE: &str = "Where is the parcel for SF124?";
const ECHO: &str = "{model: demo, tools: [{builtin: echo}]}";

fn outcomes(agent: &str, dataset: Dataset) -> Vec<Outcome> {
    evaluate(&[agent], dataset).unwrap().runs.into_iter().flatten().collect()
}

fn verdicts(agent: &str, dataset: Dataset) -> Vec<Verdict> {
    outcomes(agent, dataset).iter().map(|outcome| outcome.verdict).collect()
}

/// Negated, each has the other verdict.
fn assert_hold(agent: &str, message: &str, holding: &[&str], failing: &[&str]) {
    for (assertions, holds) in [(holding, true), (failing, false)] {
        for assertion in assertions {
            let found = outcomes(agent, cases(message, &[assertion, &format!("not-{assertion}")]));
            let passed: Vec<_> = found.iter().map(|outcome| outcome.verdict == Verdict::Passed).collect();
            assert_eq!(passed, [holds, !holds], "{assertion}: {:?}", found[0].checks);
        }
    }
}

#[test]
fn assertions_on_the_answer() {
    let holding = [
        "equals:SF124 is at the Leeds depot, and arrives on Thursday.",
        "contains: Leeds",
        "icontains:LEEDS",
        "contains-any:York, Leeds",
        "contains-any:[Leeds, York]",
        r#"contains-all:Leeds, "depot, and""#,
        r#"icontains-all:["leeds", "thursday"]"#,
        "starts-with:SF124",
        r"regex:^SF\d{3} .*(Thursday|Friday)",
        "latency(1000)",
        "cost(0.001)",
    ];
    let failing = ["equals:SF124", "contains:leeds", "contains-all:Leeds,York", "starts-with:Leeds", "is-json"];
    assert_hold(TEAM, WHERE, &holding, &failing);
}

#[test]
fn json_is_compared_by_its_value() {
    let holding = ["is-json", r#"equals:{"b":[2.0],"a":1}"#, "is-json:{required: [a]}", "contains-json"];
    assert_hold(ECHO, r#"echo {"a": 1, "b": [2]}"#, &holding, &[r#"is-json:{"required": ["c"]}"#, r#"equals:{"a":1}"#]);
}

#[test]
fn assertions_on_the_path_see_the_calls_of_sub_agents() {
    let holding = [
        "trajectory:tool-used:track_parcel",
        r#"trajectory:tool-used:["logistics", "track_*"]"#,
        "trajectory:tool-used:{name: refund, max: 0}",
        "trajectory:tool-sequence:logistics, track_parcel",
        "trajectory:tool-sequence:{steps: [track_parcel]}",
        r#"trajectory:tool-args-match:{"name": "track_parcel", "args": {"id": "SF124"}, "mode": "exact"}"#,
        "trajectory:step-count:{type: tool, min: 2, max: 2}",
        "trajectory:step-count:{min: 5, max: 5}",
        "trajectory:step-count(5)",
    ];
    let failing = [
        "trajectory:tool-used:track",
        "trajectory:tool-used:{pattern: 'track*', min: 2}",
        "trajectory:tool-sequence:track_parcel, logistics",
        "trajectory:tool-sequence:{mode: exact, steps: [logistics]}",
        "trajectory:tool-args-match:{name: track_parcel, arguments: {id: SF123}}",
        "trajectory:tool-args-match:{name: track_parcel, args: {}, mode: exact}",
        "trajectory:step-count:{type: message, max: 2}",
    ];
    assert_hold(TEAM, WHERE, &holding, &failing);
    assert_eq!(verdicts(TEAM, cases(WHERE, &["not-trajectory:tool-used:refund, logistics"])), [Verdict::Failed]);
}

#[test]
fn what_is_unsupported_or_malformed_fails_even_when_negated() {
    let unusable = [
        "javascript:true",
        "python:True",
        "file://check.js",
        "contains:file://words.txt",
        "similar(0.1):Leeds",
        "trajectory:goal-success:Find it",
        "contains:",
        "contains-any:,",
        "regex:(",
        "latency(soon)",
        "is-json:{type: 5}",
        "llm-rubric:Is polite",
        "trajectory:tool-used",
        "trajectory:tool-sequence:{steps: [a], mode: any}",
        "trajectory:tool-args-match:{name: refund}",
        "trajectory:step-count:{maximum: 3}",
        "trajectory:step-count:{type: command, max: 3}",
    ];
    for assertion in unusable {
        for outcome in outcomes(SINGLE, cases(WHERE, &[assertion, &format!("not-{assertion}")])) {
            assert_eq!(outcome.verdict, Verdict::Failed, "{assertion}");
            assert!(["Unsupported", "Malformed", "grader"].iter().any(|it| outcome.reason.contains(it)), "{outcome:?}");
        }
    }
}

#[test]
fn a_mapping_keeps_its_spaces_weights_and_threshold() {
    let file = "
        defaultTest: {vars: {input: echo a b, word: b}}
        tests:
          - assert: [{type: contains, value: ' {{word}}'}]
          - assert: [{type: contains, value: 'b '}]
          - {threshold: 0.7, assert: [{type: contains, value: a, weight: 3}, {type: contains, value: z}]}
          - {threshold: 0.7, assert: [{type: contains, value: a}, {type: contains, value: z}]}
          - {threshold: 0.1, assert: [{type: contains, value: a}, {type: javascript, value: 'true'}]}
          - assert: [{type: contains, value: a, transform: output.trim()}]";
    let passed = verdicts(ECHO, read("cases.yaml", file).unwrap()).into_iter().map(|it| it == Verdict::Passed);
    assert_eq!(passed.collect::<Vec<_>>(), [true, false, true, false, false, false]);
}

#[test]
fn a_run_with_no_answer_fails_whatever_is_asserted() {
    let limited = "{model: demo, tools: [{builtin: echo}], limits: {turns: 1}}";
    assert_eq!(verdicts(limited, cases("echo a", &["not-contains:z"])), [Verdict::Failed]);
}

#[test]
fn a_mock_that_asks_the_user_is_an_error_and_no_wrong_answer() {
    let agent = "{model: demo, tools: [{name: echo, mocks: [{ask: true}]}]}";
    let outcome = outcomes(agent, cases("echo a", &["a"])).remove(0);
    assert_eq!(outcome.verdict, Verdict::Error);
    assert!(outcome.reason.contains("The mock of echo asks you"));
}

#[test]
fn no_cell_causes_a_panic() {
    let pieces = [
        "not-",
        "assert:",
        "contains-any",
        "regex",
        "is-json",
        "cost",
        "trajectory:tool-used",
        "trajectory:step-count",
        "(",
        ")",
        ":",
        ",",
        "{",
        "}",
        "[",
        "]",
        "\"",
        "1",
        "é",
        "{{input}}",
        "max: ",
        "*",
    ];
    let mut random = fastrand::Rng::with_seed(3);
    let mut cell = || (0..random.usize(1..6)).map(|_| random.choice(pieces).unwrap()).collect::<String>();
    let mut dataset = Dataset::default();
    (0..20).for_each(|_| dataset.push(vec![("input".into(), "echo a".into())], (0..90).map(|_| cell()).collect()));
    assert!(outcomes(ECHO, dataset).iter().all(|outcome| outcome.checks.len() == 90));
}

#[test]
fn a_garbled_assertion_has_a_verdict() {
    let assertions = [
        r#"trajectory:tool-used:{"pattern": "e*o", "min": 1, "max": 2}"#,
        r#"trajectory:tool-sequence:{"steps": ["echo", {"pattern": "*"}], "mode": "exact"}"#,
        r#"trajectory:tool-args-match:{"name": "echo", "args": {"text": ["a"]}}"#,
        r#"not-trajectory:step-count:{"type": "tool", "max": 3}"#,
        r#"is-json:{"type": "object", "required": ["a"]}"#,
        r#"icontains-all:"a, b",{{input}}"#,
        r"regex:^(a|b){1,3}\b",
        "latency(100)",
    ];
    let mut random = fastrand::Rng::with_seed(4);
    for _ in rounds(10) {
        let mut dataset = Dataset::default();
        let cells = assertions.repeat(10).into_iter().map(|cell| garble(&mut random, cell));
        dataset.push(vec![("input".into(), "echo a".into())], cells.collect());
        assert!(outcomes(ECHO, dataset)[0].checks.len() > 70);
    }
}

#[test]
fn an_unknown_variable_or_a_list_for_one_text_fails_even_when_negated() {
    let listed = read("a.yaml", "- {input: Hi, assert: [{type: not-contains, value: [a, b]}]}").unwrap();
    for dataset in [cases("Hi", &["not-contains:{{missing}}"]), listed] {
        assert_eq!(verdicts(ECHO, dataset), [Verdict::Failed]);
    }
}
