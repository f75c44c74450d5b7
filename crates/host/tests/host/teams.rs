//! A sub-agent's writes happen once, and only when allowed.

use protocol::*;
use serde_json::json;

use crate::rig::*;

/// Paused inside the clerk, who has paid and asks before shipping.
fn paused() -> Rig {
    let (mut boss, mut clerk) = (shop(), shop());
    clerk["name"] = "clerk".into();
    clerk["tools"][0] = json!({"name": "ship", "http": {"method": "POST", "url": "https://shop.example/ship"}});
    boss["tools"] = json!([{"agent": clerk}]);
    let mut rig = Rig::new(boss);
    rig.network.call(&[("clerk", json!({"task": "Order it."}))]);
    rig.network.call(&[("pay", json!({})), ("ship", json!({}))]);
    rig.say("Go.");
    assert!(matches!(rig.pause(), Pause::Approval { tool, .. } if tool == "ship"));
    rig
}

#[test]
fn a_steer_leaves_a_half_done_sub_agent_with_an_unknown_outcome() {
    let mut rig = paused();
    rig.network.say("Stopped.");
    rig.run(send("Wait.", Via::Steer));
    assert_eq!(rig.result(0, 0).fault, Some(Fault::Interrupted));
    assert_eq!((rig.network.count("/pay"), rig.network.count("/ship")), (1, 0));
}

#[test]
fn after_a_reload_a_sub_agent_goes_on_without_repeating_its_write() {
    let mut rig = paused().reloaded();
    rig.network.answer(200, "ok");
    rig.network.say("Shipped.");
    rig.network.say("Done.");
    rig.run(Command::Continue).allow();
    assert_eq!((rig.result(0, 0).text.as_str(), rig.answer()), ("Shipped.", "Done."));
    assert_eq!((rig.network.count("/pay"), rig.network.count("/ship")), (0, 1));
    rig.replays();
}

#[test]
fn a_note_during_a_sub_agents_pause_keeps_its_later_steps_its_own() {
    let mut rig = paused();
    rig.network.say("Not shipped.");
    rig.network.say("Done.");
    rig.run(Command::Note("Hm.".into())).deny();
    let turns = rig.shown.view.rows.iter().filter(|row| row.turn().is_some());
    assert_eq!(turns.map(|row| row.member.is_some()).collect::<Vec<_>>(), [false, true, true, false]);
}
