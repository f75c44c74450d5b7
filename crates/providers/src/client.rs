//! One model call, from the request to the closed draft.

use std::cell::RefCell;
use std::rc::Rc;

use agent::{Context, Draft, Memo, Model};
use async_trait::async_trait;
use futures::StreamExt;
use protocol::{ErrorKind, Exchange, Failure};
use world::{Clock, Http, HttpError, Response, timeout};

use crate::json::Field;
use crate::output::{Decoder, Output};
use crate::request::{Adapter, Written};
use crate::sse::{Events, Utf8};
use crate::{Api, Endpoint, Price, anthropic, chat, failure, gemini, responses};

const LARGEST_REPLY: usize = 128 << 20;
const LARGEST_ERROR: usize = 1 << 20;
/// How long a stream that has said it is over gets to send a late error and close.
const GRACE_MS: u32 = 1000;
/// After so many bytes other tasks get a turn, so that Stop answers however fast the stream is.
const BYTES_BETWEEN_BREAKS: usize = 1 << 20;

/// The model at `endpoint`. Each reply is one attempt; retrying is up to the loop.
pub fn connect(endpoint: Endpoint, price: Option<Price>, http: Rc<dyn Http>, clock: Rc<dyn Clock>) -> Rc<dyn Model> {
    let adapter = match endpoint.api {
        Api::OpenaiChat => &chat::ADAPTER,
        Api::OpenaiResponses => &responses::ADAPTER,
        Api::Anthropic => &anthropic::ADAPTER,
        Api::Gemini => &gemini::ADAPTER,
    };
    Rc::new(Client { endpoint, adapter, price, http, clock, written: RefCell::default() })
}

struct Client {
    endpoint: Endpoint,
    adapter: &'static Adapter,
    price: Option<Price>,
    http: Rc<dyn Http>,
    clock: Rc<dyn Clock>,
    written: RefCell<Memo<Vec<Written>>>,
}

#[async_trait(?Send)]
impl Model for Client {
    fn label(&self) -> String {
        self.endpoint.label()
    }

    async fn reply(&self, context: &Context, draft: &mut Draft<'_>) -> Result<(), Failure> {
        let (endpoint, patience) = (&self.endpoint, self.endpoint.patience_ms());
        let mut request = endpoint.head();
        request.body = self.body(context);
        let (url, headers) = (request.url.clone(), request.headers.clone());
        draft.exchange = Exchange { url, headers, request: request.body.clone(), ..Exchange::default() };

        let sent = timeout(&*self.clock, patience, self.http.send(request)).await;
        let sent = sent.ok_or_else(|| failure::silent(endpoint, patience))?;
        let mut response = sent.map_err(|error| failure::unreached(endpoint, error))?;
        draft.exchange.status = response.status;
        if !(200..300).contains(&response.status) {
            return Err(self.read_refusal(&mut response, &mut draft.exchange.response).await);
        }

        let mut decoder = (self.adapter.decoder)();
        let mut out = Output::new(draft, endpoint, self.price);
        if let Err(failure) = self.read(&mut response, &mut *decoder, &mut out).await {
            out.fail(failure);
        }
        out.close(&mut *decoder)
    }
}

impl Client {
    fn body(&self, context: &Context) -> String {
        let mut memo = self.written.borrow_mut();
        let written = memo.map(&context.messages, |message| (self.adapter.message)(&self.endpoint, message));
        (self.adapter.body)(&self.endpoint, context, &written.flatten().collect::<Vec<_>>())
    }

    /// The next chunk of a body, or `None` at its end.
    async fn next(&self, response: &mut Response, patience: u32) -> Result<Option<Vec<u8>>, Failure> {
        match timeout(&*self.clock, patience, response.body.next()).await.map(Option::transpose) {
            Some(Ok(chunk)) => Ok(chunk),
            Some(Err(HttpError::Network(why))) => Err(Failure::new(ErrorKind::Network, why)),
            Some(Err(refused)) => Err(failure::unreached(&self.endpoint, refused)),
            None => Err(failure::silent(&self.endpoint, patience)),
        }
    }

