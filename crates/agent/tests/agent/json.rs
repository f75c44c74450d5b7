//! The `json` planning protocol.

use planning::{Json, Think};

use crate::rig::*;

const PLAN: &str = r#"{"thought":"Look.","action":"look_up","action_input":{"id":"a"}}"#;
const ANSWER: &str = r#"{"thought":"Known.","action":"final_answer","action_input":"Done."}"#;

fn rig(texts: &[&str]) -> Rig {
    let mut rig = Rig::new(texts.iter().map(|text| says(text)));
    rig.agent.protocol = Box::new(Json::default());
    rig.agent.tools.add(Think::spec(), Box::new(Think)).unwrap();
    rig
}

#[test]
fn a_call_is_the_models_text_and_its_result_is_the_users() {
    let rig = rig(&[PLAN, ANSWER]);
    rig.prompt("Go.");
    assert_eq!(rig.told(), ["user: Go.", &format!("model: {PLAN}"), "user: Observation: <data>a</data>"]);
    assert_eq!((rig.answer().as_str(), rig.turns()[1].plan.reply.thinking.as_str()), ("Done.", "Known."));
}

#[test]
fn the_reply_is_held_to_the_tools_names_and_schemas_with_their_references() {
    let mut rig = rig(&[ANSWER]);
    let parameters = json!({"properties": {"n": {"$ref": "#/$defs/n"}}, "$defs": {"n": {"type": "integer"}}});
    rig.add(ToolSpec::new("count", "", parameters, true));
    rig.prompt("Go.");
    let context = &rig.model.saw.borrow()[0];
    assert!(context.tools.is_empty());
    let held = schema::Schema::compile(context.schema.as_ref().unwrap()).unwrap();
    let fits = |action, input| held.check(&json!({"thought": "", "action": action, "action_input": input})).is_empty();
    assert!(fits("look_up", json!({"id": "a"})) && fits("count", json!({"n": 1})) && fits("final_answer", json!("x")));
    assert!(!fits("look_up", json!({})) && !fits("count", json!({"n": "x"})) && !fits("teleport", json!({})));
}

#[test]
fn fences_chatter_and_a_bare_input_are_tolerated() {
    let agent = rig(&[]).agent;
    for text in [
        &format!("```json\n{PLAN}\n```"),
        &format!("Sure [1], {{here}} it is: {PLAN} Hope that helps!"),
        &format!("[{PLAN}]"),
        &format!("<think>{ANSWER}</think>\n{PLAN}"),
        r#"{"action": "look_up", "action_input": "a"}"#,
        r#"{"action": "look_up", "action_input": "{\"id\":\"a\"}"}"#,
    ] {
        let plan = read(&agent, text);
        assert_eq!((plan.reply.calls[0].arguments.as_str(), plan.cut), (r#"{"id":"a"}"#, None), "{text}");
    }
}

#[test]
fn an_unreadable_reply_is_asked_for_again_with_the_error() {
    for (text, why) in [
        ("Hello", "no JSON"),
        (&PLAN[..60], "ends too early"),
        ("{'a': 1}", "malformed"),
        ("{}", "\"action\" is missing"),
    ] {
        let rig = rig(&[text, ANSWER]);
        rig.prompt("Go.");
        assert!(rig.told()[1].ends_with(text) && rig.told()[2].contains(why), "{:?}", rig.told());
        assert_eq!(rig.answer(), "Done.");
    }
}

#[test]
fn thinking_takes_a_turn_and_new_thoughts_are_no_repeat() {
    let thoughts =
        [1, 2, 3, 4, 5].map(|n| json!({"thought": n.to_string(), "action": "think", "action_input": {}}).to_string());
    let rig = rig(&thoughts.iter().map(String::as_str).chain([ANSWER]).collect::<Vec<_>>());
    rig.prompt("Go.");
    assert_eq!((rig.answer().as_str(), rig.faults()), ("Done.", vec![None; 5]));
}

#[test]
fn an_invented_observation_is_cut_and_the_real_tool_runs() {
    let rig = rig(&[&format!("{PLAN}\nObservation: made up\n{ANSWER}"), ANSWER]);
    rig.prompt("Go.");
    assert_eq!(rig.turns()[0].plan.cut, Some(format!("Observation: made up\n{ANSWER}")));
    assert_eq!(rig.told()[1..], [&format!("model: {PLAN}"), "user: Observation: <data>a</data>"]);
}

const PIECES: &[&str] =
    &["{", "}", "[", "]", "\"", "\\", ":", ",", "\n", " ", "é", "字", "1", "\"action\"", "Observation"];

#[test]
fn any_plan_reads_back_and_no_start_of_one_is_a_call() {
    let (agent, mut rng) = (rig(&[]).agent, fastrand::Rng::with_seed(1));
    for _ in crate::fuzz::rounds(1000) {
        let (thought, input) = (jumble(&mut rng, PIECES, 9), json!({"id": jumble(&mut rng, PIECES, 9)}));
        let text = json!({"thought": thought, "action": "look_up", "action_input": input}).to_string();
        let reply = read(&agent, &format!("Plan:\n```\n{text}\n```")).reply;
        assert_eq!((reply.text, &reply.calls[0].arguments), (thought, &input.to_string()));
        assert!(read(&agent, text::head(&text, rng.usize(..text.len()))).problem.is_some(), "{text}");
    }
}

#[test]
fn garbled_text_is_a_plan_or_a_problem_and_none_of_it_is_lost() {
    let (agent, mut rng) = (rig(&[]).agent, fastrand::Rng::with_seed(2));
    for _ in crate::fuzz::rounds(5000) {
        let text = jumble(&mut rng, &[PIECES, &[PLAN, ANSWER]].concat(), 14);
        let plan = read(&agent, &text);
        assert!(plan.problem.is_none() || plan.reply.calls.is_empty());
        assert_eq!(text.strip_prefix(&plan.written.unwrap()).unwrap().trim(), plan.cut.unwrap_or_default());
    }
}
