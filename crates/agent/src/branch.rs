//! Folds a path of entries into the model's history and the next step.

use std::collections::HashSet;
use std::rc::Rc;

use protocol::{Body, Call, Entry, EntryId, ErrorKind, Input, Observation, Plan, RunEnd, Status, Stop};
use protocol::{ContextChange, Totals, Via};

use crate::limits::Repeats;
use crate::{Answered, Limits, Message, Turn, arguments};

/// What a path through the tree adds up to.
#[derive(Default)]
pub struct Branch {
    /// Its last entry.
    pub leaf: Option<EntryId>,
    /// The finished messages, as the model sees them: with each [`ContextChange`] made, and no notes or failed calls.
    pub messages: Vec<Rc<Message>>,
    /// Those that are the user's current request: the last prompt or follow-up, and the steering since.
    pub request: Vec<Rc<Message>>,
    /// Messages that wait to enter.
    pub queued: Vec<Input>,
    /// The run that is under way.
    pub run: Option<Run>,
    /// The turn between its Plan and its Reflect.
    pub turn: Option<OpenTurn>,
    pub(crate) last: Last,
    ids: HashSet<String>,
    last_at: u64,
}

/// What limits are checked against.
#[derive(Default)]
pub struct Run {
    /// Since the run started.
    pub totals: Totals,
    /// Finished model calls since the run started or the user last spoke.
    pub turns: u32,
    /// Failed model calls in a row.
    pub failures: u32,
    /// Unreadable replies in a row.
    pub unreadable: u32,
    pub(crate) repeats: Repeats,
}

/// A turn whose calls are being made.
pub struct OpenTurn {
    /// The Plan's entry.
    pub id: EntryId,
    /// The Plan, without its calls.
    pub plan: Plan,
    /// Its calls.
    pub calls: Vec<OpenCall>,
}

/// A call of the open turn.
#[derive(Default)]
pub struct OpenCall {
    /// With the user's edit, if any.
    pub call: Call,
    /// The user changed its arguments.
    pub edited: bool,
    /// The user allowed it.
    pub approved: bool,
    /// If it has started, whether it is read-only.
    pub started: Option<bool>,
    /// Its result.
    pub result: Option<Observation>,
}

/// What the history ends with.
#[derive(Default)]
pub(crate) enum Last {
    #[default]
    Nothing,
    /// Something for the model to react to.
    News,
    /// The run can end this way.
    End(RunEnd),
    /// A failed model call, to be tried again at this time.
    Retry(u64),
}

/// What the loop does next.
#[derive(Debug, PartialEq)]
pub enum Next {
    /// A queued message enters.
    Enter(Input),
    /// The model decides.
    Plan,
    /// The call at this index is made and observed, with those that can run beside it.
    Act(usize),
    /// The turn is carried forward.
    Reflect,
    /// The run ends.
    End(RunEnd),
    /// No run is under way.
    Idle,
}

