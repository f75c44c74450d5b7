//! HTTP by `fetch`: to the page's own origin, through the server's proxy, or directly.

use async_trait::async_trait;
use futures::StreamExt;
use js_sys::{Array, Uint8Array};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::Deserialize;
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{AbortController, Headers, ReadableStreamDefaultReader, ReadableStreamReadResult, ReferrerPolicy};
use web_sys::{RequestCache, RequestCredentials, RequestInit, RequestRedirect, ResponseType, Url};
use world::HttpError::{Network, Refused};
use world::{HttpError, Request, Response};

use crate::{describe, scope};

const PROXY_ERROR_BYTES: usize = 1 << 20;
const OPEN_WITH_TOKEN: &str =
    "Open this page once with the #token=… of the link that `loopscope serve` printed, or give the agent that `token`.";

/// Its fields are those of [`protocol::Setup`].
pub struct Fetch {
    pub token: Option<String>,
    pub server: String,
    pub origin: Option<String>,
    /// The page isn't the playground.
    pub embedded: bool,
}

#[async_trait(?Send)]
impl world::Http for Fetch {
    async fn send(&self, request: Request) -> Result<Response, HttpError> {
        match &self.token {
            _ if request.url.starts_with('/') => to_back_end(request, self.origin.clone().unwrap_or_else(own)).await,
            Some(token) => through_proxy(request, token, &self.server).await,
            None if self.embedded => directly(request, OPEN_WITH_TOKEN).await,
            None => {
                directly(request, "Enter the key in the model picker, or open the link that `loopscope serve` prints.")
                    .await
            }
        }
    }
}

/// The page's origin, also in a worker that was started from a blob. Node has none.
fn own() -> String {
    scope().location().origin()
}

async fn to_back_end(request: Request, base: String) -> Result<Response, HttpError> {
    let stays = |url: &Url| url.href().starts_with(&format!("{base}/"));
    let url =
        Url::new(&format!("{base}{}", request.url)).ok().filter(|url| stays(url) && !request.url.starts_with("//"));
    let Some(url) = url else {
        return Err(Refused(format!("A URL that starts with / must stay on {base}. Write any other URL in full.")));
    };
    refuse_secrets(
        &request,
        "Secrets aren't filled in for a relative URL. Write the URL in full, or rely on cookies.",
    )?;
    let unreachable = format!("Couldn't reach {base}. Its server may be down.");
    fetch(Request { url: url.href(), ..request }, RequestCredentials::SameOrigin, unreachable).await
}

async fn directly(request: Request, about_keys: &str) -> Result<Response, HttpError> {
    let Some(origin) = world::origin(&request.url) else {
        return Err(Refused("A URL must start with http://, https:// or /, and have no user name.".into()));
    };
    refuse_secrets(&request, about_keys)?;
    let (own, mut unreachable) = (own(), format!("Couldn't reach {origin}. The server may be down"));
    if !own.is_empty() {
        unreachable += &format!(", or may not allow this page's origin, {own} (CORS)");
        if origin.ends_with(":11434") {
            unreachable += &format!(". Start Ollama with `OLLAMA_ORIGINS={own} ollama serve`");
        }
    }
    fetch(request, RequestCredentials::Omit, unreachable + ".").await
}

fn refuse_secrets(request: &Request, advice: &str) -> Result<(), HttpError> {
    match world::secrets::bindings(&request.url, &request.headers).first() {
        Some(secret) => Err(Refused(format!("No value is set for ${{{}}}. {advice}", secret.name))),
        None => Ok(()),
    }
}

/// What the proxy says of the response that it relays.
#[derive(Deserialize)]
struct Relayed {
    status: u16,
    headers: Vec<(String, String)>,
}

