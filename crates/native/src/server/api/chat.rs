//! `POST /api/agent/chat`: a message in, an answer out.

use axum::Json;
use axum::body::Body;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use protocol::{Command, Event, Input, Pause, State, Via};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::visit::{Visit, left};
use crate::server::caller::{Caller, bad, owners_only};
use crate::server::database::Conversation;
use crate::server::rooms::gone;
use crate::server::{Refusal, secret};

const LONGEST_USER: usize = 200;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Chat {
    input: String,
    agent: Option<String>,
    conversation: Option<String>,
    /// Goes on with a run that was left unfinished, in place of `input`.
    resume: bool,
    user: Option<String>,
    variables: Map<String, Value>,
    visitor: Option<String>,
}

pub async fn chat(mut caller: Caller, body: Body) -> Result<Response, Refusal> {
    let mut chat: Chat = caller.read(body, r#"{"input": "Hello"}"#).await?;
    let input = Input::new(std::mem::take(&mut chat.input), Via::Prompt);
    if chat.resume && (chat.conversation.is_none() || !input.text.is_empty()) {
        return Err(bad("`resume` goes with a `conversation`, and no `input`."));
    } else if !chat.resume && input.text.trim().is_empty() {
        return Err(bad("`input` is empty. Give the user's message."));
    }
    caller.limits().map(|limits| limits.check_input(&input)).transpose()?;
    caller.identify(chat.visitor.take())?;
    caller.key.get_or_insert_with(secret::random);

    let resume = chat.resume;
    let conversation = conversation(&caller, chat).await?;
    let id = conversation.id.clone();
    let answer = async {
        let mut visit = Visit::begin(&caller, conversation).await?;
        if resume { visit.order(vec![Command::Continue]).await } else { visit.send(input).await }?;
        let mut answer = json!({"answer": follow(&mut visit).await?, "conversation": id});
        if visit.view.agent.scripted {
            answer["scripted"] = true.into();
        }
        if visit.view.agent.file["dry_run"] == true {
            answer["dry_run"] = true.into();
        }
        if caller.limits().is_some() {
            answer["visitor"] = caller.key.clone().into();
        }
        Ok::<_, Refusal>(Json(answer))
    };
    let answer = answer.await;
    Ok(([("x-loopscope-conversation", id)], answer).into_response())
}

async fn conversation(caller: &Caller, chat: Chat) -> Result<Conversation, Refusal> {
    if caller.limits().is_some() && (chat.user.is_some() || !chat.variables.is_empty()) {
        return Err(owners_only());
    } else if chat.user.as_ref().is_some_and(|it| it.is_empty() || it.len() > LONGEST_USER || it.contains('\0')) {
        return Err(bad(format!("`user` is a name of 1 to {LONGEST_USER} bytes.")));
    }
    let Some(id) = &chat.conversation else {
        let mut new = caller.begin(caller.agent(chat.agent.as_deref()).await?.0);
        (new.person, new.start.variables) = (chat.user.unwrap_or(new.person), chat.variables);
        caller.site.database.create(&new, "").await?;
        return Ok(new);
    };
    let found = caller.find(id).await?;
    // A back end that passes on its users' ids with the one token mustn't let them into each other's conversations.
    if found.person != chat.user.unwrap_or_else(|| caller.begin(String::new()).person) {
        Err(gone())
    } else if chat.agent.is_some_and(|agent| agent != found.agent) {
        Err(bad(format!("That conversation is with the agent {}. Leave `agent` out.", found.agent)))
    } else if !chat.variables.is_empty() && chat.variables != found.start.variables {
        Err(bad("A conversation keeps the `variables` that it began with. Leave them out, or start a new one."))
    } else {
        Ok(found)
    }
}

/// There is nobody to ask, so a call that needs approval is denied.
async fn follow(visit: &mut Visit) -> Result<String, Refusal> {
    loop {
        let command = match visit.next().await? {
            Event::State(State::Idle) => break,
            Event::State(State::Paused(Pause::Left)) => return Err(left()),
            Event::State(State::Paused(Pause::Approval { ticket, .. })) => Command::Deny(ticket),
            Event::State(State::Paused(Pause::Answer { .. })) => {
                Command::Answer("There is nobody here to give this tool's result.".into())
            }
            _ => continue,
        };
        visit.order(vec![command]).await.or_else(|it| if it.0 == StatusCode::CONFLICT { Ok(()) } else { Err(it) })?;
    }
    visit.flush().await?;
    visit.failure().map_or_else(|| Ok(visit.view.answer().into()), Err)
}
