//! The last hop of every request: secrets go in here, and are scrubbed from what comes back.

use std::collections::BTreeSet;
use std::error::Error;
use std::net::IpAddr;
use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Body, Client, ClientBuilder, Method, Url};
use world::HttpError::Refused;
use world::secrets::{Scrubber, Vault, bindings, scrubbed};
use world::{HttpError, Request, Response};

const METHODS: [&str; 7] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];
/// These describe one connection, not the message. `host` could also steer a secret to another site at that address.
const PER_HOP: [&str; 8] =
    ["host", "connection", "keep-alive", "content-length", "transfer-encoding", "upgrade", "te", "expect"];
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

/// Plain HTTP on this machine goes through no system proxy, and doesn't wait for certificates to load.
/// Node and uvicorn close an idle connection after five seconds, and a request sent just then would be lost.
static LOCAL: LazyLock<Result<Client, String>> =
    LazyLock::new(|| client(|it| it.no_proxy().tls_certs_only([]).pool_idle_timeout(Duration::from_secs(4))));
static REMOTE: LazyLock<Result<Client, String>> = LazyLock::new(|| client(|it| it));

fn client(adjust: fn(ClientBuilder) -> ClientBuilder) -> Result<Client, String> {
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but the other provider is slow to build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let builder = Client::builder().redirect(reqwest::redirect::Policy::none()).connect_timeout(CONNECT_TIMEOUT);
    let builder = adjust(builder.user_agent(concat!("loopscope/", env!("CARGO_PKG_VERSION"))));
    builder.build().map_err(|error| format!("Can't set up HTTPS: {}. Check the system's certificates.", cause(&error)))
}

/// A URL's origin in the one spelling that is compared and connected to, and the rest as it was written.
pub fn split_origin(url: &str) -> Result<(String, &str), String> {
    let split = world::origin(url)
        .and_then(|written| Some((Url::parse(written).ok()?.origin().ascii_serialization(), &url[written.len()..])));
    split.ok_or_else(|| "A URL must start with http:// or https://, and have a host and no user name.".into())
}

/// Whether `host`, as a URL spells it, is this machine.
pub fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

/// A scrubbed response whose body can cross threads.
pub struct Relayed {
    /// The HTTP status.
    pub status: u16,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    /// In chunks cut anywhere.
    pub body: BoxStream<'static, Result<Vec<u8>, HttpError>>,
}

/// Sends `head` with `body`, filling in the secrets that `vault` has bound to its origin. If one is missing,
/// the error ends with `advice`.
pub async fn send(mut head: Request, body: Body, vault: &Vault, advice: &str) -> Result<Relayed, HttpError> {
    let (origin, rest) = split_origin(&head.url).map_err(Refused)?;
    if providers::local::serves(&head.url) {
        return Err(Refused(providers::local::ELSEWHERE.into()));
    }
    head.url = format!("{origin}{rest}");
    vault.fill_all(&mut head, advice)?;
    let request = build(head, body).map_err(Refused)?;
    let local = request.url().scheme() == "http" && request.url().host_str().is_some_and(is_loopback);
    let client = (if local { &LOCAL } else { &REMOTE }).as_ref().map_err(|why| Refused(why.clone()))?;

    let scrubber = vault.scrubber();
    let response = execute(client, request, &origin).await.map_err(|error| {
        let why = scrubber.text(&cause(&error.without_url()));
        HttpError::Network(format!(
            "Couldn't reach {origin} ({why}). Check the address, and that its server is running."
        ))
    })?;
    if response.headers().get("content-encoding").is_some_and(|encoding| encoding != "identity") {
        return Err(Refused(format!("{origin} compressed its response unasked, so it can't be checked for secrets.")));
    }
    let (status, headers) = (response.status().as_u16(), relayed_headers(response.headers(), &scrubber));
    let broke = |error: reqwest::Error| {
        HttpError::Network(format!("The response broke off ({}).", cause(&error.without_url())))
    };
    let body = scrubbed(response.bytes_stream().map_ok(Vec::from).map_err(broke), scrubber).boxed();
    Ok(Relayed { status, headers, body })
}

