//! Importing pi's conversation files and OpenAI-style message lists.

use agent::{Branch, Message, path};
use protocol::*;
use serde_json::{Value, json};

use crate::fuzz;

const PI: &str = include_str!("../fixtures/pi.jsonl");

fn raw(text: &str) -> Result<Value, String> {
    loopscope_modules::call("import", &json!({"text": text}))
}

/// The entries, checked to be a tree that the loop could have written.
fn import(text: &str) -> Result<Vec<Entry>, String> {
    let entries: Vec<Entry> = serde_json::from_value(raw(text)?["entries"].take()).unwrap();
    for (index, entry) in entries.iter().enumerate() {
        assert!(entry.id as usize == index && entry.parent.map_or(index == 0, |parent| parent < entry.id));
    }
    for leaf in leaves(&entries) {
        let (mut running, mut waiting) = (false, None::<Vec<usize>>);
        for entry in path(&entries, Some(leaf)) {
            match &entry.body {
                Body::RunStart {} => assert!(!std::mem::replace(&mut running, true)),
                Body::RunEnd(_) => assert!(std::mem::take(&mut running) && waiting.is_none()),
                Body::User(_) => assert!(running && waiting.is_none()),
                Body::Plan(plan) => {
                    assert!(running && waiting.is_none());
                    waiting = plan.reply.error.is_none().then(|| (0..plan.reply.calls.len()).collect());
                }
                Body::CallStart(start) => assert!(waiting.as_ref().unwrap().contains(&start.call)),
                Body::CallEnd(end) => {
                    let waiting = waiting.as_mut().unwrap();
                    waiting.remove(waiting.binary_search(&end.call).unwrap());
                }
                Body::Reflect(_) => assert_eq!(waiting.take(), Some(vec![])),
                other => assert!(matches!(other, Body::Note(_) | Body::Recall(_))),
            }
        }
        assert!(!running && Branch::of(path(&entries, Some(leaf))).run.is_none());
        view(&entries, leaf).report();
    }
    Ok(entries)
}

fn leaves(entries: &[Entry]) -> Vec<EntryId> {
    entries.iter().map(|entry| entry.id).filter(|id| entries.iter().all(|entry| entry.parent != Some(*id))).collect()
}

fn view(entries: &[Entry], leaf: EntryId) -> View {
    let mut view = View::default();
    path(entries, Some(leaf)).into_iter().for_each(|entry| view.apply(Event::Entry(entry.clone())));
    view
}

/// What a model would be sent on the current branch.
fn history(entries: &[Entry]) -> Vec<String> {
    let line = |message: &Message| match message {
        Message::User { text, .. } => text.clone(),
        Message::Turn(turn) => {
            let calls = turn.calls.iter().map(|call| format!("{}{} = {}", call.name, call.arguments, call.result.text));
            format!("> {}{}", turn.text, calls.collect::<Vec<_>>().join(", "))
        }
    };
    Branch::of(path(entries, Some(entries.len() as u32 - 1))).messages.iter().map(|message| line(message)).collect()
}

fn notes(entries: &[Entry]) -> String {
    entries.iter().filter_map(|entry| if let Body::Note(text) = &entry.body { Some(&**text) } else { None }).collect()
}

