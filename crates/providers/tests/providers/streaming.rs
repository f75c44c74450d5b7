//! However a stream is cut, broken, large or slow.

use std::rc::Rc;
use std::time::{Duration, Instant};

use agent::{Draft, Message};
use futures::{FutureExt, StreamExt, stream};
use loopscope_providers::{Api, connect, outline};
use protocol::{ErrorKind, Stop};
use serde_json::{Value, json};
use world::still::Frozen;
use world::{HttpError, Response};

use crate::fuzz::{garble, rounds};
use crate::mock::*;
use crate::samples::{self, delta, finish};

fn then_silence(text: &[u8]) -> Response {
    let start = chunked([text]);
    Response { body: start.body.chain(stream::pending()).boxed_local(), ..start }
}

/// The text and the raw response that are left if the call is dropped when it first waits.
fn dropped(response: Response) -> (String, String) {
    let model = connect(unknown(Api::OpenaiChat, "m"), None, Service::new([Ok(response)]), Rc::new(Frozen));
    let mut watch = |_: &mut _| {};
    let mut draft = Draft::new(&mut watch);
    assert!(model.reply(&question(), &mut draft).now_or_never().is_none());
    (draft.reply.text, draft.exchange.response)
}

#[test]
fn a_cut_inside_a_character_or_a_line_end_changes_nothing() {
    for api in APIS {
        let (endpoint, whole) = (unknown(api, "m"), decode(api, &samples::stream(api)));
        for line_end in ["\r\n", "\r"] {
            let stream = format!("\u{feff}{}", samples::stream(api).replace('\n', line_end));
            for at in 0..stream.len() {
                let (start, rest) = stream.as_bytes().split_at(at);
                let cut = answered(&endpoint, chunked([start, rest]));
                assert_eq!((&cut.reply, &cut.exchange.response), (&whole.reply, &stream));
            }
        }
    }
}

#[test]
fn missing_blank_lines_are_forgiven() {
    for api in APIS {
        let stream = samples::stream(api);
        assert_eq!(decode(api, stream.replace("\n\n", "\n").trim_end()).reply, decode(api, &stream).reply);
    }
}

#[test]
fn a_stream_that_ends_early_is_retried_wherever_it_ends() {
    for api in APIS {
        let stream = samples::stream(api);
        for end in 0..stream.trim_end().len() {
            let failure = answered(&unknown(api, "m"), chunked([&stream.as_bytes()[..end]])).failure;
            assert_eq!(failure.unwrap().kind, ErrorKind::Network, "{api:?} at {end}");
        }
    }
}

#[test]
fn a_damaged_event_is_not_left_out_of_an_answer() {
    let stream = sse([r#"{"choices":[{"delta":{"content":"not "#.into(), finish("stop").to_string()]);
    assert_eq!(decode(Api::OpenaiChat, &stream).failure.unwrap().kind, ErrorKind::Network);
}

#[test]
fn an_error_after_text_or_after_the_finish_is_never_an_answer() {
    let error = json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}});
    for api in APIS {
        for ending in [sse([&error]), format!("{error:#}"), "event: error\ndata: Overloaded\n\n".into()] {
            let outcome = decode(api, &(samples::stream(api) + &ending));
            assert_eq!((&*outcome.reply.text, outcome.failure.unwrap().kind), (samples::TEXT, ErrorKind::Overloaded));
        }
    }
}

#[test]
fn silence_times_out_and_keeps_what_had_come() {
    let endpoint = model("groq/m", json!({"timeout": 2.5}));
    assert_eq!(run(&endpoint, &question(), Service::new([])).failure.unwrap().kind, ErrorKind::Timeout);
    let outcome = answered(&endpoint, then_silence(sse([delta(json!({"content": "Hi"}))]).as_bytes()));
    let failure = outcome.failure.unwrap();
    assert_eq!((&*outcome.reply.text, failure.kind), ("Hi", ErrorKind::Timeout));
    assert!(failure.message.contains("2.5 s"));
}

