use std::rc::Rc;

use loopscope_host::World;
use protocol::*;
use serde_json::json;

use crate::rig::*;

/// A run that is waiting for the response to its write.
fn paying() -> Rig {
    let mut rig = Rig::new(shop());
    rig.network.call(&[("pay", json!({}))]);
    assert_eq!(rig.post(send("Buy it.", Via::Prompt)).network.count("/pay"), 1);
    rig
}

fn reopen(rig: &Rig, source: &str, model: Option<&str>) -> Rig {
    let mut again = Rig::on(rig.store.clone());
    again.post(Command::New(protocol::Start {
        source: source.into(),
        model: model.map(Into::into),
        edited: None,
        reopen: Some(rig.id()),
        ..Default::default()
    }));
    again
}

#[test]
fn a_conversation_is_stored_only_once_it_has_a_message() {
    let mut rig = Rig::new(CALCULATOR);
    rig.run(Command::Note("first".into())).ask::<()>(Query::Flush);
    assert!(rig.store.files.borrow().is_empty());
    assert_eq!(rig.say("hello").export(), rig.stored());
}

#[test]
fn a_write_cut_off_by_a_crash_is_not_repeated_and_the_next_request_is_valid() {
    for command in [Command::Continue, send("Well?", Via::FollowUp)] {
        let mut rig = paying().reloaded();
        assert_eq!(rig.pause(), Pause::Left);
        rig.network.say("I can't tell.");
        assert_eq!(rig.run(command).answer(), "I can't tell.");
        assert_eq!((rig.result(0, 0).fault, rig.network.count("/pay")), (Some(Fault::Interrupted), 0));
        let request: serde_json::Value = serde_json::from_str(&rig.network.last().body).unwrap();
        assert_eq!(request["messages"][1]["tool_calls"][0]["id"], "c0");
        assert_eq!(request["messages"][2]["tool_call_id"], "c0");
        rig.replays();
    }
}

#[test]
fn an_approval_is_asked_again_after_a_reload_and_a_new_message_closes_its_run() {
    let mut first = Rig::new(ORDERS);
    let mut rig = first.say(LATE).reloaded();
    assert_eq!(rig.pause(), first.pause());
    has(rig.say("Where is SF125?").answer(), "packing");
    assert_eq!(rig.result(1, 0).fault, Some(Fault::Skipped));
}

#[test]
fn of_two_tabs_the_second_to_write_is_told_and_makes_no_write() {
    let mut first = Rig::new(ORDERS);
    let mut second = first.say(LATE).reloaded();
    first.allow();
    second.allow();
    assert_eq!(second.shown.unstored, ["Another tab changed this conversation."]);
    assert_eq!(second.result(1, 0).fault, Some(Fault::Blocked));
    assert_eq!(first.reloaded().shown.entries, first.shown.entries);
    second.replays();
}

#[test]
fn a_full_store_is_said_at_once_and_the_export_is_whole() {
    let mut rig = Rig::new(ORDERS);
    rig.store.full.set(true);
    assert_eq!(rig.post(send(LATE, Via::Prompt)).shown.unstored, ["The disk is full."]);
    // None of it is stored, so no reload can repeat the write.
    has(rig.finish().allow().answer(), "emailed");
    assert_eq!(rig.try_ask::<()>(Query::Flush), Err("The disk is full.".into()));
    assert_eq!(rig.shown.unstored.len(), 1);
    rig.replays();
}

/// A server's database that is away.
struct Away;

#[async_trait::async_trait(?Send)]
impl world::Store for Away {
    fn is_required(&self) -> bool {
        true
    }
    async fn append(&self, _: &str, _: u64, _: world::Lines) -> Result<u64, String> {
        Err("It is away.".into())
    }
    async fn entries(&self, _: &str) -> Result<Option<(String, u64)>, String> {
        Err("It is away.".into())
    }
    async fn wires(&self, _: &str) -> Result<String, String> {
        Err("It is away.".into())
    }
    async fn list(&self) -> Result<Vec<(String, String, Option<String>)>, String> {
        Err("It is away.".into())
    }
    async fn rename(&self, _: &str, _: &str) -> Result<(), String> {
        Err("It is away.".into())
    }
    async fn delete(&self, _: &str) -> Result<(), String> {
        Err("It is away.".into())
    }
}

#[test]
fn where_the_store_is_required_not_even_a_first_write_is_made_without_it() {
    let mut rig = Rig::with(Rc::default(), |world| World { store: Some(Rc::new(Away)), ..world });
    rig.run(Command::New(Start::of(ORDERS))).say("Cancel order SF125.").allow();
    assert_eq!(rig.result(0, 0).fault, Some(Fault::Blocked));
}

#[test]
fn only_a_write_waits_for_the_store() {
    let mut rig = Rig::new(ORDERS);
    rig.store.stuck.set(true);
    has(rig.say("Where is SF123?").answer(), "delivered");
    rig.say("Cancel order SF125.").allow();
    assert_eq!((&rig.turns()[2].calls[0].end, &rig.shown.state), (&None, &State::Running));
    assert_eq!(rig.post(Command::Abort).status(), Status::Stopped);
}

