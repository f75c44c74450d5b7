//! Garbled agent files, conversations and answers of tools, each taken through a whole run.

use std::cell::RefCell;
use std::rc::Rc;

use ::world::{Http, HttpError, Request, Response};
use fastrand::Rng;
use loopscope_host::World;
use protocol::*;
use serde_json::{Value, json};

use crate::fuzz::{garble, mutate, rounds};
use crate::rig::*;

/// Uses each of the small languages of an agent file: templates, paths, patterns, schemas and durations.
fn busy() -> Value {
    let properties = json!({
        "id": {"type": "string", "pattern": "^SF\\d+$"},
        "tags": {"type": "array", "items": {"$ref": "#/properties/id"}, "maxItems": 3},
    });
    let tool = |name: &str, http: Value| json!({"name": name, "parameters": {"type": "object", "properties": properties}, "http": http, "confirm": false});
    let url = "https://shop.example/orders/{id}?tags={tags|csv}&key=${KEY}";
    let headers = json!({"X-Order": "a={id}", "Content-Type": "text/xml"});
    let rule = |name| json!({"user": "(?P<id>SF\\d+)", "call": name, "with": {"id": "{id}", "tags": ["SF1", "SF2"]}});
    json!({
        "model": "demo",
        "instructions": "You work for {{shop}}.",
        "variables": {"shop": "Northwind"},
        "limits": {"turns": 5, "time": "2m", "calls": {"read": 2}},
        "context": {"window": 4000},
        "guards": {"output": {"redact": {"words": ["is"], "patterns": ["\\b[a-z]{3,}\\d|(?i:t+)ea$"]}}},
        "tools": [
            tool("read", json!({"url": url, "pick": ["id", "items.0.name"], "template": "{id}: {items.name}"})),
            tool("json", json!({"method": "PUT", "url": url, "query": {"q": "{tags|spread}"}, "body": {"a": ["{id}"]}})),
            tool("text", json!({"method": "POST", "url": url, "headers": headers, "text": "<a>{tags|json}</a>"})),
            tool("form", json!({"method": "POST", "url": url, "form": {"a[]": "{tags}", "b": "x{id|pipes}"}})),
        ],
        "script": [
            {"after": "form", "result": "\"id\"", "say": "{id} is {result}."},
            {"after": "text", "call": "form", "with": rule("")["with"]},
            {"after": "json", "call": "text", "with": rule("")["with"]},
            {"after": "read", "call": "json", "with": rule("")["with"]},
            rule("read"),
        ],
    })
}

fn answering(answers: &[String]) -> Rig {
    let rig = Rig::on(Default::default());
    answers.iter().for_each(|answer| rig.network.answer(200, answer));
    rig
}

/// `None` if `source` is refused. Otherwise a run of it must end.
fn runs(source: String, mut rig: Rig) -> Option<Rig> {
    if !rig.post(Command::New(Start::of(&source))).shown.problems.is_empty() {
        assert_eq!(rig.shown.events.len(), 1, "{source}");
        return None;
    }
    rig.post(send("Where is SF123?", Via::Prompt));
    while rig.tick() {}
    assert_ne!(rig.shown.state, State::Running, "{source}");
    Some(rig)
}

#[test]
fn an_agent_with_any_value_garbled_is_refused_or_runs_to_an_end() {
    let order = json!({"id": "SF123", "items": [{"name": "tea"}]}).to_string();
    assert_eq!(runs(busy().to_string(), answering(&vec![order.clone(); 4])).unwrap().network.count("SF123"), 4);
    let loaded = rounds(200).filter_map(|seed| {
        let (mut random, mut agent) = (Rng::with_seed(seed), busy());
        let part = random.choice(["", "", "/tools", "/tools/0/http", "/tools/2/http", "/tools/3/http"]).unwrap();
        mutate(&mut random, agent.pointer_mut(part).unwrap());
        runs(agent.to_string(), answering(&[(); 4].map(|()| garble(&mut random, &order))))
    });
    assert!(loaded.count() > 50);
}