fn pi_lines() -> Vec<Value> {
    PI.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn json_lines(values: &[Value]) -> String {
    values.iter().map(|value| format!("{value}\n")).collect()
}

fn asks(ids: &[&str]) -> Value {
    let call = |id| json!({"id": id, "type": "function", "function": {"name": "get", "arguments": json!({"id": id}).to_string()}});
    json!({"role": "assistant", "content": null, "tool_calls": ids.iter().map(call).collect::<Vec<_>>()})
}

fn messages() -> Vec<Value> {
    vec![
        json!({"role": "system", "content": "Be brief."}),
        json!({"role": "user", "content": "\nWhere?\nTell me."}),
        asks(&["a", "b"]),
        json!({"role": "tool", "tool_call_id": "b", "content": {"late": true}}),
        json!({"role": "tool", "tool_call_id": "a", "content": [{"type": "text", "text": "here"}]}),
        json!({"role": "assistant", "content": "Here.", "reasoning_content": "Hm."}),
    ]
}

#[test]
fn each_line_of_a_file_that_pi_wrote_becomes_one_entry_with_its_words() {
    let entries = import(PI).unwrap();
    let is_message = |entry: &&Entry| {
        !matches!(entry.body, Body::RunStart {} | Body::RunEnd(_) | Body::CallStart(_) | Body::Reflect(_))
    };
    let messages: Vec<_> = entries.iter().filter(is_message).collect();
    assert_eq!(messages.len(), PI.lines().count());
    for (line, entry) in pi_lines().iter().zip(messages) {
        let (value, kept) = (line.get("message").unwrap_or(line), serde_json::to_string(entry).unwrap());
        let keys = [
            "content",
            "text",
            "thinking",
            "data",
            "name",
            "summary",
            "command",
            "output",
            "label",
            "modelId",
            "errorMessage",
        ];
        for part in value["content"].as_array().into_iter().flatten().chain([value]) {
            for words in keys.iter().map(|key| &part[key]).filter(|words| words.is_string()) {
                assert!(kept.contains(words.to_string().trim_matches('"')), "{words} isn't in {kept}");
            }
        }
    }
    assert_eq!(raw(PI).unwrap()["title"], "Late order");
}

#[test]
fn pis_tree_is_kept_and_its_last_line_is_the_current_leaf() {
    let entries = import(PI).unwrap();
    let [left, current] = leaves(&entries)[..] else { panic!("two branches") };
    assert_eq!(
        view(&entries, left).end().unwrap().error,
        Some(Failure::new(ErrorKind::BadRequest, "400 The mock refuses."))
    );
    assert_eq!(view(&entries, current).answer(), "You are welcome.");
    let history = history(&entries);
    assert_eq!(history[3], "> Order SF123 is late.");
    assert!(history[4].ends_with("a red dot."));
    let rest = [
        "$ echo shared\nshared\n",
        "Be polite.",
        "Write a long apology.",
        "Just one line.",
        "> Sorry for the delay.",
        "Thanks.",
        "> You are welcome.",
    ];
    assert_eq!(history[5..], rest, "a private command and a stopped reply aren't sent");
}

#[test]
fn pis_counts_times_and_failures_are_kept() {
    let entries = import(PI).unwrap();
    let view = view(&entries, entries.len() as u32 - 1);
    let turns: Vec<_> = view.rows.iter().filter_map(Row::turn).collect();
    let first = &turns[0].plan;
    assert_eq!(first.reply.usage, Some(Usage { input: 100, output: 20, cached: 40, cache_written: 0 }));
    assert_eq!((&*first.model, first.ms, entries[0].at), ("mock/scripted", 66, 1_799_061_066_421));
    assert!((first.cost.unwrap() - 0.00012).abs() < 1e-12);
    assert_eq!(turns[1].calls[0].end.as_ref().unwrap().1.result.fault, Some(Fault::Failed));
    assert_eq!((turns[3].plan.reply.usage, turns[3].plan.reply.stop), (None, Stop::Error));
}

#[test]
fn versions_1_and_2_read_like_version_3() {
    let mut lines = pi_lines()[..10].to_vec();
    lines.push(json!({"type": "message", "message": {"role": "custom", "customType": "a", "content": "Hi."}}));
    let wanted = import(&json_lines(&lines)).unwrap();
    assert_eq!(history(&wanted).last().unwrap(), "Hi.");
    (lines[0]["version"], lines[10]["message"]["role"]) = (2.into(), "hookMessage".into());
    assert_eq!(import(&json_lines(&lines)).unwrap(), wanted);
    for line in &mut lines {
        line.as_object_mut().unwrap().retain(|key, _| !["version", "id", "parentId"].contains(&key.as_str()));
    }
    assert_eq!(import(&json_lines(&lines)).unwrap(), wanted);
}

#[test]
fn a_torn_line_an_unknown_entry_and_half_a_surrogate_pair_lose_nothing_else() {
    let mut lines: Vec<_> = PI.lines().take(10).collect();
    lines[5] = &lines[5][..40];
    lines.push(r#"{"type":"novel","what":"\ud83d \ud83d\ude00 \\ud83d"}"#);
    let entries = import(&lines.join("\n")).unwrap();
    assert_eq!((leaves(&entries).len(), history(&entries).len()), (1, 4));
    assert!(notes(&entries).contains("Line 6 is damaged") && notes(&entries).contains(r"� 😀 \\ud83d"));
}

#[test]
fn a_list_reads_the_same_as_an_array_an_object_or_json_lines() {
    let entries = import(&json_lines(&messages())).unwrap();
    let calls = r#"> get{"id":"a"} = here, get{"id":"b"} = {"late":true}"#;
    assert_eq!(history(&entries), ["Be brief.", "\nWhere?\nTell me.", calls, "> Here."]);
    assert_eq!(view(&entries, entries.len() as u32 - 1).report()["turns"][1]["thinking"], "Hm.");
    for text in [json!(messages()).to_string(), format!("{:#}", json!({"messages": messages()}))] {
        assert_eq!((import(&text).unwrap(), &raw(&text).unwrap()["title"]), (entries.clone(), &json!("Where?")));
    }
}

#[test]
fn a_byte_order_mark_crlf_and_blank_lines_change_nothing() {
    for text in [PI.into(), json_lines(&messages()), format!("{:#}", json!(messages()))] {
        assert_eq!(raw(&format!("\u{feff}\r\n{}", text.replace('\n', "\r\n \r\n"))).unwrap(), raw(&text).unwrap());
    }
}

#[test]
fn a_call_with_no_result_is_ended_as_unknown_and_never_left_to_run() {
    let list = json!([asks(&["a"]), {"role": "user", "content": "Stop."}, asks(&["b"]), asks(&["c"])]);
    let history = history(&import(&list.to_string()).unwrap());
    assert_eq!(history.iter().filter(|line| line.ends_with("outcome is unknown.")).count(), 3);
}

#[test]
fn the_older_function_call_is_read() {
    let list = json!([{"role": "assistant", "function_call": {"name": "get", "arguments": {}}}, {"role": "function", "name": "get", "content": "1"}]);
    assert_eq!(history(&import(&list.to_string()).unwrap()), ["> get{} = 1"]);
}

#[test]
fn what_has_no_counterpart_is_a_note_and_only_plain_embedded_pictures_are_images() {
    let urls = [
        "data:image/png;base64,AAAA",
        "https://a.example/1.png",
        "data:image/svg+xml;base64,AAAA",
        "data:image/png;base64,<b>",
    ];
    let parts = urls.map(|url| json!({"type": "image_url", "image_url": {"url": url}}));
    let list = json!([{"role": "user", "content": parts}, {"role": "critic", "content": "Weak."}, {"role": "tool", "content": "Stray."}, {"role": "user", "parts": ["Other."]}]);
    let entries = import(&list.to_string()).unwrap();
    assert!(entries.iter().any(|entry| matches!(&entry.body, Body::User(input) if input.images.len() == 1)));
    assert!(urls[1..].iter().chain(&["Weak.", "Stray.", "Other."]).all(|words| notes(&entries).contains(words)));
}

#[test]
fn anything_else_gets_a_clear_error() {
    for (text, why) in [
        ("", "holds no messages"),
        ("[]", "holds no messages"),
        (r#"[{"name": "Ann", "role": "admin"}]"#, "holds no messages"),
        (r#"[{"type": "session"}]"#, "reformatted"),
        ("a,b\n1,2", "isn't JSON"),
        ("{\"role\": \"user\"}\n\n{\"role\" 1}", "line 3"),
        (r#"[{"role": "user"}, 7]"#, "Message 2 has no role"),
        ("{\"messages\": []}\n{\"messages\": []}", "2 conversations"),
        (r#"{"type": "session", "version": 4}"#, "version 4"),
        (&"[".repeat(100_000), "recursion limit"),
        (&asks(&["a"; 1001]).to_string(), "limit of 1,000"),
        (&" ".repeat(65 << 20), "limit of 64 MB"),
    ] {
        assert!(raw(text).unwrap_err().contains(why), "{why}");
    }
}

#[test]
fn a_small_file_cannot_make_a_huge_tree() {
    let reply = json!({"role": "assistant", "content": vec![json!({"type": "toolCall"}); 1000]});
    let start = json_lines(&[json!({"type": "session"}), json!({"type": "message", "id": "a", "message": reply})]);
    assert!(raw(&(start + &"{\"parentId\":\"a\"}\n".repeat(9000))).unwrap_err().contains("limit of 500,000"));
}

/// Replaces one value somewhere inside `value`.
fn garble(value: &mut Value, with: Value, rng: &mut fastrand::Rng) {
    let inner: Vec<_> = match value {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(fields) => fields.values_mut().collect(),
        _ => vec![],
    };
    match rng.choice(inner).filter(|_| rng.u8(..8) > 0) {
        Some(inner) => garble(inner, with, rng),
        None => *value = with,
    }
}

#[test]
fn garbled_files_give_an_error_or_a_well_formed_tree() {
    let (mut rng, mut read) = (fastrand::Rng::with_seed(1), 0);
    let files = [pi_lines(), messages()];
    for round in fuzz::rounds(1000) {
        let mut lines = files[round as usize % 2].clone();
        for _ in 0..rng.usize(1..8) {
            let (a, b) = (rng.usize(1..lines.len()), rng.usize(..lines.len()));
            let odd =
                [json!(null), json!(u64::MAX), json!(-1.5), json!("字"), json!([[]]), json!({}), lines[b].clone()];
            match rng.u8(..4) {
                0 => lines.swap(a, b.max(1)),
                1 if lines[a].is_object() => lines[a]["parentId"] = lines[b]["id"].clone(),
                _ => garble(&mut lines[a], rng.choice(odd).unwrap(), &mut rng),
            }
        }
        let mut bytes = json_lines(&lines).into_bytes();
        for _ in 0..rng.usize(..3) {
            let at = rng.usize(..bytes.len());
            bytes[at] = *rng.choice(b"\\\"{]\n\xff0u").unwrap();
        }
        read += usize::from(import(&String::from_utf8_lossy(&bytes)).is_ok());
    }
    assert!(read > 500, "only {read} were read");
}
