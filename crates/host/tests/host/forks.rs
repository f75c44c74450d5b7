use protocol::*;

use crate::rig::*;

fn calculated() -> Rig {
    let mut rig = Rig::new(CALCULATOR);
    rig.say("calculate 2 + 3");
    rig
}

#[test]
fn each_edit_of_a_past_step_forks_and_the_old_branch_stays() {
    let at = calculated().plan(0);
    for (edit, label, answer) in [
        (Edit::Message { at: at - 1, text: "calculate 4 + 4".into() }, "Message: calculate 4 + 4", "**8**"),
        (Edit::Agent { at: Some(at), instructions: Some("Be brief.".into()), model: None }, "Instructions", "**5**"),
        (Edit::Reply { at: Some(at), text: "Five.".into(), calls: vec![] }, "Reply: Five.", "Five."),
        (Edit::Fault { at: Some(at), kind: ErrorKind::Overloaded }, "Fault", "**5**"),
        (Edit::Arguments { at, call: 0, text: r#"{"expression":"3*3"}"#.into() }, "Arguments", "**9**"),
        (Edit::Result { at, call: 0, result: Observation::ok("6") }, "Result: 6", "**6**"),
    ] {
        let mut rig = calculated();
        let (original, seen) = (rig.shown.entries.clone(), rig.shown.events.len());
        has(rig.edit(edit).answer(), answer);
        let is_news = |event: &&Event| !matches!(event, Event::Entry(_));
        let news: Vec<_> = rig.shown.events[seen..].iter().filter(is_news).collect();
        assert!(matches!(news[..], [Event::Opened(_), Event::Branches(_), Event::State(State::Running), ..]));

        let [old, new] = rig.shown.tree.branches.clone().try_into().unwrap();
        has(&new.label, label);
        assert_eq!((new.current, new.depth, Some(new.leaf)), (true, 1, rig.shown.view.leaf));
        assert!(matches!(rig.shown.tree.forks[..], [(_, 2)]));
        rig.replays();
        assert_eq!(rig.run(Command::Checkout { leaf: old.leaf, summary: false }).shown.entries, original);
        assert_eq!(rig.reloaded().shown.entries, original);
    }
}

#[test]
fn an_edited_message_is_marked() {
    let mut rig = calculated();
    rig.edit(Edit::Message { at: 2, text: "hello".into() });
    assert!(matches!(&rig.shown.view.rows[0].kind, RowKind::User(input) if input.edited));
}

#[test]
fn arguments_that_do_not_fit_make_no_fork() {
    let mut rig = calculated();
    let at = rig.plan(0);
    has(&rig.refused(Command::Edit(Edit::Arguments { at, call: 0, text: "{".into() })), "valid JSON");
    has(&rig.refused(Command::Edit(Edit::Arguments { at, call: 1, text: "{}".into() })), "no such call");
}

#[test]
fn a_fork_keeps_the_turns_other_calls_and_asks_before_it_repeats_a_write() {
    let mut rig = Rig::new(shop());
    rig.network.call(&[("look", serde_json::json!({})), ("pay", serde_json::json!({}))]);
    rig.network.answer(200, "paid");
    rig.network.say("Done.");
    rig.network.say("Done again.");
    let at = rig.say("Buy it.").plan(0);
    assert_eq!(rig.edit(Edit::Result { at, call: 0, result: Observation::ok("sold out") }).answer(), "Done again.");
    assert_eq!((rig.result(0, 1).text.as_str(), rig.network.count("/pay")), ("paid", 1));

    rig.edit(Edit::Arguments { at, call: 1, text: r#"{"twice":true}"#.into() });
    assert!(matches!(rig.pause(), Pause::Approval { call: 1, repeat: true, .. }));
    assert_eq!((rig.reloaded().pause(), rig.network.count("/pay")), (rig.pause(), 1));
    assert_eq!(rig.result(0, 0).text, "sold out");
    rig.replays();
}

#[test]
fn a_fork_during_a_run_leaves_that_run_to_be_continued() {
    let mut rig = Rig::new(CALCULATOR);
    rig.post(send("calculate 2 + 3", Via::Prompt)).tick();
    has(rig.edit(Edit::Message { at: 2, text: "calculate 1 + 1".into() }).answer(), "**2**");
    assert_eq!(rig.run(Command::Checkout { leaf: 2, summary: false }).pause(), Pause::Left);
    has(rig.run(Command::Continue).answer(), "**5**");
    rig.replays();
}

#[test]
fn leaving_a_branch_can_carry_a_summary_of_it() {
    let mut rig = calculated();
    let (at, leaf) = (rig.plan(0), rig.shown.view.leaf.unwrap());
    rig.edit(Edit::Arguments { at, call: 0, text: r#"{"expression":"6*7"}"#.into() });
    rig.run(Command::Checkout { leaf, summary: true });
    let Body::Recall(recall) = &rig.shown.entries.last().unwrap().body else { panic!("no summary") };
    has(&recall.text, r#"calculator {"expression":"6*7"} returned: 42"#);
    assert!(!recall.text.contains("2 + 3"));
    has(&rig.say("hello").last_request(), "returned: 42");
    rig.replays();
}

#[test]
fn a_fork_from_a_dry_run_is_one_too() {
    let mut rig = Rig::new(shop());
    rig.network.say("Hello.");
    let (plan, mut dry) = (rig.say("Hi.").plan(0), shop());
    dry["dry_run"] = true.into();
    rig.edit(Edit::File(dry)).network.say("Refused.");
    let calls = vec![Call { id: "a".into(), name: "pay".into(), arguments: "{}".into() }];
    rig.edit(Edit::Reply { at: Some(plan), text: String::new(), calls });
    assert_eq!((rig.result(0, 0).fault, rig.network.count("/pay")), (Some(Fault::Blocked), 0));
}
