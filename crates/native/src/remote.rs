//! A client of a server's conversations. It is used as a host is: commands go in, and events come out.

use std::collections::{HashSet, VecDeque};
use std::time::Duration;

use futures::channel::mpsc::{UnboundedReceiver, UnboundedSender, unbounded};
use futures::{FutureExt, SinkExt, StreamExt};
use protocol::remote::{Frame, Hello, VERSION};
use protocol::{Command, Event};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{Error, Message};
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream};

use crate::cbor::{decode, encode};
use crate::server::secret;

/// The server pings three times as often.
const SILENCE: Duration = Duration::from_secs(60);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
const UNSENT: &str = "There was no connection to the server, so that wasn't sent. Try again.";
const BROKE: &str = "The connection to the server broke, so that may not have been carried out. Check, and try again.";

type Socket = WebSocketStream<MaybeTlsStream<TcpStream>>;

/// Connects to `url`, such as `ws://127.0.0.1:7777/api/agents/NAME/ws`; `http` stands for `ws`. With no token it is a
/// visitor, whose conversations last as long as the connection's two ends are kept.
///
/// `Command::New` with an empty `source` starts the URL's agent. A connection that breaks later is made again, and the
/// events go on from where they were. They end, after a `Problem`, if the server refuses the client.
pub async fn connect(
    url: &str,
    token: Option<&str>,
) -> Result<(UnboundedSender<Command>, UnboundedReceiver<Event>), String> {
    crate::net::choose_cryptography();
    let url = url.strip_prefix("http").map_or(url.into(), |rest| format!("ws{rest}"));
    let hello = Hello { version: VERSION, visitor: Some(secret::random()), ..Hello::default() };
    let ((sender, commands), (events, receiver)) = (unbounded(), unbounded());
    let (settings, undone, unanswered) = Default::default();
    let client = Client { url, token: token.map(String::from), hello, commands, events, settings, undone, unanswered };
    let socket = client.open().await.map_err(|(Failure::Passing(why) | Failure::Lasting(why))| why)?;
    tokio::spawn(client.run(socket));
    Ok((sender, receiver))
}

enum Failure {
    Passing(String),
    Lasting(String),
}

struct Client {
    url: String,
    token: Option<String>,
    hello: Hello,
    commands: UnboundedReceiver<Command>,
    events: UnboundedSender<Event>,
    settings: Vec<Command>,
    /// For each command that the server hasn't confirmed, whether it is a setting.
    undone: VecDeque<bool>,
    unanswered: HashSet<u32>,
}

impl Client {
    async fn open(&self) -> Result<Socket, Failure> {
        let opened = async {
            let mut request = self.url.as_str().into_client_request()?;
            if let Some(token) = &self.token {
                request.headers_mut().insert("authorization", format!("Bearer {token}").parse()?);
            }
            // A snapshot is one message.
            let config = WebSocketConfig::default().max_message_size(None).max_frame_size(None);
            let (mut socket, _) = tokio_tungstenite::connect_async_with_config(request, Some(config), true).await?;
            socket.send(Message::binary(encode(&self.hello))).await?;
            let first = socket.next().await.unwrap_or(Err(Error::ConnectionClosed))?;
            Ok((decode(&first.into_data()), socket))
        };
        let passing = |why: &dyn std::fmt::Display| {
            Failure::Passing(format!("Can't connect to {} ({why}). Check the address, and the server.", self.url))
        };
        match timeout(SILENCE, opened).await.map_err(|error| passing(&error))? {
            Ok((Ok(Frame::Welcome(_)), socket)) => Ok(socket),
            Ok((Ok(Frame::Refused(why)), _)) => Err(Failure::Lasting(why)),
            Ok(_) => Err(passing(&"it didn't greet us")),
            Err(Error::Http(response)) if matches!(response.status().as_u16(), 401 | 403 | 404) => {
                let body = response.body().as_deref().unwrap_or_default();
                let said: serde_json::Value = serde_json::from_slice(body).unwrap_or_default();
                let why = said["error"].as_str().unwrap_or("Check the address and the token.");
                Err(Failure::Lasting(format!("The server answered {}. {why}", response.status().as_u16())))
            }
            Err(error) => Err(passing(&error)),
        }
    }

    async fn run(mut self, mut socket: Socket) {
        while self.converse(socket).await.is_none() {
            if self.undone.drain(..).any(|is_setting| !is_setting) {
                self.emit(Event::Problem(BROKE.into()));
            }
            std::mem::take(&mut self.unanswered)
                .into_iter()
                .for_each(|it| self.emit(Event::Answer(it, Err(BROKE.into()))));
            let mut pause = Duration::from_millis(100);
            socket = loop {
                tokio::time::sleep(pause.mul_f64(0.5 + fastrand::f64())).await;
                match self.open().await {
                    _ if self.events.is_closed() => return,
                    Ok(socket) => break socket,
                    Err(Failure::Lasting(why)) => return self.emit(Event::Problem(why)),
                    Err(Failure::Passing(why)) if pause < LONGEST_PAUSE && pause * 2 >= LONGEST_PAUSE => {
                        self.emit(Event::Problem(format!("{why} Still trying.")));
                    }
                    Err(Failure::Passing(_)) => {}
                }
                pause = LONGEST_PAUSE.min(pause * 2);
            };
        }
    }

