//! Where every decoder writes: the draft, and what is needed to close it.

use std::mem::take;

use agent::Draft;
use protocol::{Delta, ErrorKind, Failure, Native, Stop, Usage};

use crate::json::{self, Brackets, Field};
use crate::native::Piece;
use crate::{Api, Endpoint, Price, failure};

const MOST_CALLS: usize = 1000;

/// Reads the events of one response.
pub(crate) trait Decoder {
    /// Takes one event, or a whole response that wasn't streamed.
    fn event(&mut self, data: &str, out: &mut Output) -> serde_json::Result<()>;

    /// The stream is over. Returns the reply's pieces, in order.
    fn finish(&mut self, out: &mut Output) -> Vec<Piece>;
}

/// A text that grows.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Channel {
    Text,
    Thinking,
    Arguments(usize),
}

pub(crate) struct Output<'a, 'b> {
    pub draft: &'a mut Draft<'b>,
    pub endpoint: &'a Endpoint,
    price: Option<Price>,
    /// An event has come, so the response is a stream.
    pub streamed: bool,
    /// The stream has said that it is over.
    pub closed: bool,
    stopped: bool,
    cut: bool,
    refused: bool,
    failure: Option<Failure>,
    /// For the text, the thinking and each call: the escape of half a surrogate pair that waits for the other.
    halves: Vec<String>,
}

impl<'a, 'b> Output<'a, 'b> {
    pub fn new(draft: &'a mut Draft<'b>, endpoint: &'a Endpoint, price: Option<Price>) -> Self {
        // A free model costs nothing, whether or not its counts arrive.
        draft.cost = price.filter(protocol::unset).map(|_| 0.0);
        let halves = vec![String::new(); 2];
        Self {
            draft,
            endpoint,
            price,
            streamed: false,
            closed: false,
            stopped: false,
            cut: false,
            refused: false,
            failure: None,
            halves,
        }
    }

    /// Appends a JSON string.
    pub fn stream(&mut self, channel: Channel, more: Field) {
        let text = self.join(channel, more);
        self.push(channel, text);
    }

    /// The text of a JSON string that continues `channel`. Servers written in JavaScript cut between the halves of a
    /// surrogate pair, so a first half is held for the next piece.
    pub fn join(&mut self, channel: Channel, more: Field) -> String {
        let slot = match channel {
            Channel::Text => 0,
            Channel::Thinking => 1,
            Channel::Arguments(call) => call + 2,
        };
        let Some(held) = self.halves.get_mut(slot) else { return String::new() };
        let joined = if held.is_empty() { None } else { Some(take(held) + more.escaped()) };
        let (whole, half) = json::split_half(joined.as_deref().unwrap_or(more.escaped()));
        held.push_str(half);
        json::unescape(whole).into()
    }

    pub fn push(&mut self, channel: Channel, text: String) {
        if !text.is_empty() {
            self.draft.push(match channel {
                Channel::Text => Delta::Text(text),
                Channel::Thinking => Delta::Thinking(text),
                Channel::Arguments(call) => Delta::Arguments(call, text),
            });
        }
    }

    /// Takes back the end of a channel, if it is still `shown`.
    pub fn retract(&mut self, channel: Channel, shown: &str) -> bool {
        let reply = &mut self.draft.reply;
        let text = match channel {
            Channel::Text => Some(&mut reply.text),
            Channel::Thinking => Some(&mut reply.thinking),
            Channel::Arguments(call) => reply.calls.get_mut(call).map(|call| &mut call.arguments),
        };
        text.filter(|text| text.ends_with(shown)).map(|text| text.truncate(text.len() - shown.len())).is_some()
    }

    /// Starts a call, and returns its index.
    pub fn start_call(&mut self, id: Field, name: Field) -> usize {
        let call = self.draft.reply.calls.len();
        self.halves.push(String::new());
        self.draft.push(Delta::Call(call, name.text().into()));
        self.complete_call(call, id, name);
        call
    }

    /// Fills in an id or a name that came late. Qwen and Mistral repeat both as blanks.
    pub fn complete_call(&mut self, call: usize, id: Field, name: Field) {
        let Some(known) = self.draft.reply.calls.get_mut(call) else { return };
        if known.id.is_empty() {
            known.id = id.text().into();
        }
        if known.name.is_empty() && !name.escaped().is_empty() {
            self.draft.push(Delta::Call(call, name.text().into()));
        }
    }

    /// Appends arguments, which some servers send as an object and not as its text.
    pub fn arguments(&mut self, call: usize, more: Field) {
        if more.json().starts_with('"') {
            self.stream(Channel::Arguments(call), more);
        } else {
            self.push(Channel::Arguments(call), json::mend(more.json()).into());
        }
    }