#[test]
fn a_torn_last_line_is_reported_once_and_never_overwritten() {
    let mut first = Rig::new(CALCULATOR);
    let (id, whole) = (first.id(), first.say("hello").stored());
    for cut in [r#"{"id":6,"par"#, r#"{"wire":6,"ba"#, "{\"id\":6\n{\"to"] {
        first.store.put(&id, whole.clone() + cut);
        let mut rig = Rig::on(first.store.clone());
        has(&rig.post(Command::Open(id.clone())).shown.problems.pop().unwrap(), "cut short");
        assert_eq!(rig.store.text(&id), format!("{whole}{cut}\n{{\"torn\":true}}\n"));
        assert_eq!(rig.say("calculate 2 + 3").reloaded().shown.entries, rig.shown.entries);
    }
}

#[test]
fn a_newer_version_is_refused_and_left_as_it_is() {
    let mut first = Rig::new(CALCULATOR);
    let newer = first.say("hello").export().replace("{\"loopscope\":1", "{\"loopscope\":2");
    first.store.put(&first.id(), &newer);
    let mut rig = reopen(&first, CALCULATOR, None);
    has(rig.shown.opened.read_only.as_ref().unwrap(), "newer Loopscope");
    has(&rig.refused(send("hello", Via::Prompt)), "can only be read");
    has(&rig.refused(Command::Open(first.id())), "version 2");
    has(&rig.refused(Command::Import(newer.clone())), "version 2");
    rig.run(Command::New(Start::of(CALCULATOR)));
    assert_eq!(rig.ask::<String>(Query::Export(Some(first.id()))), newer);
    assert_eq!(rig.store.text(&first.id()), newer);
}

#[test]
fn damage_in_the_middle_opens_what_comes_before_it_to_be_read() {
    let mut first = Rig::new(CALCULATOR);
    let damaged = first.say("calculate 2 + 3").export().replace("{\"id\":4,", "#");
    first.store.put(&first.id(), &damaged);
    let mut rig = first.reloaded();
    has(rig.shown.opened.read_only.as_ref().unwrap(), "Line 6 is damaged");
    assert_eq!(rig.shown.entries, first.shown.entries[..4]);
    has(&rig.refused(Command::Continue), "can only be read");
    assert_eq!((rig.export(), rig.store.text(&first.id())), (damaged.clone(), damaged));
}

#[test]
fn reopening_takes_the_agent_file_only_if_it_changed() {
    let mut first = Rig::new(CALCULATOR);
    first.say("hello").edit(Edit::Agent { at: None, instructions: Some("Edited.".into()), model: None });
    assert_eq!(reopen(&first, CALCULATOR, Some("ollama/x")).shown.entries, first.shown.entries);
    let changed = reopen(&first, &CALCULATOR.replace("Use the", "Prefer the"), Some("ollama/x"));
    assert_eq!((changed.id(), changed.shown.view.agent.model.as_str()), (first.id(), "ollama/x"));
    assert_eq!(changed.shown.entries.len(), first.shown.entries.len() + 1);
}

#[test]
fn opening_the_running_conversation_loses_nothing() {
    let mut rig = Rig::new(CALCULATOR);
    rig.post(send("calculate 2 + 3", Via::Prompt)).tick();
    assert_eq!(rig.run(Command::Open(rig.id())).pause(), Pause::Left);
    assert_eq!(rig.turns()[0].plan.reply.thinking, "The ");
    has(rig.run(Command::Continue).answer(), "**5**");
    assert_eq!(rig.shown.unstored, [""; 0]);
}

#[test]
fn wires_are_read_once_and_only_when_asked_for() {
    let mut first = Rig::new(CALCULATOR);
    let request = first.say("calculate 2 + 3").last_request();
    let mut rig = first.reloaded();
    assert_eq!(rig.say("hello").store.wire_reads.get(), 0);
    assert_eq!(rig.ask::<Exchange>(Query::Wire(rig.plan(1))).request, request);
    rig.replays();
    assert_eq!(rig.store.wire_reads.get(), 1);
}

#[test]
fn history_lists_searches_renames_and_deletes() {
    let mut rig = Rig::new(WEATHER);
    let oslo = rig.say("What should I wear\nin Oslo?").id();
    rig.run(Command::New(Start::of(CALCULATOR))).say("calculate 2 + 3");
    let titles = |rig: &mut Rig, text: &str| {
        rig.ask::<Vec<Stored>>(Query::History(text.into())).into_iter().map(|it| it.title).collect::<Vec<_>>()
    };
    assert_eq!(titles(&mut rig, ""), ["calculate 2 + 3", "What should I wear in Oslo?"]);
    rig.run(Command::Rename(oslo, "Norway".into()));
    assert_eq!([titles(&mut rig, "WARM coat"), titles(&mut rig, "norw")], [["Norway"]; 2]);
    assert_eq!(titles(&mut rig, "run_start"), [""; 0]);
    rig.run(Command::Delete(rig.id())).say("hello");
    assert_eq!(titles(&mut rig, ""), ["hello", "Norway"]);
}

#[test]
fn a_store_that_cannot_be_read_gives_a_warning_and_a_new_conversation() {
    let mut first = Rig::new(CALCULATOR);
    first.say("hello").store.unavailable.set(true);
    let rig = reopen(&first, CALCULATOR, None);
    assert!(matches!(rig.shown.events[..], [Event::Opened(_), Event::Entry(_), Event::Problem(_), Event::State(_)]));
    assert_ne!(rig.id(), first.id());
}
