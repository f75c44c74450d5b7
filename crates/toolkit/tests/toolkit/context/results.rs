//! Large results are cut, and the rest can be read.

use super::rig::*;

fn budgeted(results: Value) -> Rig {
    let tool_results = vec![("log".into(), Results { budget: Some(600), keep: Some(Keep::Tail) })];
    Rig::new(1 << 30, Setup { results: serde_json::from_value(results).unwrap(), tool_results, ..Setup::default() }, "")
}

fn read_result(rig: &Rig, arguments: Value) -> Observation {
    rig.run("Read on.", [vec![("read_result", arguments)]]);
    rig.results().pop().unwrap()
}

#[test]
fn a_result_keeps_its_head_its_tail_or_both_and_the_whole_is_logged() {
    for (keep, head, tail) in [("head", true, false), ("tail", false, true), ("both", true, true)] {
        for budget in 1000..1003 {
            let rig = budgeted(json!({"budget": budget, "keep": keep}));
            rig.reads(1, CHINESE, 9000);
            let Observation { text, whole, .. } = &rig.results()[0];
            assert_eq!((text.starts_with("Page 0."), text.ends_with("End of 0.")), (head, tail));
            assert!((900..=budget).contains(&text.len()) && *whole == Some(page(0, CHINESE, 9000)));
        }
    }
}

#[test]
fn the_default_is_50_kib_or_a_share_of_the_window_among_the_calls_of_a_turn() {
    for (window, calls, sizes) in [(1 << 20, 1, 50_000..51_201), (1 << 20, 4, 12_000..12_801), (8192, 2, 1500..2500)] {
        let rig = Rig::at(window, "summary");
        rig.run("Go.", [(0..calls).map(|number| read(number, ENGLISH, 200_000)).collect()]);
        assert!(rig.results().iter().all(|result| sizes.contains(&result.text.len())), "{window} {calls}");
    }
}

#[test]
fn a_tool_has_its_own_settings_and_a_final_result_is_never_cut() {
    let (rig, arguments) = (budgeted(json!({"budget": 2000})), read(1, ENGLISH, 90_000).1);
    let end = rig.run("Go.", [vec![("log", arguments.clone())], vec![("hand_in", arguments)]]);
    assert!(rig.results()[0].text.starts_with("[Bytes 0 to") && rig.results()[0].text.len() <= 600);
    assert_eq!(end.answer, Some(page(1, ENGLISH, 90_000)));
}

#[test]
fn read_result_is_not_offered_or_named_until_something_is_cut_on_the_branch() {
    for protocol in PROTOCOLS {
        let rig = Rig::new(8192, setup(json!({"window": 8192})), protocol);
        rig.run("Go.", [vec![("invented", json!({}))], vec![read(0, ENGLISH, 500)]]);
        assert!(rig.sends("Call one of") && !rig.sends("read_result"));
        let uncut = rig.log.branch().leaf;
        rig.reads(1, ENGLISH, 90_000);
        assert!(rig.sends("Read a cut result"));
        let arguments = json!({"id": id_in(&rig.results()[2].text), "offset": 89_000});
        assert!(read_result(&rig, arguments.clone()).text.ends_with("End of 0.\n[The end.]"));
        rig.log.checkout(uncut);
        rig.reads(0, ENGLISH, 0);
        assert!(!rig.sends("read_result"));
        assert_eq!(read_result(&rig, arguments).fault, Some(Fault::Failed));
    }
}

#[test]
fn pages_add_up_to_the_whole_result() {
    let rig = budgeted(json!({"budget": 1000}));
    rig.reads(1, CHINESE, 5000);
    let (id, mut all) = (id_in(&rig.results()[0].text).to_owned(), String::new());
    while !all.ends_with("End of 0.") {
        let Observation { text, whole, .. } = read_result(&rig, json!({"id": id, "offset": all.len()}));
        let (part, note) = text.rsplit_once('\n').unwrap();
        all += part;
        assert!(whole.is_none() && (note == "[The end.]" || note.contains(&format!("offset {}.", all.len()))));
    }
    assert_eq!(all, page(0, CHINESE, 5000));
    assert!(read_result(&rig, json!({"id": id, "offset": 9})).text.starts_with('您'));
    assert!(read_result(&rig, json!({"id": id, "offset": 1e30})).text.contains("lower offset"));
}

#[test]
fn a_search_ignores_case_and_says_where_to_go_on() {
    let rig = budgeted(json!({"budget": 1000, "keep": "head"}));
    rig.reads(1, CHINESE, 50_000);
    let id = id_in(&rig.results()[0].text).to_owned();
    let search = |text: &str| read_result(&rig, json!({"id": id, "search": text})).text;
    assert!(search("END of").ends_with("送达。 End of 0.\n[No more matches.]"));
    assert!(search("上海").contains("search again with offset"));
    assert!(search(&CHINESE.repeat(40)).starts_with("At "));
    assert_eq!(search("北京"), "[No more matches.]");
}

#[test]
fn a_result_that_the_user_wrote_is_cut_when_it_does_not_fit() {
    for strategy in STRATEGIES {
        let rig = Rig::at(4096, strategy);
        rig.reads(1, ENGLISH, 100);
        rig.log.checkout(rig.turns()[0].id);
        rig.log.resolve(0, Observation { by_user: true, ..Observation::ok(page(7, CHINESE, 900_000)) });
        rig.wait(rig.agent.run(&rig.log, None, &rig.control));
        assert!(rig.server.refused.get() == 0 && rig.sends("End of 7.") && rig.sends("Read a cut result"));
        let id = id_in(&rig.changes()[0].cuts[0].text).to_owned();
        assert!(read_result(&rig, json!({"id": id})).text.starts_with("Page 7."));
    }
}

#[test]
fn a_wrong_setting_is_named() {
    let key = |context| setup(context).settings.check().unwrap_err().0;
    assert_eq!(
        [json!({"window": 0}), json!({"messages": 4}), json!({"headings": [" "]})].map(key),
        ["window", "messages", "headings"]
    );
    assert_eq!(Results { budget: Some(50), keep: None }.check().unwrap_err().0, "budget");
    assert!(install(&mut Rig::at(8192, "none").agent, Setup::default()).is_err_and(|why| why.contains("read_result")));
}
