use super::rig::*;

fn with(model: &str) -> Value {
    json!({"embeddings": format!("ollama/{model}")})
}

#[test]
fn each_service_has_its_route_and_keys_stay_unfilled() {
    let head = |embeddings| settings(json!({"embeddings": embeddings})).head().unwrap();
    let at = |url: &str| head(json!({"base_url": url, "name": "m"})).url;
    assert_eq!(head(json!("ollama/m")).url, "http://127.0.0.1:11434/v1/embeddings");
    assert!(head(json!("gemini/m")).url.ends_with("/v1beta/openai/embeddings"));
    assert_eq!(at("http://a.example/v1/?version=2"), "http://a.example/v1/embeddings?version=2");
    assert_eq!(at("http://a.example/v1/embeddings"), "http://a.example/v1/embeddings");
    assert_eq!(at("http://a.example/api/embed"), "http://a.example/api/embed");
    assert!(head(json!("openai/m")).headers.contains(&("authorization".into(), "Bearer ${OPENAI_API_KEY}".into())));
    assert_eq!(settings(json!({})).head(), None);
}

#[test]
fn vectors_are_filled_in_once_and_again_for_another_model() {
    let world = World::new();
    assert!(find(&world.memory(with("a")), "puppy").is_empty() && world.requests.borrow().is_empty());
    save(&world.memory(json!({})), ["Has a dog.", "Likes tea."].map(note));
    for (model, requests) in [("a", 2), ("a", 1), ("b", 2)] {
        assert_eq!(find(&world.memory(with(model)), "puppy"), ["Has a dog."]);
        assert_eq!(world.requests.take().len(), requests);
    }
    let memory = world.memory(with("b"));
    block_on(memory.edit(Fact { id: 1, ..note("Sells tea.") })).unwrap();
    assert_eq!((find(&memory, "puppy").len(), find(&memory, "beverage").len()), (0, 2));
}

#[test]
fn ollamas_own_answer_is_read() {
    let world = World::new();
    let memory = world.memory(with("a"));
    save(&memory, [note("Has a dog.")]);
    world.answers.borrow_mut().extend([(200, r#"{"model":"a","embeddings":[[0.5,-0.1]]}"#); 2]);
    assert_eq!(find(&memory, "puppy"), ["Has a dog."]);
}

#[test]
fn when_the_service_fails_keywords_work_and_it_is_tried_again_later() {
    let failures = [
        ((500, "Out of memory"), "HTTP 500: Out of memory"),
        ((0, ""), "didn't answer"),
        ((200, "<html>"), "isn't one vector"),
        ((200, r#"{"data":[]}"#), "isn't one vector"),
        ((200, r#"{"data":[{"index":7,"embedding":[1]}]}"#), "isn't one vector"),
        ((200, r#"{"data":[{"embedding":[0,0]}]}"#), "isn't one vector"),
    ];
    for (answer, words) in failures {
        let world = World::new();
        let memory = world.memory(with("a"));
        save(&memory, [note("Has a dog.")]);
        world.answers.borrow_mut().push_back(answer);
        assert!(problems(&memory, "dog").contains(words), "{words}");
        assert_eq!(find(&memory, "dog"), ["Has a dog."]);
        assert_eq!(world.requests.borrow().len(), 1);
        world.now.set(60_000);
        assert_eq!(find(&memory, "puppy"), ["Has a dog."]);
    }
}

#[test]
fn a_text_that_the_service_refuses_holds_up_no_other() {
    let memory = World::new().memory(with("a"));
    save(&memory, ["Has a dog.", "Was refused a loan."].map(note));
    for _ in 0..2 {
        assert!(problems(&memory, "puppy").contains("HTTP 400"));
    }
    assert_eq!([find(&memory, "puppy"), find(&memory, "loan")], [["Has a dog."], ["Was refused a loan."]]);
}