#[test]
fn a_finished_reply_outlives_a_connection_that_hangs_or_breaks() {
    let (endpoint, stream) = (unknown(Api::OpenaiChat, "m"), samples::stream(Api::OpenaiChat));
    assert_eq!(answered(&endpoint, then_silence(stream.as_bytes())).reply.stop, Stop::ToolCalls);
    let mut broken = chunked([stream.as_bytes()]);
    broken.body = broken.body.chain(stream::iter([Err(HttpError::Network("Reset.".into()))])).boxed_local();
    assert_eq!(answered(&endpoint, broken).reply.stop, Stop::ToolCalls);
}

#[test]
fn a_dropped_call_leaves_whole_characters() {
    let start = sse([delta(json!({"content": "好"}))]) + "data: ";
    let bytes = [start.as_bytes(), &"好".as_bytes()[..2]].concat();
    assert_eq!(dropped(then_silence(&bytes)), ("好".into(), start));
}

#[test]
fn a_flood_pauses_so_that_stop_can_answer() {
    let event = sse([delta(json!({"content": "x".repeat(1000)}))]).into_bytes();
    let flood = Response { body: stream::repeat(Ok(event)).boxed_local(), ..chunked([]) };
    assert!(dropped(flood).1.len() < 2 << 20);
}

#[test]
fn an_endless_reply_meets_the_size_limit() {
    let comment = format!(": {}\n", "x".repeat(1 << 20)).into_bytes();
    let endless = Response { body: stream::repeat(Ok(comment)).boxed_local(), ..chunked([]) };
    let failure = answered(&unknown(Api::OpenaiChat, "m"), endless).failure.unwrap();
    assert!(failure.message.contains("128 MB") && !failure.kind.is_transient());
}

/// Quadratic work on either input would take minutes.
#[test]
fn huge_arguments_take_linear_time_as_many_deltas_or_as_one_line() {
    let arguments = format!(r#"{{"x":"{}"}}"#, "}".repeat(120_000));
    let fragment = |id: usize, text: &str| {
        let call = format!(r#"{{"index":0,"id":"{id}","function":{{"name":"f","arguments":{text:?}}}}}"#);
        [r#"{"choices":[{"delta":{"tool_calls":["#, &call, "]}}]}"].concat()
    };
    let many = sse((0..arguments.len()).map(|at| fragment(at, &arguments[at..=at])));
    for (stream, chunk) in [(many, 1 << 16), (sse([fragment(0, &arguments)]), 1)] {
        let (stream, start) = (stream + &sse([finish("stop")]), Instant::now());
        let outcome = answered(&unknown(Api::OpenaiChat, "m"), chunked(stream.as_bytes().chunks(chunk)));
        assert!(outcome.calls() == [("0", "f", &*arguments)]);
        assert!(start.elapsed() < Duration::from_secs(30));
    }
}

fn mutate(value: &mut Value, rng: &mut fastrand::Rng) {
    match value {
        _ if rng.u8(..14) == 0 => {
            let odd = json!([null, u64::MAX, -1, 0.5, "", "語", [], [null, [1]], {}, true]);
            *value = odd[rng.usize(..10)].clone();
        }
        Value::Array(items) => items.iter_mut().for_each(|item| mutate(item, rng)),
        Value::Object(members) => members.values_mut().for_each(|member| mutate(member, rng)),
        _ => {}
    }
}

#[test]
fn no_stream_and_no_log_causes_a_panic() {
    let mut rng = fastrand::Rng::with_seed(3);
    for (_, api) in rounds(2000).zip(APIS.into_iter().cycle()) {
        let events = samples::events(api);
        let mut events: Value =
            (0..rng.usize(..12)).map(|_| &events[rng.usize(..events.len())]).chain(events.last()).cloned().collect();
        mutate(&mut events, &mut rng);
        let (endpoint, stream) = (unknown(api, "m"), sse(list(&events)));
        let stream = if rng.u8(..4) == 0 { garble(&mut rng, &stream) } else { stream };
        let outcome = answered(&endpoint, chunked(cut(stream.as_bytes(), 50, &mut rng)));
        assert_eq!(outcome.reply, decode(api, &stream).reply);

        let mut turn = outcome.turn();
        turn.native.iter_mut().for_each(|native| mutate(&mut native.parts, &mut rng));
        let mut next = request(&endpoint, &context([Message::user("Go."), Message::Turn(turn)]));
        mutate(&mut next, &mut rng);
        outline(&next.to_string());
    }
}
