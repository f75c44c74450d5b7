//! Plays a part of a lesson with its own solution, on the host that a student's page would use.

use std::rc::Rc;

use futures::StreamExt;
use futures::channel::mpsc::{UnboundedReceiver, UnboundedSender, unbounded};
use lesson::{Encyclopaedia, Lesson, Move, Next, Part};
use protocol::text::clip;
use protocol::{Breakpoints, Command, Edit, Event, Input, Query, Request, Start, State, Ticket, Via, View};

use crate::machine;

/// Far more than a student would take.
const MOST_STEPS: usize = 1000;

pub enum Verdict {
    Passes,
    /// It needs a student, and has no solution.
    Unplayed,
    Fails(String),
}

/// A solution doesn't say when the user speaks, so each moment is tried.
pub async fn rehearse(lesson: &Lesson, part: &Part) -> Verdict {
    let mut first = None;
    for wait in 0.. {
        let mut stage = Stage::new(lesson);
        let verdict = stage.play(part, wait).await.unwrap_or_else(Verdict::Fails);
        if !matches!(verdict, Verdict::Fails(_)) {
            return verdict;
        }
        first.get_or_insert(verdict);
        if !stage.spoke || wait == 50 {
            break;
        }
    }
    first.unwrap_or(Verdict::Unplayed)
}

struct Stage<'a> {
    lesson: &'a Lesson,
    commands: UnboundedSender<Command>,
    events: UnboundedReceiver<Event>,
    encyclopaedia: Encyclopaedia,
    conversations: Vec<View>,
    state: State,
    /// The user has steered or followed up.
    spoke: bool,
}

impl<'a> Stage<'a> {
    fn new(lesson: &'a Lesson) -> Self {
        let services = host::Services { shelf: Rc::new(evaluate::Scratch::default()), ..machine::services() };
        let world = host::World {
            spawn: Rc::new(|task| drop(tokio::task::spawn_local(task))),
            extras: host::Extras::linked(services),
            page: true,
            ..machine::offline()
        };
        let (sender, events) = unbounded();
        let commands = host::start(world, move |event| drop(sender.unbounded_send(event)));
        let (encyclopaedia, conversations, state, spoke) = Default::default();
        Self { lesson, commands, events, encyclopaedia, conversations, state, spoke }
    }

    /// The user lets `wait` steps pass before speaking.
    async fn play(&mut self, part: &Part, mut wait: usize) -> Result<Verdict, String> {
        self.send(Command::Break(Breakpoints { plan: true, act: true, observe: true, ..Breakpoints::default() }))
            .await?;
        self.begin(part.messages[0].starts.unwrap_or(0)).await?;
        let (mut moves, mut sent, mut predicted) = (part.solution.iter().peekable(), 0, part.prediction.is_none());
        for _ in 0..MOST_STEPS {
            let next = Next::of(part, sent, &self.conversations, &self.state);
            predicted |= next.is_predicted(part, &self.conversations);
            let command = match next {
                Next::Over(_) if part.as_user && part.solution.is_empty() => return Ok(Verdict::Unplayed),
                Next::Over(_) => return self.judge(part, predicted),
                Next::Send(index) => {
                    let message = &part.messages[index];
                    if let Some(agent) = message.starts.filter(|_| index > 0) {
                        self.begin(agent).await?;
                    }
                    sent += 1;
                    Command::Send(Input::new(&message.text, Via::Prompt))
                }
                _ if next.is_step() => {
                    let speech = moves.next_if(|it| wait == 0 && matches!(it, Move::Steer(_) | Move::FollowUp(_)));
                    (wait, self.spoke) = (wait.saturating_sub(1), self.spoke || speech.is_some());
                    match speech {
                        Some(Move::Steer(text)) => Command::Send(Input::new(text, Via::Steer)),
                        Some(Move::FollowUp(text)) => Command::Send(Input::new(text, Via::FollowUp)),
                        _ => Command::Continue,
                    }
                }
                _ if part.solution.is_empty() => return Ok(Verdict::Unplayed),
                _ => answer(&next, moves.next(), self.state.ticket())?,
            };
            self.send(command).await?;
        }
        Err(format!("It hasn't ended after {MOST_STEPS} steps. Lower the agent's `limits`."))
    }

    fn judge(&self, part: &Part, predicted: bool) -> Result<Verdict, String> {
        if let Some(check) = part.checks.iter().find(|check| !check.holds(&self.conversations)) {
            let turns = self.conversations.iter().flat_map(|view| &view.rows).filter_map(|row| row.turn());
            let calls = turns.flat_map(|turn| &turn.calls).filter_map(|call| {
                Some(format!("\n    {} gave “{}”", call.tool, clip(&call.end.as_ref()?.1.result.text, 200)))
            });
            let calls: String = calls.take(10).collect();
            let answer = clip(self.conversations.last().map_or("", View::answer), 200);
            return Err(format!("The run misses the goal “{}”.{calls}\n    The answer was “{answer}”", check.goal));
        }
        let never = "Its prediction is never asked. Give `predict` a `turn` that the scripted model takes.";
        if predicted { Ok(Verdict::Passes) } else { Err(never.into()) }
    }

    async fn begin(&mut self, agent: usize) -> Result<(), String> {
        self.encyclopaedia = self.lesson.encyclopaedia.clone();
        self.conversations.push(View::default());
        self.send(Command::New(Start::of(self.lesson.agents[agent].source()))).await
    }

    /// Resolves once the loop pauses or ends.
    async fn send(&mut self, command: Command) -> Result<(), String> {
        // The host answers in order, so the answer says that it has taken the command.
        for command in [command, Command::Ask(0, Query::Agent)] {
            let _ = self.commands.unbounded_send(command);
        }
        let mut taken = false;
        while !taken || self.state == State::Running {
            match self.events.next().await.ok_or("The host stopped unexpectedly. Please report this as a bug.")? {
                Event::Answer(..) => taken = true,
                Event::State(state) => self.state = state,
                Event::Problem(why) => return Err(why),
                Event::Request(number, Request::Tool { name, arguments }) => {
                    let result = self.encyclopaedia.call(&name, &arguments);
                    let _ = self.commands.unbounded_send(Command::Reply(number, result));
                }
                event => _ = self.conversations.last_mut().map(|view| view.apply(event)),
            }
        }
        Ok(())
    }
}

/// The command for the solution's `step`, when the student is needed for `next`.
fn answer(next: &Next, step: Option<&Move>, ticket: Ticket) -> Result<Command, String> {
    let wanted = match (next, step) {
        (Next::Reply, Some(Move::Reply(text))) => return Ok(Command::Edit(Edit::Written(text.clone()))),
        (Next::Result(_), Some(Move::Result(text))) => return Ok(Command::Answer(text.clone())),
        (Next::Approve(_), Some(Move::Allow)) => return Ok(Command::Allow(ticket, None)),
        (Next::Approve(_), Some(Move::Deny)) => return Ok(Command::Deny(ticket)),
        (Next::Result(call), _) => format!("the `result` of {call}"),
        (Next::Approve(call), _) => format!("`allow` or `deny` for {call}"),
        _ => "a `reply`".into(),
    };
    let instead = if step.is_some() { "goes on with another move" } else { "has no move left" };
    Err(format!("The run waits for {wanted}, and the solution {instead}."))
}
