//! The built-in tools and mocks.

use crate::support;

use std::cell::Cell;
use std::rc::Rc;

use agent::{Tool, Toolbox};
use loopscope_toolkit::{BUILTINS, Mock, builtin};
use protocol::{Fault, Observation};
use serde_json::{Value, json};
use world::{Clock, Modules};

/// The real modules, and a clock that a sleep moves on at once.
#[derive(Default)]
struct Machine(Cell<u64>);

#[async_trait::async_trait(?Send)]
impl Clock for Machine {
    fn now(&self) -> u64 {
        self.0.get()
    }
    async fn sleep(&self, ms: u32) {
        self.0.set(self.now() + u64::from(ms));
    }
    fn random(&self) -> f64 {
        0.0
    }
    fn local_time(&self) -> String {
        "2027-01-04T12:00:00+01:00".into()
    }
}

#[async_trait::async_trait(?Send)]
impl Modules for Machine {
    async fn call(&self, name: &str, input: Value) -> Result<Value, String> {
        modules::call(name, &input)
    }
}

fn tool(name: &str) -> Option<(agent::ToolSpec, Box<dyn Tool>)> {
    let machine = Rc::new(Machine::default());
    builtin(name, &(machine.clone() as Rc<dyn Clock>), &(machine as Rc<dyn Modules>))
}

#[test]
fn every_builtin_is_read_only_and_has_a_schema_that_can_be_enforced() {
    for (spec, tool) in BUILTINS.map(|name| tool(name).unwrap()) {
        assert!(spec.read_only && !spec.confirm);
        Toolbox::default().add(spec, tool).unwrap();
    }
    assert!(tool("shell").is_none());
}

#[test]
fn the_builtins_answer() {
    let call = |name, arguments| support::call(&*tool(name).unwrap().1, arguments);
    assert_eq!(call("calculator", json!({"expression": "(2 + 5) * 10"})), Observation::ok("70"));
    assert_eq!(call("calculator", json!({"expression": "1 / 0"})).fault, Some(Fault::Failed));
    assert_eq!(call("echo", json!({"text": "\"a\"\n"})).text, "\"a\"\n");
    assert_eq!(call("current_time", json!({})).text, "2027-01-04T12:00:00+01:00");
}

#[test]
fn a_mock_answers_with_its_first_matching_case_and_is_labelled() {
    let cases = json!([
        {"when": {"id": 1}, "result": {"late": true}, "delay": 1.5, "final": true},
        {"when": {"id": 1}, "result": "shadowed"},
        {"when": {"id": 2}, "error": "Gone."},
    ]);
    let mock = Mock { cases: serde_json::from_value(cases).unwrap(), clock: Rc::new(Machine::default()) };
    let [found, gone, unknown] = [1, 2, 3].map(|id| support::call(&mock, json!({"id": id, "other": 0})));
    assert_eq!(found, Observation { label: "mock".into(), is_final: true, ..Observation::ok(r#"{"late":true}"#) });
    assert_eq!((gone.text.as_str(), gone.fault, unknown.fault), ("Gone.", Some(Fault::Failed), Some(Fault::Failed)));
    assert_eq!(mock.clock.now(), 1500);
}
