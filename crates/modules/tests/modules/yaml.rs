//! YAML is read as its author meant it, or refused with a line.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::fuzz;

fn read(text: &str) -> Result<Value, String> {
    loopscope_modules::call("yaml", &text.into())
}

#[test]
fn keys_keep_their_order_and_have_lines() {
    let read = read("\u{feff}z: 1\r\n# note\r\ntools:\r\n  - name: a\r\n    a/b: [x,\r\n      y]\r\n  -\r\n\r\n  - |\r\n    text\r\n").unwrap();
    assert_eq!(read["value"].to_string(), r#"{"z":1,"tools":[{"name":"a","a/b":["x","y"]},null,"text\n"]}"#);
    let lines = json!({
        "/z": 1, "/tools": 3, "/tools/0": 4, "/tools/0/name": 4,
        "/tools/0/a~1b": 5, "/tools/0/a~1b/0": 5, "/tools/0/a~1b/1": 6, "/tools/1": 7, "/tools/2": 9,
    });
    assert_eq!(read["lines"], lines);
}

#[test]
fn scalars_follow_yaml_1_2() {
    let text = "[no, on, true, ~, 0x1f, -3, 1e3, .5, '1', !!str 2, 1_000, 12:30, 2025-01-31, nan, {1.10: a}]";
    let value = json!(["no", "on", true, null, 31, -3, 1e3, 0.5, "1", "2", "1_000", "12:30", "2025-01-31", "nan", {"1.10": "a"}]);
    assert_eq!(read(text).unwrap()["value"], value);
    assert_eq!(read("# nothing\n").unwrap()["value"], Value::Null);
    assert_eq!(read("---\na:\n---\n").unwrap()["value"], json!({"a": null}));
}

#[test]
fn own_keys_win_over_merged_ones() {
    let read = read("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc:\n  <<: [*a, *b]\n  x: 3\nd: *b").unwrap();
    assert_eq!(read["value"]["c"], json!({"x": 3, "y": 1, "z": 2}));
    assert_eq!(read["value"]["d"], read["value"]["b"]);
    assert_eq!([&read["lines"]["/c/x"], &read["lines"]["/c/z"], &read["lines"]["/d"]], [5, 2, 6]);
}

#[test]
fn errors_give_a_line_and_a_cause() {
    for (text, expected) in [
        ("a:\n\tb: 1", "line 2: this line is indented with a tab"),
        ("a:\n  b: 1\n\tc: 2", "line 3: this line is indented with a tab"),
        ("a: 1\nb: 2\na: 3", "line 3: the key \"a\" is a duplicate of the one on line 1"),
        ("a: 1\nb: note: this", "line 2: unexpected `:`"),
        ("a: 1\nb\nc: 2", "line 2: this line needs `key: value`"),
        ("a: \"\\d+\"", "line 1: unknown escape"),
        ("a: *b", "line 1: this alias has no anchor"),
        ("a: &a [*a]", "line 1: this alias is inside its own anchor"),
        ("a: {{name}}", "line 1: a key must be text"),
        ("a: !include b", "line 1: the tag !include is not supported"),
        ("a: .inf", "line 1: JSON can't hold this number"),
        ("a: 1\n---\nb: 2", "line 3: a second document"),
    ] {
        let error = read(text).unwrap_err();
        assert!(error.starts_with(expected), "{text:?}: {error}");
    }
}

#[test]
fn what_would_exhaust_memory_or_the_stack_is_refused() {
    let links = |link: fn(usize) -> String| {
        (1..99).fold("a0: &a0 x\n".to_owned(), |text, n| text + &format!("a{n}: &a{n} {}\n", link(n - 1)))
    };
    assert!(read(&links(|n| format!("[*a{n}, *a{n}]"))).unwrap_err().contains("aliases add more"));
    assert!(read(&links(|n| format!("[*a{n}]"))).unwrap_err().contains("64 levels"));
    assert!(read(&("[".repeat(64) + &"]".repeat(64))).is_ok());
    for text in ["[".repeat(65) + &"]".repeat(65), "[".repeat(100_000), "- ".repeat(100_000)] {
        assert!(read(&text).unwrap_err().contains("64 levels"));
    }
    assert!(read(&"#".repeat(3 << 20)).unwrap_err().contains("2 MB"));
    assert!(
        read(&format!("? {}\n: [{}]", "k".repeat(100_000), "1,".repeat(1000))).unwrap_err().contains("keys this long")
    );
}

fn value(rng: &mut Rng, depth: u32) -> Value {
    let word = |rng: &mut Rng| rng.choice(["", "no", "a: b", "~/", "<<", "长\t😀", "\"\\\n", "#"]).unwrap();
    match rng.u8(..if depth == 0 { 4 } else { 8 }) {
        0 => json!(rng.choice([None, Some(true), Some(false)])),
        1 => json!(rng.i64(..)),
        2 => json!(f64::from(rng.i16(..)) / 8.0),
        3 => json!(word(rng)),
        4 | 5 => (0..rng.u8(..4)).map(|_| value(rng, depth - 1)).collect(),
        _ => (0..rng.u8(..4)).map(|_| (word(rng), value(rng, depth - 1))).collect(),
    }
}

#[test]
fn json_is_read_unchanged_however_it_is_indented() {
    let rng = &mut Rng::with_seed(1);
    for _ in fuzz::rounds(500) {
        let value = value(rng, 4);
        for text in [format!("{value}"), format!("{value:#}"), format!("{value:#}").replace("  ", "\t")] {
            let read = read(&text).unwrap();
            assert_eq!(read["value"], value, "{text}");
            assert!(read["lines"].as_object().unwrap().keys().all(|pointer| value.pointer(pointer).is_some()));
        }
    }
}

#[test]
fn any_text_gives_a_value_or_one_line_of_error() {
    let rng = &mut Rng::with_seed(2);
    let pieces: Vec<_> = "a,1,: ,- ,\n,\r,  ,\t,[,],{,},\",',&a ,*a,<<,|,>,?,!,#,---,%,长,\0".split(',').collect();
    for _ in fuzz::rounds(20_000) {
        let text: String = (0..rng.u8(..12)).map(|_| *rng.choice(&pieces).unwrap()).collect();
        assert!(read(&text).err().is_none_or(|error| error.starts_with("line ") && !error.contains('\n')), "{text:?}");
    }
}

#[test]
fn the_wasm_entry_point_takes_and_returns_json_text() {
    let call = |text| loopscope_modules::call_with_text(loopscope_modules::yaml::call, text);
    assert_eq!(call("\"a: 1\"").unwrap(), r#"{"value":{"a":1},"lines":{"/a":1}}"#);
    assert!(call("a: 1").unwrap_err().contains("not JSON"));
}
