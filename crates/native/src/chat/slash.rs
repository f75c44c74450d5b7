//! What a typed line means: a message, or a command that starts with a slash.

use protocol::{Command, Edit, Input, Query, RowKind, State, Via};

use super::Chat;
use crate::cli::progress::brief;
use crate::cli::setup;

const HELP: &str = "\
/model [MODEL]    Show the model, or change it
/reload           Take up the agent file as it is now
/compact          Summarise the older messages
/fork [N [TEXT]]  List your messages, or run again from one, with other text
/branch [N]       List the branches, or move to one
/continue         Go on with a run that was stopped, failed or left
/later TEXT       Queue a follow-up
/allow JSON       Allow the call that waits, with other arguments
/quit             Leave. A message that starts with / is typed with //";

pub enum Deed {
    Say(String),
    /// A command that sets a run going, or joins one.
    Run(Command),
    /// A command that doesn't, and what to say once it is carried out.
    Change(Command, String),
    Compact,
    Quit,
}

pub const COMPACT: Query = Query::Summarise(None);
pub const COMPACTED: &str = "The older messages are summarised.";

impl Chat {
    /// With a run under way, a message enters as `via` says.
    pub async fn read(&mut self, line: &str, via: Via) -> Result<Deed, String> {
        let send = |text: &str, via| Deed::Run(Command::Send(Input::new(text, via)));
        let command = match line.strip_prefix('/') {
            None => return Ok(send(line, via)),
            Some(text) if text.starts_with('/') => return Ok(send(text, via)),
            Some(command) => command,
        };
        let (name, rest) = first_word(command);
        Ok(match (name.to_lowercase().as_str(), rest) {
            ("help" | "?" | "", _) => Deed::Say(HELP.into()),
            ("quit" | "exit", _) => Deed::Quit,
            ("model", "") => {
                Deed::Say(format!("The model is {}. Change it with /model PROVIDER/NAME.", self.link.view.agent.model))
            }
            ("model", model) => {
                Deed::Change(self.place.with_model(setup::model(model)?).await?, "The model is changed.".into())
            }
            ("reload", _) => Deed::Change(self.place.reloaded().await?, "The agent file is reloaded.".into()),
            ("compact", _) => Deed::Compact,
            ("continue", _) => Deed::Run(Command::Continue),
            ("later", text) => send(text, Via::FollowUp),
            ("allow", json) => Deed::Run(Command::Allow(
                self.link.state.ticket(),
                Some(json.to_owned()).filter(|json| !json.is_empty()),
            )),
            ("fork", rest) => self.fork(first_word(rest))?,
            ("branch", number) => self.branch(number)?,
            _ => {
                return Err(format!(
                    "There is no command /{}. /help lists them, and // starts a message with /.",
                    brief(name)
                ));
            }
        })
    }

    fn fork(&self, (number, text): (&str, &str)) -> Result<Deed, String> {
        let own = self.link.view.rows.iter().filter(|row| row.member.is_none());
        let messages =
            own.filter_map(|row| if let RowKind::User(input) = &row.kind { Some((row.first, input)) } else { None });
        let mut messages = (1..).zip(messages);
        if number.is_empty() {
            let list: String =
                messages.map(|(number, (_, input))| format!("{number}  {}\n", brief(&input.text))).collect();
            return Ok(Deed::Say(list + "/fork N runs again from a message, and /fork N TEXT puts TEXT in its place."));
        }
        let found = messages.find(|(known, _)| number.parse::<usize>() == Ok(*known));
        let (_, (at, input)) = found.ok_or("There is no message with that number. /fork lists them.")?;
        Ok(Deed::Run(Command::Edit(Edit::Message {
            at,
            text: if text.is_empty() { input.text.as_str() } else { text }.into(),
        })))
    }

    fn branch(&self, number: &str) -> Result<Deed, String> {
        let branches = &self.link.tree.branches;
        if number.is_empty() {
            let line = |it: &protocol::BranchInfo| {
                format!(
                    "{}{} {}{}\n",
                    it.number,
                    if it.current { "*" } else { " " },
                    "  ".repeat(it.depth),
                    brief(&it.label)
                )
            };
            let advice = if branches.is_empty() {
                "There is one branch. /fork makes another."
            } else {
                "/branch N moves to one."
            };
            return Ok(Deed::Say(branches.iter().map(line).collect::<String>() + advice));
        } else if self.link.state == State::Running {
            return Err("A run is under way. Stop it first.".into());
        }
        let found = branches.iter().find(|branch| number.parse() == Ok(branch.number));
        let leaf = found.ok_or("There is no branch with that number. /branch lists them.")?.leaf;
        Ok(Deed::Change(Command::Checkout { leaf, summary: false }, format!("This is branch {number}.")))
    }
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim()))
}
