use serde_json::json;

use crate::{Lesson, words};

const SMALL: &str = "title: A\nagents:\n  a:\n    instructions: Hi\nparts:\n  - text: Go\n    say: Hello\n";

fn read(text: &str) -> Result<Lesson, String> {
    Lesson::read(&modules::yaml::call(&text.into())?)
}

fn built_in() -> Vec<(String, String)> {
    let file =
        |name: &str| std::fs::read_to_string(format!("{}/../../lessons/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let names: Vec<String> = serde_json::from_str(&file("index.json")).unwrap();
    names.into_iter().map(|name| (file(&format!("{name}.yaml")), name)).collect()
}

#[test]
fn every_built_in_lesson_is_in_both_languages() {
    assert_eq!(built_in().len(), 12);
    for (text, name) in built_in() {
        let [english, chinese] = ["en", "zh-CN"].map(|language| {
            words::speak(language);
            let lesson = read(&text).unwrap_or_else(|why| panic!("{name}: {why}"));
            let mut texts = vec![lesson.title, lesson.summary];
            for part in lesson.parts {
                let questions = part.question.into_iter().chain(part.prediction.map(|it| it.question));
                texts.extend(questions.flat_map(|it| [it.ask, it.why, it.choices.concat()]));
                texts.extend(part.checks.into_iter().map(|check| check.goal).chain([part.text, part.then]));
            }
            texts
        });
        assert_eq!(english.len(), chinese.len(), "{name}");
        english
            .iter()
            .zip(chinese)
            .for_each(|(english, chinese)| assert!(english.is_empty() || *english != chinese, "{name}: {english}"));
    }
}

#[test]
fn a_mistake_is_given_with_its_line() {
    for (more, expected) in [
        ("    chekcs: []", "line 8: Unknown key `chekcs`"),
        ("    agent: b", "line 8: There is no such agent. This lesson has: a."),
        ("    checks:\n      - goal: Win", "line 9: This checks nothing"),
        (
            "    question:\n      ask: Why\n      choices: [a, b]\n      answer: 3",
            "line 11: Expected one of the choices, or a number from 1 to 2",
        ),
        ("  - say: Hi", "line 8: `text` is missing"),
        ("  - text: Hi", "line 8: `say` is missing"),
        ("    then: {en: Good, fr: Bien}", "line 8: Only `en` and `zh`"),
        ("    solution: {reply: Hi}", "line 8: A student can `reply` only in a part with `play: model`"),
        ("version: 2", "line 8: This Loopscope reads lessons of version 1"),
    ] {
        let error = read(&format!("{SMALL}{more}")).unwrap_err();
        assert!(error.starts_with(expected), "{error}");
    }
}

#[test]
fn the_hosts_complaint_about_an_agent_moves_to_its_line_in_the_lesson() {
    let parsed = modules::yaml::call(&SMALL.into()).unwrap();
    let source = json!({"lines": {"/instructions": 2, "/model": 3}});
    assert_eq!(read(SMALL).unwrap().agents[0].place("line 2: No.", &source, &parsed), "line 4: No.");
}

#[test]
fn an_agent_that_would_reach_outside_or_run_code_is_refused() {
    for key in [
        "model: openai/gpt-5",
        "context: {model: ollama/qwen3}",
        "memory: {embeddings: ollama/x}",
        "memory_scope: order-desk",
        "extensions: [{name: x, js: x}]",
        "tools: [{name: x, http: {url: /x}}]",
        "tools: [{name: x, js: x}]",
        "tools: [{mcp: 'https://mcp.example'}]",
        "tools: [{builtin: bash}]",
        "tools: [{agent: {tools: [{name: x, http: {url: /x}}]}}]",
    ] {
        assert!(read(&SMALL.replace("instructions: Hi", key)).is_err_and(|why| why.starts_with("line 4: ")), "{key}");
    }
}

#[test]
fn a_lesson_with_any_value_replaced_is_read_or_refused_with_a_line() {
    let mut random = fastrand::Rng::with_seed(9);
    let junk = [json!(null), json!(0), json!(-1.5), json!(""), json!([]), json!({}), json!([[1]]), json!({"en": []})];
    for (text, _) in built_in() {
        let parsed = modules::yaml::call(&text.into()).unwrap();
        let pointers: Vec<_> = parsed["lines"].as_object().unwrap().keys().collect();
        for _ in 0..60 {
            let mut changed = parsed.clone();
            *changed["value"].pointer_mut(random.choice(&pointers).unwrap()).unwrap() =
                random.choice(&junk).unwrap().clone();
            match Lesson::read(&changed) {
                Ok(lesson) => assert!(lesson.parts.iter().all(|part| part.messages[0].starts.is_some())),
                Err(why) => assert!(why.starts_with("line "), "{why}"),
            }
        }
    }
}

#[test]
fn lookup_reads_the_page_that_search_last_found() {
    let mut pages =
        read(&format!("{SMALL}encyclopaedia: {{Old Mill: [A mill., Built in 1802.]}}")).unwrap().encyclopaedia;
    assert!(pages.call("Lookup", r#"{"word": "built"}"#).is_err());
    assert!(pages.call("Search", r#"{"title": "Mill"}"#).unwrap_err().ends_with("Old Mill"));
    assert_eq!(pages.call("Search", r#"{"title": "old mill"}"#).unwrap(), "A mill.");
    assert_eq!(pages.call("Lookup", r#"{"word": "built"}"#).unwrap(), "Built in 1802.");
}

#[test]
fn the_right_choice_is_its_number_or_its_text_and_never_a_guess_between_them() {
    let answer = |choices: &str, answer: &str| {
        let lesson = read(&format!("{SMALL}    question: {{ask: Which, choices: [{choices}], answer: {answer}}}"))?;
        Ok::<_, String>(lesson.parts[0].question.as_ref().unwrap().answer)
    };
    for (choices, given) in [("a, b", "2"), ("a, b", "b"), ("12, 900", "900"), ("1, 2", "2"), ("2, 3, 4", "'3'")] {
        assert_eq!(answer(choices, given), Ok(1), "{given} of {choices}");
    }
    assert!(answer("2, 3, 4", "3").unwrap_err().contains("choice number 3, which is “4”"));
}

#[test]
fn a_call_that_no_student_could_make_is_refused() {
    let lesson = |protocol: &str, call: &str| {
        let agent = format!("{{protocol: {protocol}, tools: [{{agent: {{name: b, tools: [{{builtin: echo}}]}}}}]}}");
        let part = format!("{{text: Go, say: Hi, play: model, checks: {{goal: It, call: {call}}}}}");
        read(&format!("title: A\nagents: {{a: {agent}}}\nparts: {part}")).map(drop)
    };
    assert_eq!([lesson("react", "b"), lesson("json", "Echo")], [Ok(()), Ok(())]);
    assert_eq!(lesson("react", "ecko").unwrap_err(), "line 3: There is no such tool. This part's agent has: b, echo.");
    assert!(lesson("native", "b").unwrap_err().contains("`protocol: react`"));
}