impl Branch {
    /// The fold of a path.
    pub fn of<'a>(path: impl IntoIterator<Item = &'a Entry>) -> Self {
        let mut branch = Self::default();
        path.into_iter().for_each(|entry| branch.apply(entry));
        branch
    }

    /// The next step. Steering enters inside the loop, before a Plan; a follow-up enters outside, in place of the end.
    pub fn next_step(&self, limits: &Limits) -> Next {
        let Some(run) = &self.run else { return Next::Idle };
        let queued = |via| self.queued.iter().find(|input| input.via == via).cloned().map(Next::Enter);
        if let Some((index, _)) = self.pending().next() {
            let stuck = limits.repeated(run).filter(|_| !self.is_steered());
            return stuck.map_or(Next::Act(index), Next::End);
        }
        if self.turn.is_some() {
            return Next::Reflect;
        }
        queued(Via::Steer).unwrap_or_else(|| match &self.last {
            Last::News | Last::Retry(_) => limits.exceeded(run).map_or(Next::Plan, Next::End),
            Last::End(end) if end.status == Status::Done => queued(Via::FollowUp).unwrap_or(Next::End(end.clone())),
            Last::End(end) => Next::End(end.clone()),
            Last::Nothing => Next::End(RunEnd::early(Status::Stopped, "There is no message to answer.")),
        })
    }

    /// The open turn's calls that have no result, with their indexes.
    pub fn pending(&self) -> impl Iterator<Item = (usize, &OpenCall)> {
        self.turn.iter().flat_map(|turn| turn.calls.iter().enumerate()).filter(|(_, call)| call.result.is_none())
    }

    pub(crate) fn has_started(&self, call: usize) -> bool {
        self.pending().any(|(index, open)| index == call && open.started.is_some())
    }

    /// Whether a steering message waits.
    pub fn is_steered(&self) -> bool {
        self.queued.iter().any(|input| input.via == Via::Steer)
    }

    /// Whether the history ends with something that the model hasn't answered.
    pub fn can_continue(&self) -> bool {
        matches!(self.last, Last::News | Last::Retry(_))
    }

    pub(crate) fn apply(&mut self, entry: &Entry) {
        if let Some(run) = &mut self.run {
            run.totals.add(entry, self.last_at);
        }
        (self.leaf, self.last_at) = (Some(entry.id), entry.at);
        match &entry.body {
            Body::RunStart {} => self.run = Some(Run::default()),
            Body::Queued(input) => self.queued.push(input.clone()),
            Body::User(input) => self.enter(input),
            Body::Plan(plan) => self.plan(entry, plan),
            Body::Arguments { call, text } => self.with_call(*call, |open| {
                (open.call.arguments, open.edited) = (text.clone(), true);
            }),
            Body::Approval { call, imported } => self.with_call(*call, |open| open.approved = !imported),
            Body::CallStart(start) => self.with_call(start.call, |open| open.started = Some(start.read_only)),
            Body::CallEnd(end) => self.with_call(end.call, |open| open.result = Some(end.result.clone())),
            Body::Context(change) => self.change(change),
            Body::Reflect(_) => self.finish_turn(),
            Body::Recall(recall) => self.messages.push(Message::user(&recall.text).into()),
            Body::RunEnd(_) => {
                self.finish_turn();
                (self.run, self.queued) = (None, Vec::new());
                if matches!(&self.last, Last::Retry(_) | Last::End(RunEnd { status: Status::Error, .. })) {
                    self.last = Last::News;
                }
            }
            Body::Agent(_) | Body::Files(_) | Body::Child(..) | Body::Hook(_) | Body::Note(_) | Body::Unknown {} => {}
        }
    }

    fn enter(&mut self, input: &Input) {
        self.finish_turn();
        if let Some(index) = self.queued.iter().position(|queued| queued.via == input.via) {
            self.queued.remove(index);
        }
        if let Some(run) = &mut self.run {
            *run = Run { totals: run.totals, ..Run::default() };
        }
        self.messages.push(Rc::new(Message::User { text: input.text.clone(), images: input.images.clone() }));
        self.request.retain(|_| input.via == Via::Steer);
        self.request.extend(self.messages.last().cloned());
        self.last = Last::News;
    }

    fn change(&mut self, change: &ContextChange) {
        for cut in &change.cuts {
            if let Some(Message::Turn(turn)) = self.messages.get_mut(cut.message).map(Rc::make_mut)
                && let Some(Answered { result, .. }) = turn.calls.get_mut(cut.call)
            {
                result.whole.get_or_insert(std::mem::replace(&mut result.text, cut.text.clone()));
                result.images.clear();
            }
        }
        let kept = self.messages.drain(..).enumerate().filter(|(index, _)| change.keeps(*index)).map(|(_, it)| it);
        self.messages =
            change.summary_message().map(|text| Message::user(text).into()).into_iter().chain(kept).collect();
    }

    fn plan(&mut self, entry: &Entry, plan: &Plan) {
        self.finish_turn();
        let mut no_run = Run::default();
        let run = self.run.as_mut().unwrap_or(&mut no_run);
        if let Some(failure) = &plan.reply.error {
            run.failures += 1;
            self.last = match plan.retry_in_ms {
                Some(ms) => Last::Retry(entry.at.saturating_add(ms.into())),
                None if failure.kind == ErrorKind::Stopped => Last::News,
                None => Last::End(RunEnd::failed(failure.clone())),
            };
            return;
        }
        (run.turns, run.failures) = (run.turns + 1, 0);
        run.unreadable = if plan.problem.is_some() { run.unreadable + 1 } else { 0 };

        let mut plan = plan.clone();
        let calls = std::mem::take(&mut plan.reply.calls);
        run.repeats.count(&calls);
        let calls = calls.into_iter().map(|call| OpenCall { call, ..OpenCall::default() }).collect();
        self.turn = Some(OpenTurn { id: entry.id, plan, calls });
    }

    fn finish_turn(&mut self) {
        let Some(OpenTurn { id, plan, calls }) = self.turn.take() else { return };
        let Plan { reply, problem, .. } = plan;
        let last = calls.iter().filter_map(|call| call.result.as_ref()).find(|result| result.is_final);
        self.last = match (last, reply.stop) {
            (Some(last), _) => Last::End(RunEnd { answer: Some(last.text.clone()), ..RunEnd::default() }),
            _ if !calls.is_empty() || problem.is_some() => Last::News,
            (_, Stop::Length) => {
                let reason = "The reply was cut off by the output cap. Raise the model's max_tokens.";
                Last::End(RunEnd { answer: Some(reply.text.clone()), ..RunEnd::early(Status::Limit, reason) })
            }
            _ => Last::End(RunEnd::default()),
        };
        let calls = calls.into_iter().enumerate().map(|(index, open)| self.answered(id, index, open)).collect();
        let (text, thinking, native) = (reply.text, reply.thinking, reply.native);
        let turn = Turn { text, thinking, native, calls, unreadable: problem.is_some() };
        self.messages.push(Rc::new(Message::Turn(turn)));
        self.messages.extend(problem.map(|problem| Message::user(problem).into()));
    }

    fn answered(&mut self, plan: EntryId, index: usize, open: OpenCall) -> Answered {
        let Call { mut id, name, mut arguments } = open.call;
        if id.trim().is_empty() || !self.ids.insert(id.clone()) {
            id = format!("call_ls{plan}_{index}");
        }
        let result = open.result.unwrap_or_else(crate::conversation::interrupted);
        let malformed = (!arguments::is_replayable(&arguments)).then(|| std::mem::replace(&mut arguments, "{}".into()));
        Answered { id, name, arguments, malformed, edited: open.edited, result }
    }

    fn with_call(&mut self, index: usize, change: impl FnOnce(&mut OpenCall)) {
        if let Some(call) = self.turn.as_mut().and_then(|turn| turn.calls.get_mut(index)) {
            change(call);
        }
    }
}