    /// Whether the last call's arguments end before their last bracket, or before their first.
    fn last_call_is_open(&self) -> bool {
        self.draft.reply.calls.last().is_some_and(|call| !Brackets::default().are_closed(&call.arguments))
    }

    pub fn usage(&mut self, usage: Usage) {
        self.draft.reply.usage = Some(usage);
        self.draft.cost = self.price.map(|price| price.of(&usage));
    }

    /// Notes a finish signal. A later plain one doesn't undo a cut or a refusal.
    pub fn stop(&mut self, stop: Stop) {
        self.refused |= stop == Stop::Refusal;
        self.cut |= stop == Stop::Length;
        self.stopped = true;
    }

    /// Notes that part of the reply was cut off, whatever the finish signal will say.
    pub fn cut(&mut self) {
        self.cut = true;
    }

    /// Lets the end of the stream stand in for a finish signal, if there is a reply and no call is left open.
    pub fn accept_if_whole(&mut self) {
        self.stopped |= self.closed && self.has_reply() && !self.last_call_is_open();
    }

    pub fn has_reply(&self) -> bool {
        !self.draft.reply.text.is_empty() || !self.draft.reply.calls.is_empty()
    }

    /// Notes the words of a refusal, which OpenAI then finishes like any answer.
    pub fn refuse(&mut self) {
        self.refused = true;
    }

    pub fn has_stopped(&self) -> bool {
        self.stopped || self.failure.is_some()
    }

    /// Notes an error. The first one is the cause.
    pub fn fail(&mut self, failure: Failure) {
        self.closed = true;
        self.failure.get_or_insert(failure);
    }

    /// Notes an error that the service sent as an event.
    pub fn fail_with(&mut self, event: &str) {
        self.fail(failure::explain(self.endpoint, if self.streamed { 0 } else { 200 }, event));
    }

    /// Notes a finish reason that means the reply is of no use.
    pub fn abandon(&mut self, kind: ErrorKind, reason: &str) {
        self.fail(Failure::new(kind, format!("The service gave up on the reply ({reason}). Try again.")));
    }

    /// Refuses a reply that goes on making calls.
    pub fn check_calls(&self) -> Result<(), Failure> {
        let message = "The reply is over the limit of 1,000 calls. Set `max_tokens` to end it sooner.";
        if self.draft.reply.calls.len() > MOST_CALLS {
            Err(Failure::new(ErrorKind::BadRequest, message))
        } else {
            Ok(())
        }
    }

    /// Completes the draft.
    pub fn close(mut self, decoder: &mut dyn Decoder) -> Result<(), Failure> {
        let pieces = decoder.finish(&mut self);
        let channels = [Channel::Text, Channel::Thinking].into_iter().chain((0..).map(Channel::Arguments));
        for (half, channel) in take(&mut self.halves).iter().zip(channels) {
            self.push(channel, json::unescape(half).into());
        }
        if let Some(failure) = self.failure {
            return Err(failure);
        }
        self.check_calls()?;
        for text in self.draft.reply.calls.iter().map(|call| &call.arguments).chain([&self.draft.reply.text]) {
            let refusal = |why| Failure::new(ErrorKind::BadRequest, format!("The reply can't be used. {why}"));
            protocol::text::check_values(text).map_err(refusal)?;
        }
        if !self.stopped {
            return Err(Failure::new(ErrorKind::Network, "The stream ended before the model had finished. Try again."));
        }
        // vLLM reports a call that the cap cut off as finished, and llama.cpp's Responses any reply.
        let counts = self.draft.reply.usage.zip(self.endpoint.max_tokens());
        let may_hide_it = self.endpoint.api == Api::OpenaiResponses && self.draft.reply.calls.is_empty();
        let capped =
            counts.is_some_and(|(usage, cap)| usage.output >= cap.into()) && (may_hide_it || self.last_call_is_open());

        let reply = &mut self.draft.reply;
        let signs = [
            (self.refused, Stop::Refusal),
            (self.cut || capped, Stop::Length),
            (!reply.calls.is_empty(), Stop::ToolCalls),
        ];
        reply.stop = signs.iter().find(|(seen, _)| *seen).map_or(Stop::Stop, |(_, stop)| *stop);
        // Groq writes no arguments as `null`.
        reply.calls.iter_mut().filter(|call| call.arguments.trim() == "null").for_each(|call| call.arguments.clear());
        if !pieces.iter().all(Piece::is_plain_text) {
            reply.native = Some(Native { model: self.endpoint.identity(), parts: json::value(&json::write(&pieces)) });
        }
        Ok(())
    }
}
