//! A scripted chat completions service that counts tokens and refuses a request that is too long.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

use futures::channel::oneshot;
use serde_json::{Value, json};
use world::{Http, HttpError, Request, Response};

pub type Count = fn(&str) -> usize;
pub const THIRDS: Count = |text| text.len().div_ceil(3);
pub const CHARACTERS: Count = |text| text.chars().count();
pub const WORDS: Count = |text| text.split_whitespace().count();
pub const CJK_BYTES: Count = |text| text.bytes().map(|byte| if byte.is_ascii() { 1 } else { 4 }).sum::<usize>() / 4;

/// A tool's name and arguments.
pub type Ask = (&'static str, Value);

pub struct Server {
    pub window: Cell<usize>,
    pub count: Cell<Count>,
    pub sends_usage: Cell<bool>,
    /// Its error, in which `{window}` is filled in.
    pub refusal: Cell<&'static str>,
    /// The calls of each turn to come. With none it answers.
    pub turns: RefCell<VecDeque<Vec<Ask>>>,
    /// The status and text of each summary.
    pub summary: RefCell<(u16, String)>,
    /// The next summary waits for this.
    pub gate: RefCell<Option<oneshot::Receiver<()>>>,
    pub plans: RefCell<Vec<Value>>,
    pub summaries: RefCell<Vec<Value>>,
    pub refused: Cell<usize>,
    /// The tokens of each accepted request for a plan.
    pub counts: RefCell<Vec<usize>>,
}

impl Server {
    pub fn new(window: usize) -> Self {
        let (turns, gate, plans, summaries, refused, counts) = Default::default();
        let (window, count, sends_usage) = (window.into(), THIRDS.into(), true.into());
        let refusal = "This model's maximum context length is {window} tokens.".into();
        let summary = RefCell::new((200, "Goal: read the pages.".into()));
        Self { window, count, sends_usage, refusal, turns, summary, gate, plans, summaries, refused, counts }
    }

    fn plan(&self, system: &str) -> Value {
        let calls = self.turns.borrow_mut().pop_front().unwrap_or_default();
        let content = match calls.first() {
            Some((name, input)) if system.contains("- Finish[") => format!("Thought: On.\nAction: {name}[{input}]"),
            None if system.contains("- Finish[") => "Action: Finish[Done.]".into(),
            first if system.contains("- final_answer") => {
                let (name, input) = first.cloned().unwrap_or(("final_answer", "Done.".into()));
                json!({"thought": "On.", "action": name, "action_input": input}).to_string()
            }
            None => "Done.".into(),
            Some(_) => {
                let call = |(index, (name, input)): (usize, &Ask)| json!({"index": index, "function": {"name": name, "arguments": input.to_string()}});
                return json!({"tool_calls": calls.iter().enumerate().map(call).collect::<Vec<_>>()});
            }
        };
        json!({"content": content})
    }
}

pub fn messages(request: &Value) -> &[Value] {
    request["messages"].as_array().unwrap()
}

pub fn content(message: &Value) -> &str {
    message["content"].as_str().unwrap_or_default()
}

/// What a strict service demands: the user speaks first, and each call has its result straight after it.
fn assert_valid(request: &Value) {
    assert_eq!((&messages(request)[0]["role"], &messages(request)[1]["role"]), (&json!("system"), &json!("user")));
    let mut waiting = VecDeque::new();
    for message in messages(request) {
        assert_eq!(waiting.pop_front(), message.get("tool_call_id"));
        waiting.extend(message["tool_calls"].as_array().into_iter().flatten().map(|call| &call["id"]));
    }
    assert!(waiting.is_empty());
}

#[async_trait::async_trait(?Send)]
impl Http for Server {
    async fn send(&self, request: Request) -> Result<Response, HttpError> {
        let request: Value = serde_json::from_str(&request.body).unwrap();
        assert_valid(&request);
        let count = self.count.get();
        let size = |message: &Value| 4 + count(content(message)) + count(&message["tool_calls"].to_string());
        let tokens = count(&request["tools"].to_string()) + messages(&request).iter().map(size).sum::<usize>();
        let error =
            |status, text: &str| Ok(Response::whole(status, "", json!({"error": {"message": text}}).to_string()));
        if tokens > self.window.get() {
            self.refused.set(self.refused.get() + 1);
            return error(400, &self.refusal.get().replace("{window}", &self.window.get().to_string()));
        }
        let system = content(&messages(&request)[0]);
        let delta = if system.starts_with(protocol::SUMMARY_TASK) {
            self.summaries.borrow_mut().push(request);
            if let Some(gate) = self.gate.take() {
                let _ = gate.await;
            }
            match self.summary.borrow().clone() {
                (200, text) => json!({"content": text}),
                (status, text) => return error(status, &text),
            }
        } else {
            let delta = self.plan(system);
            self.plans.borrow_mut().push(request);
            self.counts.borrow_mut().push(tokens);
            delta
        };
        let usage = self.sends_usage.get().then(|| json!({"prompt_tokens": tokens, "completion_tokens": 10}));
        let chunk = json!({"choices": [{"delta": delta, "finish_reason": "stop"}], "usage": usage});
        Ok(Response::whole(200, "text/event-stream", format!("data: {chunk}\n\ndata: [DONE]\n\n")))
    }
}
