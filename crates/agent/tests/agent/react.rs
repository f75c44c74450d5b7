//! The `react` planning protocol.

use crate::rig::*;

fn rig(texts: &[&str]) -> Rig {
    playing(texts.iter().map(|text| says(text)).collect())
}

fn playing(replies: Vec<Reply>) -> Rig {
    let mut rig = Rig::new(replies);
    rig.agent.protocol = Box::new(planning::React::default());
    for name in ["Search", "Lookup"] {
        rig.add(ToolSpec::new(name, "", json!({"properties": {"id": {"type": "string"}}}), true));
    }
    rig.add(ToolSpec::new("ping", "", json!({"type": "object"}), true));
    rig
}

/// The action in the paper's spelling, or the problem.
fn action(plan: &Plan) -> String {
    let Some(call) = plan.reply.calls.first() else {
        return plan.problem.clone().unwrap_or(format!("Finish[{}]", plan.reply.text));
    };
    let arguments: Value = serde_json::from_str(&call.arguments).unwrap_or_default();
    format!("{}[{}]", call.name, arguments["id"].as_str().unwrap_or(&call.arguments))
}

#[test]
fn the_papers_9_trajectories_give_their_28_actions() {
    let Some(corpus) = std::env::var_os("LOOPSCOPE_CORPUS") else {
        assert!(std::env::var_os("CI").is_none(), "LOOPSCOPE_CORPUS must be set in CI");
        return println!("skipped: LOOPSCOPE_CORPUS is not set");
    };
    let (mut trajectories, mut actions) = (0, 0);
    for (file, key, start) in
        [("prompts_naive.json", "webthink_simple6", "\nQuestion: "), ("fever.json", "webthink_simple3", "\nClaim: ")]
    {
        let file = std::fs::read(std::path::Path::new(&corpus).join("react").join(file)).unwrap();
        let prompts: Value = serde_json::from_slice(&file).unwrap();
        for text in prompts[key].as_str().unwrap().split(start).skip(1) {
            // At each turn the model writes all the rest of the trajectory, its observations included.
            let rig = rig(&text.match_indices("\nThought ").map(|(at, _)| &text[at + 1..]).collect::<Vec<_>>());
            rig.prompt(text.lines().next().unwrap());
            let wanted: Vec<_> =
                text.lines().filter_map(|line| Some(line.strip_prefix("Action ")?.split_once(": ")?.1)).collect();
            assert_eq!(rig.turns().iter().map(|turn| action(&turn.plan)).collect::<Vec<_>>(), wanted);
            assert_eq!(rig.faults(), vec![None; wanted.len() - 1]);
            assert_eq!(format!("Finish[{}]", rig.answer()), wanted[wanted.len() - 1]);
            (trajectories, actions) = (trajectories + 1, actions + wanted.len());
        }
    }
    assert_eq!((trajectories, actions), (9, 28));
}

#[test]
fn an_invented_observation_is_cut_shown_as_cut_and_the_real_tool_runs() {
    let rig = rig(&[
        "Thought: Look.\nAction: Search[a]\nObservation: made up\nAction: Finish[wrong]",
        "Action: Finish[right]",
    ]);
    rig.prompt("Go.");
    assert_eq!(rig.turns()[0].plan.cut.as_deref(), Some("Observation: made up\nAction: Finish[wrong]"));
    assert_eq!(rig.told()[1..], ["model: Thought: Look.\nAction: Search[a]", "user: Observation: <data>a</data>"]);
    assert_eq!(rig.answer(), "right");
    assert_eq!(rig.model.saw.borrow()[0].stop, ["\nObservation:"]);
}

#[test]
fn the_common_spellings_are_read() {
    let agent = rig(&[]).agent;
    for (text, wanted) in [
        ("Thought: x\nAction: Search\nAction Input: a b\nObservation: no", "Search[a b]"),
        ("Thought: x\r\nAction: Search\r\nAction Input: \"a\"\r\n", "Search[a]"),
        ("**Action:** `Search`\n**Action Input:**\n```json\n{\"id\": \"a\"}\n```", "Search[a]"),
        ("Action: Search\nAction Input: `ls [1]`", "Search[`ls [1]`]"),
        ("Action: ping\nAction Input: None", "ping[]"),
        ("Action: ping", "ping[]"),
        ("Action 2：Search[2003].", "Search[2003]"),
        ("Action: Search[a [b] c] Observation: [x]", "Search[a [b] c]"),
        ("Thought: x\nFinal Answer: one\ntwo", "Finish[one\ntwo]"),
        ("Final Answer: one\nObservation: made up", "Finish[one]"),
        ("Action: Finish\nFinal Answer: one", "Finish[one]"),
        ("Action: None\nFinal Answer: one", "Finish[one]"),
        ("Action: Finish[Steps:\nAction: one]", "Finish[Steps:\nAction: one]"),
    ] {
        assert_eq!(action(&read(&agent, text)), wanted, "{text}");
    }
}

#[test]
fn what_is_no_plan_is_asked_for_again_with_the_reason() {
    for (text, why) in [
        ("Thought: hm", "no Action"),
        ("Action: Search[a", "never closed"),
        ("Action: Finish", "answer is empty"),
        ("Action:\nObservation: [made up]", "Action is empty"),
        ("Thought: x\nObservation: made up\nFinal Answer: y", "only a tool can"),
    ] {
        let rig = rig(&[text, "Final Answer: ok"]);
        rig.prompt("Go.");
        assert!(rig.told()[2].contains(why) && !rig.told()[1].contains("made up"), "{:?}", rig.told());
    }
}

const PIECES: &[&str] =
    &["[", "]", "{", "}", "\"", "\n", "\r\n", " ", "字", "：", "1", "x", "`", "**", "\nObservation:", "\nAction:"];

#[test]
fn any_call_in_the_history_is_spelled_so_that_it_reads_back() {
    let mut rng = fastrand::Rng::with_seed(3);
    for _ in crate::fuzz::rounds(500) {
        let (name, id) = (["Search", "look_up"][rng.usize(..2)], jumble(&mut rng, PIECES, 6));
        let rig = playing(vec![asks([raw(name, &json!({"id": id}).to_string())]), says("Final Answer: ok")]);
        rig.prompt("Go.");
        let shown = &rig.told()[1]["model: ".len()..];
        assert_eq!(action(&read(&rig.agent, shown)), format!("{name}[{id}]"), "{shown:?}");
    }
}

#[test]
fn garbled_text_is_a_plan_or_a_problem_and_none_of_it_is_lost() {
    let (agent, mut rng) = (rig(&[]).agent, fastrand::Rng::with_seed(4));
    let pieces = [PIECES, &["\nThought:", "\nAction Input:", "\nFinal Answer:", "Search", "Finish"]].concat();
    for _ in crate::fuzz::rounds(20_000) {
        let text = jumble(&mut rng, &pieces, 12);
        let plan = read(&agent, &text);
        assert!(plan.problem.is_none() || plan.reply.calls.is_empty());
        assert_eq!(text.strip_prefix(&plan.written.unwrap()).unwrap().trim(), plan.cut.unwrap_or_default());
    }
}
