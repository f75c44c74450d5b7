//! What each API demands of a request's history.

use std::collections::HashSet;

use serde_json::Value;

type Verdict = Result<(), &'static str>;

/// A part of a history, in any API.
#[derive(PartialEq)]
enum Part<'a> {
    User,
    /// The model's text or reasoning.
    Said,
    /// A call, by what its result names it with.
    Call(&'a Value),
    Result(&'a Value),
}

pub fn check(api: &str, body: &str) -> Verdict {
    let body: Value = serde_json::from_str(body).map_err(|_| "it isn't JSON")?;
    let mut parts = Vec::new();
    match api {
        "openai-chat" => chat(list(&body["messages"]), &mut parts)?,
        "openai-responses" => responses(list(&body["input"]), &mut parts)?,
        "anthropic" => anthropic(list(&body["messages"]), &mut parts)?,
        _ => gemini(list(&body["contents"]), &mut parts)?,
    }
    need(parts.first() == Some(&Part::User), "it doesn't start with the user")?;
    need(matches!(parts.last(), Some(Part::User | Part::Result(_))), "it ends with the model")?;

    let (mut open, mut answering, mut ids) = (Vec::new(), false, HashSet::new());
    for part in parts {
        match part {
            Part::User => need(open.is_empty(), "a call has no result")?,
            Part::Said => need(!answering, "the model speaks between results")?,
            Part::Call(id) => {
                need(!answering, "a call comes between results")?;
                let fits = if api == "openai-chat" {
                    (1..=40).contains(&id.as_str().map_or(0, str::len))
                } else {
                    is_word(id)
                };
                need(api == "gemini" || fits && ids.insert(id), "a call's id is malformed or used twice")?;
                open.push(id);
            }
            Part::Result(id) => {
                need(!open.is_empty() && open.remove(0) == id, "a result isn't that of the next call")?;
                answering = !open.is_empty();
            }
        }
    }
    need(open.is_empty(), "a call has no result")
}

fn need(holds: bool, otherwise: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(otherwise) }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn is_word(value: &Value) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
    value.as_str().is_some_and(|word| (1..=64).contains(&word.len()) && word.bytes().all(is_plain))
}

fn is_text(value: &Value) -> bool {
    value.as_str().is_some_and(|text| !text.trim().is_empty())
}

/// `arguments` is an object, or for OpenAI the text of one.
fn call<'a>(id: &'a Value, name: &Value, arguments: &Value, as_text: bool) -> Result<Part<'a>, &'static str> {
    let parsed = arguments.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
    let is_object = if as_text { parsed.is_some_and(|it| it.is_object()) } else { arguments.is_object() };
    need(is_word(name) && is_object, "a call's name or arguments are malformed").map(|()| Part::Call(id))
}

fn chat<'a>(messages: &'a [Value], parts: &mut Vec<Part<'a>>) -> Verdict {
    for (index, message) in messages.iter().enumerate() {
        let (calls, has_text) = (list(&message["tool_calls"]), message["content"].is_string());
        match message["role"].as_str() {
            Some("system") if index == 0 => {}
            Some("user") if has_text => parts.push(Part::User),
            Some("tool") if has_text => parts.push(Part::Result(&message["tool_call_id"])),
            Some("assistant") if !calls.is_empty() || has_text && message.get("tool_calls").is_none() => {
                need(!matches!(parts.last(), Some(Part::Call(_))), "a call has no result")?;
                parts.push(Part::Said);
                for it in calls {
                    parts.push(call(&it["id"], &it["function"]["name"], &it["function"]["arguments"], true)?);
                }
            }
            _ => return Err("a message has a wrong role or no content"),
        }
    }
    Ok(())
}

fn responses<'a>(items: &'a [Value], parts: &mut Vec<Part<'a>>) -> Verdict {
    for (index, item) in items.iter().enumerate() {
        parts.push(match item["type"].as_str() {
            None if item["role"] == "user" => Part::User,
            Some("message") if item["role"] == "assistant" => Part::Said,
            Some("reasoning") => {
                let next = items[index..].iter().find(|next| next["type"] != "reasoning");
                let follows = next.is_some_and(|next| next["type"] == "message" || next["type"] == "function_call");
                need(follows, "reasoning lacks the item that followed it").map(|()| Part::Said)?
            }
            Some("function_call") => call(&item["call_id"], &item["name"], &item["arguments"], true)?,
            Some("function_call_output") if item["output"].is_string() => Part::Result(&item["call_id"]),
            _ => return Err("an item is of no known kind"),
        });
    }
    Ok(())
}

fn anthropic<'a>(messages: &'a [Value], parts: &mut Vec<Part<'a>>) -> Verdict {
    for (message, role) in messages.iter().zip(["user", "assistant"].into_iter().cycle()) {
        let blocks = list(&message["content"]);
        need(message["role"] == role && !blocks.is_empty(), "roles don't alternate, or a message is empty")?;
        for block in blocks {
            parts.push(match (role, block["type"].as_str()) {
                ("user", Some("text")) if is_text(&block["text"]) => Part::User,
                ("user", Some("tool_result")) if list(&block["content"]).iter().all(|it| is_text(&it["text"])) => {
                    Part::Result(&block["tool_use_id"])
                }
                ("assistant", Some("text")) if is_text(&block["text"]) => Part::Said,
                ("assistant", Some("thinking")) if block["signature"].as_str().is_some_and(|it| !it.is_empty()) => {
                    Part::Said
                }
                ("assistant", Some("tool_use")) => call(&block["id"], &block["name"], &block["input"], false)?,
                _ => return Err("a block is blank, unsigned or of the wrong role"),
            });
        }
    }
    Ok(())
}

fn gemini<'a>(turns: &'a [Value], parts: &mut Vec<Part<'a>>) -> Verdict {
    let count = |turn: &Value, key| list(&turn["parts"]).iter().filter(|part| part.get(key).is_some()).count();
    for pair in turns.windows(2) {
        need(pair[0]["role"] == "user" || pair[1]["role"] == "user", "the model has two turns in a row")?;
        let (calls, size) = (count(&pair[0], "functionCall"), list(&pair[1]["parts"]).len());
        let is_answer = calls == count(&pair[1], "functionResponse") && (calls == 0 || calls == size);
        need(is_answer, "the turn after calls doesn't hold just their responses")?;
    }
    for turn in turns {
        need(!list(&turn["parts"]).is_empty(), "a turn is empty")?;
        for part in list(&turn["parts"]) {
            parts.push(match (turn["role"].as_str(), part.get("functionCall"), part.get("functionResponse")) {
                (Some("model"), Some(it), None) => call(&it["name"], &it["name"], &it["args"], false)?,
                (Some("user"), None, Some(it)) if it["response"].is_object() => Part::Result(&it["name"]),
                (Some("model"), None, None) if part["text"] != "" || part["thoughtSignature"].is_string() => Part::Said,
                (Some("user"), None, None) if is_text(&part["text"]) => Part::User,
                _ => return Err("a part is blank or of the wrong role"),
            });
        }
    }
    Ok(())
}