async fn through_proxy(request: Request, token: &str, server: &str) -> Result<Response, HttpError> {
    let Request { method, url, headers, body } = request;
    let head = json!({"method": method, "url": url, "headers": headers}).to_string();
    let mut headers = vec![("x-loopscope-request".into(), utf8_percent_encode(&head, NON_ALPHANUMERIC).to_string())];
    // Behind a reverse proxy that adds the token, this header may be the app's own login.
    headers.extend((!token.is_empty()).then(|| ("authorization".into(), format!("Bearer {token}"))));
    let request = Request { method: "POST".into(), url: format!("{server}api/proxy"), headers, body };
    let own = if server.is_empty() { own() } else { server.into() };
    let unreachable = format!("Couldn't reach {own}: `loopscope serve` seems to have stopped. Start it again.");
    let mut response = fetch(request, RequestCredentials::SameOrigin, unreachable).await?;

    let head = response.header("x-loopscope-response").filter(|_| response.status == 200);
    let relayed = head.and_then(|head| serde_json::from_str(&percent_decode_str(head).decode_utf8_lossy()).ok());
    if let Some(Relayed { status, headers }) = relayed {
        return Ok(Response { status, headers, body: response.body });
    }
    let body = response.bytes(PROXY_ERROR_BYTES).await?;
    let said: Value = serde_json::from_str(&String::from_utf8_lossy(&body)).unwrap_or_default();
    let status = response.status;
    let message = said["error"].as_str().map(String::from).unwrap_or_else(|| {
        format!("{own} answered {status}, and not as Loopscope's proxy. Open the link that `loopscope serve` prints.")
    });
    Err(if status == 502 { Network(message) } else { Refused(message) })
}

/// Cuts a request when dropped, unless its body has ended.
struct Abort(Option<AbortController>);

impl Drop for Abort {
    fn drop(&mut self) {
        self.0.iter().for_each(AbortController::abort);
    }
}

async fn fetch(request: Request, credentials: RequestCredentials, unreachable: String) -> Result<Response, HttpError> {
    let controller = AbortController::new().expect("a worker has AbortController");
    let sent = scope().fetch_with_request(&build(request, credentials, &controller)?);
    let abort = Abort(Some(controller));
    let response: web_sys::Response = JsFuture::from(sent).await.map_err(|_| Network(unreachable))?.unchecked_into();
    if response.type_() == ResponseType::Opaqueredirect {
        return Err(Refused("The server answered with a redirect, which isn't followed. Use the final URL.".into()));
    }
    let text = |pair: &Array, index| pair.get(index).as_string().unwrap_or_default();
    let headers = Array::from(&response.headers()).iter().map(Array::unchecked_from_js).collect::<Vec<Array>>();
    let headers = headers.iter().map(|pair| (text(pair, 0), text(pair, 1))).collect();
    let body = match response.body() {
        Some(body) => futures::stream::try_unfold((body.get_reader().unchecked_into(), abort), read).boxed_local(),
        None => futures::stream::empty().boxed_local(),
    };
    Ok(Response { status: response.status(), headers, body })
}

type Reading = (ReadableStreamDefaultReader, Abort);

async fn read((reader, mut abort): Reading) -> Result<Option<(Vec<u8>, Reading)>, HttpError> {
    let broke = |error| Network(format!("The response broke off ({}).", describe(&error)));
    let piece: ReadableStreamReadResult = JsFuture::from(reader.read()).await.map_err(broke)?.unchecked_into();
    if piece.get_done() == Some(true) {
        abort.0 = None;
        return Ok(None);
    }
    Ok(Some((piece.get_value().unchecked_into::<Uint8Array>().to_vec(), (reader, abort))))
}

/// The browser's own errors quote the URL or the header, which may hold a key by now, so they aren't passed on.
fn build(
    request: Request,
    credentials: RequestCredentials,
    controller: &AbortController,
) -> Result<web_sys::Request, HttpError> {
    let Request { method, url, headers, body } = request;
    let (init, list) = (RequestInit::new(), Headers::new().expect("a worker has Headers"));
    for (name, value) in &headers {
        let invalid = |_| Refused(format!("The header {name} has a character that a browser can't send. Remove it."));
        list.append(name, value).map_err(invalid)?;
    }
    init.set_method(&method);
    init.set_headers(&list);
    init.set_credentials(credentials);
    init.set_redirect(RequestRedirect::Manual);
    init.set_signal(Some(&controller.signal()));
    if credentials == RequestCredentials::Omit {
        init.set_referrer_policy(ReferrerPolicy::NoReferrer);
    }
    // Only these are cached. On the others `no-store` would make Chromium repeat the CORS preflight on every turn.
    if matches!(method.as_str(), "GET" | "HEAD") {
        init.set_cache(RequestCache::NoStore);
    }
    // This is a view of our memory, which the `Request` copies before anything can move it.
    let mut body = body.into_bytes();
    init.set_body_opt_u8_slice(Some(&mut body[..]).filter(|bytes| !bytes.is_empty()));
    web_sys::Request::new_with_str_and_init(&url, &init)
        .map_err(|_| Refused(format!("A browser can't send this {method} request. Check its URL, method and body.")))
}
