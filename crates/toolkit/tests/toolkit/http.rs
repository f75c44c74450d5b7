//! The HTTP tool: arguments stay data, and each response becomes an observation.

use crate::support;

use std::cell::RefCell;
use std::rc::Rc;

use loopscope_toolkit::{HttpSettings, HttpTool, Templates};
use percent_encoding::percent_decode_str;
use protocol::{Fault, Observation};
use serde_json::{Value, json};
use world::{Http, HttpError, Request, Response};

/// Keeps the request, and answers without any network.
struct Recorder(RefCell<Option<Request>>, RefCell<Option<Result<Response, HttpError>>>);

#[async_trait::async_trait(?Send)]
impl Http for Recorder {
    async fn send(&self, request: Request) -> Result<Response, HttpError> {
        self.0.replace(Some(request));
        self.1.take().unwrap()
    }
}

fn settings(method: &str, url: &str) -> HttpSettings {
    let headers = json!({"Authorization": "Bearer ${KEY}", "X-Fixed": r#"{"a":1}"#});
    serde_json::from_value(json!({"method": method, "url": url, "headers": headers})).unwrap()
}

fn call(
    settings: HttpSettings,
    arguments: Value,
    reply: Result<Response, HttpError>,
) -> (Option<Request>, Observation) {
    let http = Rc::new(Recorder(RefCell::default(), RefCell::new(Some(reply))));
    let result = support::call(&HttpTool { settings, http: http.clone(), modules: Rc::new(Templates) }, arguments);
    (http.0.take(), result)
}

/// The request, or why none was sent.
fn sent(method: &str, url: &str, arguments: Value) -> Result<Request, String> {
    let (request, result) = call(settings(method, url), arguments, Ok(Response::whole(200, "text/plain", "ok")));
    assert_eq!(result.fault, request.is_none().then_some(Fault::Invalid));
    request.ok_or(result.text)
}

fn observed(method: &str, status: u16, mime: &str, body: &[u8]) -> Observation {
    call(settings(method, "/a"), json!({}), Ok(Response::whole(status, mime, body))).1
}

#[test]
fn other_arguments_go_in_the_query_of_a_get_and_otherwise_in_a_json_body() {
    let arguments = json!({"id": 7, "tags": ["a b", true], "none": null});
    let get = sent("get", "/o/{id}?page={page}#top", arguments.clone()).unwrap();
    assert_eq!([get.method, get.url, get.body], ["GET", "/o/7?tags=a%20b&tags=true", ""]);
    let post = sent("POST", "/o/{id}", arguments).unwrap();
    assert_eq!([post.url, post.body], ["/o/7", r#"{"tags":["a b",true],"none":null}"#]);
    assert!(post.headers.contains(&("content-type".into(), "application/json".into())));
    assert_eq!(sent("DELETE", "/o/{id}", json!({"id": 7})).unwrap().body, "");
}

#[test]
fn an_argument_cannot_leave_its_path_segment() {
    for (id, url) in [("../admin", "/o/..%2Fadmin"), ("%2e%2e", "/o/%252e%252e"), ("a?b#c\\", "/o/a%3Fb%23c%5C")] {
        assert_eq!(sent("GET", "/o/{id}", json!({"id": id})).unwrap().url, url);
    }
    for id in ["", ".", ".."] {
        assert!(sent("GET", "/{id}/b.example", json!({"id": id})).unwrap_err().starts_with("id can't be"));
    }
    assert!(sent("GET", "/o/{a}{b}", json!({"a": ".", "b": "."})).is_err());
    assert!(sent("GET", "/o/{id}", json!({})).unwrap_err().starts_with("id is required"));
}

#[test]
fn an_argument_cannot_override_a_parameter_of_the_file() {
    let url = "/o?user=me&filter%5Bshop%5D=1";
    assert_eq!(sent("GET", url, json!({"user": "you", "USER": "you", "filter[shop]": 2})).unwrap().url, url);
}

#[test]
fn no_argument_names_a_secret_adds_a_header_or_changes_the_shape_of_the_url() {
    let pieces =
        ["${KEY}", "$", "{", "}", "{id}", "\r\nX-Admin: 1", "/", "..", "?", "&key=", "#", "@", "%", "+", "\0", "字"];
    let template = "https://shop.example/o/{id}?key=${KEY}&q={q}";
    let (head, mut rng) = (settings("GET", template).head(), fastrand::Rng::with_seed(1));
    for _ in 0..2000 {
        let [id, q, name, value] =
            [(); 4].map(|()| (0..rng.usize(2..6)).map(|_| rng.choice(pieces).unwrap()).collect::<String>());
        let request = sent("GET", template, json!({"id": id, "q": q, name.clone(): value})).unwrap();
        assert_eq!(request.headers, head.headers);
        assert_eq!(
            world::secrets::bindings(&request.url, &request.headers),
            world::secrets::bindings(template, &head.headers)
        );
        assert!(request.url.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'#'));
        let parts = request.url.strip_prefix("https://shop.example/o/").unwrap().split(['/', '?', '&', '=']);
        let parts: Vec<_> = parts.map(|part| percent_decode_str(part).decode_utf8().unwrap()).collect();
        assert_eq!(parts, [&id, "key", "${KEY}", "q", &q, &name, &value]);
    }
}

#[test]
fn settings_that_cannot_be_sent_safely_are_refused_with_their_key() {
    let check = |settings: HttpSettings| settings.check(&json!({"properties": {"id": {}}})).map_err(|(key, _)| key);
    assert_eq!(check(settings("GET", "https://a.example/{id}?key=${KEY}")), Ok(()));
    assert_eq!(check(settings("TRACE", "/a")), Err("method"));
    for url in
        ["", "字", "//a.example", "file:///a", "https://me@a.example", "https://a.example{id}", "/${KEY}", "/{other}"]
    {
        assert_eq!(check(settings("GET", url)), Err("url"), "{url}");
    }
    for (name, value) in [("a", "1\r\nb: 2"), ("a b", "1"), ("", "1")] {
        assert_eq!(
            check(HttpSettings { headers: [(name.into(), value.into())].into(), ..settings("GET", "/a") }),
            Err("headers")
        );
    }
}

#[test]
fn a_response_is_text_an_image_or_a_word_on_what_came() {
    assert_eq!(observed("GET", 200, "text/plain", b"hi"), Observation { label: "200".into(), ..Observation::ok("hi") });
    assert_eq!(observed("PUT", 204, "", b"").text, "HTTP 204, with no content.");
    assert_eq!(observed("GET", 200, "Image/PNG; a=b", b"\x89PNG").images[0].data, "iVBORw==");
    assert_eq!(observed("GET", 200, "application/zip", b"PK\0\0").text, "4 bytes that aren't text (application/zip).");
    assert!(observed("GET", 200, "text/plain", &vec![b'a'; 17 << 20]).text.contains("limit of 16 MB"));
}

#[test]
fn a_failure_says_how_to_recover_and_never_advises_repeating_a_write() {
    let cases = [
        ("GET", 302, "Redirects"),
        ("GET", 401, "authorised"),
        ("GET", 404, "arguments"),
        ("GET", 503, "once more"),
        ("POST", 504, "took effect"),
    ];
    for (method, status, advice) in cases {
        let Observation { text, fault, .. } = observed(method, status, "text/plain", b"why");
        assert!(
            fault == Some(Fault::Failed) && text.starts_with(&format!("HTTP {status}: why")) && text.contains(advice),
            "{text}"
        );
    }
    let lost = call(settings("POST", "/a"), json!({}), Err(HttpError::Network("Reset.".into()))).1;
    assert_eq!(lost.text, "Reset.\nCheck whether it took effect before repeating it.");
}
