//! Comparing two branches.

use protocol::{Compared, Comparison};
use serde_json::{Value, json};

/// The two sides have other ids and times.
fn compare(left: Vec<Value>, right: Vec<Value>) -> Comparison {
    let path = |bodies: Vec<Value>, first: u32| -> Value {
        (first..)
            .zip(bodies)
            .map(|(id, body)| json!({"id": id, "parent": id.checked_sub(1), "at": id * 7, "body": body}))
            .collect()
    };
    let input = Value::from_iter([("left", path(left, 0)), ("right", path(right, 50))]);
    serde_json::from_value(loopscope_modules::call("compare", &input).unwrap()).unwrap()
}

fn user(text: &str) -> Vec<Value> {
    vec![json!({"user": {"text": text}})]
}

fn turn(id: &str, arguments: &str, result: &str) -> Vec<Value> {
    let reply = json!({"calls": [{"id": id, "name": "get", "arguments": arguments}], "usage": {"input": id.len()}});
    vec![
        json!({"plan": {"reply": reply, "ms": id.len(), "cost": 0.5}}),
        json!({"call_end": {"call": 0, "result": {"text": result}, "ms": 0}}),
    ]
}

fn answer(text: &str) -> Vec<Value> {
    vec![json!({"plan": {"reply": {"text": text}}}), json!({"run_end": {}})]
}

/// A side's text, with what is marked in ‹these›.
fn marked(side: &Option<Compared>) -> String {
    let pieces = side.iter().flat_map(|side| &side.pieces);
    pieces.map(|(text, marked)| if *marked { format!("‹{text}›") } else { text.clone() }).collect()
}

fn rows(comparison: &Comparison) -> Vec<String> {
    comparison.steps.iter().map(|[left, right]| format!("{} | {}", marked(left), marked(right))).collect()
}

#[test]
fn ids_times_counts_and_the_spelling_of_arguments_are_no_difference() {
    let run = |id, arguments| [user("Go."), turn(id, arguments, "ok"), answer("Done.")].concat();
    let comparison = compare(run("a", r#"{"x":1,"y":2}"#), run("bbb", r#"{ "y": 2, "x": 1 }"#));
    assert_eq!((comparison.same, comparison.steps.len(), comparison.more), (6, 0, 0));
    let totals = comparison.totals.map(|totals| (totals.turns, totals.usage.unwrap().input, totals.cost, totals.ms));
    assert_eq!(totals, [(2, 1, Some(0.5), 1), (2, 3, Some(0.5), 3)]);
}

#[test]
fn the_steps_start_at_the_first_difference_with_its_words_marked() {
    let run = |result, said| [user("Go."), turn("a", "{}", result), answer(said)].concat();
    let comparison = compare(run(r#"{"status":"late"}"#, "结果是五。"), run(r#"{"status":"lost"}"#, "结果是七。"));
    assert_eq!((comparison.same, &*comparison.steps[0][0].as_ref().unwrap().title), (3, "Observe · turn 1"));
    assert_eq!(
        rows(&comparison),
        [r#"{"status":"‹late›"} | {"status":"‹lost›"}"#, "结果是‹五›。 | 结果是‹七›。", "Done | Done"]
    );
}

#[test]
fn a_step_that_one_side_lacks_does_not_shift_the_rest() {
    let comparison = compare(
        [user("Go."), answer("It is 5.")].concat(),
        [user("Go."), vec![json!({"note": "Hm."})], answer("It is 7.")].concat(),
    );
    assert_eq!(rows(&comparison), [" | ‹Hm.›", "It is ‹5›. | It is ‹7›.", "Done | Done"]);
    assert_eq!(comparison.steps[0][0], None);
}

#[test]
fn agents_are_a_step_only_where_they_differ() {
    let agent = |model, tone, source| {
        vec![json!({"agent": {"model": model, "file": {"name": "a", "instructions": tone}, "source": source}})]
    };
    assert_eq!(compare(agent("a", "Be kind.", 1), agent("a", "Be kind.", 2)), Comparison::default());
    let rows = rows(&compare(agent("a", "Be kind.", 1), agent("b", "Be brief.", 1)));
    assert_eq!(rows, ["model: ‹a›\ninstructions: Be ‹kind›. | model: ‹b›\ninstructions: Be ‹brief›."]);
}

#[test]
fn other_pictures_are_a_difference() {
    let shows = |data| vec![json!({"user": {"images": [{"mime": "image/png", "data": data}]}})];
    assert_eq!(["AAAA", "AAAB"].map(|data| compare(shows("AAAA"), shows(data)).same), [1, 0]);
}

#[test]
fn of_a_huge_text_the_part_around_the_first_difference_is_shown() {
    let (filler, start) = ("字 word ".repeat(200_000), "word ‹left› 字");
    let comparison = compare(user(&format!("{filler}left {filler}a")), user(&format!("{filler}right {filler}b")));
    let left = marked(&comparison.steps[0][0]);
    assert!(left.len() < 4200 && left.contains("that are the same") && left.contains(start), "{left}");
    assert!(left.ends_with("more bytes]›"), "the rest differs too");
}

#[test]
fn of_10_000_turns_300_steps_are_shown_and_the_rest_counted() {
    let run = |word: &str| {
        (0..10_000).flat_map(|n| turn("a", "{}", &format!("{} {n}", if n < 100 { "same" } else { word }))).collect()
    };
    let comparison = compare(run("left"), run("right"));
    assert_eq!((comparison.same, comparison.steps.len(), comparison.more), (302, 300, 30_000 - 602));
    assert_eq!(rows(&comparison)[3], "‹left› 101 | ‹right› 101");
}

#[test]
fn fewer_steps_are_shown_when_many_long_texts_differ() {
    let run = |letter: &str| vec![user(&letter.repeat(5000)); 100].concat();
    let comparison = compare(run("a"), run("b"));
    assert_eq!((comparison.steps.len(), comparison.more), (25, 75));
}

#[test]
fn each_side_keeps_all_its_steps_in_order_and_what_is_unmarked_is_on_both() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let texts: [Vec<String>; 2] = [(); 2].map(|()| {
            let count = rng.usize(..6);
            (0..count)
                .map(|_| (0..rng.usize(..6)).map(|_| rng.choice(["a", "b", " ", "字", "é", "\n"]).unwrap()).collect())
                .collect()
        });
        let body = |text: &String| if text.len().is_multiple_of(2) { user(text) } else { vec![json!({"note": text})] };
        let [left, right] = texts.each_ref().map(|texts| texts.iter().flat_map(body).collect());
        let Comparison { same, steps, .. } = compare(left, right);
        let joined = |side: &Compared, all: bool| -> String {
            side.pieces.iter().filter(|piece| all || !piece.1).map(|piece| &*piece.0).collect()
        };
        for side in [0, 1] {
            assert_eq!(
                steps.iter().filter_map(|pair| Some(joined(pair[side].as_ref()?, true))).collect::<Vec<_>>(),
                texts[side][same..]
            );
        }
        for [left, right] in steps {
            assert_eq!(joined(&left.unwrap_or_default(), false), joined(&right.unwrap_or_default(), false));
        }
    }
}

#[test]
fn input_that_is_no_pair_of_paths_is_an_error() {
    assert!(
        loopscope_modules::call("compare", &json!({"left": [], "right": [7]}))
            .unwrap_err()
            .starts_with("right is no list")
    );
}
