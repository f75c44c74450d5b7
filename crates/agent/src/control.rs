//! The user's hold on a run: stopping it, and pausing it between steps.

use std::cell::{Cell, RefCell};
use std::task::{Poll, Waker};

use protocol::{Breakpoints, Pause, Status, Stop};

use crate::branch::Last;
use crate::{Agent, Branch, Conversation, Next, Toolbox};

/// A value that a step waits for, given from elsewhere on the same thread.
pub(crate) struct Signal<T>(Cell<Option<T>>, Cell<Option<Waker>>);

impl<T> Default for Signal<T> {
    fn default() -> Self {
        Self(Cell::new(None), Cell::new(None))
    }
}

impl<T> Signal<T> {
    pub(crate) fn give(&self, value: T) {
        self.0.set(Some(value));
        self.1.take().into_iter().for_each(Waker::wake);
    }

    /// The output of `work`, unless the signal comes first; then `work` is dropped.
    pub(crate) async fn or<U>(&self, work: impl Future<Output = U>) -> Result<U, T> {
        let mut work = std::pin::pin!(work);
        std::future::poll_fn(|context| {
            if let Some(value) = self.0.take() {
                return Poll::Ready(Err(value));
            }
            self.1.set(Some(context.waker().clone()));
            work.as_mut().poll(context).map(|output| self.0.take().map_or(Ok(output), Err))
        })
        .await
    }
}

/// Shared between a run and whoever started it.
#[derive(Default)]
pub struct Control {
    /// Where to pause.
    pub breakpoints: RefCell<Breakpoints>,
    /// Pause before every step.
    pub stepping: Cell<bool>,
    /// The run is paused before its next step already, so that one is taken.
    pub resuming: Cell<bool>,
    /// Pause before the next Plan, as when the agent is about to be replaced.
    pub hold_plan: Cell<bool>,
    pub(crate) stop: Signal<()>,
}

impl Control {
    /// Cuts the stream and the running tools, and ends the run that is using this control.
    pub fn abort(&self) {
        self.stop.give(());
    }

    pub(crate) fn breaks_on(&self, tool: &str) -> bool {
        self.breakpoints.borrow().tools.iter().any(|name| name == tool)
    }

    pub(crate) fn pause_before(&self, next: &Next, branch: &Branch, tools: &Toolbox) -> Option<Pause> {
        if *next == Next::Plan && self.hold_plan.get() {
            return Some(Pause::Plan);
        } else if matches!(next, Next::Act(index) if branch.has_started(*index)) || self.resuming.take() {
            // A call that goes on from its middle leaves `resuming` to its sub-agent.
            return None;
        }
        let (at, stepping) = (self.breakpoints.borrow(), self.stepping.get());
        let calls = branch.turn.as_ref().map_or(&[][..], |turn| &turn.calls);
        let failed = calls.iter().any(|call| call.result.as_ref().is_some_and(|result| result.fault.is_some()));
        let unreadable = branch.turn.as_ref().is_some_and(|turn| turn.plan.problem.is_some());
        match next {
            Next::Plan if at.error && matches!(branch.last, Last::Retry(_)) => Some(Pause::Error),
            Next::Plan if at.plan || stepping => Some(Pause::Plan),
            Next::Act(index) => {
                let named = tools.find(&calls[*index].call.name).is_some_and(|tool| self.breaks_on(&tool.spec.name));
                (at.act || stepping || named).then_some(Pause::Act(*index))
            }
            Next::Reflect if at.error && (failed || unreadable) => Some(Pause::Error),
            Next::Reflect if (at.observe || stepping) && !calls.is_empty() => Some(Pause::Observe),
            Next::End(end) if at.error && end.status == Status::Error => Some(Pause::Error),
            _ => None,
        }
    }
}

impl Agent {
    /// The approval that the next step would ask for, found without taking it, so no hook has a say.
    pub fn awaited_approval(&self, log: &Conversation) -> Option<Pause> {
        let branch = log.branch();
        let Next::Act(call) = branch.next_step(&self.limits) else { return None };
        let turn = branch.turn.as_ref()?;
        let open = &turn.calls[call];
        let (held, arguments) = self.tools.check(&open.call.name, &open.call.arguments).ok()?;
        let cut_off = turn.plan.reply.stop == Stop::Length && !open.edited;
        let settled = open.approved || open.started.is_some() || branch.is_steered() || cut_off;
        let repeat = !held.spec.read_only && log.wrote_elsewhere(&held.spec.name);
        let (tool, arguments, ticket) = (held.spec.name.clone(), arguments.to_string(), (0, 0));
        (!settled && (held.spec.confirm || repeat)).then_some(Pause::Approval { call, tool, arguments, repeat, ticket })
    }
}
