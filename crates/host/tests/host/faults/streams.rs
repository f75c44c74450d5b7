//! One reply as the events of each API: signed reasoning, text and calls.

use serde_json::{Value, json};

pub struct Call {
    pub id: String,
    pub name: &'static str,
    pub arguments: Value,
}

pub fn events(api: &str, text: &str, calls: &[Call]) -> Vec<Value> {
    match api {
        "openai-chat" => chat(text, calls),
        "openai-responses" => responses(text, calls),
        "anthropic" => anthropic(text, calls),
        _ => gemini(text, calls),
    }
}

fn chat(text: &str, calls: &[Call]) -> Vec<Value> {
    let delta = |delta: Value| json!({"choices": [{"delta": delta}]});
    let mut events = vec![delta(json!({"reasoning_content": "Hm."})), delta(json!({"content": text}))];
    for (index, Call { id, name, arguments }) in calls.iter().enumerate() {
        events.push(delta(json!({"tool_calls": [{"index": index, "id": id, "function": {"name": name}}]})));
        events.push(delta(json!({"tool_calls": [{"index": index, "function": {"arguments": arguments.to_string()}}]})));
    }
    let reason = if calls.is_empty() { "stop" } else { "tool_calls" };
    events.push(json!({"choices": [{"delta": {}, "finish_reason": reason}]}));
    events
}

fn responses(text: &str, calls: &[Call]) -> Vec<Value> {
    let done = |index, item: Value| json!({"type": "response.output_item.done", "output_index": index, "item": item});
    let mut events = vec![
        done(0, json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "c2ln"})),
        json!({"type": "response.output_text.delta", "output_index": 1, "delta": text}),
        done(1, json!({"type": "message", "id": "msg_1", "content": [{"type": "output_text", "text": text}]})),
    ];
    for (index, Call { id, name, arguments }) in (2..).zip(calls) {
        let (own, arguments) = (format!("fc_{index}"), arguments.to_string());
        let item = json!({"type": "function_call", "id": own, "call_id": id, "name": name, "arguments": arguments});
        events.push(done(index, item));
    }
    events.push(json!({"type": "response.completed", "response": {"output": []}}));
    events
}

fn anthropic(text: &str, calls: &[Call]) -> Vec<Value> {
    let start = |index, block: Value| json!({"type": "content_block_start", "index": index, "content_block": block});
    let more = |index, delta: Value| json!({"type": "content_block_delta", "index": index, "delta": delta});
    let mut events = vec![
        start(0, json!({"type": "thinking", "thinking": "Hm."})),
        more(0, json!({"type": "signature_delta", "signature": "c2ln"})),
        start(1, json!({"type": "text", "text": ""})),
        more(1, json!({"type": "text_delta", "text": text})),
    ];
    for (index, Call { id, name, arguments }) in (2..).zip(calls) {
        events.push(start(index, json!({"type": "tool_use", "id": id, "name": name, "input": {}})));
        events.push(more(index, json!({"type": "input_json_delta", "partial_json": arguments.to_string()})));
    }
    let reason = if calls.is_empty() { "end_turn" } else { "tool_use" };
    events.push(json!({"type": "message_delta", "delta": {"stop_reason": reason}}));
    events
}

fn gemini(text: &str, calls: &[Call]) -> Vec<Value> {
    let part = |part: Value| json!({"candidates": [{"content": {"parts": [part]}}]});
    let mut events = vec![part(json!({"text": "Hm.", "thought": true})), part(json!({"text": text}))];
    for Call { name, arguments, .. } in calls {
        events.push(part(json!({"functionCall": {"name": name, "args": arguments}, "thoughtSignature": "c2ln"})));
    }
    events.push(json!({"candidates": [{"finishReason": "STOP"}]}));
    events
}
