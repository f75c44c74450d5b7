//! The HTTP tool's templates, picking and retries.

use crate::support;

use std::cell::RefCell;
use std::rc::Rc;

use futures::StreamExt;
use loopscope_toolkit::{HttpSettings, HttpTool, Templates};
use protocol::{Fault, Observation};
use serde_json::{Value, json};
use world::{Http, HttpError, Request, Response};

type Answer = Result<Response, HttpError>;

/// Answers by the number of requests so far, and keeps them and each wait.
struct Service {
    answer: Box<dyn Fn(usize) -> Answer>,
    requests: RefCell<Vec<Request>>,
    waits: RefCell<Vec<u32>>,
}

#[async_trait::async_trait(?Send)]
impl Http for Service {
    async fn send(&self, request: Request) -> Answer {
        self.requests.borrow_mut().push(request);
        (self.answer)(self.requests.borrow().len())
    }
}

#[async_trait::async_trait(?Send)]
impl world::Clock for Service {
    fn now(&self) -> u64 {
        0
    }
    async fn sleep(&self, ms: u32) {
        self.waits.borrow_mut().push(ms);
    }
    fn random(&self) -> f64 {
        0.5
    }
    fn local_time(&self) -> String {
        String::new()
    }
}

fn run(
    http: Value,
    arguments: Value,
    reads: bool,
    answer: impl Fn(usize) -> Answer + 'static,
) -> (Observation, Rc<Service>) {
    let settings: HttpSettings = serde_json::from_value(http).unwrap();
    settings.check(&json!({})).unwrap();
    let service =
        Rc::new(Service { answer: Box::new(answer), requests: RefCell::default(), waits: RefCell::default() });
    let tool = HttpTool { settings, http: service.clone(), modules: Rc::new(Templates) }.boxed(reads, service.clone());
    (support::call(&*tool, arguments), service)
}

fn status(status: u16) -> Answer {
    Ok(Response::whole(status, "text/plain", "said"))
}

fn sent(http: Value, arguments: Value) -> Result<Request, String> {
    let (result, service) = run(http, arguments, false, |_| status(200));
    service.requests.take().pop().ok_or(result.text)
}

fn read(http: Value, body: Value) -> String {
    run(http, json!({}), true, move |_| Ok(Response::whole(200, "application/json", body.to_string()))).0.text
}

#[test]
fn lists_and_objects_take_the_style_of_their_slot() {
    let arguments = json!({"v": ["a,b", "c"], "o": {"x": 1, "key": "mine"}});
    for (template, query) in [
        ("{v}", "q=a%2Cb&q=c"),
        ("{v|csv}", "q=a%2Cb,c"),
        ("{v|spaces}", "q=a%2Cb%20c"),
        ("{v|pipes}", "q=a%2Cb%7Cc"),
        ("{v|json}", "q=%5B%22a%2Cb%22%2C%22c%22%5D"),
        ("{o}", "q%5Bx%5D=1&q%5Bkey%5D=mine"),
        ("{o|csv}", "q=x,1,key,mine"),
        ("{o|spread}", "x=1"),
        ("a&b {v} }", "q=a%26b%20a%2Cb,c%20%7D"),
    ] {
        let http =
            json!({"method": "POST", "url": "/{v}", "query": {"key": "k ${KEY}", "gone": "{no}", "q": template}});
        assert_eq!(sent(http, arguments.clone()).unwrap().url, format!("/a%2Cb,c?key=k%20${{KEY}}&{query}"));
    }
}

#[test]
fn a_header_takes_its_argument_as_one_line_or_is_left_out() {
    let http = json!({"url": "/", "headers": {"Cookie": "s={a}", "X-A": "<{a}>", "X-B": "{b}"}});
    let request = sent(http, json!({"a": "é; x\r\n"})).unwrap();
    let expected = [("cookie", "s=%C3%A9%3B%20x%0D%0A"), ("x-a", "<%C3%A9; x%0D%0A>")];
    assert_eq!(request.headers, expected.map(|(name, value)| (name.into(), value.into())));
    assert_eq!(request.url, "/");
}

