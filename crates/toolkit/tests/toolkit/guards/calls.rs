use protocol::{Body, Fault};

use super::*;

fn blocked(results: &[Observation]) -> Vec<bool> {
    results.iter().map(|result| result.fault == Some(Fault::Blocked)).collect()
}

fn no_drop() -> Value {
    json!({"arguments": [{"argument": "query", "words": ["DROP", "DELETE"], "reason": "Only read."}]})
}

#[test]
fn an_action_that_is_not_allowed_is_blocked_with_the_alternatives() {
    let results = with(json!({"allow": ["look"]})).call(&[("SQL", json!({})), ("look", json!({}))]);
    assert_eq!(blocked(&results), [true, false]);
    assert!(results[0].text.ends_with("sql isn't an allowed action (guards.allow). Use look, or answer without it."));
}

#[test]
fn a_rule_sees_its_argument_at_any_depth_and_no_other() {
    let calls = [
        json!({"query": "select 1;drop/**/table t"}),
        json!({"query": {"steps": ["ＤＥＬＥＴＥ from t"]}}),
        json!({"batch": [{"query": "Drop table t"}]}),
        json!({"query": "select drop_date, deleted from t"}),
        json!({"query": "select 1", "note": "drop"}),
    ];
    let results = with(no_drop()).call(&calls.map(|arguments| ("sql", arguments)));
    assert_eq!(blocked(&results), [true, true, true, false, false]);
    assert!(results[0].text.ends_with("`query` may not hold \"drop\" (guards.arguments). Only read."));
}

#[test]
fn arguments_are_checked_after_the_users_edit() {
    let played = with(no_drop());
    played.will_call(&[("send", json!({"query": "select 1"}))]);
    assert!(played.run(Some("Go.")).is_some());
    played.log.append(Body::Arguments { call: 0, text: json!({"query": "drop table t"}).to_string() });
    played.log.append(Body::Approval { call: 0, imported: false });
    played.run(None);
    assert_eq!(blocked(&played.results(0)), [true]);
}

#[test]
fn calls_are_counted_across_turns_and_within_one_and_anew_in_each_run() {
    let played = guarded(json!({}), json!({"sql": 3}), false);
    let call = |name, n: u32| (name, json!({"n": n}));
    for _ in 0..2 {
        played.will_call(&[call("sql", 0)]);
        let results = played.call(&[call("sql", 1), call("sql", 1), call("look", 1), call("sql", 2)]);
        assert_eq!(blocked(&results), [false, false, false, true]);
    }
}

#[test]
fn a_call_that_waits_for_approval_counts_once() {
    let played = guarded(json!({}), json!(1), false);
    played.will_call(&[("send", json!({"n": 1})), ("send", json!({"n": 2}))]);
    assert!(played.run(Some("Go.")).is_some());
    played.log.append(Body::Approval { call: 0, imported: false });
    assert_eq!(played.run(None), None);
    assert_eq!(blocked(&played.results(0)), [false, true]);
}
