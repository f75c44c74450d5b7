//! `loopscope run`.

use std::path::PathBuf;
use std::rc::Rc;

use futures::channel::mpsc::UnboundedSender;
use protocol::{Body, Command, Input, Pause, Query, State, Status, Ticket, Via};

use super::link::Link;
use super::progress::Progress;
use super::setup::Setup;
use super::trace::{self, Outlet};
use crate::{Outcome, terminal};

#[derive(clap::Args)]
pub struct Run {
    /// An agent file, or the name of a built-in example
    agent: PathBuf,
    /// The user's message. With --continue and none, the run goes on from where it stopped
    #[arg(required_unless_present = "resume", value_parser = message)]
    input: Option<String>,
    /// Print the whole run as one JSON object, and no progress
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    setup: Setup,
    #[command(flatten)]
    traces: trace::Options,
}

fn message(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("the message is empty") } else { Ok(text.into()) }
}

impl Run {
    pub async fn run(self) -> Outcome {
        let (agent, access) = self.setup.load(&self.agent).await?;
        let outlet = self.traces.open()?;
        let mut link = self.setup.open(&agent, Rc::new(access)).await?;
        link.progress = (!self.json).then(Progress::default);
        tokio::spawn(abort_on_interrupt(link.commands.clone()));

        let done = link.state == State::Idle && link.view.end().is_some_and(|end| end.status == Status::Done);
        let first = match &self.input {
            Some(text) => Some(Command::Send(Input::new(text, Via::Prompt))),
            None if link.view.rows.is_empty() => return Err("The file holds no message yet. Give INPUT.".into()),
            None => (!done).then_some(Command::Continue),
        };
        drive(&mut link, first, self.setup.yes).await?;
        let stored = self.setup.save.is_none() || flush(&mut link).await;
        let done = match self.json {
            true => terminal::result(&link.view.report().to_string()).map(|()| is_done(&link))?,
            false => report(&link)?,
        };
        Ok((!outlet.is_wanted() || self.trace(&mut link, outlet).await?) && stored && done)
    }

    /// Exports the last run alone, since the earlier ones of a file that is continued had their own turn.
    async fn trace(&self, link: &mut Link, mut outlet: Outlet) -> Outcome {
        let file = serde_json::from_str::<String>(&link.ask(Query::Export(None)).await?);
        let entries = host::entries(&file.map_err(|error| error.to_string())?)?;
        let last = entries.iter().rfind(|entry| entry.body == Body::RunStart {}).map(|entry| entry.at);
        let name = self.setup.save.as_deref().map_or_else(|| link.opened.id.clone(), trace::name);
        outlet.traces.add(&name, &entries, &|at| Some(at) == last);
        Ok(outlet.deliver().await)
    }
}

/// Sends `next`, and answers each pause until the run has ended.
pub async fn drive(link: &mut Link, mut next: Option<Command>, yes: bool) -> Result<(), String> {
    while let Some(command) = next {
        link.command(command).await?;
        next = match &link.state {
            State::Paused(Pause::Approval { ticket, .. }) if yes => Some(Command::Allow(*ticket, None)),
            State::Paused(Pause::Approval { tool, arguments, ticket, .. }) => {
                Some(approve(*ticket, tool, arguments).await)
            }
            State::Paused(Pause::Answer { tool, arguments, .. }) => Some(answer(tool, arguments).await),
            State::Paused(_) => Some(Command::Continue),
            _ => None,
        };
    }
    Ok(())
}

/// Waits for the store, and says whether it has everything.
pub async fn flush(link: &mut Link) -> bool {
    let stored = link.ask(Query::Flush).await;
    stored.inspect_err(|why| terminal::note(&format!("error: The run isn't saved whole. {why}"))).is_ok()
}

fn is_done(link: &Link) -> bool {
    link.view.end().is_some_and(|end| end.status == Status::Done)
}

/// Prints the last run's outcome, and says whether it is done.
pub fn report(link: &Link) -> Outcome {
    let answer = link.view.answer();
    let on_screen = terminal::is_shared() && link.progress.as_ref().is_some_and(|progress| progress.said == answer);
    if !answer.is_empty() && !on_screen {
        terminal::result(answer)?;
    }
    if let Some(end) = link.view.end().filter(|end| end.status != Status::Done) {
        let title = end.error.as_ref().map_or("Stopped", |error| error.kind.title());
        terminal::note(&format!("{title}: {}", end.reason));
    }
    Ok(is_done(link))
}

async fn approve(ticket: Ticket, tool: &str, arguments: &str) -> Command {
    if !terminal::is_attended() {
        terminal::note(&format!("Denied {tool}: there is no terminal to ask on. Add --yes to approve tools."));
        return Command::Deny(ticket);
    }
    let question = format!("Allow {tool} {arguments}?");
    tokio::select! {
        allowed = terminal::confirm(&question) => if allowed { Command::Allow(ticket, None) } else { Command::Deny(ticket) },
        _ = tokio::signal::ctrl_c() => Command::Abort,
    }
}

/// Asks for the result that a mock wants from the user.
async fn answer(tool: &str, arguments: &str) -> Command {
    if !terminal::is_attended() {
        terminal::note(&format!("The mock of {tool} asks you for its result, and there is no terminal to ask on."));
        return Command::Abort;
    }
    let question = format!("What does {tool} {arguments} return?");
    tokio::select! {
        text = terminal::ask(&question) => text.map_or(Command::Abort, Command::Answer),
        _ = tokio::signal::ctrl_c() => Command::Abort,
    }
}

/// The first Ctrl-C ends the run in good order, and a second doesn't wait for that.
pub async fn abort_on_interrupt(commands: UnboundedSender<Command>) -> std::io::Result<()> {
    tokio::signal::ctrl_c().await?;
    let _ = commands.unbounded_send(Command::Abort);
    tokio::signal::ctrl_c().await?;
    std::process::exit(130)
}
