//! Folds events into the rows that the chat, the canvas and the terminal show.

use crate::*;

/// One branch, as a front end sees it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct View {
    /// The latest agent.
    pub agent: AgentInfo,
    /// In order, with a sub-agent's after the turn that called it. A row never moves, and only [open](Self::is_open)
    /// ones change.
    pub rows: Vec<Row>,
    /// The row of the agent's last turn.
    pub last_turn: Option<usize>,
    /// The first row of the last run.
    pub run_row: usize,
    /// Messages that wait to enter.
    pub queued: Vec<Input>,
    /// Messages that were still waiting when the last run ended.
    pub unsent: Vec<Input>,
    /// Of the last run.
    pub run: Totals,
    /// Of the whole branch.
    pub totals: Totals,
    /// The last entry.
    pub leaf: Option<EntryId>,
    agents: Vec<EntryId>,
    ended: Vec<(usize, Totals)>,
    own: Level,
    /// The sub-agents that lead to the one that the latest entry is about.
    members: Vec<Level>,
    last_at: u64,
}

/// Where one agent is.
#[derive(Clone, Debug, Default, PartialEq)]
struct Level {
    member: Option<Member>,
    scripted: bool,
    last_turn: Option<usize>,
    early_hooks: Vec<HookEffect>,
    context: u64,
}

impl View {
    /// Takes in an event, at the cost of its own size.
    pub fn apply(&mut self, event: Event) {
        match event {
            Event::Opened(_) => *self = Self::default(),
            Event::Entry(entry) => self.enter(entry),
            Event::TurnStart(at) => self.start_turn(self.leaf.unwrap_or(0), at),
            Event::Delta(delta) => self.with_turn(|turn| turn.plan.reply.apply(&delta)),
            Event::Progress(index, text) => self.with_call(index, None, |call| call.progress = text),
            Event::Child(event) => self.apply(*event),
            _ => {}
        }
    }

    /// The row of the turn that is being worked on, which may be a sub-agent's.
    pub fn working_turn(&self) -> Option<usize> {
        self.members.last().unwrap_or(&self.own).last_turn
    }

    /// Whether this row can still change.
    pub fn is_open(&self, row: usize) -> bool {
        self.last_turn == Some(row) || self.members.iter().any(|level| level.last_turn == Some(row))
    }

    /// The row that shows `entry`.
    pub fn row_of(&self, entry: EntryId) -> Option<usize> {
        let above = &self.rows[..self.rows.partition_point(|row| row.first <= entry)];
        // Notes and sub-agents come in the middle of a turn, whose later entries still belong to the turn.
        let own_turn = above.iter().rposition(|row| row.member.is_none() && row.turn().is_some());
        let has_call = |turn: &TurnRow| turn.calls.iter().any(|call| call.entries.contains(&entry));
        let holder = (own_turn.unwrap_or(0)..above.len())
            .rfind(|&row| above[row].first == entry || above[row].turn().is_some_and(has_call));
        holder.or(own_turn).or(above.len().checked_sub(1))
    }

    /// The entry of the agent that was in force at `entry`.
    pub fn agent_before(&self, entry: EntryId) -> EntryId {
        self.agents.iter().copied().rfind(|agent| *agent < entry).unwrap_or(0)
    }

    /// The totals of the run that ended in `row`.
    pub fn totals_at(&self, row: usize) -> Option<Totals> {
        self.ended.iter().find(|(end, _)| *end == row).map(|(_, totals)| *totals)
    }

    fn enter(&mut self, entry: Entry) {
        self.run.add(&entry, self.last_at);
        self.totals.add(&entry, self.last_at);
        let Entry { id, at, mut body, .. } = entry;
        (self.leaf, self.last_at) = (Some(id), at);
        let depth = body.innermost().1;
        let body = std::mem::replace(body.innermost_mut(), Body::Unknown {});
        // The user can write to the conversation while a sub-agent works.
        let is_step = matches!(body, Body::Plan(_) | Body::CallStart(_) | Body::Reflect(_) | Body::RunEnd(_));
        let ends_call = matches!(&body, Body::CallEnd(end) if !end.result.by_user);
        let at_work = (depth == 0 && !is_step && !ends_call).then(|| std::mem::take(&mut self.members));
        self.members.resize_with(depth, Level::default);
        self.record(id, at, body, depth);
        self.members.extend(at_work.into_iter().flatten());
    }

