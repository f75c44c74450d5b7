//! An agent whose model plays fixed replies, and a record of what it shows.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use agent::{Agent, Context, Control, Conversation, Draft, Model};
use async_trait::async_trait;
use protocol::{Body, Delta, Event, Failure, Input, Observation, Pause, Via};
use serde_json::Value;

/// Says "Done." once it has run out of replies.
#[derive(Default)]
pub struct Player(pub RefCell<VecDeque<Vec<Delta>>>);

#[async_trait(?Send)]
impl Model for Player {
    fn label(&self) -> String {
        "scripted".into()
    }
    async fn reply(&self, _: &Context, draft: &mut Draft<'_>) -> Result<(), Failure> {
        let deltas = self.0.borrow_mut().pop_front().unwrap_or_else(|| vec![Delta::Text("Done.".into())]);
        deltas.into_iter().for_each(|delta| draft.push(delta));
        Ok(())
    }
}

pub struct Played {
    pub agent: Agent,
    pub log: Conversation,
    pub model: Rc<Player>,
    pub events: Rc<RefCell<Vec<Event>>>,
}

impl Played {
    pub fn new() -> Self {
        let (model, events) = (Rc::new(Player::default()), Rc::new(RefCell::new(Vec::new())));
        let sink = events.clone();
        let log = Conversation::new(
            vec![],
            Rc::new(world::still::Frozen),
            Rc::new(move |event| sink.borrow_mut().push(event)),
        );
        Self { agent: Agent::new("Help.", model.clone()), log, model, events }
    }

    /// Runs on, after `message` if there is one.
    pub fn run(&self, message: Option<&str>) -> Option<Pause> {
        let input = message.map(|text| Input::new(text, Via::Prompt));
        futures::executor::block_on(self.agent.run(&self.log, input, &Control::default()))
    }

    /// Makes the model's next turn these calls.
    pub fn will_call(&self, calls: &[(&str, Value)]) {
        let deltas = calls.iter().enumerate().flat_map(|(index, (name, arguments))| {
            [Delta::Call(index, name.to_string()), Delta::Arguments(index, arguments.to_string())]
        });
        self.model.0.borrow_mut().push_back(deltas.collect());
    }

    /// The results of a run whose one turn makes these calls, in their order.
    pub fn call(&self, calls: &[(&str, Value)]) -> Vec<Observation> {
        self.will_call(calls);
        let from = self.log.entries().len();
        assert_eq!(self.run(Some("Go.")), None);
        self.results(from)
    }

    /// The results of one turn, among the entries from `from` on.
    pub fn results(&self, from: usize) -> Vec<Observation> {
        let entries = self.log.entries();
        let ends = entries[from..].iter().filter_map(|entry| match &entry.body {
            Body::CallEnd(end) => Some((end.call, end.result.clone())),
            _ => None,
        });
        ends.collect::<std::collections::BTreeMap<_, _>>().into_values().collect()
    }
}
