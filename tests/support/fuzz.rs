//! What the seeded tests of all crates share. Each includes this file by its path.
#![allow(dead_code, reason = "no test binary uses all of it")]

use fastrand::Rng;
use serde_json::{Value, json};

/// Spelled so that they mean something to one parser or another.
const PIECES: &str = "{ } [ ] ( ) \" ' \\ : , . - * + ? | > & # $ % ! = / _ ~ ^ 0 -1 1e999 4294967296 null é 长 😀 ß İ \
                      \u{feff} \u{2028} \u{a0} \0 \t \n \r \n\n {{ }} ${ \\u \\ud83d";

/// The rounds of a seeded test: `usual` many, times `LOOPSCOPE_FUZZ` if that is set.
pub fn rounds(usual: u64) -> std::ops::Range<u64> {
    0..usual * std::env::var("LOOPSCOPE_FUZZ").map_or(1, |times| times.parse().expect("LOOPSCOPE_FUZZ is a number"))
}

/// `text` with up to three stretches removed, repeated, moved or replaced.
pub fn garble(random: &mut Rng, text: &str) -> String {
    let (mut text, pieces) = (text.to_owned(), PIECES.split(' ').chain([" ", "  "]).collect::<Vec<_>>());
    for _ in 0..random.usize(1..4) {
        let [start, other] = [(); 2].map(|()| text.floor_char_boundary(random.usize(..=text.len())));
        let end = text.ceil_char_boundary(start + random.choice([0, 1, 1, 4, 30]).unwrap());
        match random.u8(..6) {
            0 => text.replace_range(start..end, ""),
            1 => text = [&text[..other], &text[start..end], &text[other..]].concat(),
            _ => text.replace_range(start..end, random.choice(&pieces).unwrap()),
        }
    }
    text
}

/// Garbles one text somewhere in `value`, or puts something of another type in one place.
pub fn mutate(random: &mut Rng, value: &mut Value) {
    let goes_on = random.u8(..12) > 0;
    match value {
        Value::Array(items) if goes_on && !items.is_empty() => {
            let at = random.usize(..items.len());
            mutate(random, &mut items[at]);
        }
        Value::Object(members) if goes_on && !members.is_empty() => {
            let at = random.usize(..members.len());
            mutate(random, members.values_mut().nth(at).unwrap());
        }
        Value::String(text) if goes_on => *text = garble(random, text),
        _ => {
            let odd = json!([null, 0, 1, u32::MAX, u64::MAX, -1, 0.5, 1e300, "", "語", [], [null, [1]], {}, true]);
            *value = random.choice(odd.as_array().unwrap()).unwrap().clone();
        }
    }
}
