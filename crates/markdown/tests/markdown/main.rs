//! Markdown, whole and in pieces.

#[path = "../../../../tests/support/fuzz.rs"]
mod fuzz;
mod rendering;
mod streaming;
