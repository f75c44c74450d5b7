//! The chat on a screen: keys and events come in, and at most a frame every 30 ms goes out.

use std::io::stdout;
use std::time::Duration;

use crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste, EventStream, KeyCode, KeyModifiers};
use futures::StreamExt;
use protocol::{Body, Command, Entry, Event, Pause, Query, State, Via};
use ratatui::style::Style;
use tokio::time::{Instant, sleep_until};

use super::Chat;
use super::screen::Screen;
use super::slash::{COMPACT, COMPACTED, Deed};
use super::transcript::{BAD, DIM};
use crate::Outcome;

const FRAME: Duration = Duration::from_millis(30);

/// Gives the terminal back when it is dropped.
struct Taken;

impl Drop for Taken {
    fn drop(&mut self) {
        let _ = crossterm::execute!(stdout(), DisableBracketedPaste, crossterm::cursor::Show);
        let _ = ratatui::try_restore();
    }
}

struct Ui<'a> {
    chat: &'a mut Chat,
    screen: Screen,
    /// The number of the latest question, and what to say when it is answered.
    asked: (u32, Option<String>),
    /// The message that the host is yet to take. If it doesn't, the composer gets it back.
    sent: Option<String>,
    leaving: bool,
}

pub async fn run(chat: &mut Chat) -> Outcome {
    let broke = |error: std::io::Error| format!("The terminal failed: {error}.");
    let report = std::panic::take_hook();
    let (_taken, mut terminal) = (Taken, ratatui::try_init().map_err(broke)?);
    // A panic in a task of the host would otherwise leave the chat drawing over its message.
    std::panic::set_hook(Box::new(move |panic| {
        drop(Taken);
        report(panic);
        std::process::exit(101);
    }));
    let _ = crossterm::execute!(stdout(), EnableBracketedPaste);

    let mut ui = Ui { chat, screen: Screen::default(), asked: (0, None), sent: None, leaving: false };
    let (mut keys, mut ended) = (EventStream::new(), std::pin::pin!(told_to_end()));
    let (mut next_frame, mut changed) = (Instant::now(), true);
    ui.settle();
    while !ui.leaving {
        tokio::select! {
            biased;
            _ = &mut ended => return Ok(false),
            () = sleep_until(next_frame), if changed => {
                terminal.draw(|frame| ui.screen.draw(frame, &ui.chat.link)).map_err(broke)?;
                (next_frame, changed) = (Instant::now() + FRAME, false);
                continue;
            }
            key = keys.next() => ui.input(key.ok_or("The terminal has closed.")?.map_err(broke)?).await,
            event = ui.chat.link.next() => {
                let last_word = ui.screen.notice.as_ref().filter(|(style, _)| *style == BAD);
                ui.event(event.map_err(|why| last_word.map_or(why, |(_, said)| said.clone()))?);
            }
        }
        changed = true;
    }
    Ok(true)
}

#[cfg(unix)]
async fn told_to_end() -> std::io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut hangup) = (signal(SignalKind::terminate())?, signal(SignalKind::hangup())?);
    tokio::select! {
        _ = terminate.recv() => Ok(()),
        _ = hangup.recv() => Ok(()),
        interrupt = tokio::signal::ctrl_c() => interrupt,
    }
}

#[cfg(not(unix))]
use tokio::signal::ctrl_c as told_to_end;

