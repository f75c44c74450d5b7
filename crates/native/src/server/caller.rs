//! Who a request is from, and what they may do with conversations.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{ConnectInfo, FromRequestParts};
use axum::http::StatusCode;
use axum::http::request::Parts;
use protocol::{Command, Event, Query};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::database::Conversation;
use super::public::{Public, redact};
use super::rooms::{Order, gone};
use super::{Refusal, Site, secret, token};
use crate::terminal;

/// The holder of every conversation that was begun with the token.
pub const OWNER: &str = "owner";
const OWNERS_BODY: usize = 32 << 20;
/// AG-UI sends the whole history each time, and a page tool's result may be long.
const VISITORS_BODY: usize = 512 << 10;
const BODY_PATIENCE: Duration = Duration::from_secs(30);
const SHORTEST_KEY: usize = 16;

#[derive(Clone)]
pub struct Caller {
    pub site: Arc<Site>,
    /// A visitor's network address, hashed. `None` for the owner.
    pub address: Option<String>,
    /// The secret by which a visitor is known again.
    pub key: Option<String>,
}

impl FromRequestParts<Arc<Site>> for Caller {
    type Rejection = Refusal;

    async fn from_request_parts(request: &mut Parts, site: &Arc<Site>) -> Result<Self, Refusal> {
        let mut caller = Self { site: site.clone(), address: None, key: None };
        match &site.public {
            _ if token::is_in(&request.headers, site) => {}
            Some(public) if token::given(&request.headers).is_none() => {
                caller.address = Some(secret::hash(&network(request, public.proxies)));
                let key = request.headers.get("x-loopscope-visitor").and_then(|key| key.to_str().ok());
                caller.identify(key.map(String::from))?;
            }
            _ => return Err(token::missing()),
        }
        Ok(caller)
    }
}

/// A client can write anything at the start of `X-Forwarded-For`, so only what our own proxies added is believed.
fn network(request: &Parts, proxies: usize) -> Option<IpAddr> {
    let peer = request.extensions.get::<ConnectInfo<SocketAddr>>().map(|peer| peer.ip());
    let lines = request.headers.get_all("x-forwarded-for").into_iter();
    let hops = lines.flat_map(|line| line.as_bytes().split(|byte| *byte == b','));
    let hop = proxies.checked_sub(1).and_then(|nearer| str::from_utf8(hops.rev().nth(nearer)?.trim_ascii()).ok());
    let forwarded = hop.and_then(|hop| hop.parse().or_else(|_| hop.parse().map(|it: SocketAddr| it.ip())).ok());
    Some(match forwarded.or(peer)?.to_canonical() {
        // One subscriber has a whole /64.
        IpAddr::V6(address) => IpAddr::V6((address.to_bits() >> 64 << 64).into()),
        address => address,
    })
}

pub fn bad(why: impl Into<String>) -> Refusal {
    Refusal(StatusCode::BAD_REQUEST, why.into())
}

pub fn owners_only() -> Refusal {
    Refusal(StatusCode::FORBIDDEN, "Only the server's owner can do that. Visitors can chat, approve and stop.".into())
}

impl Caller {
    /// The limits that hold for them. The owner has none.
    pub fn limits(&self) -> Option<&Public> {
        self.address.as_ref().and(self.site.public.as_ref())
    }

    pub fn identify(&mut self, key: Option<String>) -> Result<(), Refusal> {
        if self.address.is_some() && key.as_ref().is_some_and(|key| key.len() < SHORTEST_KEY) {
            return Err(bad(format!("A visitor's key is a random secret of {SHORTEST_KEY} characters or more.")));
        }
        self.key = key.or(self.key.take());
        Ok(())
    }

    pub fn holder(&self) -> String {
        self.address.as_ref().map_or(OWNER.into(), |_| format!("visitor-{}", secret::hash(&self.key)))
    }

    pub fn largest_request(&self) -> usize {
        self.limits().map_or(OWNERS_BODY, |limits| VISITORS_BODY.max(limits.bytes * 8))
    }

    /// Counts a request that makes work against a visitor's rate.
    pub async fn count(&self) -> Result<(), Refusal> {
        let Some((limits, address)) = self.limits().zip(self.address.as_ref()) else { return Ok(()) };
        limits.count_request(&self.site.database, address).await
    }

