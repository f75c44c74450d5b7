use protocol::{FactPage, MemoryQuery};

use super::rig::*;

#[test]
fn no_other_user_or_agent_sees_or_removes_a_fact() {
    let world = World::new();
    let pairs = [("a", "b"), ("b", "a"), ("a", "B"), ("ab", ""), ("", "ab"), ("a\",\"b", "c"), ("a", "b\",\"c")];
    for (number, (agent, user)) in pairs.iter().enumerate() {
        let memory = world.of(agent, user, json!({}));
        assert_eq!(block_on(memory.forget(&|_| true)), Ok(Vec::new()));
        save(&memory, [fact("order", "SF123", &format!("Secret {number}"))]);
    }
    for (number, (agent, user)) in pairs.iter().enumerate() {
        for query in ["SF123", "secret", ""] {
            assert_eq!(find(&world.of(agent, user, json!({})), query), [format!("Secret {number}")]);
        }
    }
}

#[test]
fn a_newer_fact_replaces_one_with_its_type_and_key() {
    let world = World::new();
    let memory = world.memory(json!({}));
    save(&memory, [fact("order", "SF1", "Packed."), fact("refund", "SF1", "Paid."), note("Twice."), note("Twice.")]);
    save(&world.memory(json!({})), [fact("Order", " sf1", "Delivered.")]);
    assert_eq!(find(&memory, ""), ["Twice.", "Paid.", "Delivered."]);
    assert!(find(&memory, "packed").is_empty() && !world.holds("Packed"));
}

#[test]
fn tabs_that_write_at_once_lose_nothing() {
    let world = World::new();
    let tabs = [0, 1, 2].map(|_| world.memory(json!({})));
    let saves = (0..30).map(|n| tabs[n % 3].save(vec![note(&format!("Note {n}")), fact("one", "key", &n.to_string())]));
    assert!(block_on(futures::future::join_all(saves)).iter().all(|saved| saved.problems.is_empty()));
    assert_eq!(tabs.each_ref().map(|tab| block_on(tab.search("", 0, 0)).total), [31; 3]);
}

#[test]
fn a_forgotten_fact_is_gone_for_every_tab_and_its_id_is_not_used_again() {
    let world = World::new();
    let (one, other) = (world.memory(json!({})), world.memory(json!({})));
    let id = block_on(one.add(note("Private."))).unwrap().id;
    assert_eq!(block_on(other.answer(MemoryQuery::Delete(id))), Ok(json!(1)));
    assert!(find(&one, "private").is_empty() && !world.holds("Private"));
    assert_eq!(block_on(world.memory(json!({})).add(note("Next."))).unwrap().id, id + 1);
}

#[test]
fn a_fact_that_the_store_refuses_is_found_and_stored_later() {
    let world = World::new();
    let memory = world.memory(json!({}));
    save(&memory, [fact("order", "SF1", "Packed.")]);
    world.is_broken.set(true);
    let saved = block_on(memory.save(vec![fact("order", "SF1", "Delivered."), note("Likes tea.")]));
    assert!(saved.problems[0].starts_with("The disk is gone.") && saved.problems[0].ends_with("later: 2."));
    assert_eq!([find(&memory, "SF1"), find(&memory, "tea")], [["Delivered."], ["Likes tea."]]);
    assert!(block_on(memory.forget(&|_| true)).is_err());
    world.is_broken.set(false);
    assert_eq!(problems(&memory, "tea"), "");
    assert_eq!(find(&world.memory(json!({})), ""), ["Likes tea.", "Delivered."]);
}

#[test]
fn a_record_of_another_version_is_reported_and_kept() {
    let world = World::new();
    save(&world.memory(json!({})), [note("From the future.")]);
    world.scopes.borrow_mut().values_mut().for_each(|scope| scope.get_mut(&1).unwrap().1[0] = 2);
    let memory = world.memory(json!({}));
    save(&memory, [note("From today.")]);
    assert_eq!(find(&memory, ""), ["From today."]);
    assert!(problems(&memory, "").contains("newer Loopscope") && world.holds("future"));
}

#[test]
fn a_store_that_was_deleted_starts_again() {
    let world = World::new();
    let memory = world.memory(json!({}));
    save(&memory, [note("Old.")]);
    world.scopes.take();
    save(&memory, [note("New.")]);
    assert_eq!(find(&memory, ""), ["New."]);
}

#[test]
fn what_is_over_a_limit_is_refused_and_nothing_is_pushed_out() {
    let memory = World::new().memory(json!({}));
    let refusal = |fact| block_on(memory.add(fact)).unwrap_err();
    assert!(refusal(note(&"x".repeat(LONGEST_TEXT + 1))).contains("2000 bytes"));
    assert!(refusal(fact("", &"x".repeat(LONGEST_KEY + 1), "Text.")).contains("key"));
    assert!(refusal(note(" ")).contains("needs some text"));
    save(&memory, (0..MOST_FACTS).map(|n| fact("", &n.to_string(), "A")));
    assert!(refusal(note("One more.")).contains("full"));
    save(&memory, [fact("", "0", "Changed.")]);
    assert_eq!(block_on(memory.search("", 0, 0)).total, MOST_FACTS);
}

#[test]
fn the_tab_adds_edits_pages_exports_and_clears() {
    let memory = World::new().memory(json!({}));
    let ask = |query| block_on(memory.answer(query));
    for key in ["A1", "A2", "A3"] {
        ask(MemoryQuery::Add(fact("order", key, "Two\nlines."))).unwrap();
    }
    let edit = |id, key| ask(MemoryQuery::Edit(Fact { id, ..fact("order", key, "Edited.") }));
    assert!(edit(2, "A1").unwrap_err().starts_with("Fact 1 has the same"));
    assert!(edit(9, "A9").unwrap_err().contains("forgotten"));
    edit(2, "B2").unwrap();
    let page = ask(MemoryQuery::List { search: String::new(), offset: 1, limit: 1 }).unwrap();
    let page: FactPage = serde_json::from_value(page).unwrap();
    assert_eq!((page.total, page.facts.len(), page.facts[0].key.as_str()), (3, 1, "B2"));
    let exported = block_on(memory.export()).unwrap();
    let second = r#"{"id":2,"type":"order","key":"B2","text":"Edited.","source":"edit","at":0}"#;
    assert_eq!((exported.lines().count(), exported.lines().nth(1)), (3, Some(second)));
    assert_eq!(ask(MemoryQuery::Clear), Ok(json!(3)));
}
