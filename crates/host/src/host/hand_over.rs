//! A host without the extras gives way to one that has them, at the first command that needs them.

use std::mem::discriminant;

use protocol::{Command, Event, Start};
use serde_json::Value;

use super::Host;
use crate::Extras;

impl Host {
    /// If the command needs extras that are elsewhere, nothing is done, and the commands for another host are returned.
    pub async fn take(&mut self, command: Command) -> Option<Vec<Command>> {
        let copy = matches!(self.env.world.extras, Extras::Elsewhere(_)).then(|| command.clone());
        match (self.carry_out(command).await, copy) {
            (_, Some(command)) if self.outgrown => return Some(self.hand_over(command).await),
            (Err(why), _) => self.env.emit(Event::Problem(why)),
            (Ok(()), Some(command @ (Command::Key(..) | Command::Break(_) | Command::New(_) | Command::Offer(_)))) => {
                let is_key = matches!(command, Command::Key(..));
                self.settings.retain(|known| is_key || discriminant(known) != discriminant(&command));
                self.settings.push(command);
            }
            (Ok(()), _) => {}
        }
        None
    }

    /// Fails if one of `files` needs extras that are elsewhere.
    pub(super) fn require<'a>(&mut self, mut files: impl Iterator<Item = &'a Value>) -> Result<(), String> {
        self.outgrown = files.any(|file| self.env.world.extras.are_missing_for(file));
        if self.outgrown { Err(String::new()) } else { Ok(()) }
    }

    async fn hand_over(&mut self, command: Command) -> Vec<Command> {
        self.leave().await;
        self.settle().await;
        let mut commands = std::mem::take(&mut self.settings);
        commands.retain(|known| !matches!((known, &command), (Command::New(_), Command::New(_))));
        let session = self.session.as_ref().filter(|_| !matches!(command, Command::New(_)));
        let home = self.home.as_ref().and_then(|home| home.source);
        for known in &mut commands {
            if let Command::New(Start { reopen, edited, .. }) = known {
                (*reopen, *edited) = (None, session.map(|it| Box::new(it.info())).filter(|it| it.source == home));
            }
        }
        if let Some(session) = session.filter(|session| session.journal.writer.has_begun()) {
            commands.push(match session.journal.writer.is_storing() {
                true => Command::Open(session.journal.id.clone()),
                false => Command::Import(crate::query::export::write(session, true)),
            });
        }
        commands.into_iter().chain([command]).collect()
    }
}
