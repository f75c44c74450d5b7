//! `POST /api/agents/NAME/ag-ui`: a run as AG-UI events. An approval ends it with an interrupt, and a client's tool with
//! a pending call. The conversation is stored meanwhile, so the next request can go to any copy of the server.

mod input;
mod output;

use std::convert::Infallible;

use axum::body::Body;
use axum::extract::Path;
use axum::extract::rejection::PathRejection;
use axum::http::StatusCode;
use axum::response::sse::{self, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures::{StreamExt, stream};
use input::RunInput;
use output::{Output, working};
use protocol::{Command, Event, Pause, Start, State, Status, Via};
use serde_json::{Value, json};

use super::visit::{Visit, left};
use crate::server::Refusal;
use crate::server::caller::{Caller, bad};
use crate::server::database::Conversation;

/// A history that the server hasn't stored can be this many of a visitor's longest messages.
const VISITORS_PAST: usize = 16;

struct Run {
    input: RunInput,
    visit: Visit,
    output: Output,
    ended: bool,
}

pub async fn run(
    mut caller: Caller,
    name: Result<Path<String>, PathRejection>,
    body: Body,
) -> Result<Response, Refusal> {
    let Path(name) = name.map_err(|rejection| bad(rejection.body_text()))?;
    let input: RunInput = caller.read(body, r#"{"threadId", "runId", "messages"}"#).await?;
    // Most clients send no key. Such a visitor is known by their address and thread.
    caller.key.get_or_insert_with(|| json!([caller.address, input.thread_id]).to_string());
    let run = Run::start(&caller, &name, input).await?;
    let batches = stream::unfold(run, async |mut run| {
        while run.output.events.is_empty() && !run.ended {
            if let Err(Refusal(status, why)) = run.step().await {
                run.end(json!({"type": "RUN_ERROR", "message": why, "code": status.as_str()}));
            }
        }
        let events = std::mem::take(&mut run.output.events);
        (!events.is_empty()).then_some((stream::iter(events), run))
    });
    let events = batches.flatten().map(|event| Ok::<_, Infallible>(sse::Event::default().data(event.to_string())));
    // nginx would otherwise hold the stream back.
    Ok(([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::default())).into_response())
}

impl Run {
    async fn start(caller: &Caller, name: &str, input: RunInput) -> Result<Self, Refusal> {
        let ((name, mut file), is_owner) = (caller.agent(Some(name)).await?, caller.limits().is_none());
        let (database, messages, holder) = (&caller.site.database, &input.messages, caller.holder());
        let (served, tools) = (file.clone(), input.equip(&mut file, is_owner));
        let start = if file == served { Start::default() } else { Start::of(file.to_string()) };

        let last = messages.iter().rposition(|it| ["user", "assistant", "tool"].contains(&it.role.as_str()));
        let said = last.filter(|last| messages[*last].role == "user");
        let earlier = &messages[..said.unwrap_or(messages.len())];
        let [before, thread] = [earlier, messages].map(|messages| input.thread(&holder, &name, messages));
        let resumed = input.resume.iter().flatten().next().and_then(|it| it.interrupt_id.split('-').next());
        let found = match resumed {
            Some(id) => Some(caller.find(id).await?).filter(|found| found.agent == name && found.holder == holder),
            None => database.find_thread(&before).await?,
        };
        let is_news = resumed.is_none() || found.as_ref().is_some_and(|found| found.thread == before);
        let prompt = said.filter(|_| is_news).map(|said| messages[said].input()).transpose()?;
        caller.limits().zip(prompt.as_ref()).map(|(limits, prompt)| limits.check_input(prompt)).transpose()?;

        let mut visit = match found {
            Some(found) => {
                let thread = if prompt.is_some() { thread } else { found.thread.clone() };
                let is_changed = found.start != start;
                let mut visit = Visit::begin(caller, Conversation { start, thread, ..found }).await?;
                if is_changed && is_owner {
                    // Its room may still be open, with the client's earlier tools and context.
                    visit.reload(Start::of(file.to_string())).await?;
                }
                visit
            }
            None if resumed.is_some() => return Err(crate::server::rooms::gone()),
            None if last.is_none() => return Err(bad("`messages` has no message of the user's.")),
            None => {
                let past = input::past(earlier, &name, is_owner)?;
                if caller.limits().is_some_and(|limits| past.len() > limits.bytes * VISITORS_PAST) {
                    let why = "This history is too long to take in. Start a new thread.";
                    return Err(Refusal(StatusCode::PAYLOAD_TOO_LARGE, why.into()));
                }
                let new = Conversation { start, thread, ..caller.begin(name) };
                database.create(&new, &past).await?;
                Visit::begin(caller, new).await?
            }
        };
        let conversation = visit.seat.conversation.clone();
        let results = messages.iter().filter_map(|it| Some((it.tool_call_id.clone()?, it.text()))).collect();
        let started = json!({"type": "RUN_STARTED", "threadId": input.thread_id, "runId": input.run_id});
        let streams = file["protocol"].as_str().is_none_or(|protocol| protocol == "native");
        let (id, reply) = (conversation.id.clone(), Default::default());
        let output = Output { events: vec![started], conversation: id, tools, results, streams, reply };

        let answer =
            if let State::Paused(pause) = &visit.state { answer(&input, &output, &visit, pause) } else { None };
        match (answer, prompt, &visit.state) {
            (Some(answer), prompt, _) => {
                let more = prompt.map(|prompt| Command::Send(protocol::Input { via: Via::FollowUp, ..prompt }));
                visit.order([answer].into_iter().chain(more).collect()).await?;
            }
            (None, _, State::Idle | State::Paused(Pause::Approval { .. })) if resumed.is_some() => {
                return Err(Refusal(StatusCode::CONFLICT, "That interrupt has been answered already.".into()));
            }
            // A stored run doesn't say that it waits for a result until it is continued.
            (None, Some(prompt), State::Paused(Pause::Left)) if output.has_awaited_result(&visit.view) => {
                let more = Command::Send(protocol::Input { via: Via::FollowUp, ..prompt });
                visit.order(vec![Command::Continue, more]).await?;
            }
            (None, Some(prompt), _) => visit.send(prompt).await?,
            (None, None, _) => visit.order(vec![Command::Continue]).await?,
        }
        database.update(&conversation).await?;
        Ok(Self { input, visit, output, ended: false })
    }

    async fn step(&mut self) -> Result<(), Refusal> {
        let (event, view) = (self.visit.next().await?, &self.visit.view);
        let outcome = match &event {
            Event::Opened(_) | Event::State(State::Paused(Pause::Left)) => return Err(left()),
            Event::State(State::Idle) if view.end().is_some_and(|end| end.status == Status::Stopped) => {
                json!({"type": "cancelled"})
            }
            Event::State(State::Idle) => self.visit.failure().map_or(Ok(json!({"type": "success"})), Err)?,
            Event::State(State::Paused(pause)) => match answer(&self.input, &self.output, &self.visit, pause) {
                Some(answer) => return self.visit.order(vec![answer]).await,
                None => match self.outcome(pause) {
                    Some(outcome) => outcome,
                    // The owner is stepping through it.
                    None => return Ok(()),
                },
            },
            event => {
                self.output.take(event, view);
                return Ok(());
            }
        };
        self.visit.flush().await?;
        let (thread, run) = (&self.input.thread_id, &self.input.run_id);
        self.end(json!({"type": "RUN_FINISHED", "threadId": thread, "runId": run, "outcome": outcome}));
        Ok(())
    }

    /// How a run ends that waits for the client.
    fn outcome(&mut self, pause: &Pause) -> Option<Value> {
        let (Pause::Approval { call, tool, arguments, .. } | Pause::Answer { call, tool, arguments }) = pause else {
            return None;
        };
        let (view, output) = (&self.visit.view, &mut self.output);
        let is_own = view.working_turn() == view.last_turn;
        if matches!(pause, Pause::Answer { .. }) && is_own && output.client_tool(tool).is_some() {
            if output.is_held_back(tool) {
                output.announce(view, *call);
            }
            let is_clients = |name| output.client_tool(name).is_some_and(|tool| !tool.needs_approval);
            let calls = working(view)?.calls.iter().enumerate();
            let open = calls.filter(|(index, it)| index == call || it.end.is_none() && is_clients(&it.tool));
            let ids = open.map(|(index, _)| output.call_id(view, index)).filter(|id| !output.results.contains_key(id));
            return Some(json!({"type": "success", "pendingToolCallIds": ids.collect::<Vec<_>>()}));
        }
        let (id, approval) = (output.call_id(view, *call), json!({"approved": {"type": "boolean"}}));
        let mut interrupt = match pause {
            Pause::Approval { .. } => json!({
                "id": id, "reason": "tool_call", "message": format!("Allow {tool} {arguments}?"),
                "responseSchema": {"type": "object", "properties": approval, "required": ["approved"]},
            }),
            _ => json!({
                "id": format!("{id}-answer"), "reason": "input_required",
                "message": format!("What does {tool} {arguments} return?"),
            }),
        };
        interrupt["metadata"] = json!({"tool": tool, "arguments": arguments});
        if is_own && !output.is_held_back(tool) {
            interrupt["toolCallId"] = id.into();
        }
        Some(json!({"type": "interrupt", "interrupts": [interrupt]}))
    }

    fn end(&mut self, last: Value) {
        self.output.close();
        self.output.events.push(last);
        self.ended = true;
    }
}

/// What the client has sent that answers `pause`.
fn answer(input: &RunInput, output: &Output, visit: &Visit, pause: &Pause) -> Option<Command> {
    let resume = |id: &str| input.resume.iter().flatten().find(|resume| resume.interrupt_id == id);
    match pause {
        Pause::Approval { call, ticket, .. } => {
            let approves = resume(&output.call_id(&visit.view, *call))?.approves();
            Some(if approves { Command::Allow(*ticket, None) } else { Command::Deny(*ticket) })
        }
        Pause::Answer { call, .. } => {
            let id = output.call_id(&visit.view, *call);
            let text = output.results.get(&id).cloned().or_else(|| Some(resume(&format!("{id}-answer"))?.text()));
            text.map(Command::Answer)
        }
        _ => None,
    }
}
