//! A long run of large results finishes on a small window, and no request is refused.

use super::rig::*;

fn assert_finishes(turns: usize, strategy: &str, protocol: &str, texts: &[&str], count: Count, sends_usage: bool) {
    let rig = Rig::new(8192, setup(json!({"window": 8192, "strategy": strategy})), protocol);
    rig.server.count.set(count);
    rig.server.sends_usage.set(sends_usage);
    rig.server.summary.borrow_mut().1 = texts[0].repeat(200);
    let end = rig.run("Read the pages.", (0..turns).map(|n| vec![read(n, texts[n / 7 % texts.len()], 12_000)]));
    let case = format!("{strategy} {protocol} {texts:?} {} {sends_usage}", count("ab 字 cdefgh"));
    assert_eq!((end.status, rig.server.refused.get()), (Status::Done, 0), "{case}");
    let plans = rig.server.plans.borrow();
    assert_eq!(plans.len(), turns + 1);
    for (turn, request) in plans.iter().enumerate().skip(1) {
        let all = messages(request);
        assert!(all.iter().any(|message| content(message) == "Read the pages."), "{case}");
        assert!(content(&all[all.len() - 1]).contains(&format!("End of {}.", turn - 1)), "{case}");
    }
}

fn five_hundred_turns(strategy: &str) {
    let counts = [THIRDS, CHARACTERS, WORDS];
    for (index, protocol) in PROTOCOLS.into_iter().enumerate() {
        assert_finishes(500, strategy, protocol, &[ENGLISH], counts[index], true);
        assert_finishes(500, strategy, protocol, &[CHINESE], counts[(index + 1) % 3], true);
    }
}

#[test]
fn five_hundred_turns_are_summarised() {
    five_hundred_turns("summary");
}

#[test]
fn five_hundred_turns_slide_through_a_window() {
    five_hundred_turns("window");
}

#[test]
fn five_hundred_turns_are_cleared() {
    five_hundred_turns("clear");
}

#[test]
fn however_the_service_counts_and_the_language_changes() {
    for (count, sends_usage) in [THIRDS, WORDS, CJK_BYTES].into_iter().flat_map(|it| [(it, true), (it, false)]) {
        for (strategy, protocol) in STRATEGIES.into_iter().flat_map(|it| PROTOCOLS.map(|protocol| (it, protocol))) {
            assert_finishes(36, strategy, protocol, &[ENGLISH, CHINESE, JSON], count, sends_usage);
        }
    }
}

#[test]
fn in_a_huge_window_nothing_is_compacted_and_each_request_extends_the_last() {
    let rig = Rig::at(100_000_000, "summary");
    rig.reads(40, ENGLISH, 20_000);
    assert!(rig.changes().is_empty() && rig.server.summaries.borrow().is_empty());
    assert!(rig.server.plans.borrow().windows(2).all(|two| messages(&two[1]).starts_with(messages(&two[0]))));
}

#[test]
fn reflect_shows_about_the_size_that_is_sent_next() {
    for strategy in STRATEGIES {
        let rig = Rig::at(8192, strategy);
        rig.reads(40, ENGLISH, 3000);
        for (turn, next) in rig.turns().iter().zip(&rig.server.counts.borrow()[1..]) {
            let Reflect { tokens, window } = turn.reflect.unwrap();
            assert!(window == Some(8192) && tokens.abs_diff(*next as u64) < 400, "{strategy}: {tokens}, {next}");
        }
    }
}
