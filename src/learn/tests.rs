use lesson::{Lesson, Next, Part};
use protocol::*;
use serde_json::{Value, json};

use super::authors::{self, Author};
use crate::step::tests::sample;

/// A part with these `keys`, whose agent has the tools of [`sample`].
fn part(mut keys: Value) -> Part {
    (keys["text"], keys["say"]) = ("Go".into(), "Hello".into());
    let agents = json!({"a": {"tools": [{"name": "look"}, {"name": "save"}]}});
    Lesson::read(&json!({"value": {"title": "A", "agents": agents, "parts": keys}})).unwrap().parts.remove(0)
}

fn holds(mut check: Value, view: &View) -> bool {
    check["goal"] = "It".into();
    part(json!({"checks": check})).checks[0].holds(std::slice::from_ref(view))
}

fn answering(text: &str) -> View {
    let plan = Plan { reply: Reply { text: text.into(), ..Reply::default() }, ..Plan::default() };
    let mut view = View::default();
    for body in [Body::RunStart {}, Body::Plan(Box::new(plan)), Body::RunEnd(RunEnd::default())] {
        view.apply(Event::Entry(Entry { id: 0, parent: None, at: 0, body }));
    }
    view
}

#[test]
fn a_check_is_met_only_by_a_call_that_really_had_that_outcome() {
    let view = sample();
    assert!(holds(json!({"call": "look", "with": "a", "result": "found"}), &view));
    assert!(holds(json!({"call": "look", "outcome": "failed", "result": "broken"}), &view));
    assert!(holds(json!({"call": "save", "never": true}), &view));
    for check in [
        json!({"call": "look", "result": "broken"}),
        json!({"call": "look", "with": "B"}),
        json!({"call": "look", "never": true}),
        json!({"call": "look", "conversation": 2}),
        json!({"end": "limit"}),
        json!({"via": "steer"}),
        json!({"cut": true}),
        json!({"shortened": true}),
    ] {
        assert!(!holds(check.clone(), &view), "{check}");
    }
}

#[test]
fn an_answer_must_have_the_whole_word_or_number() {
    for (answer, passes) in
        [("At 6pm.", true), ("SIX o'clock", true), ("下午6点", true), ("At 16:00", false), ("sixty", false)]
    {
        assert_eq!(holds(json!({"answer": [6, "six"]}), &answering(answer)), passes, "{answer}");
    }
}

#[test]
fn the_student_takes_over_as_the_model_at_the_given_turn() {
    let part = part(json!({"play": "model", "from_turn": 2}));
    let next = |view: View| Next::of(&part, 1, &[view], &State::Paused(Pause::Plan));
    assert_eq!([next(View::default()), next(sample())], [Next::Plan, Next::Reply]);
}

#[test]
fn text_in_the_users_role_is_put_down_to_whoever_wrote_it() {
    let blocks = [
        (Role::Instructions, "Help."),
        (Role::User, "A summary"),
        (Role::User, "Hello"),
        (Role::Assistant, "look"),
        (Role::User, "Observation: <data>found</data>"),
    ];
    let (pieces, _) = authors::of_prompt(&blocks.map(|(role, text)| Seen { role, text: text.into() }), &sample());
    let authors: Vec<_> = pieces.iter().map(|piece| piece.author).collect();
    assert_eq!(authors, [Author::Program, Author::Program, Author::User, Author::Model, Author::Tool]);
}
