use protocol::*;

use crate::rig::*;

#[test]
fn the_calculator_steered_and_followed_up_gives_70() {
    for [prompt, steer, follow_up] in
        [["calculate 2 + 3", "2 + 5", "multiply by 10"], ["计算 2 + 3", "改成计算 2 + 5", "最后把答案乘以 10"]]
    {
        let mut rig = Rig::new(CALCULATOR);
        rig.post(send(prompt, Via::Prompt)).tick();
        rig.post(send(steer, Via::Steer)).run(send(follow_up, Via::FollowUp));
        has(rig.answer(), "**70**");
        assert_eq!(rig.result(0, 0).fault, Some(Fault::Skipped));
        assert_eq!(rig.shown.state, State::Idle);
        rig.replays();
    }
}

#[test]
fn a_late_order_leads_to_an_email_once_it_is_allowed() {
    let mut rig = Rig::new(ORDERS);
    assert!(matches!(rig.say(LATE).pause(), Pause::Approval { tool, repeat: false, .. } if tool == "send_email"));
    has(rig.allow().answer(), "emailed an apology to customer124@example.com");
    assert_eq!(rig.network.count(""), 0);
    rig.replays();
}

#[test]
fn the_weather_example_advises_in_each_protocol() {
    for protocol in ["native", "json", "react"] {
        let mut rig = Rig::new(format!("{WEATHER}\nprotocol: {protocol}"));
        has(rig.say("What should I wear in Oslo today?").answer(), "a warm coat");
        assert!(rig.shown.view.agent.scripted);
        assert_eq!(rig.last_request().contains("- think:"), protocol == "json");
        rig.replays();
    }
}

#[test]
fn a_snapshot_is_opened_then_entries_then_a_state() {
    let mut rig = Rig::new(CALCULATOR);
    assert!(matches!(rig.shown.events[..], [Event::Opened(_), Event::Entry(_), Event::State(State::Idle)]));
    let reloaded = rig.say("calculate 2 + 3").reloaded();
    assert_eq!(reloaded.shown.entries, rig.shown.entries);
    assert_eq!(reloaded.shown.events.len(), rig.shown.entries.len() + 2);
    assert_eq!(reloaded.shown.events.last(), Some(&Event::State(State::Idle)));
}
