//! Changing an agent file's text, with its comments kept.

use loopscope_modules::edit::call;
use serde_json::{Value, json};

use crate::fuzz;

fn read(text: &str) -> Result<Value, String> {
    Ok(loopscope_modules::yaml::call(&text.into())?["value"].take())
}

fn rewrite(text: &str, value: &Value) -> Result<String, String> {
    Ok(call(&json!({"text": text, "value": value}))?["text"].as_str().unwrap().into())
}

const FILE: &str = "\
# The desk.
name: desk   # short
model: demo
instructions: >- # for the model
  Help with
  orders.

# What it can do.
tools:
  # Reads.
  - name: look
    parameters: &id {type: object, required: [id, 'a b']} # shared
    http: {url: \"/a\", headers: {Authorization: \"Bearer ${TOKEN}\"}}
  # Writes.
  - name: save
    parameters: *id
    mock:
prompts:
- 你好
- - nested
  - |
    two
    lines
limits: {
  turns: 3, # few
  retries: 1
}
# The end.
";

fn changed(text: &str, change: impl FnOnce(&mut Value)) -> String {
    let mut value = read(text).unwrap();
    change(&mut value);
    rewrite(text, &value).unwrap()
}

#[test]
fn a_change_touches_only_its_own_lines() {
    let set = |pointer: &str, value: Value| changed(FILE, |file| *file.pointer_mut(pointer).unwrap() = value);
    assert_eq!(set("/name", "no".into()), FILE.replace("desk   #", "\"no\"   #"));
    assert_eq!(set("/limits/turns", 9.into()), FILE.replace("3, #", "9, #"));
    assert_eq!(set("/tools/1/mock", "ok".into()), FILE.replace("mock:", "mock: ok"));
    assert_eq!(set("/tools/0/http/url", "/{id}".into()), FILE.replace("\"/a\"", "\"/{id}\""));
    let old = ">- # for the model\n  Help with\n  orders.";
    assert_eq!(set("/instructions", "a\n\nb".into()), FILE.replace(old, "|- # for the model\n  a\n\n  b"));
    assert_eq!(set("/instructions", "Hi.".into()), FILE.replace(old, "Hi. # for the model"));
}

#[test]
fn items_come_and_go_between_their_neighbours() {
    let added = changed(FILE, |file| file["tools"].as_array_mut().unwrap().push(json!({"builtin": "echo"})));
    assert_eq!(added, FILE.replace("mock:\n", "mock:\n  - builtin: echo\n"));
    let removed = changed(FILE, |file| _ = file["tools"].as_array_mut().unwrap().pop());
    assert_eq!(removed, FILE.replace("  - name: save\n    parameters: *id\n    mock:\n", ""));
    assert_eq!(changed("# Mine.\n", |file| file["model"] = "demo".into()), "# Mine.\nmodel: demo\n");
}

#[test]
fn an_alias_keeps_its_value_when_its_anchor_changes_or_goes() {
    let apart = changed(FILE, |file| file["tools"][0]["parameters"]["type"] = "array".into());
    assert_eq!(read(&apart).unwrap()["tools"][1]["parameters"]["type"], "object");
    let gone = changed(FILE, |file| _ = file["tools"].as_array_mut().unwrap().remove(0));
    assert!(gone.contains("# Writes.\n  - name: save") && !gone.contains("*id"), "{gone}");
}

#[test]
fn text_pasted_from_a_chat_is_refused_with_its_cause() {
    let refusal = |text: &str| rewrite(text, &json!({})).unwrap_err();
    assert!(refusal("# a\nname:\u{a0}a\n\n# b\nmodel: demo\n").starts_with("line 2: this line has a no-break space"));
    assert!(refusal("```yaml\nmodel: demo\n```\n").starts_with("line 1: this is a Markdown code block"));
}

#[test]
fn json_stays_json() {
    let text = changed("{\n\t\"model\": \"demo\"\n}", |file| file["name"] = "a".into());
    assert_eq!(text, "{\n\t\"model\": \"demo\",\n\t\"name\": \"a\"\n}\n");
}

fn any(random: &mut fastrand::Rng, depth: usize) -> Value {
    const PIECES: [&str; 22] = [
        "a",
        "word ",
        " ",
        "\n",
        "\n\n",
        ": ",
        " #",
        "\"",
        "'",
        "-",
        "{{x}}",
        "[",
        ",",
        "1",
        "null",
        "é中",
        "\t",
        "\r",
        "\u{85}",
        "*",
        "\\",
        "a sentence that is long enough to be folded when it comes twice over ",
    ];
    let text =
        |random: &mut fastrand::Rng| (0..random.usize(..5)).map(|_| PIECES[random.usize(..22)]).collect::<String>();
    match random.usize(..if depth == 0 { 5 } else { 7 }) {
        0 => json!([null, true, -1, 0.5])[random.usize(..4)].clone(),
        5 => (0..random.usize(..4)).map(|_| any(random, depth - 1)).collect(),
        6 => (0..random.usize(..4)).map(|_| (text(random), any(random, depth - 1))).collect(),
        _ => text(random).into(),
    }
}

fn mutate(value: &mut Value, random: &mut fastrand::Rng, is_root: bool) {
    let count = value.as_array().map(Vec::len).or(value.as_object().map(|it| it.len())).unwrap_or(0);
    let (at, new) = (random.usize(..count.max(1)), any(random, 2));
    match (value, random.usize(..8)) {
        (Value::Array(items), 0) => items.insert(random.usize(..=count), new),
        (Value::Object(members), 0) => _ = members.insert(format!("key{}", random.u8(..)), new),
        (Value::Array(items), 1) if count > 0 => _ = items.remove(at),
        (Value::Object(members), 1) if count > 0 => _ = members.shift_remove(&members.keys().nth(at).unwrap().clone()),
        (Value::Array(items), 3..) if count > 0 => mutate(&mut items[at], random, false),
        (Value::Object(members), 3..) if count > 0 => mutate(members.values_mut().nth(at).unwrap(), random, false),
        (value, _) if !is_root => *value = new,
        _ => {}
    }
}

#[test]
fn any_change_can_be_written_and_keeps_the_outer_comments() {
    let team = include_str!("../../../../examples/support-team.yaml");
    for seed in fuzz::rounds(300) {
        let (mut random, start) = (fastrand::Rng::with_seed(seed), if seed % 6 == 0 { team } else { FILE });
        let (mut text, mut value) = (start.to_owned(), read(start).unwrap());
        for _ in 0..4 {
            (0..random.usize(1..4)).for_each(|_| mutate(&mut value, &mut random, true));
            text = rewrite(&text, &value).unwrap_or_else(|_| panic!("seed {seed}:\n{text}\n{value}"));
            assert_eq!(read(&text).unwrap(), value);
        }
        let mut outer = start.lines().filter(|line| line.starts_with('#'));
        assert!(outer.all(|comment| text.contains(comment)), "seed {seed}:\n{text}");
    }
}

#[test]
fn a_change_to_a_file_of_any_layout_is_written_right_or_refused() {
    let mut written = 0;
    for seed in fuzz::rounds(600) {
        let mut random = fastrand::Rng::with_seed(seed);
        let text = fuzz::garble(&mut random, FILE).replace('\r', "\n");
        let Ok(mut value) = read(&text) else { continue };
        mutate(&mut value, &mut random, true);
        if let Ok(changed) = rewrite(&text, &value) {
            assert_eq!(read(&changed), Ok(value), "seed {seed}");
            written += 1;
        }
    }
    assert!(written > 100, "{written}");
}

#[test]
fn changes_to_other_lines_merge_and_to_the_same_line_do_not() {
    let merge = |other: &str| call(&json!({"base": "a\nb\nc\n", "text": "A\nb\nc\n", "other": other})).unwrap();
    assert_eq!(merge("a\nb\nC\n")["text"], "A\nb\nC\n");
    assert_eq!(merge("x\nb\nc\n")["text"], Value::Null);
}

#[test]
fn documents_servers_and_files_stay_references() {
    let text = "tools:\n  - openapi: pets.yaml # theirs\n  - agent: other.yaml\n  - mcp: http://a/mcp\n";
    let http = |name: &str| json!({"name": name, "http": {"url": "/"}});
    let mcp = |url: &str, name: &str| json!({"name": name, "mcp": url, "operation": name, "headers": {}});
    let (old, new) = (mcp("http://a/mcp", "x"), [mcp("http://b/mcp", "list"), mcp("http://b/mcp", "z")]);
    let was = json!({"tools": [http("list"), http("add"), {"agent": {"name": "o"}}, old]});
    let other = json!({"agent": {"name": "o", "instructions": "New."}, "final": true});
    let now = json!({"dry_run": true, "tools": [http("add"), other, old, new[0], new[1]]});
    let made = call(&json!({"text": text, "was": was, "now": now})).unwrap();
    let wanted = "tools:\n  - openapi: pets.yaml # theirs\n    operations: [add]\n  - agent: other.yaml\n    \
                  final: true\n  - mcp: http://a/mcp\n  - mcp: http://b/mcp\ndry_run: true\n";
    assert_eq!(made, json!({"text": wanted, "notes": ["Make the changes to o in other.yaml."]}));
}

#[test]
fn a_documents_mocks_stay_beside_it_and_go_with_their_tools() {
    let text = "tools:\n  - openapi: pets.yaml\n    mock: {add: added}\n";
    let http = |name: &str| json!({"name": name, "http": {"url": "/"}});
    let was = json!({"tools": [http("list"), {"name": "add", "http": {"url": "/"}, "mock": "added"}]});
    let now = json!({"tools": [{"name": "list", "http": {"url": "/"}, "mocks": [{"result": 1}]}]});
    let made = call(&json!({"text": text, "was": was, "now": now})).unwrap();
    let written = made["text"].as_str().unwrap();
    assert!(written.contains("mocks:") && written.contains("operations: [list]"), "{written}");
    assert!(!written.contains("add") && !written.contains("http"), "{written}");
}
