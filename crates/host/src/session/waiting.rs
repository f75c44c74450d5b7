//! What the user says to a call that waits for them.

use std::rc::Rc;

use protocol::{Body, CallEnd, Fault, Observation, Pause, Ticket};

use super::Session;
use crate::file::Loaded;

impl Session {
    pub async fn allow(self: &Rc<Self>, ticket: Ticket, arguments: Option<String>) -> Result<(), String> {
        let (call, tool, loaded) = self.waiting_call(Some(ticket)).await?;
        if let Some(text) = arguments {
            // A sub-agent checks them itself, and tells its model.
            if self.calls_under_way().is_empty() {
                super::edit::check_arguments(&loaded, &tool, &text)?;
            }
            self.tell_waiting(Body::Arguments { call, text });
        }
        self.tell_waiting(Body::Approval { call, imported: false });
        self.drive(loaded, None, true);
        Ok(())
    }

    pub async fn deny(self: &Rc<Self>, ticket: Ticket) -> Result<(), String> {
        let (call, tool, loaded) = self.waiting_call(Some(ticket)).await?;
        let text = format!("The user denied this call of {tool}, so it was not run. Don't try it again unless asked.");
        self.tell_waiting(Body::CallEnd(CallEnd { call, result: Observation::fault(Fault::Denied, text), ms: 0 }));
        self.drive(loaded, None, false);
        Ok(())
    }

    pub async fn answer(self: &Rc<Self>, text: String) -> Result<(), String> {
        let (call, tool, loaded) = self.waiting_call(None).await?;
        let mut result = Observation { by_user: true, ..Observation::ok(text) };
        loaded.agent.mark_final(if self.calls_under_way().is_empty() { &tool } else { "" }, &mut result);
        self.tell_waiting(Body::CallEnd(CallEnd { call, result, ms: 0 }));
        self.drive(loaded, None, false);
        Ok(())
    }

    /// The call that waits for approval under the ticket, or with none, for an answer.
    async fn waiting_call(&self, named: Option<Ticket>) -> Result<(usize, String, Rc<Loaded>), String> {
        self.may_run()?;
        let pause = self.pause.borrow().clone();
        match (pause, named) {
            (Some(Pause::Approval { ticket, tool, .. }), Some(named)) if ticket != named => Err(format!(
                "That call was already decided or changed. Another call of {tool} waits now; check it first."
            )),
            (Some(Pause::Approval { call, tool, .. }), Some(_)) | (Some(Pause::Answer { call, tool, .. }), None) => {
                Ok((call, tool, self.agent().await?))
            }
            _ => Err(format!("No call is waiting for {}.", if named.is_none() { "an answer" } else { "approval" })),
        }
    }

    /// The calls that lead to the sub-agent whose step was the last, outermost first. Only one is ever at work.
    fn calls_under_way(&self) -> Vec<usize> {
        let entries = self.conversation.entries();
        let mut bodies = agent::path(&entries, self.leaf()).into_iter().rev().map(|entry| &entry.body);
        let last = bodies.find(|body| matches!(body, Body::Child(..) | Body::Plan(_) | Body::CallEnd(_)));
        let (mut calls, mut body) = (Vec::new(), last);
        while let Some(Body::Child(call, inner)) = body {
            calls.push(*call);
            body = Some(inner);
        }
        calls
    }

    /// Appends `body` for the agent, or the sub-agent, that waits.
    fn tell_waiting(&self, body: Body) {
        let calls = self.calls_under_way();
        self.conversation.append(calls.into_iter().rfold(body, |body, call| Body::Child(call, Box::new(body))));
    }
}