impl Ui<'_> {
    fn event(&mut self, event: Event) {
        match event {
            Event::Opened(_) => (self.screen.top, self.sent) = (None, None),
            Event::Entry(Entry { body: Body::RunStart {} | Body::Queued(_), .. }) => self.sent = None,
            Event::State(_) => self.settle(),
            Event::Answer(number, _) if number != self.asked.0 => {}
            Event::Problem(why) | Event::Unstored(why) | Event::Answer(_, Err(why)) => {
                (self.screen.notice, self.asked.1) = (Some((BAD, why)), None);
                self.sent.take().into_iter().for_each(|text| self.give_back(&text));
            }
            Event::Answer(..) => {
                self.asked.1.take().into_iter().for_each(|said| self.screen.notice = Some((DIM, said)))
            }
            _ => {}
        }
    }

    fn give_back(&mut self, text: &str) {
        let gap = if self.screen.composer.text().is_empty() { "" } else { "\n" };
        self.screen.composer.insert(&[gap, text].concat());
    }

    /// What follows from the loop's state.
    fn settle(&mut self) {
        std::mem::take(&mut self.chat.link.view.unsent).iter().for_each(|unsent| self.give_back(&unsent.text));
        if self.chat.yes && matches!(self.chat.link.state, State::Paused(Pause::Approval { .. })) {
            self.chat.link.send(Command::Allow(self.chat.link.state.ticket(), None));
        }
    }

    async fn input(&mut self, event: event::Event) {
        let (link, screen) = (&self.chat.link, &mut self.screen);
        let Some(key) = event.as_key_press_event() else {
            return event.as_paste_event().into_iter().for_each(|text| screen.composer.insert(text));
        };
        let (is_busy, is_empty) =
            (link.state != State::Idle || self.asked.1.is_some(), screen.composer.text().is_empty());
        match (key.code, key.modifiers) {
            (KeyCode::Esc, _) | (KeyCode::Char('c'), KeyModifiers::CONTROL) if is_busy => link.send(Command::Abort),
            (KeyCode::Esc, _) => (screen.notice, screen.top) = (None, None),
            (KeyCode::Char('c' | 'd'), KeyModifiers::CONTROL) if is_empty => self.leaving = true,
            (KeyCode::Char('c'), KeyModifiers::CONTROL) => screen.composer.clear(),
            (KeyCode::Char('o'), KeyModifiers::CONTROL) => (screen.details, screen.top) = (!screen.details, None),
            (KeyCode::Char('j'), KeyModifiers::CONTROL) | (KeyCode::Enter, KeyModifiers::SHIFT) => {
                screen.composer.insert("\n")
            }
            (KeyCode::Tab, _) if !is_busy => {}
            (KeyCode::Tab, _) | (KeyCode::Enter, KeyModifiers::ALT) => self.submit(Via::FollowUp).await,
            (KeyCode::Enter, _) => self.submit(Via::Steer).await,
            (KeyCode::Up | KeyCode::Down, _) => screen.composer.recall(key.code == KeyCode::Up),
            (KeyCode::PageUp | KeyCode::PageDown, _) => screen.scroll(link, key.code == KeyCode::PageUp),
            _ => screen.composer.edit(&event),
        }
    }

    /// An approval takes a word and Enter, so a key that was meant for a message can't give one.
    async fn submit(&mut self, via: Via) {
        let line = self.screen.composer.text().trim().to_owned();
        let pause =
            if let (State::Paused(pause), Via::Steer) = (&self.chat.link.state, via) { Some(pause) } else { None };
        let deed = match (pause, line.to_lowercase().as_str()) {
            (_, "") => return,
            (Some(Pause::Approval { ticket, .. }), "y" | "yes") => Ok(Deed::Run(Command::Allow(*ticket, None))),
            (Some(Pause::Approval { ticket, .. }), "n" | "no") => Ok(Deed::Run(Command::Deny(*ticket))),
            (Some(Pause::Answer { .. }), _) => Ok(Deed::Run(Command::Answer(line))),
            _ => self.chat.read(&line, via).await,
        };
        (self.screen.top, self.screen.notice) = (None, deed.as_ref().err().map(|why| (BAD, why.clone())));
        let Ok(deed) = deed else { return };
        self.screen.composer.clear();
        match deed {
            Deed::Say(text) => self.screen.notice = Some((Style::new(), text)),
            Deed::Run(command) => {
                self.sent = if let Command::Send(input) = &command { Some(input.text.clone()) } else { None };
                self.chat.link.send(command);
            }
            Deed::Change(command, said) => {
                self.chat.link.send(command);
                self.ask(Query::Agent, said);
            }
            Deed::Compact => {
                self.screen.notice = Some((DIM, "Summarising… Esc stops.".into()));
                self.ask(COMPACT, COMPACTED.into());
            }
            Deed::Quit => self.leaving = true,
        }
    }

    fn ask(&mut self, query: Query, said: String) {
        self.asked = (self.asked.0 + 1, Some(said));
        self.chat.link.send(Command::Ask(self.asked.0, query));
    }
}
