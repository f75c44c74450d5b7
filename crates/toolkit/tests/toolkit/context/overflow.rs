//! A refusal teaches the window, and is tried again once.

use std::cell::Cell;
use std::rc::Rc;

use super::rig::*;

#[test]
fn an_unknown_window_is_learned_from_one_refusal_and_known_after_a_reload() {
    for (index, refusal) in [
        "This model's maximum context length is {window} tokens. However, you requested 9000 tokens (8500 in the messages).",
        "request (9031 tokens) exceeds the available context size ({window} tokens), try increasing it",
        "prompt is too long: 9333 tokens > {window} maximum",
        "The input token count (9074) exceeds the maximum number of tokens allowed ({window}).",
        "Your input exceeds the context window of this model.",
    ].into_iter().enumerate() {
        let new = || Rig::new(8192, setup(json!({"strategy": STRATEGIES[index % 3]})), "native");
        let (rig, mut reloaded) = (new(), new());
        rig.server.refusal.set(refusal);
        rig.reads(40, ENGLISH, 3000);
        let failed: Vec<_> = rig.turns().into_iter().filter(|turn| turn.plan.reply.error.is_some()).collect();
        assert!(failed.len() == 1 && failed[0].context[0].1.overflow, "{refusal}");
        assert_eq!(failed[0].reflect.unwrap().window == Some(8192), refusal.contains("{window}"));
        reloaded.load(&rig);
        reloaded.reads(20, ENGLISH, 3000);
        assert_eq!(reloaded.server.refused.get(), 0);
    }
}

#[test]
fn a_window_that_arrives_late_is_used() {
    let window = Rc::new(Cell::new(None));
    let known = window.clone();
    let rig = Rig::new(8192, Setup { window: Some(Box::new(move || known.get())), ..Setup::default() }, "native");
    rig.reads(3, ENGLISH, 3000);
    window.set(Some(8192));
    rig.reads(30, ENGLISH, 3000);
    assert_eq!(rig.server.refused.get(), 0);
}

#[test]
fn a_service_that_counts_high_and_sends_no_counts_is_learned_from_its_refusals() {
    for strategy in STRATEGIES {
        let rig = Rig::at(8192, strategy);
        rig.server.count.set(CHARACTERS);
        rig.server.sends_usage.set(false);
        rig.reads(60, ENGLISH, 12_000);
        assert!(rig.server.refused.get() <= 3, "{strategy}: {}", rig.server.refused.get());
    }
}

#[test]
fn a_first_result_far_over_an_unknown_window_is_cut_for_the_retry() {
    let rig = Rig::new(2048, Setup::default(), "native");
    rig.reads(5, CHINESE, 200_000);
    assert_eq!(rig.server.refused.get(), 1);
}

#[test]
fn a_second_refusal_ends_the_run_and_a_shorter_request_then_works() {
    let rig = Rig::at(4096, "summary");
    rig.reads(3, ENGLISH, 1000);
    assert_eq!(rig.run(&ENGLISH.repeat(400), []).error.unwrap().kind, ErrorKind::ContextOverflow);
    assert_eq!(rig.turns().iter().filter(|turn| turn.plan.reply.error.is_some()).count(), 2);
    assert_eq!(rig.run("Never mind.", []).status, Status::Done);
}

#[test]
fn with_no_strategy_a_refusal_ends_the_run() {
    let rig = Rig::at(4096, "none");
    let end = rig.run("Go.", (0..30).map(|number| vec![read(number, ENGLISH, 1000)]));
    assert_eq!(
        (end.error.unwrap().kind, rig.server.refused.get(), rig.changes()),
        (ErrorKind::ContextOverflow, 1, vec![])
    );
}

#[test]
fn an_injected_overflow_compacts_but_teaches_no_window() {
    let rig = Rig::new(1 << 20, Setup::default(), "native");
    rig.reads(8, ENGLISH, 1000);
    rig.log.checkout(rig.turns()[8].id.map(|id| id - 1));
    let mut plan = Plan { by_user: true, ..Plan::default() };
    rig.agent.fail(&mut plan, Failure::new(ErrorKind::ContextOverflow, "Injected."), &rig.log);
    rig.log.append(Body::Plan(Box::new(plan)));
    rig.wait(rig.agent.run(&rig.log, None, &rig.control));
    assert!(rig.view().answer() == "Done." && !rig.sends("Page 0."));
    assert_eq!(rig.turns().pop().unwrap().reflect.unwrap().window, None);
}
