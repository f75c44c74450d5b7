use protocol::*;
use serde_json::json;

use crate::rig::*;

fn instructions(text: &str) -> Edit {
    Edit::Agent { at: None, instructions: Some(text.into()), model: None }
}

fn breaking(source: &str, breakpoints: Breakpoints) -> Rig {
    let mut rig = Rig::new(source);
    rig.run(Command::Break(breakpoints));
    rig
}

#[test]
fn a_denied_call_is_not_made_and_the_model_is_told() {
    let mut rig = Rig::new(ORDERS);
    let ticket = rig.say("Cancel order SF125.").shown.state.ticket();
    rig.deny();
    assert!(rig.result(0, 0).text.starts_with("The user denied"));
    assert_eq!(rig.turns()[0].calls[0].started, None);
    has(&rig.refused(Command::Allow(ticket, None)), "No call is waiting");
    rig.replays();
}

#[test]
fn a_call_can_be_allowed_with_other_arguments_if_they_fit() {
    let mut rig = Rig::new(ORDERS);
    let ticket = rig.say("Cancel order SF125.").shown.state.ticket();
    has(&rig.refused(Command::Allow(ticket, Some("{}".into()))), "id is required");
    rig.run(Command::Allow(ticket, Some(r#"{"id":"SF125","status":"shipped"}"#.into())));
    has(rig.answer(), "SF125 is now shipped");
    rig.replays();
}

#[test]
fn a_decision_counts_for_no_later_call_and_no_other_arguments() {
    let mut rig = Rig::new(ORDERS);
    let first = rig.say("Cancel order SF125.").shown.state.ticket();
    // The same tool, arguments and place in its turn.
    let second = rig.allow().say("Cancel order SF125.").shown.state.ticket();
    has(&rig.refused(Command::Allow(first, None)), "already decided");
    has(&rig.refused(Command::Deny(first)), "already decided");

    rig.edit(Edit::Arguments { at: rig.plan(2), call: 0, text: r#"{"id":"SF123","status":"shipped"}"#.into() });
    has(&rig.refused(Command::Allow(second, None)), "already decided or changed");
    let third = rig.shown.state.ticket();
    has(rig.run(Command::Note("Hm.".into())).run(Command::Allow(third, None)).answer(), "SF123 is now shipped");
}

#[test]
fn while_an_approval_waits_a_prompt_queues_and_a_steer_skips_the_call() {
    let mut rig = Rig::new(ORDERS);
    assert!(matches!(rig.say("Cancel order SF125.").say("Where is SF123?").pause(), Pause::Approval { .. }));
    assert_eq!(rig.shown.view.queued[0].via, Via::FollowUp);
    rig.run(send("Where is SF125?", Via::Steer));
    assert_eq!(rig.result(0, 0).fault, Some(Fault::Skipped));
    has(rig.answer(), "SF123 is delivered");
    rig.replays();
}

#[test]
fn step_while_idle_arms_stepping_for_one_run() {
    let mut rig = Rig::new(CALCULATOR);
    let mut pauses = vec![rig.run(Command::Step).say("calculate 2 + 3").pause()];
    while rig.run(Command::Step).shown.state != State::Idle {
        pauses.push(rig.pause());
    }
    assert_eq!(pauses, [Pause::Plan, Pause::Act(0), Pause::Observe, Pause::Plan]);
    has(rig.say("calculate 1 + 1").answer(), "**2**");
}

#[test]
fn each_breakpoint_pauses_and_continue_runs_on() {
    let none = Breakpoints::default;
    for (breakpoints, pause) in [
        (Breakpoints { plan: true, ..none() }, Pause::Plan),
        (Breakpoints { act: true, ..none() }, Pause::Act(0)),
        (Breakpoints { tools: vec!["search_order".into()], ..none() }, Pause::Act(0)),
        (Breakpoints { observe: true, ..none() }, Pause::Observe),
        (Breakpoints { error: true, ..none() }, Pause::Error),
    ] {
        let mut rig = breaking(ORDERS, breakpoints);
        assert_eq!(rig.say("Where is SF9?").pause(), pause);
        has(rig.run(Command::Break(none())).run(Command::Continue).answer(), "could not find");
    }
}

#[test]
fn stop_keeps_what_had_arrived_and_the_run_can_be_continued() {
    let mut rig = Rig::new(CALCULATOR);
    has(&rig.refused(Command::Continue), "nothing to continue");
    rig.post(send("calculate 2 + 3", Via::Prompt)).tick();
    assert_eq!(rig.post(Command::Abort).status(), Status::Stopped);
    assert_eq!((rig.turns()[0].plan.reply.thinking.as_str(), &rig.shown.state), ("The ", &State::Idle));
    // A second Stop mustn't lie in wait for the next run.
    has(rig.post(Command::Abort).run(Command::Continue).answer(), "**5**");
    rig.replays();
}

#[test]
fn stop_ends_a_paused_run() {
    let mut rig = Rig::new(ORDERS);
    assert_eq!(rig.say(LATE).run(Command::Abort).status(), Status::Stopped);
    assert_eq!((rig.result(1, 0).fault, &rig.shown.state), (Some(Fault::Skipped), &State::Idle));
    rig.replays();
}

#[test]
fn a_call_that_waits_is_edited_in_place() {
    let mut rig = breaking(CALCULATOR, Breakpoints { act: true, ..Breakpoints::default() });
    let at = rig.say("calculate 2 + 3").plan(0);
    assert_eq!(
        rig.edit(Edit::Arguments { at, call: 0, text: r#"{"expression":"6*7"}"#.into() }).pause(),
        Pause::Act(0)
    );
    has(rig.run(Command::Continue).answer(), "**42**");
    let at = rig.say("calculate 1 + 1").plan(2);
    has(rig.edit(Edit::Result { at, call: 0, result: Observation::ok("3") }).answer(), "**3**");
    assert!(rig.result(2, 0).by_user && rig.shown.tree.branches.is_empty());
    rig.replays();
}

#[test]
fn the_user_can_reply_or_fail_in_the_models_place() {
    let mut rig = breaking(CALCULATOR, Breakpoints { plan: true, ..Breakpoints::default() });
    let calls =
        vec![Call { name: "calculator".into(), arguments: r#"{"expression":"9*9"}"#.into(), ..Call::default() }];
    let reply = Edit::Reply { at: None, text: String::new(), calls };
    has(&rig.refused(Command::Edit(reply.clone())), "isn't about to be called");
    rig.say("hello").edit(reply).edit(Edit::Fault { at: None, kind: ErrorKind::RateLimit });
    assert!(rig.turns()[1].plan.by_user && rig.turns()[1].plan.retry_in_ms.is_some());
    has(rig.run(Command::Continue).answer(), "**81**");
    rig.replays();
}

#[test]
fn a_reply_by_the_user_must_fit_the_output_schema() {
    let mut rig = Rig::new(json!({"model": "demo", "output": {"type": "object"}}));
    let reply = |text: &str| Command::Edit(Edit::Reply { at: None, text: text.into(), calls: Vec::new() });
    has(&rig.run(Command::Step).say("hello").refused(reply("no")), "`output` schema");
    assert_eq!(rig.run(reply("{}")).answer(), "{}");
}

#[test]
fn the_agent_can_be_changed_while_idle_paused_or_running() {
    let mut rig = Rig::new(CALCULATOR);
    assert_eq!(rig.edit(instructions("When idle.")).shown.state, State::Idle);
    rig.post(send("calculate 2 + 3", Via::Prompt)).tick();
    rig.edit(instructions("When running."));
    assert!(!rig.shown.events.iter().any(|event| matches!(event, Event::State(State::Paused(_)))));
    assert_eq!(rig.run(Command::Step).say("hello").edit(instructions("When paused.")).pause(), Pause::Plan);
    rig.run(Command::Continue);
    for (turn, text) in ["When idle.", "When running.", "When paused."].into_iter().enumerate() {
        assert_eq!(rig.ask::<Saw>(Query::Saw(rig.plan(turn))).blocks[0].text, text);
    }
    assert_eq!(replay(&rig.export(), Some(CALCULATOR)).unwrap().difference, None);
}

#[test]
fn a_note_is_logged_and_never_sent() {
    let mut rig = Rig::new(CALCULATOR);
    assert!(!rig.run(Command::Note("an aside".into())).say("hello").last_request().contains("an aside"));
    has(&rig.export(), "an aside");
}

#[test]
fn a_command_that_cannot_be_carried_out_changes_nothing() {
    has(&Rig::on(Default::default()).refused(Command::Continue), "No conversation is open");
    let mut rig = Rig::new(CALCULATOR);
    has(&rig.refused(send(" ", Via::Prompt)), "empty");
    rig.post(send("calculate 2 + 3", Via::Prompt));
    has(&rig.refused(Command::New(Start::of("model: ["))), "line 1");
    has(&rig.refused(Command::Open("nothing".into())), "no longer stored");
    has(&rig.refused(Command::Checkout { leaf: 99, summary: false }), "no such branch");
    has(&rig.refused(Command::Edit(Edit::Message { at: 0, text: "x".into() })), "isn't a message");
    has(rig.finish().answer(), "**5**");
}
