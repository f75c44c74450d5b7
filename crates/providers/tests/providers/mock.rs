//! A service that answers as it is told, and a clock on which every wait is over at once.

use std::cell::RefCell;
use std::rc::Rc;

use agent::{Answered, Context, Draft, Message, ToolSpec, Turn};
use async_trait::async_trait;
use futures::executor::block_on;
use futures::{StreamExt, stream};
use loopscope_providers::{Api, Endpoint, Settings, connect};
use protocol::{Delta, Exchange, Failure, Observation, Reply, Stop};
use serde_json::{Value, json};
pub use world::still::Hasty;
use world::{Http, HttpError, Request, Response};

pub const APIS: [Api; 4] = [Api::OpenaiChat, Api::OpenaiResponses, Api::Anthropic, Api::Gemini];

#[derive(Default)]
pub struct Service {
    pub answers: RefCell<Vec<Result<Response, HttpError>>>,
    pub requests: RefCell<Vec<Request>>,
}

impl Service {
    pub fn new(answers: impl IntoIterator<Item = Result<Response, HttpError>>) -> Rc<Self> {
        Rc::new(Self { answers: RefCell::new(answers.into_iter().collect()), ..Self::default() })
    }
}

#[async_trait(?Send)]
impl Http for Service {
    /// With no answer left, it stays silent.
    async fn send(&self, request: Request) -> Result<Response, HttpError> {
        self.requests.borrow_mut().push(request);
        if self.answers.borrow().is_empty() {
            return std::future::pending().await;
        }
        self.answers.borrow_mut().remove(0)
    }
}

/// All that one call left behind.
#[derive(Debug, PartialEq)]
pub struct Outcome {
    pub reply: Reply,
    pub failure: Option<Failure>,
    pub exchange: Exchange,
    pub cost: Option<f64>,
    pub deltas: Vec<Delta>,
}

impl Outcome {
    pub fn calls(&self) -> Vec<(&str, &str, &str)> {
        self.reply.calls.iter().map(|call| (&*call.id, &*call.name, &*call.arguments)).collect()
    }

    /// The turn that the loop would make of it.
    pub fn turn(&self) -> Turn {
        let calls = self.reply.calls.iter().enumerate().map(|(index, call)| Answered {
            id: if call.id.is_empty() { format!("made_{index}") } else { call.id.clone() },
            name: call.name.clone(),
            arguments: if call.arguments.is_empty() { "{}".into() } else { call.arguments.clone() },
            result: Observation::ok(format!("result {index}")),
            ..Answered::default()
        });
        let Reply { text, thinking, native, .. } = self.reply.clone();
        Turn { text, thinking, native, calls: calls.collect(), ..Turn::default() }
    }
}

pub fn endpoint(settings: Value) -> Endpoint {
    serde_json::from_value::<Settings>(settings).unwrap().resolve().unwrap()
}

/// A model behind an origin that no preset knows.
pub fn unknown(api: Api, name: &str) -> Endpoint {
    endpoint(json!({"api": api, "base_url": "http://127.0.0.1:9/v1", "name": name}))
}

/// `PROVIDER/NAME` with more settings.
pub fn model(short: &str, mut more: Value) -> Endpoint {
    let (provider, name) = short.split_once('/').unwrap();
    (more["provider"], more["name"]) = (provider.into(), name.into());
    endpoint(more)
}

pub fn context(messages: impl IntoIterator<Item = Message>) -> Context {
    let parameters = json!({"type": "object", "properties": {"id": {"type": "string"}}});
    let tools = vec![Rc::new(ToolSpec::new("find", "Finds an\norder.", parameters, true))];
    let messages = messages.into_iter().map(Rc::new).collect();
    Context { instructions: "Answer in JSON.".into(), tools, messages, ..Context::default() }
}

pub fn question() -> Context {
    context([Message::user("Where is it?")])
}

pub fn chunked<'a>(chunks: impl IntoIterator<Item = &'a [u8]>) -> Response {
    let chunks: Vec<_> = chunks.into_iter().map(|chunk| Ok(chunk.to_vec())).collect();
    Response { body: stream::iter(chunks).boxed_local(), ..Response::whole(200, "text/event-stream", "") }
}

pub fn sse<T: std::fmt::Display>(events: impl IntoIterator<Item = T>) -> String {
    events.into_iter().map(|event| format!("data: {event}\n\n")).collect()
}

pub fn run(endpoint: &Endpoint, context: &Context, service: Rc<Service>) -> Outcome {
    let model = connect(endpoint.clone(), endpoint.settings.price, service, Rc::new(Hasty));
    let mut deltas = Vec::new();
    let mut watch = |delta: &mut Delta| deltas.push(delta.clone());
    let mut draft = Draft::new(&mut watch);
    let failure = block_on(model.reply(context, &mut draft)).err();
    let Draft { mut reply, exchange, cost, .. } = draft;
    if failure.is_some() {
        reply.stop = Stop::Error;
    }
    Outcome { reply, failure, exchange, cost, deltas }
}

pub fn answered(endpoint: &Endpoint, response: Response) -> Outcome {
    run(endpoint, &question(), Service::new([Ok(response)]))
}

pub fn decode(api: Api, body: &str) -> Outcome {
    answered(&unknown(api, "m"), chunked([body.as_bytes()]))
}

pub fn request_text(endpoint: &Endpoint, context: &Context) -> String {
    run(endpoint, context, Service::new([])).exchange.request
}

pub fn request(endpoint: &Endpoint, context: &Context) -> Value {
    serde_json::from_str(&request_text(endpoint, context)).unwrap()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The history in a request of any API.
pub fn messages(request: &Value) -> &[Value] {
    list(["messages", "input", "contents"].iter().find_map(|key| request.get(key)).unwrap())
}

/// Every object within `value`, in the order written.
pub fn objects(value: &Value) -> Vec<&Value> {
    match value {
        Value::Object(members) => [value].into_iter().chain(members.values().flat_map(objects)).collect(),
        other => list(other).iter().flat_map(objects).collect(),
    }
}

/// Cuts `bytes` into chunks of 1 to `longest` bytes.
pub fn cut<'a>(mut bytes: &'a [u8], longest: usize, rng: &mut fastrand::Rng) -> Vec<&'a [u8]> {
    let mut chunks = Vec::new();
    while !bytes.is_empty() {
        chunks.extend(bytes.split_off(..rng.usize(1..=longest).min(bytes.len())));
    }
    chunks
}
