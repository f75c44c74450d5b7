//! What a model must be sent again, unchanged and in place: the form in which it is kept, and laying a turn out by it.
//!
//! The text and the calls aren't kept here, only their places, because a hook or the user may change them.

use agent::{Answered, Turn};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Endpoint;
use protocol::unset;

/// One part of a reply. It has an `item`, a `text` or a `call`.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Piece {
    /// Reasoning, as the API takes it back.
    #[serde(skip_serializing_if = "unset")]
    pub item: Value,
    /// So many bytes of the text.
    #[serde(skip_serializing_if = "unset")]
    pub text: Option<usize>,
    /// The next call, with the id that the service gave it.
    #[serde(skip_serializing_if = "unset")]
    pub call: Option<String>,
    /// The id of a Responses item.
    #[serde(skip_serializing_if = "unset")]
    pub id: String,
    /// The phase of a Responses message.
    #[serde(skip_serializing_if = "unset")]
    pub phase: String,
    /// Gemini's thought signature.
    #[serde(skip_serializing_if = "unset")]
    pub signature: String,
}

impl Piece {
    pub fn item(item: Value) -> Self {
        Self { item, ..Self::default() }
    }

    pub fn text(bytes: usize) -> Self {
        Self { text: Some(bytes), ..Self::default() }
    }

    pub fn call(id: impl Into<String>) -> Self {
        Self { call: Some(id.into()), ..Self::default() }
    }

    pub fn is_plain_text(&self) -> bool {
        self.text.is_some() && *self == Self { text: self.text, ..Self::default() }
    }

    /// Whether the service itself gave `call` the id that it has now.
    pub fn issued(&self, call: &Answered) -> bool {
        self.call.as_ref() == Some(&call.id)
    }

    /// The signature to send with `call`. Where Gemini checks one, an edited or foreign call asks it not to.
    pub fn signature_for(&self, call: &Answered, checked: bool) -> &str {
        match (self.signature.is_empty() || call.edited, checked) {
            (false, _) => &self.signature,
            (true, true) => "skip_thought_signature_validator",
            (true, false) => "",
        }
    }
}

/// What stands at a piece's place.
pub(crate) enum Content<'a> {
    Item,
    Text(&'a str),
    Call(&'a Answered),
}

/// All of a turn, in the order in which this model wrote it. Another model's turn is its text and then its calls.
/// A turn that has neither is nothing: every API refuses an empty message, and some one of reasoning alone.
pub(crate) fn lay_out<'a>(turn: &'a Turn, endpoint: &Endpoint) -> Vec<(Piece, Content<'a>)> {
    if turn.text.trim().is_empty() && turn.calls.is_empty() {
        return Vec::new();
    }
    let own = turn.native.as_ref().filter(|native| native.model == endpoint.identity());
    let mut pieces: Vec<Piece> =
        own.and_then(|own| serde_json::from_str(&own.parts.to_string()).ok()).unwrap_or_default();
    if !pieces.iter().any(|piece| piece.text.is_some()) {
        let first_call = pieces.iter().position(|piece| piece.call.is_some());
        pieces.insert(first_call.unwrap_or(pieces.len()), Piece::text(turn.text.len()));
    }
    let length = pieces.iter().filter_map(|piece| piece.text).fold(0, usize::saturating_add);
    let (mut rest, mut calls) = (turn.text.as_str(), turn.calls.iter());
    let mut laid = Vec::new();
    for piece in pieces {
        if let Some(bytes) = piece.text {
            let text;
            (text, rest) = rest.split_at_checked(bytes).filter(|_| length == turn.text.len()).unwrap_or((rest, ""));
            laid.push((piece, Content::Text(text)));
        } else if piece.call.is_some() {
            laid.extend(calls.next().map(|call| (piece, Content::Call(call))));
        } else if !piece.item.is_null() {
            laid.push((piece, Content::Item));
        }
    }
    laid.extend(calls.map(|call| (Piece::default(), Content::Call(call))));
    laid
}
