//! Halves of UTF-16 surrogate pairs in JSON text, which JavaScript writes where it has cut a string.

use std::borrow::Cow;

/// The UTF-16 unit of the `\uXXXX` that starts at `at`.
fn unit(json: &str, at: usize) -> Option<u16> {
    u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok()
}

/// Replaces each half of a surrogate pair that stands alone, which serde_json refuses, with U+FFFD.
pub fn mend(json: &str) -> Cow<'_, str> {
    let (mut mended, mut next) = (Cow::Borrowed(json), 0);
    for (at, _) in json.match_indices('\\') {
        if at < next {
            continue;
        }
        next = at + 2;
        match unit(json, at) {
            Some(0xD800..=0xDBFF) if matches!(unit(json, at + 6), Some(0xDC00..=0xDFFF)) => next = at + 12,
            Some(0xD800..=0xDFFF) => mended.to_mut().replace_range(at..at + 6, "\\ufffd"),
            _ => {}
        }
    }
    mended
}

/// Parts an escaped string from the first half of a surrogate pair, if it ends with one.
pub fn split_half(escaped: &str) -> (&str, &str) {
    let at = escaped.len().saturating_sub(6);
    let is_escape = || escaped[..at].bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 0;
    let is_half = matches!(unit(escaped, at), Some(0xD800..=0xDBFF)) && is_escape();
    escaped.split_at(if is_half { at } else { escaped.len() })
}
