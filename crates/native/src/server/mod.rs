//! `loopscope serve`: the app, the agent files, the proxy, and conversations that run on the server.

mod agents;
mod api;
pub mod app;
mod caller;
pub mod catalog;
mod database;
mod draft;
mod guard;
mod orders;
mod proxy;
mod public;
mod rooms;
mod routes;
mod runs;
mod save;
pub mod secret;
mod start;
mod token;

use std::collections::HashSet;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, RwLock};
use std::time::{Duration, Instant};

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use catalog::{Catalog, Served};
use serde_json::{Value, json};
pub use start::{Options, serve};

/// How long the agent APIs go on with one reading of the folder.
const FRESH_FOR: Duration = Duration::from_millis(250);

/// What every route shares.
struct Site {
    token: String,
    allowed_origins: Vec<String>,
    catalog: Arc<Catalog>,
    /// The origins that the owner confirmed in the playground.
    confirmed: RwLock<HashSet<String>>,
    /// Where the server reaches itself.
    address: SocketAddr,
    public: Option<public::Public>,
    database: database::Database,
    keep_days: Option<u32>,
    rooms: rooms::Rooms,
    read_at: Mutex<Option<Instant>>,
}

impl Site {
    /// The agents, read again if that was a while ago, or if `wanted` isn't among them.
    async fn served(&self, wanted: Option<&str>) -> Arc<Served> {
        let latest = self.catalog.latest();
        let is_stale = {
            let mut read_at = self.read_at.lock().expect("no holder panics");
            read_at.take_if(|at| at.elapsed() > FRESH_FOR);
            let is_stale = read_at.is_none();
            read_at.get_or_insert_with(Instant::now);
            is_stale
        };
        let is_missing = wanted.is_some_and(|name| latest.agents.iter().all(|agent| agent.name != name));
        if is_stale || is_missing { self.catalog.refresh().await } else { latest }
    }

    /// The file of a served agent, as JSON.
    fn agent(&self, name: &str) -> Result<Value, Refusal> {
        let served = self.catalog.latest();
        let agent = served.agents.iter().find(|agent| agent.name == name);
        let loaded = agent.map_or(Err("It is no longer served."), |agent| agent.loaded().map_err(String::as_str));
        let broken = |why| Refusal(StatusCode::UNPROCESSABLE_ENTITY, format!("The agent {name} doesn't load. {why}"));
        loaded.map(|(_, checked)| checked.json.clone()).map_err(broken)
    }
}

/// A status with `{"error": message}`.
#[derive(Clone)]
struct Refusal(StatusCode, String);

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, Json(json!({"error": self.1}))).into_response()
    }
}

impl From<axum::extract::rejection::JsonRejection> for Refusal {
    fn from(rejection: axum::extract::rejection::JsonRejection) -> Self {
        Self(rejection.status(), rejection.body_text())
    }
}

/// `text` as one part of a URL.
pub fn encode(text: &str) -> String {
    use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
    utf8_percent_encode(text, RESERVED).to_string()
}
