//! The model, as the loop sees it: a context goes in and a reply streams out.

use std::rc::Rc;

use async_trait::async_trait;
use protocol::{Delta, Exchange, Failure, Image, Native, Observation, Reply};
use serde_json::Value;

use crate::ToolSpec;

/// Something that plans.
#[async_trait(?Send)]
pub trait Model {
    /// Its label, such as `ollama/qwen3`.
    fn label(&self) -> String;

    /// Makes one call, writing into `draft` as the reply arrives. To abort, the loop drops the future; what `draft`
    /// holds by then is kept, as it is after an error.
    async fn reply(&self, context: &Context, draft: &mut Draft<'_>) -> Result<(), Failure>;
}

/// Everything that a model is sent.
#[derive(Clone, Default)]
pub struct Context {
    /// The system prompt.
    pub instructions: String,
    /// The tools to offer for native calls.
    pub tools: Vec<Rc<ToolSpec>>,
    /// The history. An unchanged message is the same `Rc` from one turn to the next.
    pub messages: Vec<Rc<Message>>,
    /// A JSON Schema to hold the reply's text to, where the service can.
    pub schema: Option<Rc<Value>>,
    /// Text at which to stop, where the service can.
    pub stop: Vec<String>,
}

/// One piece of the history. A turn holds its calls with their results, so nothing can part them.
#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    /// From the user, or from the program in the user's role.
    User {
        /// May be empty if there are images.
        text: String,
        /// Pictures to send with it.
        images: Vec<Image>,
    },
    /// A reply of a model and what came of it.
    Turn(Turn),
}

impl Message {
    /// A user message of text alone.
    pub fn user(text: impl Into<String>) -> Self {
        Self::User { text: text.into(), images: Vec::new() }
    }

    pub(crate) fn is_cut(&self) -> bool {
        matches!(self, Self::Turn(turn) if turn.calls.iter().any(|call| call.result.whole.is_some()))
    }
}

/// A finished turn.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Turn {
    /// What the model said; may be empty.
    pub text: String,
    /// Its readable reasoning.
    pub thinking: String,
    /// Signatures and reasoning items, for the model that made them.
    pub native: Option<Native>,
    /// All of the reply's calls, in its order.
    pub calls: Vec<Answered>,
    /// The text couldn't be read as a plan, so a text protocol shows it as it was written.
    pub unreadable: bool,
}

/// A call with its result.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answered {
    /// Not blank, and unique in the history: the service's own id where that is both.
    pub id: String,
    /// As the model wrote it.
    pub name: String,
    /// The text of a JSON object; `{}` if the model's was malformed.
    pub arguments: String,
    /// What the model wrote in that case, which a text protocol shows it again.
    pub malformed: Option<String>,
    /// The user changed the arguments, so a signature over them no longer holds.
    pub edited: bool,
    /// What came back.
    pub result: Observation,
}

/// A reply that is arriving.
pub struct Draft<'a> {
    /// The reply so far. Text, thinking and calls go in by [`push`](Self::push), so that they are seen as they come.
    pub reply: Reply,
    /// The request and the response so far.
    pub exchange: Exchange,
    /// The price of the call in US dollars, if known.
    pub cost: Option<f64>,
    watch: &'a mut dyn FnMut(&mut Delta),
}

impl<'a> Draft<'a> {
    /// An empty draft. `watch` sees each piece first, and may change it.
    pub fn new(watch: &'a mut dyn FnMut(&mut Delta)) -> Self {
        Self { reply: Reply::default(), exchange: Exchange::default(), cost: None, watch }
    }

    /// Adds a piece.
    pub fn push(&mut self, mut delta: Delta) {
        (self.watch)(&mut delta);
        self.reply.apply(&delta);
    }
}

/// Keeps what was computed from each message, so that a turn costs only the messages that are new.
pub struct Memo<T>(Vec<(Rc<Message>, T)>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Memo<T> {
    /// `compute` of each message, called only from the first one that differs from last time.
    pub fn map(
        &mut self,
        messages: &[Rc<Message>],
        mut compute: impl FnMut(&Message) -> T,
    ) -> impl Iterator<Item = &T> {
        let same = self.0.iter().zip(messages).take_while(|((known, _), message)| Rc::ptr_eq(known, message)).count();
        self.0.truncate(same);
        self.0.extend(messages[same..].iter().map(|message| (message.clone(), compute(message))));
        self.0.iter().map(|(_, value)| value)
    }
}
