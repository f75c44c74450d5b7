//! The guards, in a run of the real loop.
mod calls;
mod filters;

use crate::played::Played;
use agent::{Calling, Tool, ToolSpec};
use loopscope_toolkit::guards::{Calls, Guards, Settings};
use protocol::Observation;
use serde_json::{Value, from_value, json};

struct Echo;

#[async_trait::async_trait(?Send)]
impl Tool for Echo {
    async fn call(&self, arguments: Value, _: &Calling<'_>) -> Observation {
        Observation::ok(arguments["text"].as_str().unwrap_or("ran"))
    }
}

/// With the tools `sql` and `look` (read-only), `send` (confirmed) and `hand_in` (final).
fn guarded(guards: Value, calls: Value, json: bool) -> Played {
    let (mut played, settings): (_, Settings) = (Played::new(), from_value(guards).unwrap());
    played.agent.hooks.push(Box::new(Guards::new(&settings, from_value(calls).unwrap(), json).unwrap()));
    for name in ["sql", "look", "send", "hand_in"] {
        let spec = ToolSpec::new(name, "Echoes.", json!({"type": "object"}), name != "send");
        played.agent.tools.add(ToolSpec { is_final: name == "hand_in", ..spec }, Box::new(Echo)).unwrap();
    }
    played
}

fn with(guards: Value) -> Played {
    guarded(guards, json!({}), false)
}

#[test]
fn a_mistake_names_its_key() {
    let parameters = json!({"type": "object", "properties": {"query": {"type": "string"}}});
    let tools = [ToolSpec::new("sql", "Runs SQL.", parameters, true).into()];
    let mistake = |guards: Value, calls: Value| {
        let (settings, calls): (Settings, Calls) = (from_value(guards).unwrap(), from_value(calls).unwrap());
        settings.check(&calls, &tools).and_then(|()| Guards::new(&settings, calls, false).map(drop)).unwrap_err().0
    };
    let cases = [
        (json!({"input": {"block": {"patterns": ["a", "("]}}}), "/guards/input/block/patterns/1"),
        (json!({"output": {"redact": {"patterns": ["a*"]}}}), "/guards/output/redact/patterns/0"),
        (json!({"output": {"redact": {"patterns": ["(?x)a b"]}}}), "/guards/output/redact/patterns/0"),
        (json!({"output": {"block": {"words": [" "]}}}), "/guards/output/block/words/0"),
        (json!({"allow": ["sqll"]}), "/guards/allow/0"),
        (json!({"arguments": [{"tool": "sql", "argument": "querry", "words": ["a"]}]}), "/guards/arguments/0/argument"),
        (json!({"arguments": [{"tool": "sql"}]}), "/guards/arguments/0"),
    ];
    for (guards, key) in cases {
        assert_eq!(mistake(guards, json!(1)), key);
    }
    assert_eq!(mistake(json!({}), json!({"sqll": 1})), "/limits/calls/sqll");
}
