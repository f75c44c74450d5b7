use protocol::*;
use serde_json::json;

use crate::rig::*;

fn recording() -> String {
    Rig::new(ORDERS).say(LATE).allow().export()
}

#[test]
fn the_same_agent_takes_every_step_again() {
    // Three Plans, three calls, three Reflects and the end.
    assert_eq!(
        replay(&recording(), Some(ORDERS)).unwrap(),
        loopscope_host::Replayed { steps: 10, unrecorded: 0, difference: None }
    );
}

#[test]
fn another_agent_shows_the_first_step_that_differs() {
    let file = recording();
    for (agent, parts) in [
        (
            ORDERS.replace("an apology.\n", "a voucher.\n"),
            ["Turn 1: the request differs in the instructions", "a voucher"],
        ),
        (ORDERS.replace("Look up one order", "Find one order"), ["differs in the tools", "Find one order"]),
        (format!("{ORDERS}\nlimits: {{turns: 2}}"), ["Turn 3: the loop takes another step", "limit of 2 turns"]),
        (ORDERS.replace("model: demo", "model: ollama/x"), ["differs in its settings", r#"\"model\":\"x\""#]),
        (ORDERS.replace("mock: {queued: true}", "final: true"), ["Turn 3", "replayed: the run ends"]),
    ] {
        let difference = replay(&file, Some(&agent)).unwrap().difference.unwrap();
        parts.into_iter().for_each(|part| has(&difference, part));
    }
}

#[test]
fn an_entry_that_the_recorded_response_would_not_give_is_a_difference() {
    let file = recording().replacen("\"text\":\"I will look that up first.\"", "\"text\":\"Other.\\u001b\"", 1);
    let difference = replay(&file, None).unwrap().difference.unwrap();
    has(&difference, "Turn 1: the same response is read differently");
    assert!(!difference.contains('\u{1b}'));
}

#[test]
fn retries_bad_calls_and_limits_replay() {
    let mut rig = Rig::new(shop());
    rig.network.answer(503, "busy");
    rig.network.answer(200, "data: {\"choices\":[{\"delta\":{\"content\":\"Cut\"}}]}\n\n");
    rig.network.call(&[("look", json!([])), ("nothing", json!({})), ("look", json!({}))]);
    (0..4).for_each(|_| rig.network.call(&[("look", json!({"again": true}))]));
    assert_eq!((rig.say("Look.").status(), rig.turns().len()), (Status::Limit, 7));
    rig.network.answer(401, "no");
    assert_eq!(rig.run(Command::Continue).status(), Status::Error);
    rig.replays();
}

#[test]
fn a_file_with_nothing_to_replay_is_an_error() {
    let Shared { file, .. } = Rig::new(CALCULATOR).say("hello").ask(Query::Share { wire: false });
    has(&replay(&file, None).unwrap_err(), "no recorded requests");
    has(&replay("{}", None).unwrap_err(), "isn't a Loopscope conversation");
    has(&replay(&recording(), Some("modle: demo")).unwrap_err(), "line 1");
}
