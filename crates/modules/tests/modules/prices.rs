//! Looking models up in the price table.

use serde_json::{Value, json};

fn look_up(provider: &str, model: &str) -> Value {
    loopscope_modules::call("prices", &json!({"provider": provider, "model": model})).unwrap()
}

#[test]
fn a_listed_model_has_a_price_a_window_and_the_tables_date() {
    let found = look_up("anthropic", "claude-haiku-4-5");
    assert_eq!(found["price"], json!({"input": 1, "output": 5, "cached": 0.1, "cache_write": 1.25}));
    assert_eq!((&found["window"], found["date"].as_str().unwrap().len()), (&json!(200_000), 10));
}

#[test]
fn a_snapshot_costs_what_its_model_does_unless_it_is_listed_apart() {
    assert_eq!(look_up("anthropic", "claude-haiku-4-5-20251001"), look_up("anthropic", "claude-haiku-4-5"));
    assert_eq!(look_up("openai", "gpt-4o-2024-08-06"), look_up("openai", "gpt-4o"));
    assert_ne!(look_up("openai", "gpt-4o-2024-05-13"), look_up("openai", "gpt-4o"));
}

#[test]
fn a_near_name_or_another_provider_gets_no_price() {
    for model in ["gpt-4o-max", "gpt-4", "gpt-4o-2024", "gpt-4o-mini", "my-gpt-4o", "", "語語語語語"] {
        assert_ne!(look_up("openai", model)["price"], look_up("openai", "gpt-4o")["price"], "{model}");
    }
    for (provider, model) in [("anthropic", "claude-haiku-4-55"), ("groq", "gpt-4o"), ("open", "gpt-4o")] {
        let found = look_up(provider, model);
        assert!(found["price"].is_null() && found["window"].is_null());
    }
}

#[test]
fn every_row_can_be_found_and_has_both_rates() {
    for line in include_str!("../../src/prices/table.tsv").lines().filter(|line| line.contains('\t')) {
        let cells: Vec<_> = line.split(['\t', ' ']).collect();
        let price = &look_up(cells[0], cells[1])["price"];
        assert!(price["input"].is_number() && price["output"].is_number(), "{line}");
    }
}

#[test]
fn input_without_a_model_is_an_error() {
    assert!(loopscope_modules::call("prices", &json!({"provider": "openai"})).is_err());
}
