//! Dropping and clearing.

use super::rig::*;

#[test]
fn a_window_of_messages_keeps_the_last_ones_and_the_request() {
    let rig = Rig::new(1 << 20, setup(json!({"strategy": "window", "messages": 3})), "native");
    rig.reads(9, ENGLISH, 100);
    assert!(rig.sends("Read the pages.") && rig.sends("Page 6.") && !rig.sends("Page 5."));
    assert_eq!(rig.changes()[0].title(), "Dropped 1 message");
}

#[test]
fn tokens_and_the_output_cap_lower_what_is_sent() {
    let capped = Setup { max_tokens: Some(2000), ..setup(json!({"strategy": "window", "window": 4000})) };
    for setup in [setup(json!({"strategy": "window", "tokens": 2000})), capped] {
        let rig = Rig::new(1 << 20, setup, "native");
        rig.reads(30, ENGLISH, 1000);
        assert!((1500..=2000).contains(rig.server.counts.borrow().iter().max().unwrap()));
    }
}

#[test]
fn clearing_keeps_the_calls_and_a_cleared_result_can_be_read_again() {
    let rig = Rig::at(4096, "clear");
    rig.reads(8, ENGLISH, 1500);
    assert!(rig.sends(r#"\"page\":0"#) && !rig.sends("Page 0.") && rig.sends("Read a cut result"));
    let id = id_in(&rig.changes()[0].cuts[0].text).to_owned();
    rig.run("Again.", [vec![("read_result", json!({"id": id}))]]);
    assert!(rig.sends(&page(0, ENGLISH, 1500)));
}

#[test]
fn a_prompt_and_its_steering_stay_until_the_next_request() {
    for strategy in STRATEGIES {
        let rig = Rig::at(2048, strategy);
        rig.log.append(Body::Queued(Input::new("Be quick.", Via::Steer)));
        rig.reads(40, ENGLISH, 1000);
        assert!(rig.sends("Read the pages.") && rig.sends("Be quick."));
        rig.run("Now these.", (0..40).map(|number| vec![read(number, ENGLISH, 1000)]));
        assert!(rig.sends("Now these.") && !rig.sends("Read the pages.") && !rig.sends("Be quick."));
    }
}

#[test]
fn a_reply_that_fills_the_window_goes_with_its_result() {
    for strategy in STRATEGIES {
        let rig = Rig::at(4096, strategy);
        let end = rig.run("Go.", [vec![("invented", json!({"text": ENGLISH.repeat(400)}))]]);
        assert_eq!((end.status, rig.server.refused.get()), (Status::Done, 0), "{strategy}");
    }
}
