use agent::planning::{Json, React};
use protocol::{Body, Delta, ErrorKind, Event, View};

use super::*;
use crate::fuzz;

fn redacting(words: &[&str], patterns: &[&str]) -> Value {
    json!({"output": {"redact": {"words": words, "patterns": patterns}}})
}

/// Runs with this reply, and returns each piece of it as it was shown.
fn stream(played: &Played, deltas: Vec<Delta>) -> Vec<String> {
    played.events.take();
    played.model.0.borrow_mut().push_back(deltas);
    played.run(Some("Go."));
    let events = played.events.borrow();
    let shown = events.iter().filter_map(|event| match event {
        Event::Delta(Delta::Text(text) | Delta::Thinking(text)) => Some(text.clone()),
        _ => None,
    });
    shown.collect()
}

fn texts(pieces: &[&str]) -> Vec<Delta> {
    pieces.iter().map(|piece| Delta::Text(piece.to_string())).collect()
}

fn letters(text: &str) -> Vec<Delta> {
    text.chars().map(|c| Delta::Text(c.into())).collect()
}

fn view(played: &Played) -> View {
    let mut view = View::default();
    played.events.borrow().iter().for_each(|event| view.apply(event.clone()));
    view
}

fn everything(played: &Played) -> String {
    format!("{:?}", played.events.borrow())
}

#[test]
fn words_match_whole_in_spaced_scripts_and_anywhere_in_cjk() {
    let played = with(redacting(&["ass", "top secret", "机密", "Ключ"], &["ＩＤ（\\d+）"]));
    stream(
        &played,
        letters("class ASS ＡＳＳ _ass_ a\u{200b}ss 是ass吗 Top\n secret 这是机密件 КЛЮЧ ключи id(１2) ass"),
    );
    assert_eq!(view(&played).answer(), "class ███ ███ _███_ ███ 是███吗 ███ 这是███件 ███ ключи ███ ███");
    assert!(everything(&played).contains("Redacted 10 matches"));
}

#[test]
fn only_what_could_still_match_is_held_back() {
    let played = with(redacting(&["secret"], &[r"\b\d{3}-\d{4}\b"]));
    let shown = stream(&played, texts(&["A sec", "ond, 555", "-12", "34", " ok 12", "x secret", "s sec"]));
    assert_eq!(shown, ["A ", "second, ", "", "", "███ ok ", "12x ", "secrets "]);
    assert_eq!(view(&played).answer(), "A second, ███ ok 12x secrets sec");
}

#[test]
fn a_blocked_reply_ends_the_run_and_its_word_is_nowhere() {
    for deltas in [letters("It is zebra, yes"), letters("It is zebra"), vec![Delta::Thinking("zebra".into())]] {
        let played = with(json!({"output": {"block": {"words": ["zebra"]}}}));
        stream(&played, deltas);
        let failure = view(&played).end().unwrap().error.clone().unwrap();
        assert_eq!(failure.kind, ErrorKind::Blocked);
        assert!(failure.message.contains("item 1 of guards.output.block.words"));
        assert!(!everything(&played).contains("zeb"));
        assert_eq!(stream(&played, texts(&["Fine."])), ["Fine."]);
    }
}

#[test]
fn a_reply_is_cut_at_its_length_in_characters() {
    let played = with(json!({"output": {"length": 3}}));
    assert_eq!(stream(&played, letters("一二三四五")).concat(), "一二三");
    assert!(view(&played).end().unwrap().reason.contains("guards.output.length"));
}

#[test]
fn the_text_protocols_are_filtered_and_still_read() {
    let mut played = guarded(redacting(&["zebra", "机密", "😀"], &[]), json!({}), true);
    played.agent.protocol = Box::new(Json::default());
    let reply = r#"{"thought":"zebra","action":"final_answer","action_input":"a\nzebra \u673a\u5bc6 \ud83d\ude00 \\"}"#;
    stream(&played, letters(reply));
    assert_eq!(view(&played).answer(), "a\n███ ███ ███ \\");
    assert!(!everything(&played).contains("zebra"));

    let mut played = with(redacting(&["zebra"], &[]));
    played.agent.protocol = Box::new(React::default());
    stream(&played, letters("Thought: zebra\nAction: Finish[A zebra]"));
    assert_eq!(view(&played).answer(), "A ███");
    assert!(!everything(&played).contains("zebra"));
}

