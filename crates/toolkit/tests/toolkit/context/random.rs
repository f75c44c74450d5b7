//! Random conversations, with forks, reloads and failing summaries, keep the invariants.

use std::rc::Rc;

use agent::{Branch, Message};

use super::rig::*;

#[test]
fn any_conversation_fits_keeps_its_request_and_is_a_function_of_its_branch() {
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (window, count) = (random.usize(2048..9000), [THIRDS, WORDS, CJK_BYTES][random.usize(..3)]);
        let (strategy, protocol, usage) = (STRATEGIES[random.usize(..3)], PROTOCOLS[random.usize(..3)], random.bool());
        let new = || {
            let rig = Rig::new(window, setup(json!({"window": window, "strategy": strategy})), protocol);
            rig.server.count.set(count);
            rig.server.sends_usage.set(usage);
            rig
        };
        let (mut rig, mut ends) = (new(), vec![None]);
        for run in 0..8 {
            match random.usize(..6) {
                0 => rig.log.checkout(ends[random.usize(..ends.len())]),
                1 => _ = rig.wait(rig.keeper.compact(&rig.log)),
                2 => _ = rig.keeper.edit_summary(&rig.log, "Edited."),
                3 if rig.log.branch().leaf.is_some() => {
                    let old = std::mem::replace(&mut rig, new());
                    rig.load(&old);
                }
                _ => {}
            }
            rig.server.summary.replace((if run == 2 { 500 } else { 200 }, CHINESE.repeat(random.usize(1..99))));
            let prompt = format!("Request {run}. {}", TEXTS[random.usize(..3)].repeat(random.usize(..5)));
            let mut number = 0;
            let mut call = |random: &mut fastrand::Rng| {
                number += 1;
                read(number, TEXTS[random.usize(..3)], 30_000 >> random.usize(..9))
            };
            let turns: Vec<Vec<_>> =
                (0..random.usize(..6)).map(|_| (0..random.usize(1..4)).map(|_| call(&mut random)).collect()).collect();
            let before = rig.log.branch().messages.clone();
            rig.server.plans.take();
            assert_eq!((rig.run(&prompt, turns).status, rig.server.refused.get()), (Status::Done, 0), "seed {seed}");
            ends.push(rig.log.branch().leaf);

            for request in rig.server.plans.borrow().iter() {
                assert!(content(&messages(request)[0]).starts_with("Read what you are asked to."));
                assert!(messages(request).iter().any(|message| content(message) == prompt), "seed {seed}");
            }
            let is_turn = |message: &&Rc<Message>| matches!(***message, Message::Turn(_));
            for message in rig.log.branch().messages.iter().filter(is_turn) {
                let has_calls = matches!(&**message, Message::Turn(turn) if !turn.calls.is_empty());
                assert!(!has_calls || before.iter().all(|old| old != message || Rc::ptr_eq(old, message)));
            }
            let (sent, last) = (rig.sent(), rig.turns().pop().unwrap().id.unwrap());
            let folded = Branch::of(agent::path(&rig.log.entries(), Some(last - 1))).messages;
            rig.wait(rig.agent.sample(folded)).unwrap();
            assert_eq!(rig.sent(), sent, "seed {seed}");
        }
    }
}
