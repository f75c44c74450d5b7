//! Act and Observe: calls are checked and made, and each result becomes text for the model.

use futures::future::join_all;
use protocol::{Body, CallEnd, CallStart, Event, Fault, Observation, Pause, Stop};
use serde_json::Value;

use crate::control::Signal;
use crate::conversation::interrupted;
use crate::tool::Held;
use crate::{Agent, Calling, Control, Conversation, Piece, Point};

/// A call that passed its checks.
struct Ready<'a> {
    index: usize,
    held: &'a Held,
    arguments: Value,
    hooked: bool,
}

impl Agent {
    /// Makes the call at the index `at`: alone if it has an effect, otherwise with the read-only calls that follow it.
    pub(crate) async fn act_and_observe(&self, at: usize, log: &Conversation, control: &Control) -> Result<(), Pause> {
        let pending: Vec<_> = log.branch().pending().map(|(n, it)| (n, it.call.name.clone(), it.approved)).collect();
        let mut batch = Vec::new();
        for (index, name, approved) in pending {
            let spec = self.tools.find(&name).map(|held| &held.spec);
            let alone = spec.is_some_and(|spec| !spec.read_only || spec.confirm || spec.alone);
            if index != at && (alone || spec.is_some_and(|spec| control.breaks_on(&spec.name))) {
                break;
            }
            match self.prepare(index, log).await {
                Err(observation) => log.resolve(index, observation),
                Ok(ready) => {
                    let spec = &ready.held.spec;
                    let repeat = !spec.read_only && log.wrote_elsewhere(&spec.name);
                    let goes_on = spec.alone && spec.read_only && log.branch().has_started(index);
                    if (spec.confirm || repeat) && !approved && !goes_on {
                        let (tool, arguments) = (spec.name.clone(), ready.arguments.to_string());
                        return Err(Pause::Approval { call: index, tool, arguments, repeat, ticket: (0, 0) });
                    }
                    batch.push(ready);
                }
            }
            if alone {
                break;
            }
        }
        join_all(batch.into_iter().map(|ready| self.make(ready, log, control))).await.into_iter().collect()
    }

    async fn prepare(&self, index: usize, log: &Conversation) -> Result<Ready<'_>, Observation> {
        let (held, original) = {
            let branch = log.branch();
            let turn = branch.turn.as_ref().ok_or_else(interrupted)?;
            let open = &turn.calls[index];
            if open.started == Some(false) || open.started.is_some() && branch.is_steered() {
                return Err(interrupted());
            } else if branch.is_steered() {
                let text = "Skipped: the user sent a new message before this call started.";
                return Err(Observation::fault(Fault::Skipped, text));
            } else if turn.plan.reply.stop == Stop::Length && !open.edited {
                // Arguments that were cut off can still fit the schema.
                let text = "Not run: your reply was cut off by the output limit. Call it again, more briefly.";
                return Err(Observation::fault(Fault::Skipped, text));
            }
            self.tools.check(&open.call.name, &open.call.arguments)?
        };
        let mut arguments = original.clone();
        // A call that paused in its middle has passed them.
        if !(held.spec.alone && held.spec.read_only && log.branch().has_started(index)) {
            self.hooks_at(Point::BeforeTool(&held.spec, &mut arguments), log).await.map_err(blocked)?;
        }
        held.check(&arguments)?;
        Ok(Ready { index, held, hooked: arguments != original, arguments })
    }

    async fn make(&self, ready: Ready<'_>, log: &Conversation, control: &Control) -> Result<(), Pause> {
        let Ready { index, held, arguments, hooked } = ready;
        let spec = &*held.spec;
        let (tool, changed) = (spec.name.clone(), hooked.then(|| arguments.to_string()));
        if !spec.read_only || !log.branch().has_started(index) {
            log.append(Body::CallStart(CallStart { call: index, tool, read_only: spec.read_only, arguments: changed }));
        }
        if !spec.read_only
            && let Err(why) = log.sink.stored().await
        {
            log.resolve(index, blocked(format!("Not run, because its start couldn't be stored. {why}")));
            return Ok(());
        }

        let (start, cut) = (log.clock.now(), Signal::default());
        let progress = |mut text: String| match self.hooks_during(Piece::Tool(spec, &mut text), log) {
            Ok(()) => log.sink.event(Event::Progress(index, text)),
            Err(why) => cut.give(Err(why)),
        };
        let calling =
            Calling { conversation: log, index, progress: &progress, control, hold: &|pause| cut.give(Ok(pause)) };
        let call = world::timeout(&*log.clock, spec.timeout_ms, held.tool.call(arguments, &calling));
        let mut result = match cut.or(call).await {
            Ok(Some(result)) => result,
            Ok(None) => {
                let advice = match spec.read_only && !spec.alone {
                    true => "Try again, or go on without it.",
                    false => "Its outcome is unknown: check whether it took effect before repeating it.",
                };
                let seconds = f64::from(spec.timeout_ms) / 1000.0;
                Observation::fault(Fault::Timeout, format!("{} timed out after {seconds} s. {advice}", spec.name))
            }
            Err(Ok(pause)) => return Err(pause),
            Err(Err(why)) => blocked(format!("Cut off while running, so its outcome is unknown. {why}")),
        };
        let ms = log.clock.since(start);

        if let Err(why) = self.hooks_at(Point::AfterTool(spec, &mut result), log).await {
            result = blocked(format!("It ran, but its result is withheld. {why}"));
        }
        self.mark_final(&spec.name, &mut result);
        log.append(Body::CallEnd(CallEnd { call: index, result, ms }));
        Ok(())
    }

    /// Decides whether a result of `tool` is the run's answer.
    pub fn mark_final(&self, tool: &str, result: &mut Observation) {
        let wanted = result.is_final || self.tools.find(tool).is_some_and(|held| held.spec.is_final);
        let fits = || self.output.as_ref().is_none_or(|output| output.fits(&result.text));
        result.is_final = wanted && result.fault.is_none() && fits();
    }
}

fn blocked(why: String) -> Observation {
    Observation::fault(Fault::Blocked, why)
}
