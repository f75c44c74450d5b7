//! The MCP client, against scripted servers of both eras.
mod server;

use std::cell::RefCell;
use std::rc::Rc;

use futures::StreamExt;
use protocol::Fault;
use schema::Schema;
use serde_json::{Value, json};
use server::*;
use world::{HttpError, Response};

/// How a server answers, and words of what the client then says.
type Case = (fn(&Value) -> Answer, &'static str);

const OPENING: &str = "initialize notifications/initialized";

fn done(to: &Value) -> Answer {
    result(to, json!({"content": [{"type": "text", "text": "done"}]}))
}

#[test]
fn a_modern_call_carries_its_version_name_and_mirrored_arguments() {
    let marked = |name: &str| json!({"type": "string", "x-mcp-header": name});
    let schema = json!({"properties": {"a": marked("A"), "in": {"properties": {"b": marked("B")}}, "c": marked("C")}});
    let server = Server::new(move |_, to| result(to, json!({"tools": [{"name": "é.x", "inputSchema": schema}]})));
    let tools = server.connect(json!({"headers": {"Authorization": "Bearer ${KEY}"}})).unwrap();
    server.call(&tools[0], json!({"a": "eu", "in": {"b": "${KEY}"}})).unwrap();
    let request = server.sent().pop().unwrap();
    let headers: Vec<_> = request.headers.iter().map(|(name, value)| format!("{name}: {value}")).collect();
    let expected = [
        "authorization: Bearer ${KEY}",
        "content-type: application/json",
        "accept: application/json, text/event-stream",
        "mcp-protocol-version: 2026-07-28",
        "mcp-method: tools/call",
        "mcp-name: =?base64?w6kueA==?=",
        "mcp-param-a: eu",
        "mcp-param-b: =?base64?JHtLRVl9?=",
    ];
    assert_eq!(headers, expected);
    let params = &body(&request)["params"];
    assert_eq!([&params["name"], &params["_meta"]["io.modelcontextprotocol/protocolVersion"]], ["é.x", "2026-07-28"]);
}

#[test]
fn pages_are_followed_and_names_and_schemas_are_made_to_fit() {
    let options = json!([{"type": "string", "pattern": "(?=a)"}, {"type": "string", "pattern": "(?=b)"}]);
    let properties = json!({"a": {"oneOf": options}, "b": {"$ref": "https://a.example"}, "c": {"type": "integer"}});
    let schema = json!({"properties": properties, "unevaluatedProperties": false});
    let server = Server::new(move |_, to| match to["params"]["cursor"].as_str() {
        None => result(to, json!({"tools": [{"name": "a.b", "inputSchema": schema}, 7], "nextCursor": "2"})),
        _ => result(to, json!({"tools": [{"name": "a/b"}]})),
    });
    let tools = server.connect(json!({})).unwrap();
    assert_eq!([&tools[0].0.name, &tools[1].0.name], ["a_b", "a_b_2"]);
    let problems = Schema::compile(&tools[0].0.parameters).unwrap().check(&json!({"a": "a", "b": 1, "c": "x"}));
    assert!(problems.len() == 1 && problems[0].starts_with("c "), "{problems:?}");
    assert_eq!(server.connect(json!({"operations": ["a/b"]})).unwrap()[0].0.name, "a_b_2");
}

#[test]
fn a_hint_makes_a_tool_read_only_only_on_a_trusted_server() {
    let flags = |settings| modern(done).connect(settings).unwrap().iter().map(|it| it.0.read_only).collect::<Vec<_>>();
    assert_eq!([flags(json!({})), flags(json!({"trust": true}))], [[false, false], [true, false]]);
    let (key, why) = modern(done).connect(json!({"operations": ["wirte"]})).err().unwrap();
    assert!(key == "operations" && why.ends_with("Did you mean `write`?"), "{why}");
}

#[test]
fn a_server_that_cannot_be_listed_gives_an_error_that_leads_to_the_fix() {
    let cases: [Case; 7] = [
        (|_| error(401, json!({})), "`headers`"),
        (|_| Ok(Response::whole(404, "text/html", "<html>")), "ends in /mcp"),
        (|_| Ok(Response::whole(200, "text/html", "<html>")), "isn't MCP (a web page)"),
        (|_| error(400, json!({"code": -32022, "data": {"supported": ["2030-01-01"]}})), "2030-01-01"),
        (|_| Err(HttpError::Network("Couldn't reach it.".into())), "Couldn't reach it."),
        (|_| stream(&[]), "didn't answer in 15 s"),
        (|to| result(to, json!({"tools": [], "nextCursor": "again"})), "100 pages"),
    ];
    for (answer, words) in cases {
        let (key, why) = Server::new(move |_, to| answer(to)).connect(json!({})).err().unwrap();
        assert!(key == "mcp" && why.contains(words), "{why}");
    }
}

#[test]
fn a_legacy_session_is_opened_again_when_it_ends_and_closed_with_its_tools() {
    let session = Rc::new(RefCell::new("1".to_owned()));
    let server = legacy(session.clone(), done);
    let tools = server.connect(json!({"trust": true})).unwrap();
    assert_eq!(server.methods(), format!("tools/list {OPENING} tools/list"));
    for (tool, first) in tools.iter().zip(["tools/call", "ping"]) {
        session.borrow_mut().push('1');
        assert_eq!(server.call(tool, json!({})).unwrap().text, "done");
        assert_eq!(server.methods(), format!("{first} {OPENING} tools/call"));
    }
    drop(tools);
    assert_eq!(server.methods(), "DELETE");
}

#[test]
fn a_write_is_never_sent_twice() {
    let cases: [Case; 4] = [
        (|_| error(404, json!({})), "Call it again."),
        (|_| error(503, json!({})), "took effect"),
        (|_| Err(HttpError::Network("Reset.".into())), "took effect"),
        (|_| Ok(Response::whole(200, "text/event-stream", ": bye\n\n")), "took effect"),
    ];
    for (answer, advice) in cases {
        for server in [legacy(Rc::new(RefCell::new("1".into())), answer), modern(answer)] {
            let result = server.call(&server.connect(json!({})).unwrap()[1], json!({})).unwrap();
            let methods = server.methods();
            assert_eq!((result.fault, methods.matches("tools/call").count()), (Some(Fault::Failed), 1));
            assert!(!methods.contains(OPENING) || result.text.contains(advice), "{}", result.text);
        }
    }
}

#[test]
fn a_stream_reports_progress_has_its_pings_answered_and_is_cancelled_when_dropped() {
    let server = legacy(Rc::new(RefCell::new("1".into())), |_| {
        let progress =
            json!({"method": "notifications/progress", "params": {"progress": 1, "total": 2, "message": "語"}});
        stream(&[progress, json!({"id": "p", "method": "ping"}), json!({"id": 999, "result": {}})])
    });
    let tools = server.connect(json!({"trust": true})).unwrap();
    server.sent();
    assert_eq!(server.call(&tools[0], json!({})), None);
    let sent: Vec<_> = server.sent().iter().map(body).collect();
    assert_eq!(sent[1], json!({"jsonrpc": "2.0", "id": "p", "result": {}}));
    assert_eq!(
        [&sent[2]["method"], &sent[2]["params"]["requestId"]],
        [&json!("notifications/cancelled"), &sent[0]["id"]]
    );
    assert_eq!(*server.progress.borrow(), ["語 (1 of 2)"]);
}

#[test]
fn each_kind_of_result_becomes_an_observation() {
    let server = modern(|to| stream(&[json!({"id": to["id"], "result": to["params"]["arguments"]})]));
    let tools = server.connect(json!({})).unwrap();
    let observe = |result| server.call(&tools[0], result).unwrap();
    let mixed = observe(json!({"structuredContent": {"n": 1}, "content": [
        {"type": "image", "mimeType": "image/png", "data": "iVBORw=="},
        {"type": "image", "mimeType": "image/png", "data": "\"><"},
        {"type": "resource", "resource": {"uri": "a://1", "text": "hi"}},
        {"type": "resource", "resource": {"uri": "a://1", "mimeType": "text/plain", "blob": "aG8="}},
        {"type": "resource_link", "uri": "a://2", "name": "two"},
    ]}));
    let expected = "An image (image/png).\nContent of the kind `image` (image/png), which can't be shown.\n\
                    The resource a://1:\nhi\nThe resource a://1:\nho\nA link to a://2 (two).\n{\"n\":1}";
    assert_eq!((mixed.text.as_str(), mixed.images.len(), mixed.fault), (expected, 1, None));
    let text = json!([{"type": "text", "text": "{\"n\": 1}"}]);
    let failed = observe(json!({"isError": true, "content": text, "structuredContent": {"n": 1}}));
    assert_eq!((failed.text.as_str(), failed.fault), ("{\"n\": 1}", Some(Fault::Failed)));
    assert!(observe(json!({"resultType": "input_required"})).text.contains("more input"));
}

#[test]
fn an_endless_reply_ends_as_an_observation() {
    for mime in ["application/json", "text/event-stream"] {
        let body = || futures::stream::repeat(Ok(vec![b'a'; 1 << 20])).boxed_local();
        let server = modern(move |_| Ok(Response { body: body(), ..Response::whole(200, mime, "") }));
        assert!(server.call(&server.connect(json!({})).unwrap()[0], json!({})).unwrap().text.contains("16 MB"));
    }
}
