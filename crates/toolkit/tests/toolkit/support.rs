//! Calls a tool outside a run.

use std::rc::Rc;

use agent::{Calling, Conversation, Tool};
use protocol::Observation;
use serde_json::Value;

pub fn call(tool: &dyn Tool, arguments: Value) -> Observation {
    let conversation = Conversation::new(Vec::new(), Rc::new(world::still::Hasty), Rc::new(|_| {}));
    futures::executor::block_on(tool.call(
        arguments,
        &Calling {
            conversation: &conversation,
            index: 0,
            progress: &|_| {},
            control: &Default::default(),
            hold: &drop,
        },
    ))
}
