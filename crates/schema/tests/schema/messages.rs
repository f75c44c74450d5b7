//! What a model is told about its arguments, and an author about a schema.

use loopscope_schema::{Schema, nearest};
use serde_json::{Map, Value, json};

fn check(schema: Value, value: Value) -> Vec<String> {
    Schema::compile(&schema).unwrap().check(&value)
}

#[test]
fn messages_name_the_place_and_the_remedy() {
    let order = json!({
        "properties": {
            "id": {"pattern": "^SF\\d+$"},
            "items": {"items": {"properties": {"quantity": {"type": "integer", "minimum": 1}}}},
        },
        "required": ["id"],
        "additionalProperties": false,
    });
    assert_eq!(
        check(order.clone(), json!({"orderId": 1})),
        ["id is required", "orderId is not allowed; the properties are: id, items"]
    );
    assert_eq!(
        check(order, json!({"id": "7", "items": [{}, {"quantity": 0}, {"quantity": "3"}]})),
        [
            "id must match ^SF\\d+$",
            "items[1].quantity must be at least 1, not 0",
            "items[2].quantity must be an integer, not the string \"3\"",
        ]
    );
}

#[test]
fn an_optional_value_is_explained_by_the_form_of_its_own_type() {
    let schema = json!({"anyOf": [{"type": "null"}, {"type": "object", "required": ["city"]}]});
    assert_eq!(check(schema, json!({})), ["city is required"]);
}

#[test]
fn messages_are_few_and_short() {
    let messages = check(json!({"items": {"type": "number"}}), json!(vec!["长".repeat(999); 99]));
    assert_eq!(messages.len(), 8);
    assert!(messages.iter().all(|message| message.chars().count() < 100));
}

#[test]
fn openapi_and_draft_7_spellings_are_enforced() {
    let positive = json!({"type": "number", "nullable": true, "minimum": 0, "exclusiveMinimum": true});
    assert!(check(positive.clone(), json!(null)).is_empty());
    assert_eq!(check(positive, json!(0)), ["the input must be greater than 0, not 0"]);
    assert_eq!(
        check(json!({"items": [true], "additionalItems": false}), json!([1, 2])),
        ["the input[1] is not allowed"]
    );
}

#[test]
fn prices_and_large_ids_are_compared_exactly() {
    assert!(check(json!({"multipleOf": 0.01}), json!(19.99)).is_empty());
    assert_eq!(check(json!({"multipleOf": 0.01}), json!(19.991)).len(), 1);
    assert_eq!(check(json!({"maximum": u64::MAX - 1}), json!(u64::MAX)).len(), 1);
}

#[test]
fn annotations_and_unknown_formats_are_ignored() {
    let schema = json!({"title": "", "id": "", "example": 1, "default": 1, "x-type": 1, "format": "int64", "note": ""});
    assert!(check(schema, json!("text")).is_empty());
}

#[test]
fn what_cannot_be_enforced_is_refused_with_its_path() {
    for (schema, expected) in [
        (
            json!({"properties": {"a": {"type": "strnig"}}}),
            "properties.a.type: `strnig` is not a type; did you mean `string`?",
        ),
        (json!({"requried": []}), "requried: `requried` is not a keyword; did you mean `required`?"),
        (json!({"min_length": 1}), "min_length: `min_length` is not a keyword; did you mean `minLength`?"),
        (json!({"required": "id"}), "required: `required` must be a list of property names"),
        (json!({"properties": {"a": "string"}}), "properties.a: `a` must be a schema"),
        (json!({"anyOf": [{"pattern": "(?=a)"}]}), "anyOf.0.pattern: this pattern can't be used"),
        (json!({"$ref": "other.json"}), "$ref: only local references work"),
        (json!({"$ref": "#/$defs/a"}), "$ref: there is nothing at #/$defs/a"),
        (json!({"unevaluatedProperties": false}), "unevaluatedProperties: `unevaluatedProperties` can't be enforced"),
        (json!({"items": {"not": {"$ref": "#/items"}}}), "items: `$ref` leads back here"),
    ] {
        let refusal = Schema::compile(&schema).unwrap_err().to_string();
        assert!(refusal.starts_with(expected), "{refusal}");
    }
}

#[test]
fn references_are_unescaped_and_follow_the_nearest_id() {
    let inner = json!({"$id": "urn:inner", "$ref": "#/$defs/n", "$defs": {"n": {"const": 1}}});
    let schema = json!({"$ref": "#/$defs/a~1b%20c", "$defs": {"a/b c": inner, "n": true}});
    assert_eq!(check(schema, json!(2)), ["the input must be 1, not the number 2"]);
}

fn chain(length: usize, link: fn(Value) -> Value) -> Value {
    let links = (0..length).map(|n| (n.to_string(), link(json!({"$ref": format!("#/$defs/{}", n + 1)}))));
    let defs: Map<_, _> = links.chain([(length.to_string(), json!({"type": "string"}))]).collect();
    json!({"$ref": "#/$defs/0", "$defs": defs})
}

#[test]
fn references_that_double_at_each_step_stay_cheap() {
    assert_eq!(check(chain(80, |next| json!({"anyOf": [next, next]})), json!(1)).len(), 1);
}

#[test]
fn a_very_long_chain_of_references_fits_a_small_stack() {
    let run = || check(chain(5000, |next| json!({"not": next})), json!(1));
    let messages = std::thread::Builder::new().stack_size(1 << 20).spawn(run).unwrap().join().unwrap();
    assert_eq!(messages, ["the input is nested too deeply to check"]);
}

#[test]
fn the_nearest_name_is_offered_only_when_it_is_near() {
    let tools = ["get_weather", "send_email", "calculator"];
    for word in ["getWeather", "GET_WAETHER", "weather", "functions.get_weather"] {
        assert_eq!(nearest(word, tools), Some("get_weather"), "{word}");
    }
    for word in ["", "a", "delete_file"] {
        assert_eq!(nearest(word, tools), None, "{word}");
    }
}