    fn record(&mut self, id: EntryId, at: u64, body: Body, depth: usize) {
        let member = self.members.last().and_then(|level| level.member.clone());
        let (has_rows, has_turn) = (!self.rows.is_empty(), self.working_turn().is_some());
        let mut push = |kind| self.rows.push(Row { first: id, at, kind, member: member.clone() });
        match body {
            Body::Agent(agent) if depth > 0 => {
                let member = Some(Member { name: agent.name, depth, within: self.last_turn.unwrap_or(0) });
                *self.level() = Level { member, scripted: agent.scripted, ..Level::default() };
            }
            Body::User(input) if depth > 0 => push(RowKind::User(input)),
            Body::RunEnd(end) if depth > 0 => push(RowKind::End(end)),
            Body::RunStart {} | Body::Queued(_) if depth > 0 => {}
            Body::Agent(agent) => {
                // Before the first message there is nothing for a change to explain, nor when an edit was only saved.
                if has_rows && self.agent.file != agent.file {
                    push(RowKind::Note("Agent changed".into(), agent_change(&self.agent, &agent)));
                }
                (self.own.scripted, self.agent) = (agent.scripted, *agent);
                self.agents.push(id);
            }
            Body::RunStart {} => {
                (self.run, self.run_row, self.unsent) = (Totals::default(), self.rows.len(), vec![]);
                self.own.early_hooks.clear();
            }
            Body::Queued(input) => self.queued.push(input),
            Body::User(input) => {
                if let Some(index) = self.queued.iter().position(|queued| queued.via == input.via) {
                    self.queued.remove(index);
                }
                push(RowKind::User(input));
            }
            Body::Plan(plan) => self.finish_plan(id, at, *plan),
            Body::Arguments { call, text } => {
                self.with_call(call, Some(id), |call| (call.arguments, call.edited) = (Some(text), true));
            }
            Body::Approval { call, .. } => self.with_call(call, Some(id), |call| call.approved = true),
            Body::CallStart(start) => self.with_call(start.call, Some(id), |call| {
                (call.tool, call.started) = (start.tool, Some(at));
                call.arguments = start.arguments.or(call.arguments.take());
            }),
            Body::CallEnd(end) => self.with_call(end.call, Some(id), |call| call.end = Some((id, end))),
            Body::Reflect(reflect) => {
                self.level().context = reflect.tokens;
                self.with_turn(|turn| turn.reflect = Some(reflect));
            }
            Body::Hook(effect) if effect.point.ends_with("_tool") || effect.point.ends_with("_end") => {
                self.with_turn(|turn| turn.hooks.push(effect));
            }
            Body::Hook(effect) => self.level().early_hooks.push(effect),
            Body::Recall(recall) => push(RowKind::Note(recall.source, recall.text)),
            Body::Note(text) => push(RowKind::Note("Note".into(), text)),
            Body::RunEnd(end) => {
                push(RowKind::End(end));
                self.ended.push((self.rows.len() - 1, self.run));
                self.unsent = std::mem::take(&mut self.queued);
            }
            Body::Context(change) if !has_turn => push(RowKind::Note(change.title(), change.summary)),
            Body::Context(change) => {
                self.level().context = change.after;
                self.with_turn(|turn| {
                    if turn.reflect.is_some() || turn.plan.reply.error.is_some() {
                        turn.reflect = Some(Reflect { tokens: change.after, window: change.window });
                    }
                    turn.context.push((id, *change));
                });
            }
            Body::Files(_) | Body::Child(..) | Body::Unknown {} => {}
        }
    }

    fn level(&mut self) -> &mut Level {
        self.members.last_mut().unwrap_or(&mut self.own)
    }

    fn start_turn(&mut self, first: EntryId, at: u64) {
        let before = self.working_turn().and_then(|row| self.rows[row].turn()).map_or(0, |turn| turn.number);
        self.level().last_turn = Some(self.rows.len());
        let Level { member, scripted, context, .. } = self.level().clone();
        let turn = TurnRow { number: before + 1, scripted, context_before: context, ..TurnRow::default() };
        self.last_turn = self.own.last_turn;
        self.rows.push(Row { first, at, kind: RowKind::Turn(Box::new(turn)), member });
    }

    fn finish_plan(&mut self, id: EntryId, at: u64, plan: Plan) {
        match self.working_turn().map(|row| &mut self.rows[row]) {
            Some(row) if row.turn().is_some_and(|turn| turn.id.is_none()) => row.first = id,
            _ => self.start_turn(id, at.saturating_sub(plan.ms.into())),
        }
        let hooks = std::mem::take(&mut self.level().early_hooks);
        self.with_turn(|turn| {
            let calls = plan.reply.calls.iter().map(|call| CallRow { tool: call.name.clone(), ..CallRow::default() });
            turn.calls = calls.collect();
            // An imported reply names the model that really wrote it.
            turn.scripted &= !plan.by_user && plan.model == "demo";
            (turn.id, turn.plan, turn.hooks) = (Some(id), plan, hooks);
        });
    }

    fn with_turn(&mut self, change: impl FnOnce(&mut TurnRow)) {
        if let Some(RowKind::Turn(turn)) = self.working_turn().map(|row| &mut self.rows[row].kind) {
            change(turn);
        }
    }

    fn with_call(&mut self, index: usize, entry: Option<EntryId>, change: impl FnOnce(&mut CallRow)) {
        self.with_turn(|turn| {
            if let Some(call) = turn.calls.get_mut(index) {
                call.entries.extend(entry);
                change(call);
            }
        });
    }
}

/// What differs between two agents, for people.
pub fn agent_change(old: &AgentInfo, new: &AgentInfo) -> String {
    if old.model != new.model {
        format!("The model is now {}.", new.model)
    } else if old.file["instructions"] != new.file["instructions"] {
        format!("The instructions are now: {}", new.file["instructions"].as_str().unwrap_or_default())
    } else if old.file["tools"] != new.file["tools"] || old.file["extensions"] != new.file["extensions"] {
        "Its tools changed.".into()
    } else if old.file["dry_run"] != new.file["dry_run"] {
        format!("The dry run is {}.", if new.file["dry_run"] == true { "on" } else { "off" })
    } else {
        "Its settings changed.".into()
    }
}