    /// `None` if the connection broke, rather than the commands ended.
    async fn converse(&mut self, mut socket: Socket) -> Option<()> {
        for setting in &self.settings {
            self.undone.push_back(true);
            socket.send(Message::binary(encode(setting))).await.ok()?;
        }
        // An answer that waited for this connection might meet another call than the one that it was for.
        let mut waiting: Vec<_> = std::iter::from_fn(|| self.commands.next().now_or_never()?).collect();
        let is_answer = |it: &mut Command| matches!(it, Command::Answer(_));
        waiting.extract_if(.., is_answer).for_each(|_| self.emit(Event::Problem(UNSENT.into())));
        waiting.iter().for_each(|command| self.note(command));
        for command in waiting {
            socket.send(Message::binary(encode(&command))).await.ok()?;
        }
        loop {
            tokio::select! {
                command = self.commands.next() => {
                    let Some(command) = command else { return socket.close(None).await.ok().or(Some(())) };
                    self.note(&command);
                    socket.send(Message::binary(encode(&command))).await.ok()?;
                }
                message = timeout(SILENCE, socket.next()) => {
                    if let Message::Binary(bytes) = message.ok()??.ok()? {
                        self.receive(decode(&bytes));
                    }
                }
            }
        }
    }

    fn note(&mut self, command: &Command) {
        let is_setting = command.replaced_by(command);
        self.settings.retain(|known| !known.replaced_by(command));
        self.settings.extend(is_setting.then(|| command.clone()));
        match command {
            Command::Ask(number, _) => drop(self.unanswered.insert(*number)),
            _ => self.undone.push_back(is_setting),
        }
    }

    fn receive(&mut self, frame: Result<Frame, String>) {
        match frame {
            Ok(Frame::Events(events, cursor)) => {
                events.into_iter().for_each(|event| self.emit(event));
                self.hello.cursor = Some(cursor);
            }
            Ok(Frame::Answer(number, answer)) => {
                self.unanswered.remove(&number);
                self.emit(Event::Answer(number, answer));
            }
            Ok(Frame::Done(problem)) => {
                self.undone.pop_front();
                problem.into_iter().for_each(|why| self.emit(Event::Problem(why)));
            }
            Ok(Frame::Welcome(_) | Frame::Refused(_)) => {}
            Err(why) => {
                self.emit(Event::Problem(format!("The server's events can't be read: {why}. Update Loopscope.")))
            }
        }
    }

    fn emit(&self, event: Event) {
        let _ = self.events.unbounded_send(event);
    }
}

#[cfg(test)]
mod tests {
    use protocol::Query;
    use protocol::remote::Cursor;
    use serde::de::DeserializeOwned;
    use tokio::net::TcpListener;

    use super::*;

    async fn hear<T: DeserializeOwned>(socket: &mut WebSocketStream<TcpStream>) -> T {
        decode(&socket.next().await.unwrap().unwrap().into_data()).unwrap()
    }

    async fn greet(listener: &TcpListener, answer: Frame) -> (WebSocketStream<TcpStream>, Hello) {
        let mut socket = tokio_tungstenite::accept_async(listener.accept().await.unwrap().0).await.unwrap();
        let hello = hear(&mut socket).await;
        socket.send(Message::binary(encode(&answer))).await.unwrap();
        (socket, hello)
    }

    #[tokio::test]
    async fn after_a_break_it_sends_its_cursor_and_settings_again_but_no_other_command() {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/api/ws", listener.local_addr().unwrap());
        let (client, (mut socket, _)) = tokio::join!(connect(&url, None), greet(&listener, Frame::Welcome(VERSION)));
        let ((commands, events), setting) = (client.unwrap(), Command::Break(Default::default()));
        for command in [setting.clone(), Command::Continue, Command::Ask(7, Query::Flush)] {
            commands.unbounded_send(command.clone()).unwrap();
            assert_eq!(hear::<Command>(&mut socket).await, command);
        }
        let cursor = Cursor { next: 3, ..Cursor::default() };
        socket.send(Message::binary(encode(&Frame::Events(vec![Event::TurnStart(1)], cursor.clone())))).await.unwrap();
        drop(socket);

        let (mut socket, hello) = greet(&listener, Frame::Welcome(VERSION)).await;
        commands.unbounded_send(Command::Abort).unwrap();
        assert_eq!(hello.cursor, Some(cursor));
        assert_eq!([hear::<Command>(&mut socket).await, hear(&mut socket).await], [setting, Command::Abort]);
        drop(socket);
        let _refused = greet(&listener, Frame::Refused("No.".into())).await;
        let (broke, unanswered) = (Event::Problem(BROKE.into()), Event::Answer(7, Err(BROKE.into())));
        let expected = [Event::TurnStart(1), broke.clone(), unanswered, broke, Event::Problem("No.".into())];
        assert_eq!(events.collect::<Vec<_>>().await, expected);
    }
}