#[test]
fn no_arguments_make_a_request_name_another_secret_or_origin() {
    let http = json!({
        "url": "https://a.example/{a}", "query": {"k": "{a}{b}${KEY}", "s": "{o|spread}", "j": "{b|json}"},
        "headers": {"Authorization": "{a}{b} ${KEY}", "X-Echo": "{b}{a}"},
    });
    let head = serde_json::from_value::<HttpSettings>(http.clone()).unwrap().head();
    let (mut rng, mut refused) = (fastrand::Rng::with_seed(2), 0);
    let pieces = ["$", "{", "${", "KEY", "}", "{KEY}", "\n", "@", "/", "&k="];
    for _ in 0..2000 {
        let [a, b] = [(); 2].map(|()| (0..rng.usize(1..4)).map(|_| rng.choice(pieces).unwrap()).collect::<String>());
        let Ok(request) = sent(http.clone(), json!({"a": a, "b": b, "o": {&a: b}})) else {
            refused += 1;
            continue;
        };
        let bindings = |request: &Request| world::secrets::bindings(&request.url, &request.headers);
        assert_eq!(bindings(&request), bindings(&head));
    }
    assert!((1..1000).contains(&refused), "{refused}");
}

#[test]
fn a_json_body_keeps_types_and_drops_what_is_absent() {
    let body = json!({"n": "{n}", "say": "Hi {s}", "gone": "{no}", "in": {"list": ["{no}", "{z}", 1]}, "q": "{ id }"});
    let arguments = json!({"n": 2, "s": "\"{n}", "z": null, "other": 1});
    let request = sent(json!({"method": "PUT", "url": "/", "body": body}), arguments).unwrap();
    assert_eq!(request.body, r#"{"n":2,"say":"Hi \"{n}","in":{"list":[null,1]},"q":"{ id }"}"#);
}

#[test]
fn forms_and_text_escape_values_for_their_content_type() {
    let post = |key: &str, template: Value, mime: Option<&str>| {
        let headers: Value = mime.map_or(json!({}), |mime| json!({"Content-Type": mime}));
        let arguments = json!({"a": "<&\"", "l": [{"x": 1}], "b": "\r\n--loopscope-boundary-x"});
        let mut request =
            sent(json!({"method": "POST", "url": "/", key: template, "headers": headers}), arguments).unwrap();
        [request.headers.pop().unwrap_or_default().1, request.body]
    };
    let form = json!({"a": "{a}", "l": "{l}", "gone": "{no}"});
    assert_eq!(post("form", form, None), ["application/x-www-form-urlencoded", "a=%3C%26%22&l%5B0%5D%5Bx%5D=1"]);
    assert_eq!(post("text", json!("Hi {a}"), None), ["text/plain; charset=utf-8", "Hi <&\""]);
    assert_eq!(post("text", json!("<a>{a}</a>"), Some("text/xml"))[1], "<a>&lt;&amp;&quot;</a>");
    assert_eq!(post("text", json!(r#"{"a":"{a}"}"#), Some("application/json"))[1], r#"{"a":"<&\""}"#);
    assert_eq!(post("text", json!(""), None), ["", ""]);
    let [mime, body] = post("form", json!({"b": "{b}"}), Some("multipart/form-data"));
    let parts: Vec<_> = body.split(&format!("--{}", mime.split_once("boundary=").unwrap().1)).collect();
    let part = "\r\nContent-Disposition: form-data; name=\"b\"\r\n\r\n\r\n--loopscope-boundary-x\r\n";
    assert_eq!(parts, ["", part, "--\r\n"]);
}

#[test]
fn a_template_that_cannot_work_is_refused_with_its_key() {
    for (more, key, words) in [
        (json!({"method": "GET", "body": {}}), "body", "no body"),
        (json!({"body": {}, "text": ""}), "text", "one of"),
        (json!({"body": "{\"a\": 1}"}), "body", "mapping"),
        (json!({"body": {"a": {"id": null}}}), "body", "quotes"),
        (json!({"form": {"a": "${KEY}"}}), "form", "secret"),
        (json!({"query": {"a": "{id|tsv}"}}), "query", "csv"),
        (json!({"headers": {"a": "{other}"}}), "headers", "{other}"),
    ] {
        let mut http = json!({"method": "POST", "url": "/"});
        http.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        let settings: HttpSettings = serde_json::from_value(http).unwrap();
        let (found, why) = settings.check(&json!({"properties": {"id": {}}})).unwrap_err();
        assert!(found == key && why.contains(words), "{found}: {why}");
    }
}

#[test]
fn fields_are_picked_through_lists_and_put_in_a_template() {
    let order =
        json!({"id": 7, "card": "4111", "@a.b": 1, "items": [{"name": "tea", "n": 1}, {"name": "jam", "n": 2}]});
    let pick = |paths: Value| read(json!({"url": "/", "pick": paths}), order.clone());
    assert_eq!(pick(json!(["id", "items.name", "no"])), r#"{"id":7,"items":[{"name":"tea"},{"name":"jam"}]}"#);
    assert_eq!(pick(json!(["items.1.n", "@a.b"])), r#"{"@a.b":1,"items":[{"n":2}]}"#);
    assert_eq!(pick(json!(["i"])), "The response has none of the fields i.");
    let http = json!({"url": "/", "template": "{id}: {items.name}; ${items.0.n}; {eta}"});
    assert_eq!(read(http.clone(), order.clone()), "7: tea, jam; $1; (none)");
    assert_eq!(read(http.clone(), json!([order, order])).lines().count(), 2);
    assert_eq!(run(http, json!({}), true, |_| status(200)).0.text, "said");
}

#[test]
fn only_a_read_is_tried_again_and_at_most_twice() {
    let waits = |method: &str, reads, answer: fn(usize) -> Answer| {
        let (result, service) = run(json!({"method": method, "url": "/"}), json!({}), reads, answer);
        assert_eq!(service.requests.borrow().len(), service.waits.borrow().len() + 1);
        (result.fault.is_none(), service.waits.take())
    };
    assert_eq!(waits("GET", true, |_| status(503)), (false, vec![500, 1500]));
    assert_eq!(waits("GET", false, |_| status(503)), (false, vec![]));
    assert_eq!(waits("POST", false, |_| Err(HttpError::Network("Reset.".into()))), (false, vec![]));
    let recovers = |n| if n == 1 { Err(HttpError::Network("Reset.".into())) } else { status(200) };
    assert_eq!(waits("POST", true, recovers), (true, vec![500]));
    assert_eq!(waits("GET", true, |_| status(404)), (false, vec![]));
    assert_eq!(waits("GET", true, |_| Err(HttpError::Refused("No.".into()))), (false, vec![]));
    let busy = |n| {
        let headers = vec![("retry-after".into(), if n == 1 { "3" } else { "60" }.into())];
        Ok(Response { headers, ..status(429)? })
    };
    assert_eq!(waits("GET", true, busy), (false, vec![3000]));
}

#[test]
fn an_endless_response_ends_as_an_observation_and_is_not_fetched_again() {
    let endless =
        |_| Ok(Response { body: futures::stream::repeat(Ok(vec![b'a'; 1 << 16])).boxed_local(), ..status(200)? });
    let (result, service) = run(json!({"url": "/"}), json!({}), true, endless);
    assert_eq!(result.text, "The response is over the limit of 16 MB.\nAsk for less, or tell the user.");
    assert_eq!((result.fault, service.requests.borrow().len()), (Some(Fault::Failed), 1));
}