/// llama.cpp closes a connection just after a stream that it said it would keep, so a quick next request is lost. Only
/// there is a request sent again: anywhere else it might be a write that has taken effect.
async fn execute(client: &Client, request: reqwest::Request, origin: &str) -> reqwest::Result<reqwest::Response> {
    static LLAMA_ORIGINS: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let llamas = || LLAMA_ORIGINS.lock().expect("no holder panics");
    let spare = if llamas().contains(origin) { request.try_clone() } else { None };
    let response = match (client.execute(request).await, spare) {
        (Err(error), Some(spare)) if !error.is_connect() => client.execute(spare).await?,
        (sent, _) => sent?,
    };
    if response.headers().get("server").is_some_and(|server| server == "llama.cpp") {
        llamas().insert(origin.into());
    }
    Ok(response)
}

/// Its errors quote no URL and no value, which hold secrets by now.
fn build(head: Request, body: Body) -> Result<reqwest::Request, String> {
    let method = Method::from_bytes(head.method.as_bytes()).ok().filter(|method| METHODS.contains(&method.as_str()));
    let method = method.ok_or_else(|| format!("The method must be one of {}.", METHODS.join(", ")))?;
    let url = Url::parse(&head.url).map_err(|error| format!("The URL can't be read: {error}."))?;
    let mut request = reqwest::Request::new(method, url);
    for (name, value) in head.headers {
        let invalid = || format!("The header {name} has a character that can't be sent. Remove it.");
        let (Ok(name), Ok(value)) = (HeaderName::try_from(&name), HeaderValue::try_from(value)) else {
            return Err(invalid());
        };
        if !PER_HOP.contains(&name.as_str()) {
            request.headers_mut().try_append(name, value).map_err(|_| "The request has too many headers.")?;
        }
    }
    request.headers_mut().insert("accept-encoding", HeaderValue::from_static("identity"));
    // Some servers refuse a POST that has no length, and others a GET that has one.
    if body.as_bytes().is_some_and(<[u8]>::is_empty) && matches!(request.method().as_str(), "POST" | "PUT" | "PATCH") {
        request.headers_mut().insert("content-length", HeaderValue::from(0));
    }
    *request.body_mut() = Some(body);
    Ok(request)
}

fn relayed_headers(headers: &HeaderMap, scrubber: &Scrubber) -> Vec<(String, String)> {
    let kept = headers.iter().filter(|(name, _)| *name != "set-cookie" && !PER_HOP.contains(&name.as_str()));
    kept.map(|(name, value)| (name.to_string(), scrubber.text(&String::from_utf8_lossy(value.as_bytes())))).collect()
}

/// The innermost reason for `error`, which is the one that people can act on.
pub fn cause(error: &(dyn Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), cause)
}

/// An [`Http`](world::Http) that reaches any origin.
#[derive(Default)]
pub struct Network(Vault);

impl Network {
    /// Each `${NAME}` in `heads` is read from the environment, and will be filled in only at that origin and place.
    pub fn with_secrets_of(heads: &[Request]) -> Self {
        let mut vault = Vault::default();
        for head in heads {
            let Ok((origin, rest)) = split_origin(&head.url) else { continue };
            for binding in bindings(&format!("{origin}{rest}"), &head.headers) {
                if let Some(value) = std::env::var(&binding.name).ok().filter(|value| !value.trim().is_empty()) {
                    vault.bind(binding, value.trim().into());
                }
            }
        }
        Self(vault)
    }
}

#[async_trait(?Send)]
impl world::Http for Network {
    async fn send(&self, mut request: Request) -> Result<Response, HttpError> {
        let body = std::mem::take(&mut request.body).into();
        let advice = "Set it in the environment, and give the request to `Network::with_secrets_of`.";
        let Relayed { status, headers, body } = send(request, body, &self.0, advice).await?;
        Ok(Response { status, headers, body })
    }
}
