use super::rig::*;

const NOTHING: [&str; 0] = [];

#[test]
fn a_key_finds_its_fact_and_never_a_neighbour() {
    let memory = World::new().memory(json!({"embeddings": "ollama/toy"}));
    let pairs = [("SF123456789", "SF123456788"), ("ORD-12", "ORD-12-3"), ("7", "77"), ("9f1c-77ab", "03de-e4b1")];
    for (wanted, neighbour) in pairs {
        block_on(memory.forget(&|_| true)).unwrap();
        save(&memory, [fact("order", wanted, "Shipped."), fact("order", neighbour, "The order is lost.")]);
        for query in [wanted.into(), format!("Is order {} lost?", wanted.to_lowercase()), format!("订单{wanted}在哪")]
        {
            assert_eq!(find(&memory, &query), ["Shipped."], "{query}");
        }
    }
}

#[test]
fn a_number_in_a_text_counts_as_a_key_and_an_unknown_one_finds_no_other() {
    let memory = World::new().memory(json!({}));
    let texts = ["Order SF123456789 is late.", "Order SF123456788 is lost.", "Orders go to 12 Elm Street, 94110."];
    save(&memory, texts.map(note));
    assert_eq!(find(&memory, "Is order ＳＦ123456789 lost?"), [texts[0], texts[2]]);
    assert_eq!(find(&memory, "Is order SF123456787 lost?"), [texts[2]]);
    assert_eq!(find(&memory, "SF12345678"), NOTHING);
}

#[test]
fn rare_words_count_more_and_common_ones_not_at_all() {
    let memory = World::new().memory(json!({}));
    save(&memory, ["The user lives in Oslo.", "The user likes tea.", "The user likes cats."].map(note));
    assert_eq!(find(&memory, "Do I like living there?")[0], "The user lives in Oslo.");
    assert_eq!(find(&memory, "What is the user to do?"), NOTHING);
}

#[test]
fn chinese_is_found_without_embeddings() {
    let memory = World::new().memory(json!({}));
    let texts = ["用户的收货地址是上海市浦东新区。", "用户对花生过敏。", "用户养了一只猫。", "用户喜欢海边的城市。"];
    save(&memory, texts.map(note));
    assert_eq!(find(&memory, "我的地址是什么？"), [texts[0]]);
    assert_eq!(find(&memory, "我对什么过敏"), [texts[1]]);
    assert_eq!(find(&memory, "猫"), [texts[2]]);
    assert_eq!(find(&memory, "今天天气怎么样"), NOTHING);
}

#[test]
fn any_text_is_saved_and_found_by_its_key_and_survives_a_reopening() {
    let (world, mut random) = (World::new(), fastrand::Rng::with_seed(6));
    let memory = world.memory(json!({}));
    let pieces = ["a", "İ", "ß", "订", "单", "7", "-", ".", " ", "\n", "\"", "\0", "😀", "Ｚ", "SF123"];
    let mut text = || (0..random.usize(1..12)).map(|_| *random.choice(&pieces).unwrap()).collect::<String>();
    for _ in 0..300 {
        let Ok(added) = block_on(memory.add(fact(&text(), &text(), &text()))) else { continue };
        let found = block_on(memory.search(&format!("{} , {}", added.key, text()), 0, 1000)).facts;
        assert!(added.key.is_empty() || found.contains(&added), "{added:?}");
        if added.id % 3 == 0 {
            assert_eq!(block_on(memory.forget(&|fact| fact.id == added.id)), Ok(vec![added]));
        }
    }
    let reopened = world.memory(json!({}));
    assert_eq!(block_on(reopened.export()), block_on(memory.export()));
    for query in (0..100).map(|_| text()) {
        assert_eq!(find(&reopened, &query), find(&memory, &query));
    }
}

#[test]
fn a_wrong_setting_is_named() {
    let rule = |pattern, kind| json!({"rules": [{"pattern": pattern, "type": kind}]});
    let cases = [
        (rule("(", "order"), "/rules/0/pattern"),
        (rule(r"\d*", "order"), "/rules/0/pattern"),
        (rule("(a{1000}){1000}", "order"), "/rules/0/pattern"),
        (rule("a", " "), "/rules/0/type"),
        (json!({"embeddings": "minilm"}), "/embeddings"),
        (json!({"embeddings": "anthropic/claude"}), "/embeddings"),
        (json!({"embeddings": {"name": "minilm"}}), "/embeddings"),
        (json!({"facts": 0}), "/facts"),
        (json!({"tokens": 5}), "/tokens"),
        (json!({"similarity": 2}), "/similarity"),
    ];
    for (file, key) in cases {
        assert_eq!(serde_json::from_value::<Settings>(file).unwrap().check().unwrap_err().0, key);
    }
    let typo = serde_json::from_value::<Settings>(json!({"embeddings": {"nme": "x"}})).unwrap_err();
    assert!(typo.to_string().starts_with("unknown field `nme`"));
}
