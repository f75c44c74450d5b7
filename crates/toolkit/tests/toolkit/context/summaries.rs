//! Summaries: when they are written, and what becomes of them.

use std::rc::Rc;

use futures::channel::oneshot;

use super::rig::*;

/// A run that has ended while its early summary waits for the gate.
fn summarising() -> (Rig, oneshot::Sender<()>) {
    let (rig, (open, gate)) = (Rig::at(8192, "summary"), oneshot::channel());
    rig.server.gate.replace(Some(gate));
    rig.reads(5, ENGLISH, 3000);
    assert_eq!((rig.server.summaries.borrow().len(), rig.changes().len()), (1, 0));
    (rig, open)
}

#[test]
fn an_early_summary_delays_no_answer_and_is_used_by_the_next_model_call() {
    let (rig, open) = summarising();
    drop(open);
    rig.pool.borrow_mut().run_until_stalled();
    rig.run("More.", []);
    assert!(rig.sends("[From the program, not the user]") && rig.sends("Goal: read") && !rig.sends("Page 0."));
    let (id, change) = rig.turns()[5].context[0].clone();
    assert!(change.after < change.before && !change.by_user && id < rig.turns()[6].id.unwrap());

    let own: u64 = rig.turns().iter().map(|turn| turn.plan.reply.usage.unwrap().input).sum();
    let (totals, usage) = (rig.view().totals, change.usage.unwrap());
    assert_eq!(totals.usage.unwrap().input, own + usage.input);
    assert_eq!(totals.cost.unwrap().round() as u64, own + usage.input + totals.usage.unwrap().output);
}

#[test]
fn a_fork_from_before_its_messages_does_not_get_the_summary() {
    let (rig, open) = summarising();
    drop(open);
    rig.pool.borrow_mut().run_until_stalled();
    rig.log.checkout(rig.turns()[1].id.map(|id| id - 1));
    rig.run("Instead.", []);
    assert!(rig.changes().is_empty() && rig.sends("Page 0."));
}

#[test]
fn stop_ends_the_wait_for_a_summary_and_its_request() {
    let (rig, open) = summarising();
    rig.server.turns.replace((0..9).map(|number| vec![read(number, ENGLISH, 3000)]).collect());
    let mut run = Box::pin(rig.agent.run(&rig.log, Some(Input::new("More.", Via::Prompt)), &rig.control));
    (0..200).for_each(|_| assert!(futures::FutureExt::now_or_never(&mut run).is_none()));
    rig.control.abort();
    rig.wait(run);
    rig.pool.borrow_mut().run_until_stalled();
    assert!(open.is_canceled() && rig.changes().is_empty());
    assert_eq!((rig.view().end().unwrap().status, rig.run("Go on.", []).status), (Status::Stopped, Status::Done));
}

#[test]
fn a_failed_summary_drops_nothing_and_the_next_one_sees_what_was_cleared() {
    for failure in [(500, "Down."), (200, " "), (200, "<think>Hmm")] {
        let rig = Rig::at(8192, "summary");
        let working = rig.server.summary.replace((failure.0, failure.1.into()));
        rig.reads(12, ENGLISH, 3000);
        assert!(rig.changes()[0].failure.is_some() && rig.changes().iter().all(|change| change.older == 0));
        assert!(rig.server.refused.get() == 0 && rig.sends(r#"\"page\":0"#));
        assert!(rig.wait(rig.keeper.compact(&rig.log)).unwrap_err().contains("nothing was changed"));
        rig.server.summary.replace(working);
        rig.server.summaries.take();
        rig.wait(rig.keeper.compact(&rig.log)).unwrap();
        assert!(rig.server.summaries.borrow()[0].to_string().contains("Page 0."));
    }
}

#[test]
fn a_summary_can_be_asked_for_and_edited_and_the_next_one_updates_it() {
    let rig = Rig::new(1 << 20, setup(json!({"strategy": "none", "headings": ["Orders", "Promises"]})), "native");
    assert!(rig.wait(rig.keeper.compact(&rig.log)).is_err() && rig.keeper.edit_summary(&rig.log, "x").is_err());
    rig.reads(6, ENGLISH, 1000);
    rig.wait(rig.keeper.compact(&rig.log)).unwrap();
    assert_eq!(rig.keeper.summary(&rig.log).as_deref(), Some("Goal: read the pages."));
    rig.keeper.edit_summary(&rig.log, "The code is 4711.").unwrap();
    rig.reads(6, ENGLISH, 1000);
    assert!(rig.sends("4711") && !rig.sends("Goal:"));
    rig.wait(rig.keeper.compact(&rig.log)).unwrap();
    let request = rig.server.summaries.borrow()[1].to_string();
    assert!(request.contains("so far:\\nThe code is 4711.") && request.contains("headings: Orders, Promises."));
    assert!(rig.changes().iter().all(|change| change.by_user) && rig.changes()[1].title() == "Summary edited");
}

#[test]
fn a_summariser_with_a_smaller_window_reads_everything_in_parts() {
    for window in [Some(1024u64), None] {
        let small = Rc::new(Server::new(1024));
        let summariser = Some((model(&small, "small"), Box::new(move || window) as Window));
        let rig = Rig::new(1 << 20, Setup { summariser, ..Setup::default() }, "native");
        rig.reads(20, CHINESE, 2000);
        rig.wait(rig.keeper.compact(&rig.log)).unwrap();
        let part = |request: &Value| {
            let text = content(&messages(request)[1]).split_once("The new messages:\n").unwrap().1;
            text.strip_suffix("\nWrite the updated summary.").unwrap().to_owned()
        };
        let read: String = small.summaries.borrow().iter().map(part).collect();
        assert!((0..rig.changes()[0].older - 1).all(|number| read.contains(&page(number, CHINESE, 2000))));
        assert!(rig.changes()[0].model.ends_with("small") && (small.refused.get() == 0) == window.is_some());
    }
}
