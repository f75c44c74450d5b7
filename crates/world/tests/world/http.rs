//! Origins and bodies.

use futures::StreamExt;
use loopscope_world::{Response, origin};

#[test]
fn only_a_plain_http_url_has_an_origin() {
    for url in ["http://[::1]:80", "http://[::1]:80/a@b", "http://[::1]:80?a", "http://[::1]:80#a"] {
        assert_eq!(origin(url), Some("http://[::1]:80"));
    }
    for url in ["", "/a", "file:///a", "https://", "https://me@a.example", "https://a.example\n/"] {
        assert_eq!(origin(url), None, "{url}");
    }
}

#[test]
fn an_endless_body_is_given_up_at_the_limit() {
    let body = futures::stream::repeat(Ok(vec![0; 4096])).boxed_local();
    let error = futures::executor::block_on(Response { body, ..Response::whole(200, "", "") }.bytes(1 << 20));
    assert_eq!(error.unwrap_err().message(), "The response is over the limit of 1 MB.");
}
