//! The WebSocket: [`protocol::remote`] frames to and from a [`Session`].

use std::time::{Duration, Instant};

use axum::extract::Path;
use axum::extract::rejection::PathRejection;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::http::StatusCode;
use axum::response::Response;
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use protocol::Command;
use protocol::remote::{Frame, Hello, SUBPROTOCOL, VERSION};
use tokio::time::timeout;

use super::session::Session;
use crate::cbor::{decode, encode};
use crate::server::Refusal;
use crate::server::caller::{Caller, bad};

/// A client that takes this long over a frame or a ping is dropped. It can return, and misses nothing.
const PATIENCE: Duration = Duration::from_secs(60);
const PING_EVERY: Duration = Duration::from_secs(20);
/// The least time between two batches of events.
const GAP: Duration = Duration::from_millis(15);
const MOST_QUESTIONS: usize = 64;
/// A visitor's frames of any kind are slowed to one in this time, after a burst.
const VISITORS_PACE: Duration = Duration::from_millis(50);
const VISITORS_BURST: Duration = Duration::from_secs(5);

pub async fn socket(
    caller: Caller,
    agent: Result<Option<Path<String>>, PathRejection>,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Result<Response, Refusal> {
    let agent = agent.map_err(|rejection| bad(rejection.body_text()))?.map(|Path(name)| name);
    if agent.is_some() {
        caller.agent(agent.as_deref()).await?;
    }
    let counted = caller.limits().zip(caller.address.as_ref()).map(|(it, address)| it.count_socket(address));
    let (counted, limit) = (counted.transpose()?, caller.largest_request());
    let upgrade = upgrade.map_err(|_| Refusal(StatusCode::UPGRADE_REQUIRED, "This route is a WebSocket.".into()))?;
    let upgrade = upgrade.protocols([SUBPROTOCOL]).max_message_size(limit).max_frame_size(limit).read_buffer_size(4096);
    Ok(upgrade.on_upgrade(async move |mut socket| {
        let _counted = counted;
        serve(&mut socket, caller, agent).await;
        let _ = timeout(GAP, socket.send(Message::Close(None))).await;
    }))
}

async fn send(socket: &mut WebSocket, frames: [Option<Frame>; 2]) -> Option<()> {
    for frame in frames.into_iter().flatten() {
        timeout(PATIENCE, socket.send(Message::Binary(encode(&frame).into()))).await.ok()?.ok()?;
    }
    Some(())
}

async fn greet(socket: &mut WebSocket, caller: Caller, agent: Option<String>) -> Option<Session> {
    let hello = decode::<Hello>(&timeout(PATIENCE, socket.recv()).await.ok()??.ok()?.into_data());
    let session = match hello {
        Ok(hello) if hello.version == VERSION => Session::new(caller, agent, hello).await,
        _ => {
            let why = format!("This server speaks version {VERSION} of the protocol. Reload, or update the client.");
            Err(Refusal(StatusCode::BAD_REQUEST, why))
        }
    };
    match session {
        Ok(session) => send(socket, [Some(Frame::Welcome(VERSION)), None]).await.map(|()| session),
        Err(Refusal(status, _)) if status.is_server_error() => None,
        Err(Refusal(_, why)) => send(socket, [Some(Frame::Refused(why)), None]).await.and(None),
    }
}

/// Ends when the client leaves, or should connect again.
async fn serve(socket: &mut WebSocket, caller: Caller, agent: Option<String>) -> Option<()> {
    let pace = caller.limits().map(|_| VISITORS_PACE);
    let (mut session, mut questions) = (greet(socket, caller, agent).await?, FuturesUnordered::new());
    let (mut pings, mut heard, mut due) = (tokio::time::interval(PING_EVERY), Instant::now(), Instant::now());
    let mut next_batch = tokio::time::Instant::now();
    loop {
        // In this order, a question reaches its room before the command that follows it.
        let last = tokio::select! {
            biased;
            Some(answer) = questions.next() => answer,
            events = async { tokio::time::sleep_until(next_batch).await; session.events(true).await } => {
                send(socket, [events?, None]).await?;
                next_batch = tokio::time::Instant::now() + GAP;
                continue;
            }
            message = socket.recv(), if questions.len() < MOST_QUESTIONS => {
                heard = Instant::now();
                due = due.max(heard) + pace.unwrap_or_default();
                if let Some(wait) = (due - heard).checked_sub(VISITORS_BURST) {
                    tokio::time::sleep(wait).await;
                }
                let message = message?.ok()?;
                let (Message::Binary(_) | Message::Text(_)) = message else { continue };
                match decode(&message.into_data()) {
                    Ok(Command::Ask(number, query)) => {
                        let question = session.ask(number, query).await;
                        questions.push(question);
                        continue;
                    }
                    Ok(command) => Frame::Done(session.take(command).await.err()),
                    Err(why) => Frame::Done(Some(format!("The server couldn't read a command: {why}"))),
                }
            }
            _ = pings.tick() => {
                (heard.elapsed() < PATIENCE || questions.len() >= MOST_QUESTIONS).then_some(())?;
                timeout(PATIENCE, socket.send(Message::Ping(Default::default()))).await.ok()?.ok()?;
                continue;
            }
        };
        // As from a worker, an answer comes after the events that came before it.
        let events = session.events(false).await;
        let is_lost = events.is_none();
        send(socket, [events.flatten(), Some(last)]).await.filter(|()| !is_lost)?;
    }
}
