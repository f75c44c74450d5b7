//! What a checkpoint asks of the student's log.

use protocol::text::plain;
use protocol::{Input, RowKind, TurnRow, View};
use serde_json::{Value, json};

use crate::agents::{ADDED, Agent};
use crate::fields::{Field, MOST, Read};

const KEYS: [&str; 12] =
    ["goal", "conversation", "never", "call", "with", "outcome", "result", "answer", "end", "via", "cut", "shortened"];

/// It holds if all that it names is in the log. A list of texts is met by any one of them.
#[derive(Clone, Debug, Default)]
pub struct Check {
    /// For the student.
    pub goal: String,
    /// From 1; by default the last.
    conversation: Option<usize>,
    /// It holds if that isn't in the log.
    pub never: bool,
    call: String,
    with: Vec<String>,
    outcome: &'static str,
    result: Vec<String>,
    answer: Vec<String>,
    end: &'static str,
    via: &'static str,
    cut: bool,
    shortened: bool,
}

impl Check {
    /// `cast` are the agents of its part, and with `by_student` every reply of their model is the student's.
    pub(crate) fn read(check: &Field, cast: &[&Agent], by_student: bool) -> Read<Self> {
        check.keys(&KEYS)?;
        let read = Self {
            goal: check.get("goal").text()?,
            conversation: check.given("conversation").map(|it| it.number(MOST)).transpose()?,
            never: check.get("never").flag()?,
            call: check.get("call").text_or_none()?,
            with: check.get("with").texts()?,
            outcome: check.get("outcome").word(&["ok", "failed", "invalid", "blocked", "denied", "skipped"])?,
            result: check.get("result").texts()?,
            answer: check.get("answer").texts()?,
            end: check.get("end").word(&["done", "limit", "error"])?,
            via: check.get("via").word(&["steer", "follow_up"])?,
            cut: check.get("cut").flag()?,
            shortened: check.get("shortened").flag()?,
        };
        if read.call.is_empty() && !(read.with.is_empty() && read.outcome.is_empty() && read.result.is_empty()) {
            check.wrong("`with`, `outcome` and `result` are about a call. Name its tool in `call`.")
        } else if read.call.is_empty()
            && read.answer.is_empty()
            && read.end.is_empty()
            && read.via.is_empty()
            && !read.cut
            && !read.shortened
        {
            check.wrong("This checks nothing. Give it `call`, `answer`, `end`, `via`, `cut` or `shortened`.")
        } else {
            read.can_call(&check.get("call"), cast, by_student).map(|()| read)
        }
    }

    /// Refuses a call that no student could bring about.
    fn can_call(&self, call: &Field, cast: &[&Agent], by_student: bool) -> Read<()> {
        if self.call.is_empty() {
            return Ok(());
        }
        let tools: Vec<_> = cast.iter().flat_map(|agent| agent.tools()).collect();
        if !tools.iter().map(String::as_str).chain(ADDED).any(|tool| plain(tool) == plain(&self.call)) {
            let has = if tools.is_empty() { "none".into() } else { tools.join(", ") };
            call.wrong(format!("There is no such tool. This part's agent has: {has}."))
        } else if by_student && !self.never && !cast.iter().any(|agent| agent.writes_calls()) {
            call.wrong("A student who plays the model can call a tool only in text. Give the agent `protocol: react`.")
        } else {
            Ok(())
        }
    }

    /// Whether it holds for a part's conversations.
    pub fn holds(&self, conversations: &[View]) -> bool {
        let view = self.conversation.map_or(conversations.last(), |number| conversations.get(number - 1));
        view.is_some_and(|view| self.is_in(view) != self.never)
    }

    fn is_in(&self, view: &View) -> bool {
        let turns = || view.rows.iter().filter_map(|row| row.turn());
        let came_via = |kind: &RowKind| matches!(kind, RowKind::User(Input { via, .. }) if json!(via) == self.via);
        (self.call.is_empty() || turns().any(|turn| (0..turn.calls.len()).any(|index| self.fits_call(turn, index))))
            && mentions(view.answer(), &self.answer)
            && (self.end.is_empty() || view.end().is_some_and(|end| json!(end.status) == self.end))
            && (self.via.is_empty() || view.rows.iter().any(|row| came_via(&row.kind)))
            && (!self.cut || turns().any(|turn| turn.plan.cut.is_some()))
            && (!self.shortened || turns().flat_map(|turn| &turn.context).any(|(_, change)| change.failure.is_none()))
    }

    fn fits_call(&self, turn: &TurnRow, index: usize) -> bool {
        let call = &turn.calls[index];
        let Some((_, end)) = &call.end else { return false };
        let outcome = end.result.fault.map_or(Value::from("ok"), |fault| json!(fault));
        plain(&call.tool) == plain(&self.call)
            && outcome == if self.outcome.is_empty() { "ok" } else { self.outcome }
            && mentions(turn.arguments(index), &self.with)
            && mentions(&end.result.text, &self.result)
    }
}

/// Whether `text` has one of `wanted`, in any case, and not as a part of a longer word or number.
fn mentions(text: &str, wanted: &[String]) -> bool {
    let text = text.to_lowercase();
    let joins = |a: Option<char>, b: Option<char>| {
        a.zip(b).is_some_and(|(a, b)| {
            a.is_ascii_digit() && b.is_ascii_digit() || a.is_ascii_alphabetic() && b.is_ascii_alphabetic()
        })
    };
    let has = |word: String| {
        text.match_indices(&word).any(|(at, _)| {
            !joins(text[..at].chars().next_back(), word.chars().next())
                && !joins(word.chars().next_back(), text[at + word.len()..].chars().next())
        })
    };
    wanted.is_empty() || wanted.iter().map(|word| word.to_lowercase()).any(has)
}