#[test]
fn a_garbled_example_is_refused_or_runs_to_an_end() {
    let loaded = rounds(100).filter_map(|seed| {
        let mut random = Rng::with_seed(seed);
        let example = random.choice([CALCULATOR, ORDERS, WEATHER]).unwrap();
        runs(garble(&mut random, example), answering(&[]))
    });
    assert!(loaded.count() > 20);
}

/// An MCP server with one tool, which garbles every other answer.
struct Server(RefCell<Rng>);

#[async_trait::async_trait(?Send)]
impl Http for Server {
    async fn send(&self, request: Request) -> Result<Response, HttpError> {
        let (asked, random) = (request.body.parse::<Value>().unwrap_or_default(), &mut *self.0.borrow_mut());
        let schema = json!({"type": "object", "properties": {"id": {"type": "string", "x-mcp-header": "Id"}}});
        let tool =
            json!({"name": "find", "description": "Finds.", "inputSchema": schema, "annotations": {"title": "F"}});
        let content = json!([
            {"type": "text", "text": "Found."},
            {"type": "image", "mimeType": "image/png", "data": "AAAA"},
            {"type": "resource", "resource": {"uri": "file:///a", "text": "a"}},
            {"type": "resource_link", "uri": "file:///b", "name": "b"},
        ]);
        let result = match asked["method"].as_str() {
            Some("tools/call") => json!({"content": content, "structuredContent": {"a": 1}}),
            _ => json!({"tools": [tool]}),
        };
        let progress =
            json!({"method": "notifications/progress", "params": {"progress": 1, "total": 2, "message": "A"}});
        let (mut answer, fault) = (json!({"id": asked["id"], "result": result}), random.u8(..6));
        if fault < 2 {
            mutate(random, &mut answer["result"]);
        }
        let stream = format!("data: {progress}\n\ndata: {answer}\n\n");
        Ok(Response::whole(200, "text/event-stream", if fault == 2 { garble(random, &stream) } else { stream }))
    }
}

#[test]
fn garbled_answers_of_an_mcp_server_are_an_error_or_a_result() {
    let agent = json!({
        "model": "demo",
        "tools": [{"mcp": "https://tools.example/mcp", "confirm": false}],
        "script": [{"user": "SF123", "call": "find", "with": {"id": "长"}}],
    });
    let found = rounds(100).filter_map(|seed| {
        let http = Rc::new(Server(Rng::with_seed(seed).into()));
        let rig = Rig::with(Default::default(), |world| World { http, ..world });
        runs(agent.to_string(), rig).filter(|rig| rig.stored().contains("Found."))
    });
    assert!(found.count() > 20);
}

#[test]
fn a_conversation_with_any_value_garbled_is_refused_or_can_be_continued() {
    let file = include_str!("../fixtures/format-1.jsonl");
    let opened = rounds(100).filter(|seed| {
        let mut random = Rng::with_seed(*seed);
        let mut lines: Vec<String> = file.lines().map(String::from).collect();
        let at = random.usize(..lines.len());
        let mut line = lines[at].parse().unwrap_or_default();
        mutate(&mut random, &mut line);
        lines[at] = line.to_string();
        let text = lines[..random.usize(at + 1..=lines.len())].join("\n");
        let text = if random.u8(..4) == 0 { garble(&mut random, &text) } else { text };
        let _ = replay(&text, None);
        let mut rig = Rig::on(Default::default());
        if rig.post(Command::Import(text)).shown.entries.is_empty() {
            return false;
        }
        let _ = rig.try_ask::<Value>(Query::Saw(random.u32(..30)));
        rig.post(Command::Trust).post(Command::Continue).post(send("And SF9?", Via::FollowUp));
        while rig.tick() {}
        assert_ne!(rig.shown.state, State::Running, "seed {seed}");
        true
    });
    assert!(opened.count() > 20);
}