    /// The status already says what happened, so a body that breaks off is used as far as it came.
    async fn read_refusal(&self, response: &mut Response, body: &mut String) -> Failure {
        let (mut utf8, patience) = (Utf8::default(), self.endpoint.patience_ms().min(10_000));
        while body.len() < LARGEST_ERROR
            && let Ok(Some(chunk)) = self.next(response, patience).await
        {
            body.push_str(&utf8.push(&chunk));
        }
        failure::refusal(&self.endpoint, response, body, &*self.clock)
    }

    async fn read(
        &self,
        response: &mut Response,
        decoder: &mut dyn Decoder,
        out: &mut Output<'_, '_>,
    ) -> Result<(), Failure> {
        let (mut utf8, mut events) = (Utf8::default(), Events::default());
        let (usual_patience, mut next_break) = (self.endpoint.patience_ms(), BYTES_BETWEEN_BREAKS);
        loop {
            let patience = if out.closed { usual_patience.min(GRACE_MS) } else { usual_patience };
            let chunk = match self.next(response, patience).await {
                Ok(Some(chunk)) => chunk,
                Ok(None) => break,
                // Only the counts can follow a finish reason, but Gemini may go on after its own.
                Err(_) if out.has_stopped() && self.endpoint.api != Api::Gemini => break,
                Err(failure) => return Err(failure),
            };
            for bytes in chunk.chunks(BYTES_BETWEEN_BREAKS) {
                let text = utf8.push(bytes);
                let size = out.draft.exchange.response.len() + text.len();
                if size > LARGEST_REPLY {
                    let message = "The reply is over the limit of 128 MB. Set `max_tokens` to end it sooner.";
                    return Err(Failure::new(ErrorKind::BadRequest, message));
                }
                out.draft.exchange.response.push_str(&text);
                events.push(&text, &mut |data, is_error| {
                    out.streamed = true;
                    if !decode(data, is_error, decoder, out) {
                        let message = "The stream held a damaged event, so part of the reply is missing. Try again.";
                        out.fail(Failure::new(ErrorKind::Network, message));
                    }
                });
                out.check_calls()?;
                if size >= next_break {
                    next_break = size + BYTES_BETWEEN_BREAKS;
                    self.clock.sleep(0).await;
                }
            }
        }
        // If the last event is cut short, whether a finish signal came before it decides.
        events.finish(&mut |data, is_error| {
            out.streamed = true;
            decode(data, is_error, decoder, out);
        });
        read_unframed(events.stray.trim(), response, decoder, out)
    }
}

/// Hands one event to the decoder. False if it is damaged; one that is only unknown is passed over.
fn decode(data: &str, is_error: bool, decoder: &mut dyn Decoder, out: &mut Output) -> bool {
    let data = data.trim_ascii();
    let damaged = data.starts_with('{') && decoder.event(data, out).is_err_and(|error| !error.is_data());
    out.closed |= data == "[DONE]";
    if is_error {
        out.fail_with(data);
    }
    // A server that leaves out the blank lines has its events run together.
    !damaged || data.contains('\n') && data.lines().all(|line| decode(line, false, decoder, out))
}

/// Reads what came outside any event: a whole reply from a server that doesn't stream, an error, or a web page.
fn read_unframed(body: &str, response: &Response, decoder: &mut dyn Decoder, out: &mut Output) -> Result<(), Failure> {
    let whole = Field::new(body);
    // Gemini sends an array of chunks if a gateway drops `alt=sse`.
    for event in if body.starts_with('[') { whole.items() } else { vec![whole] } {
        decode(event.json(), false, decoder, out);
    }
    out.closed |= whole.is_set() && !out.streamed;
    let is_stream = response.header("content-type").is_some_and(|kind| kind.contains("event-stream"));
    let is_cut =
        !whole.is_set() && (is_stream && !body.starts_with('<') || body.starts_with('{') && !body.ends_with('}'));
    if out.streamed || body.is_empty() || is_cut || out.has_reply() || out.has_stopped() {
        return Ok(());
    }
    Err(failure::foreign(out.endpoint, body))
}
