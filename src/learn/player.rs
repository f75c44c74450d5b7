//! One attempt at a part. It drives the worker a step at a time, and keeps what the screen shows of it.

use futures::channel::oneshot;
use futures::future::{AbortHandle, Abortable};
use leptos::prelude::*;
use leptos::task::spawn_local;
use lesson::{Lesson, Next, Part};
use protocol::{
    Body, Breakpoints, Command, Entry, Event, Input, MemoryQuery, Query, Request, RowKind, Seen, Start, State, Via,
    View,
};

use super::authors::{self, Piece};
use crate::link::Link;
use crate::session::{Session, session};

/// What the model will read.
#[derive(Clone, Default)]
pub struct Prompt {
    pub pieces: Vec<Piece>,
    /// How many of them were there before the last step.
    pub old: usize,
    /// What the open turn will add.
    pub coming: Vec<Piece>,
}

/// How far the student is with the part's prediction.
#[derive(Clone, Copy, PartialEq)]
pub enum Guess {
    NotYet,
    Asked,
    /// Step was pressed once without one. A second press goes on without.
    Reminded,
    Made(usize),
    Skipped,
}

#[derive(Clone, Copy)]
pub struct Player {
    pub session: Session,
    pub lesson: StoredValue<Lesson>,
    pub part: StoredValue<Part>,
    /// The part's conversations as they were when the loop last rested.
    pub conversations: RwSignal<Vec<View>>,
    pub prompt: RwSignal<Prompt>,
    pub next: RwSignal<Next>,
    pub guess: RwSignal<Guess>,
    pub busy: RwSignal<bool>,
    /// What the student wrote.
    pub wrote: StoredValue<Vec<String>>,
    sent: StoredValue<usize>,
    task: StoredValue<Option<AbortHandle>>,
    rested: StoredValue<Option<oneshot::Sender<()>>>,
}

/// Starts a conversation with the agent file `source`, and resolves once it is open or the host has said why not.
pub async fn open(session: Session, source: String) {
    session.act(Command::New(Start::of(source)));
    let _ = session.ask_json(Query::Agent).await;
}

impl Player {
    pub fn start(lesson: StoredValue<Lesson>, part: usize) -> Self {
        let (session, part) = (session(), StoredValue::new(lesson.read_value().parts[part].clone()));
        let (conversations, prompt, next, busy, wrote, sent, task, rested) = Default::default();
        let guess = RwSignal::new(Guess::NotYet);
        let player =
            Self { session, lesson, part, conversations, prompt, next, guess, busy, wrote, sent, task, rested };
        on_cleanup(move || _ = task.try_with_value(|task| task.iter().for_each(AbortHandle::abort)));
        Effect::new(move || {
            if *session.state.read() != State::Running {
                rested.write_value().take();
            }
        });
        player.serve_tools();
        session.send(Command::Break(Breakpoints { plan: true, act: true, observe: true, ..Breakpoints::default() }));
        player.spawn(async move {
            let first = part.read_value().messages[0].starts;
            player.begin(first.unwrap_or(0)).await;
            // An agent without memory refuses.
            let _ = session.ask_json(Query::Memory(MemoryQuery::Clear)).await;
            player.rest().await;
        });
        player
    }

    /// Takes a step, or with `all` every step until the student is needed.
    pub fn step(self, all: bool) {
        self.spawn(async move {
            while self.next.read_untracked().is_step() {
                let command = match self.next.get_untracked() {
                    Next::Send(index) => {
                        let message = self.part.read_value().messages[index].clone();
                        if let Some(agent) = message.starts.filter(|_| index > 0) {
                            self.begin(agent).await;
                        }
                        self.sent.set_value(index + 1);
                        Command::Send(Input::new(message.text, Via::Prompt))
                    }
                    _ => Command::Continue,
                };
                self.session.act(command);
                self.rest().await;
                if !all || self.guess.get_untracked() == Guess::Asked || self.session.problem.read_untracked().is_some()
                {
                    break;
                }
            }
        });
    }

    /// Carries out a move of the student's, in which they wrote `text`.
    pub fn play(self, command: Command, text: String) {
        self.spawn(async move {
            self.wrote.write_value().push(text);
            self.session.act(command);
            self.rest().await;
        });
    }

    fn spawn(self, work: impl Future<Output = ()> + 'static) {
        if self.busy.get_untracked() {
            return;
        }
        let (task, registration) = AbortHandle::new_pair();
        self.task.set_value(Some(task));
        self.busy.set(true);
        spawn_local(async move {
            if Abortable::new(work, registration).await.is_ok() {
                self.busy.set(false);
            }
        });
    }

    async fn begin(self, agent: usize) {
        let source = self.lesson.read_value().agents[agent].source();
        open(self.session, source).await;
        self.conversations.write_untracked().push(View::default());
    }

    /// Waits until the loop pauses or ends, and then shows where it is.
    async fn rest(self) {
        let session = self.session;
        // The host answers in order, so by now it has taken the last command.
        let _ = session.ask_json(Query::Agent).await;
        while session.state.get_untracked() == State::Running {
            let (sender, rested) = oneshot::channel();
            self.rested.set_value(Some(sender));
            let _ = rested.await;
        }
        let blocks = session.ask::<Vec<Seen>>(Query::Prompt).await.unwrap_or_default();
        let view = self.whole_view().await;
        let (pieces, coming) = authors::of_prompt(&blocks, &view);
        let old = match &self.prompt.read_untracked().pieces {
            before if before.is_empty() => pieces.len(),
            before => before.iter().zip(&pieces).take_while(|(before, now)| before == now).count(),
        };
        self.prompt.set(Prompt { pieces, old, coming });
        self.conversations.update(|all| all.last_mut().into_iter().for_each(|last| last.clone_from(&view)));

        let (part, all) = (self.part.read_value(), self.conversations.read_untracked());
        let next = Next::of(&part, self.sent.get_value(), &all, &session.state.get_untracked());
        if self.guess.get_untracked() == Guess::NotYet && next.is_predicted(&part, &all) {
            self.guess.set(Guess::Asked);
        }
        self.next.set(next);
    }

    /// Events carry only the start of a long result, and a check may be about its end.
    async fn whole_view(self) -> View {
        let mut view = self.session.view.get_untracked();
        for row in &mut view.rows {
            let RowKind::Turn(turn) = &mut row.kind else { continue };
            for (id, end) in
                turn.calls.iter_mut().flat_map(|call| &mut call.end).filter(|(_, end)| end.result.bytes.is_some())
            {
                if let Ok(entry) = self.session.ask::<Entry>(Query::Entry(*id)).await
                    && let Body::CallEnd(whole) = entry.body.innermost().0
                {
                    end.clone_from(whole);
                }
            }
        }
        view
    }

    /// Answers `Search` and `Lookup`, until the attempt leaves the screen.
    fn serve_tools(self) {
        let (session, encyclopaedia) = (self.session, StoredValue::new(self.lesson.read_value().encyclopaedia.clone()));
        let receive = move |event| match event {
            Event::Request(number, Request::Tool { name, arguments }) => {
                session.send(Command::Reply(number, encyclopaedia.write_value().call(&name, &arguments)));
            }
            Event::Opened(_) => encyclopaedia.set_value(self.lesson.read_value().encyclopaedia.clone()),
            _ => {}
        };
        StoredValue::new_local(session.worker().map(|worker| Link::new(worker, Box::new(receive))));
    }
}
