//! The order of calls, approval and final tools.

use std::rc::Rc;

use crate::rig::*;

#[test]
fn reads_run_together_writes_run_alone_and_results_keep_the_order_of_the_calls() {
    let calls =
        [("look_up", "a", 30), ("look_up", "b", 10), ("write", "c", 20), ("write", "d", 5), ("look_up", "e", 1)];
    let rig = Rig::new([asks(calls.map(|(name, id, ms)| call(name, id, ms))), says("Done.")]);
    rig.prompt("Go.");
    assert_eq!(rig.trace(), "+a +b -b -a +c -c +d -d +e -e");
    assert_eq!(rig.told()[1..], ["look_up: a", "look_up: b", "write: c", "write: d", "look_up: e"]);
    assert_eq!(rig.view().run.ms, rig.now(), "overlapping calls are counted once");
}

#[test]
fn a_write_waits_for_approval_and_runs_with_the_edited_arguments() {
    let rig = Rig::new([asks([call("look_up", "a", 1), raw("send", r#"{"id":"b"}"#)]), says("Sent.")]);
    let asked = Pause::Approval {
        call: 1,
        tool: "send".into(),
        arguments: r#"{"id":"b"}"#.into(),
        repeat: false,
        ticket: (0, 0),
    };
    assert_eq!(rig.prompt("Go."), Some(asked.clone()));
    rig.log.append(Body::Approval { call: 1, imported: true });
    assert_eq!(rig.resume(), Some(asked), "someone else's approval is no consent");
    rig.log.append(Body::Arguments { call: 1, text: r#"{"id":"c"}"#.into() });
    rig.log.append(Body::Approval { call: 1, imported: false });
    assert_eq!(rig.resume(), None);
    assert_eq!(rig.trace(), "+a -a +c -c");
}

#[test]
fn a_denied_call_is_not_made_and_the_model_is_told() {
    let rig = Rig::new([asks([call("send", "a", 1)]), says("Fine.")]);
    rig.prompt("Go.");
    rig.log.resolve(0, Observation::fault(Fault::Denied, "Denied."));
    rig.resume();
    assert_eq!((rig.trace().as_str(), rig.told()[1].as_str()), ("", "send: Denied."));
}

#[test]
fn a_write_whose_start_cannot_be_stored_is_not_made() {
    struct Full;
    #[async_trait::async_trait(?Send)]
    impl Sink for Full {
        fn event(&self, _: Event) {}
        async fn stored(&self) -> Result<(), String> {
            Err("The disk is full.".into())
        }
    }
    let mut rig = Rig::new([asks([call("write", "a", 1), call("look_up", "b", 1)]), says("Sorry.")]);
    rig.log = Conversation::new(vec![], rig.time.clone(), Rc::new(Full));
    rig.prompt("Go.");
    assert_eq!(rig.trace(), "+b -b");
    assert!(rig.told()[1].contains("The disk is full."));
}

#[test]
fn a_final_tools_result_is_the_answer() {
    let rig = Rig::new([asks([call("hand_in", "42", 1)])]);
    rig.prompt("Go.");
    assert_eq!(rig.answer(), "42");
}

#[test]
fn a_final_tool_that_fails_gives_the_model_another_turn() {
    let rig = Rig::new([asks([call("hand_in", "bad", 1)]), says("Sorry.")]);
    rig.prompt("Go.");
    assert_eq!(rig.answer(), "Sorry.");
}

#[test]
fn turns_that_all_use_the_id_call_0_stay_separate_calls() {
    let blank = Call { id: " ".into(), ..call("look_up", "d", 1) };
    let rig = Rig::new([looks_up("a"), asks([call("look_up", "b", 1), call("look_up", "c", 1), blank]), says("Done.")]);
    rig.prompt("Go.");
    assert_eq!(rig.results(), ["a", "b", "c", "d"].map(Observation::ok));
    let branch = rig.log.branch();
    let turns = branch.messages.iter().filter_map(|it| if let Message::Turn(turn) = &**it { Some(turn) } else { None });
    let ids: std::collections::HashSet<_> = turns.flat_map(|turn| &turn.calls).map(|call| call.id.trim()).collect();
    assert!(ids.len() == 4 && ids.contains("call_0") && !ids.contains(""), "{ids:?}");
}
