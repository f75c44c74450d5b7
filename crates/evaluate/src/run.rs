//! One run with nobody there, and its verdict.

use std::rc::Rc;

use protocol::evaluate::{Check, Outcome, Verdict};
use protocol::text::clip;
use protocol::{
    Command, ErrorKind, Fault, Input, Pause, Query, Row, RowKind, RunEnd, Start, State, Status, TurnRow, Via, View,
};
use serde_json::Value;
use world::Lines;

use crate::assertion::{Test, path};
use crate::case::Case;
use crate::scratch::Scratch;
use crate::{Bench, Driver, grader};

/// A run that is over.
pub struct Ran {
    pub view: View,
    pub log: Lines,
    /// The tool whose mock wanted its result from the user.
    asked: Option<String>,
}

impl Bench {
    /// A host of its own, with a conversation that has no message yet.
    pub(crate) async fn open(&self, start: Start) -> Result<(Driver, View, Rc<Scratch>), String> {
        let (scratch, mut view) = (Rc::new(Scratch::default()), View::default());
        let mut driver = Driver::start((self.world)(scratch.clone(), scratch.clone()));
        for (model, key) in &self.keys {
            let _ = driver.commands.unbounded_send(Command::Key(model.clone(), key.clone()));
        }
        driver.load(start, &mut |event| view.apply(event)).await?;
        Ok((driver, view, scratch))
    }

    pub(crate) async fn converse(&self, start: Start, message: &str, approve: bool) -> Result<Ran, String> {
        let (mut driver, mut view, scratch) = self.open(start).await?;
        let (mut command, mut asked) = (Command::Send(Input::new(message, Via::Prompt)), None);
        while let State::Paused(pause) = driver.command(command, &mut |event| view.apply(event)).await? {
            command = match pause {
                Pause::Approval { ticket, .. } if approve => Command::Allow(ticket, None),
                Pause::Approval { ticket, .. } => Command::Deny(ticket),
                Pause::Answer { tool, .. } => {
                    asked = Some(tool);
                    Command::Abort
                }
                _ => Command::Continue,
            };
        }
        driver.ask(Query::Flush).await?;
        Ok(Ran { view, log: scratch.log.take(), asked })
    }
}

/// With no `grader`, a rubric can't be used.
pub async fn judge(Ran { view, asked, .. }: &Ran, case: &Case, bench: &Bench, grader: Option<&Value>) -> Outcome {
    let steps = path::steps(view);
    let mut outcome = measure(view, &steps);
    let (verdict, reason) = match (asked, view.end().filter(|end| end.status != Status::Done)) {
        (Some(tool), _) => {
            (Verdict::Error, format!("The mock of {tool} asks you for its result, and nobody is there. Give it one."))
        }
        (_, Some(end)) => (Verdict::Failed, format!("It has no answer. {}", end.reason)),
        _ => check(&mut outcome, &steps, case, bench, grader).await,
    };
    // The failure of a sub-agent's service may be why the answer is wrong.
    (outcome.verdict, outcome.reason) = match view.rows.iter().find_map(service_failure) {
        Some(failure) if verdict == Verdict::Failed => (Verdict::Error, failure),
        _ => (verdict, reason),
    };
    outcome
}

fn service_failure(row: &Row) -> Option<String> {
    let RowKind::End(RunEnd { error: Some(error), .. }) = &row.kind else { return None };
    let is_own = matches!(
        error.kind,
        ErrorKind::Unreadable | ErrorKind::ContextOverflow | ErrorKind::Blocked | ErrorKind::Stopped
    );
    (!is_own).then(|| format!("{}: {}", error.kind.title(), error.message))
}

async fn check(
    outcome: &mut Outcome,
    steps: &[path::Step],
    case: &Case,
    bench: &Bench,
    grader: Option<&Value>,
) -> (Verdict, String) {
    let (mut held, mut whole, mut unusable, mut wrong, mut ungraded) = (0.0, 0.0, None, None, None);
    for assertion in &case.assertions {
        let mut cause = &mut unusable;
        let found = match (&assertion.test, grader) {
            (Ok(Test::Rubric(rubric, least)), Some(model)) => {
                cause = &mut ungraded;
                let graded = grader::grade(bench, model, (&case.message, &outcome.answer), (rubric, *least)).await;
                graded.map_err(|why| format!("The grader failed. {why}"))
            }
            (Ok(test), _) => test.check(outcome, steps, assertion.negated),
            (Err(why), _) => Err(why.clone()),
        };
        let (pass, reason, cause) = match found {
            Ok((holds, found)) => (holds != assertion.negated, found, &mut wrong),
            Err(why) => (false, why, cause),
        };
        if !pass {
            cause.get_or_insert_with(|| format!("{} → {reason}", clip(&assertion.text, 120)));
        }
        (held, whole) = (held + f64::from(pass) * assertion.weight, whole + assertion.weight);
        outcome.checks.push(Check { assertion: assertion.text.clone(), pass, reason });
    }
    let is_enough = case.threshold.is_some_and(|share| whole > 0.0 && held / whole >= share);
    // Under a threshold, the missing grade might have made up for what is wrong.
    let is_open = case.threshold.is_some() && ungraded.is_some();
    match (unusable.or(wrong.filter(|_| !is_enough && !is_open)), ungraded) {
        (Some(why), _) => (Verdict::Failed, why),
        (None, Some(why)) => (Verdict::Error, why),
        (None, None) => (Verdict::Passed, String::new()),
    }
}

fn measure(view: &View, steps: &[path::Step]) -> Outcome {
    let turns = || view.rows.iter().filter_map(Row::turn);
    let is_priced = |turn: &TurnRow| turn.scripted || turn.plan.cost.is_some() || turn.plan.reply.error.is_some();
    let notes = turns().flat_map(|turn| &turn.calls).filter_map(|call| {
        let result = &call.end.as_ref()?.1.result;
        match result.fault? {
            Fault::Denied => Some(format!("{} asks for approval, and was denied.", call.tool)),
            Fault::Blocked => Some(format!("{}: {}", call.tool, clip(&result.text, 200))),
            _ => None,
        }
    });
    Outcome {
        answer: view.answer().into(),
        tools: steps.iter().filter(|step| step.arguments.is_some()).map(|step| step.name.clone()).collect(),
        notes: notes.collect(),
        turns: view.run.turns,
        unreadable: turns().filter(|turn| turn.plan.problem.is_some()).count() as u32,
        ms: view.run.ms,
        tokens: view.run.usage.map(|usage| usage.input + usage.output),
        cost: turns().all(is_priced).then(|| view.run.cost.unwrap_or(0.0)),
        ..Outcome::default()
    }
}
