//! A scripted server, and the executor that the client runs on.

use std::cell::RefCell;
use std::rc::Rc;

use agent::{Calling, Conversation, Tool, ToolSpec};
use futures::executor::LocalPool;
use futures::task::LocalSpawnExt;
use futures::{FutureExt, StreamExt};
use loopscope_toolkit::mcp::{self, Mistake};
use protocol::Observation;
use serde_json::{Value, json};
use world::still::Hasty;
use world::{Http, HttpError, Request, Response};

pub type Answer = Result<Response, HttpError>;
pub type Tools = Vec<(ToolSpec, Box<dyn Tool>)>;
type Script = Box<dyn Fn(&Request, &Value) -> Answer>;

pub struct Server {
    script: Script,
    pub requests: RefCell<Vec<Request>>,
    pub progress: RefCell<Vec<String>>,
    pool: RefCell<LocalPool>,
}

#[async_trait::async_trait(?Send)]
impl Http for Server {
    async fn send(&self, request: Request) -> Answer {
        self.requests.borrow_mut().push(request.clone());
        (self.script)(&request, &body(&request))
    }
}

impl Server {
    pub fn new(script: impl Fn(&Request, &Value) -> Answer + 'static) -> Rc<Self> {
        let (requests, progress, pool) = Default::default();
        Rc::new(Self { script: Box::new(script), requests, progress, pool })
    }

    pub fn connect(self: &Rc<Self>, mut settings: Value) -> Result<Tools, Mistake> {
        settings["mcp"] = "https://mcp.example/mcp".into();
        let (settings, spawner) = (serde_json::from_value(settings).unwrap(), self.pool.borrow().spawner());
        let spawn = Rc::new(move |task| spawner.spawn_local(task).unwrap());
        mcp::Settings::check(&settings)?;
        let server = mcp::Server::new(settings, self.clone(), Rc::new(Hasty), spawn);
        let make = |entry: Value| {
            let text = |key: &str| entry[key].as_str().unwrap();
            let spec = ToolSpec::new(
                text("name"),
                text("description"),
                entry["parameters"].clone(),
                entry["read_only"] == true,
            );
            let tool = server.tool(text("operation"), &spec, entry["task"] == true);
            (spec, tool)
        };
        Ok(server.list().now_or_never().unwrap()?.into_iter().map(make).collect())
    }

    /// `None` if the call has to wait, in which case it is dropped.
    pub fn call(self: &Rc<Self>, tool: &(ToolSpec, Box<dyn Tool>), arguments: Value) -> Option<Observation> {
        let conversation = Conversation::new(Vec::new(), Rc::new(Hasty), Rc::new(|_| {}));
        let progress = |text| self.progress.borrow_mut().push(text);
        tool.1
            .call(
                arguments,
                &Calling {
                    conversation: &conversation,
                    index: 0,
                    progress: &progress,
                    control: &Default::default(),
                    hold: &drop,
                },
            )
            .now_or_never()
    }

    /// The requests since last asked, with those sent in the background.
    pub fn sent(&self) -> Vec<Request> {
        self.pool.borrow_mut().run_until_stalled();
        self.requests.take()
    }

    pub fn methods(&self) -> String {
        let method = |request: &Request| body(request)["method"].as_str().unwrap_or(&request.method).to_owned();
        self.sent().iter().map(method).collect::<Vec<_>>().join(" ")
    }
}

pub fn body(request: &Request) -> Value {
    serde_json::from_str(&request.body).unwrap_or_default()
}

pub fn header<'a>(request: &'a Request, name: &str) -> Option<&'a str> {
    request.headers.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
}

pub fn result(to: &Value, result: Value) -> Answer {
    Ok(Response::whole(200, "application/json", json!({"id": to["id"], "result": result}).to_string()))
}

pub fn error(status: u16, error: Value) -> Answer {
    Ok(Response::whole(status, "application/json", json!({"id": null, "error": error}).to_string()))
}

/// A stream of `messages`, a byte at a time, that then stays open.
pub fn stream(messages: &[Value]) -> Answer {
    let text: String = messages.iter().map(|message| format!("event: message\r\ndata: {message}\r\n\r\n")).collect();
    let bytes = format!("id: 1\ndata: \n\n{text}").into_bytes().into_iter().map(|byte| Ok(vec![byte]));
    let body = futures::stream::iter(bytes).chain(futures::stream::pending()).boxed_local();
    Ok(Response { body, ..Response::whole(200, "text/event-stream", "") })
}

fn listing() -> Value {
    json!({"tools": [{"name": "read", "annotations": {"readOnlyHint": true}}, {"name": "write"}]})
}

/// A modern server with the tools `read` and `write`.
pub fn modern(call: impl Fn(&Value) -> Answer + 'static) -> Rc<Server> {
    Server::new(
        move |_, message| if message["method"] == "tools/list" { result(message, listing()) } else { call(message) },
    )
}

/// The same in the legacy era. It knows only the session whose id is in `session`.
pub fn legacy(session: Rc<RefCell<String>>, call: impl Fn(&Value) -> Answer + 'static) -> Rc<Server> {
    Server::new(move |request, message| match (message["method"].as_str(), header(request, "mcp-session-id")) {
        (Some("initialize"), None) => {
            let mut response = result(message, json!({"protocolVersion": "2025-06-18"}))?;
            response.headers.push(("mcp-session-id".into(), session.borrow().clone()));
            Ok(response)
        }
        (_, None) => error(400, json!({"code": -32000, "message": "Server not initialized"})),
        (_, Some(id)) if id != *session.borrow() => error(404, json!({"code": -32001})),
        (Some("tools/list"), _) => result(message, listing()),
        (Some("tools/call"), _) => call(message),
        _ => {
            assert_eq!(header(request, "mcp-protocol-version"), Some("2025-06-18"));
            result(message, json!({}))
        }
    })
}
