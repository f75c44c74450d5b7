//! Verdicts on generated schemas and values are those of the `jsonschema` crate.

use fastrand::Rng;
use loopscope_schema::Schema;
use serde_json::{Value, json};

use crate::fuzz;

const NAMES: [&str; 4] = ["a", "b", "ab", "长"];
const TYPES: [&str; 7] = ["string", "number", "integer", "boolean", "object", "array", "null"];

fn pick<'a>(rng: &mut Rng, words: &[&'a str]) -> &'a str {
    words[rng.usize(..words.len())]
}

fn value(rng: &mut Rng, depth: u32) -> Value {
    match rng.u8(..if depth == 0 { 5 } else { 9 }) {
        0 => json!(null),
        1 => json!(rng.bool()),
        2 => json!(rng.i8(-2..5)),
        3 => json!(f64::from(rng.i8(-4..9)) / 2.0),
        4 => json!(pick(rng, &NAMES)),
        5 | 6 => (0..rng.u8(..4)).map(|_| value(rng, depth - 1)).collect(),
        _ => (0..rng.u8(..4)).map(|_| (pick(rng, &NAMES), value(rng, depth - 1))).collect(),
    }
}

fn schema(rng: &mut Rng, depth: u32) -> Value {
    if rng.u8(..10) == 0 {
        return json!(rng.bool());
    }
    (0..rng.u8(1..5)).map(|_| keyword(rng, depth)).collect()
}

fn keyword(rng: &mut Rng, depth: u32) -> (&'static str, Value) {
    let sizes = ["minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"];
    let single = ["items", "contains", "additionalProperties", "propertyNames", "not", "if", "then", "else"];
    match rng.u8(..if depth == 0 { 12 } else { 26 }) {
        0 => ("type", json!(pick(rng, &TYPES))),
        1 => ("type", json!([pick(rng, &TYPES[..3]), pick(rng, &TYPES[3..])])),
        2 => ("const", value(rng, 1)),
        3 => ("enum", json!([value(rng, 0), [value(rng, 0)]])),
        4 => (pick(rng, &["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"]), json!(rng.i8(-1..4))),
        5 => ("multipleOf", json!(f64::from(rng.u8(1..5)) / 2.0)),
        6 => (pick(rng, &sizes), json!(rng.u8(..3))),
        7 => ("pattern", json!(pick(rng, &["^a", "b$", "^.$"]))),
        8 => ("required", json!([pick(rng, &NAMES)])),
        9 => ("dependentRequired", json!({pick(rng, &NAMES): [pick(rng, &NAMES)]})),
        10 => ("uniqueItems", json!(rng.bool())),
        11 => (pick(rng, &["minContains", "maxContains"]), json!(rng.u8(..3))),
        12 => ("$ref", json!("#/$defs/shared")),
        13 => (pick(rng, &["items", "additionalProperties"]), json!({"$ref": "#"})),
        14..=16 => {
            let key = pick(rng, &["properties", "patternProperties", "dependentSchemas"]);
            (key, (0..2).map(|_| (pick(rng, &NAMES), schema(rng, depth - 1))).collect())
        }
        17..=19 => {
            let key = pick(rng, &["allOf", "anyOf", "oneOf", "prefixItems"]);
            (key, (0..rng.u8(1..4)).map(|_| schema(rng, depth - 1)).collect())
        }
        _ => (pick(rng, &single), schema(rng, depth - 1)),
    }
}

fn compare(schema: &Value, values: impl Iterator<Item = Value>) -> usize {
    let ours = Schema::compile(schema).unwrap();
    let theirs = jsonschema::draft202012::options().should_validate_formats(true).build(schema).unwrap();
    let valid = values.filter(|value| {
        let messages = ours.check(value);
        assert_eq!(messages.is_empty(), theirs.is_valid(value), "{schema}\n{value}\n{messages:?}");
        messages.is_empty()
    });
    valid.count()
}

#[test]
fn generated_schemas_get_the_same_verdicts() {
    let rng = &mut Rng::with_seed(1);
    let mut valid = 0;
    for _ in fuzz::rounds(2000) {
        let root = json!({"allOf": [schema(rng, 3)], "$defs": {"shared": schema(rng, 0)}});
        valid += compare(&root, (0..30).map(|_| value(rng, 3)));
    }
    let share = valid as f64 / fuzz::rounds(60_000).end as f64;
    assert!((0.25..0.75).contains(&share), "both verdicts should be common, but {valid} were valid");
}

#[test]
fn formats_with_one_character_changed_get_the_same_verdicts() {
    let rng = &mut Rng::with_seed(2);
    for (format, sample) in [
        ("email", "ann.lee@example.com"),
        ("uri", "urn:example/a%20b?c=d"),
        ("uuid", "123e4567-e89b-12d3-a456-426614174000"),
        ("date", "2024-02-29"),
        ("time", "15:59:60.5-08:00"),
        ("date-time", "2025-01-31T09:30:00Z"),
        ("ipv4", "192.0.2.155"),
        ("ipv6", "2001:db8::1"),
        ("hostname", "www.example.com"),
    ] {
        let changed = fuzz::rounds(300).map(|_| {
            let (mut text, at) = (sample.to_owned(), rng.usize(..sample.len()));
            text.replace_range(at..=at, pick(rng, &["", "0", "3", "9", "a", "Z", "-", ":", ".", " ", "\\"]));
            json!(text)
        });
        assert!(compare(&json!({"format": format}), changed) > 0, "{format}");
    }
}

#[test]
fn a_malformed_keyword_is_refused_or_harmless() {
    let rng = &mut Rng::with_seed(3);
    let mut refused = 0;
    for _ in fuzz::rounds(5000) {
        match Schema::compile(&json!({keyword(rng, 1).0: value(rng, 2)})) {
            Ok(schema) => assert!(schema.check(&value(rng, 2)).len() <= 8),
            Err(refusal) => refused += usize::from(!refusal.path.is_empty()),
        }
    }
    assert!(refused > 2000);
}