    /// The JSON of a request, which should be like `shape`.
    pub async fn read<T: DeserializeOwned>(&self, body: axum::body::Body, shape: &str) -> Result<T, Refusal> {
        let limit = self.largest_request();
        let bytes = tokio::time::timeout(BODY_PATIENCE, axum::body::to_bytes(body, limit)).await;
        let bytes = bytes.map_err(|_| Refusal(StatusCode::REQUEST_TIMEOUT, "The request came too slowly.".into()))?;
        let too_large = format!("The request broke off, or is over the limit of {} kB.", limit >> 10);
        let bytes = bytes.map_err(|_| Refusal(StatusCode::PAYLOAD_TOO_LARGE, too_large))?;
        self.count().await?;
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        serde_json::from_slice(json).map_err(|error| bad(format!("The body must be JSON like {shape}: {error}.")))
    }

    /// The name and file of an agent that they may use. With no name, it is the first.
    pub async fn agent(&self, name: Option<&str>) -> Result<(String, Value), Refusal> {
        let may_use = |name: &str| self.limits().is_none_or(|limits| limits.publishes(name));
        let served = self.site.served(name.filter(|_| self.address.is_none())).await;
        let names: Vec<_> = served.agents.iter().map(|agent| agent.name.as_str()).filter(|it| may_use(it)).collect();
        let Some(found) = names.iter().find(|known| name.is_none_or(|name| name == **known)) else {
            let name = protocol::text::clip(name.unwrap_or_default(), 100);
            let why = format!("There is no agent called `{name}` here. These are served: {}.", names.join(", "));
            return Err(Refusal(StatusCode::NOT_FOUND, why));
        };
        Ok((found.to_string(), self.site.agent(found).map_err(|refusal| self.told(refusal))?))
    }

    /// A conversation of theirs that isn't stored yet.
    pub fn begin(&self, agent: String) -> Conversation {
        let person = if self.address.is_some() { self.holder() } else { host::LOCAL_USER.into() };
        Conversation { id: secret::random(), holder: self.holder(), person, agent, ..Conversation::default() }
    }

    /// The owner can open any conversation. To a visitor, another's doesn't exist.
    pub async fn find(&self, id: &str) -> Result<Conversation, Refusal> {
        let is_theirs = |it: &Conversation| {
            self.limits().is_none_or(|limits| it.holder == self.holder() && limits.publishes(&it.agent))
        };
        let mut found = self.site.database.find(id).await?.filter(is_theirs).ok_or_else(gone)?;
        // AG-UI stores a copy of the file with the client's tools in it, which mustn't outlast a change to the file.
        if found.holder != OWNER {
            found.start.source.clear();
        }
        Ok(found)
    }

    /// An order of `commands`, if they may give each of them.
    pub fn order(&self, commands: Vec<Command>) -> Result<Order, Refusal> {
        let mut works = false;
        for (command, limits) in commands.iter().filter_map(|command| Some((command, self.limits()?))) {
            match command {
                Command::Send(input) => limits.check_input(input)?,
                Command::Continue | Command::Allow(_, None) | Command::Deny(_) | Command::Answer(_) => {}
                Command::Abort | Command::Reply(..) => continue,
                Command::Ask(_, Query::Entry(_) | Query::Agent | Query::Flush) => continue,
                _ => return Err(owners_only()),
            }
            works = true;
        }
        Ok(Order { commands, visitor: self.address.clone().filter(|_| works), ..Order::default() })
    }

    pub fn shown(&self, events: Vec<Event>) -> Vec<Event> {
        if self.address.is_some() { events.into_iter().filter_map(redact::event).collect() } else { events }
    }

    /// What is wrong with an agent quotes its file, so a visitor isn't told.
    pub fn told(&self, Refusal(status, why): Refusal) -> Refusal {
        if self.address.is_some() && (status == StatusCode::UNPROCESSABLE_ENTITY || why.contains("agent can't run")) {
            terminal::note(&format!("warning: A visitor's agent can't run. {why}"));
            return Refusal(StatusCode::SERVICE_UNAVAILABLE, "This agent can't run now. Try again later.".into());
        }
        Refusal(status, why)
    }
}
