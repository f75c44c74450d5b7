//! A host without the extras gives way to one that has them.

use std::cell::RefCell;
use std::rc::Rc;

use loopscope_host::{Extras, World};
use protocol::*;
use serde_json::json;

use crate::rig::*;

#[test]
fn a_pages_tools_hooks_and_variables_outlast_the_hand_over() {
    let redo = Rc::new(RefCell::new(Vec::new()));
    let handed = redo.clone();
    let extras = Extras::Elsewhere(Box::new(move |commands| _ = handed.replace(commands)));
    let mut lean = Rig::with(Rc::default(), |world| World { extras, page: true, ..world });
    let file = json!({"name": "a", "model": "demo", "instructions": "Help {{who}} at {{shop}}.", "variables": {"who": "anyone"}});
    let start = json!({"source": file.to_string(), "variables": {"who": "Bo", "shop": "Northwind"}});
    let offer = json!({"tools": [{"name": "paint", "page": true}], "hooks": ["message"], "variables": {"who": "Ada"}});
    for command in [json!({"new": start}), json!({"offer": offer})] {
        lean.run(serde_json::from_value(command).unwrap());
    }
    let mut file = lean.shown.view.agent.file.clone();
    file["memory"] = true.into();
    lean.post(Command::Edit(Edit::File(file)));

    let mut full = Rig::with(lean.store.clone(), |world| World { page: true, ..world });
    redo.take().into_iter().for_each(|command| _ = full.run(command));
    full.post(send("Hi.", Via::Prompt));
    let asked = full.shown.events.iter().find_map(|event| match event {
        Event::Request(number, Request::Hook { point, .. }) if point == "message" => Some(*number),
        _ => None,
    });
    let request =
        full.run(Command::Reply(asked.expect("the hook is asked"), Ok(r#"{"text": "Hooked."}"#.into()))).last_request();
    ["Help Ada at Northwind.", "paint", "remember", "Hooked."].into_iter().for_each(|part| has(&request, part));
}