#[test]
fn a_final_tools_answer_is_filtered_and_other_results_are_not() {
    let played = with(redacting(&["zebra"], &[]));
    let results = played.call(&[("look", json!({"text": "zebra"})), ("hand_in", json!({"text": r#"["a\nzebra"]"#}))]);
    assert_eq!((&*results[0].text, view(&played).answer()), ("zebra", r#"["a\n███"]"#));
}

#[test]
fn a_message_is_redacted_or_blocked_before_the_model_sees_it() {
    let input = json!({"length": 20, "block": {"words": ["炸弹"]}, "redact": {"patterns": [r"\d{4}"]}});
    let played = with(json!({"input": input}));
    for (message, reason) in [("做炸弹吗", "holds \"炸弹\""), (&"a".repeat(21), "over 20 characters")] {
        played.run(Some(message));
        assert!(view(&played).end().unwrap().reason.contains(reason));
    }
    played.run(Some("My PIN is 1234."));
    let entries = played.log.entries();
    let entered =
        entries.iter().filter_map(|entry| if let Body::User(it) = &entry.body { Some(&it.text) } else { None });
    assert_eq!(entered.collect::<Vec<_>>(), ["My PIN is ███."]);
}

#[test]
fn however_a_reply_is_cut_no_filtered_word_is_shown_and_the_result_is_the_same() {
    let words = ["bad", "bad cat", "机密", "密码"];
    let patterns = [r"\b\d{3}\b", r"<[^>\]]*>", r"(?P<x>ca|\x64)t{2,}$", "^d", r"(?-i:B)[[:digit:]]+?"];
    let pieces = [
        "bad",
        "BAD",
        "ｂａｄ",
        "b",
        "B",
        "ad",
        "d",
        " ",
        " ",
        "\n",
        "cat",
        "t",
        "机",
        "密",
        "码",
        "1",
        "23",
        "<",
        ">",
    ];
    let forbidden = regex_lite::Regex::new(r"(?i)(^|[^a-z0-9ｂａｄ])(bad|ｂａｄ)[^a-z0-9ｂａｄ]|机密|密码").unwrap();
    let mut rng = fastrand::Rng::with_seed(5);
    for action in ["redact", "block"] {
        let played = with(json!({"output": {action: {"words": words, "patterns": patterns}}}));
        for _ in fuzz::rounds(1500) {
            let text: Vec<_> = (0..rng.usize(1..12)).flat_map(|_| pieces[rng.usize(..pieces.len())].chars()).collect();
            let cut = text.chunk_by(|_, _| rng.bool()).map(|piece| Delta::Text(piece.iter().collect())).collect();
            let shown = stream(&played, cut).concat();
            // Blacking out a pattern can leave the rest of a longer word standing alone.
            assert!(!forbidden.is_match(&shown.replace("███", "x")), "{text:?} was shown as {shown:?}");

            let outcome = |view: View| {
                (view.end().unwrap().status, view.end().unwrap().error.is_none().then(|| view.answer().to_owned()))
            };
            let in_pieces = outcome(view(&played));
            stream(&played, texts(&[&text.iter().collect::<String>()]));
            assert_eq!(in_pieces, outcome(view(&played)), "{text:?}");
            played.log.checkout(None);
        }
    }
}

#[test]
fn any_pattern_is_refused_or_redacts_the_same_however_the_reply_is_cut() {
    let tokens = r"a b 1 机 ａ . \d \w \b \B \s \x61 \x{62} \< \b{end} ^ $ [ab] [^a] []a] [ ] - ( (?: (?i) (?m) (?U) (?P<n> ) )
                   | * + ? {2} {1,2} { } \ [[:alpha:]]";
    let (tokens, mut rng, mut valid) = (tokens.split_whitespace().collect::<Vec<_>>(), fastrand::Rng::with_seed(6), 0);
    for _ in fuzz::rounds(400) {
        let pattern: String = (0..rng.usize(1..6)).map(|_| *rng.choice(&tokens).unwrap()).collect();
        let guards = redacting(&[], &[&pattern]);
        if Guards::new(&from_value(guards.clone()).unwrap(), from_value(json!({})).unwrap(), false).is_err() {
            continue;
        }
        let text: String =
            (0..12).map(|_| rng.choice(['a', 'a', 'b', 'A', '1', ' ', '\n', '机', ']']).unwrap()).collect();
        let (whole, cut) = (with(guards.clone()), with(guards));
        let (at_once, shown) = (stream(&whole, texts(&[&text])).concat(), stream(&cut, letters(&text)).concat());
        assert_eq!(view(&cut).answer(), view(&whole).answer(), "{pattern} on {text:?}");
        assert_eq!(shown, at_once, "{pattern} on {text:?}");
        valid += 1;
    }
    assert!(valid > 80, "{valid}");
}

#[test]
fn a_long_match_is_held_whole() {
    let played = with(redacting(&[], &["(?s)BEGIN.*?END"]));
    let shown = stream(&played, letters(&format!("a BEGIN {} END b", "key\n".repeat(20_000))));
    assert_eq!((&*shown.concat(), view(&played).answer()), ("a ", "a ███ b"));
}
