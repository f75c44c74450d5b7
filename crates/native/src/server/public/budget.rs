//! The daily budget. The most that a model call can cost is reserved before it is sent, and what the service then says
//! it didn't use is given back. So a call that is abandoned, or whose server is killed, stays counted in full.

use std::cell::RefCell;
use std::rc::Rc;
use std::str::FromStr;
use std::sync::Mutex;

use async_trait::async_trait;
use futures::StreamExt;
use protocol::Usage;
use providers::{Endpoint, Price};
use serde::Deserialize;
use serde::de::IgnoredAny;
use world::{Http, HttpError, Request, Response};

use crate::machine::Machine;
use crate::server::Refusal;
use crate::server::database::Database;

pub const SPENT: &str = "Today's budget for this agent is used up. Try again later.";
/// A token is at least a byte of the request, but services add some of their own to explain the tools.
const HIDDEN_TOKENS: u64 = 1024;
/// Embeddings have no listed price, so they are counted at this one.
const EMBEDDINGS: Price = Price { input: 0.2, output: 0.0, cached: None, cache_write: None };
const TWO_DAYS_MS: i64 = 2 * 86_400_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Budget {
    MicroDollars(i64),
    Tokens(i64),
}

impl FromStr for Budget {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().to_lowercase();
        let amount = |number: &str, scale: f64| {
            let amount = number.trim().parse().ok().map(|amount: f64| (amount * scale).round());
            amount.filter(|amount| (1.0..1e15).contains(amount)).map(|amount| amount as i64)
        };
        let dollars = text.strip_suffix("usd").or(text.strip_prefix('$')).and_then(|number| amount(number, 1e6));
        let tokens = text.strip_suffix("tokens").and_then(|number| amount(number, 1.0));
        let advice = "give an amount above 0 with its unit, such as 5usd, 0.50usd or 2000000tokens";
        dollars.map(Self::MicroDollars).or(tokens.map(Self::Tokens)).ok_or(advice)
    }
}

impl Budget {
    /// The name of today's counter, and its limit.
    pub fn today(self) -> (String, i64) {
        let day = chrono::Utc::now().date_naive();
        match self {
            Self::MicroDollars(limit) => (format!("micro-usd:{day}"), limit),
            Self::Tokens(limit) => (format!("tokens:{day}"), limit),
        }
    }

    fn measure(self, usage: Usage, price: Price) -> i64 {
        let amount = match self {
            Self::MicroDollars(_) => (price.of(&usage) * 1e6).ceil(),
            Self::Tokens(_) => usage.input as f64 + usage.output as f64,
        };
        amount.min(1e15) as i64
    }
}

/// A model that a published agent calls.
#[derive(Clone)]
pub struct Tariff {
    pub url: String,
    pub endpoint: Endpoint,
    pub price: Price,
    pub reply_tokens: u32,
}

/// Sends a request to a model only if the budget covers it.
pub struct Metered {
    http: Rc<dyn Http>,
    database: Database,
    budget: Budget,
    tariffs: Vec<Tariff>,
}

#[derive(Default, Deserialize)]
struct Peek {
    model: Option<String>,
    stream: Option<IgnoredAny>,
}

impl Metered {
    pub fn new(http: Rc<dyn Http>, database: Database, budget: Budget, tariffs: Vec<Tariff>) -> Self {
        Self { http, database, budget, tariffs }
    }

    /// The most that `request` can cost, and its model. `None` if it is a tool's.
    fn estimate(&self, request: &Request) -> Result<Option<(i64, Option<Tariff>)>, HttpError> {
        let Peek { model, stream } = serde_json::from_str(&request.body).unwrap_or_default();
        let input = request.body.len() as u64;
        let most = |tariff: &Tariff| {
            let (input, output) = (input + HIDDEN_TOKENS, tariff.reply_tokens.max(16).into());
            let [fresh, written] = [0, input].map(|cache_written| Usage { input, output, cached: 0, cache_written });
            self.budget.measure(fresh, tariff.price).max(self.budget.measure(written, tariff.price))
        };
        // Gemini has the model's name in the URL.
        let is_named = |tariff: &&Tariff| model.as_ref().is_none_or(|name| *name == tariff.endpoint.settings.name);
        let tariff = self.tariffs.iter().filter(|it| it.url == request.url).filter(is_named).max_by_key(|it| most(it));
        let path = request.url.split('?').next().unwrap_or_default();
        match tariff {
            Some(tariff) => Ok(Some((most(tariff), Some(tariff.clone())))),
            None if model.is_some() && (path.ends_with("/embeddings") || path.ends_with("/api/embed")) => {
                Ok(Some((self.budget.measure(Usage { input, ..Usage::default() }, EMBEDDINGS), None)))
            }
            None if model.is_some() && stream.is_some() || path.ends_with(":streamGenerateContent") => {
                Err(HttpError::Refused("A visitor's conversation can call only the models of its agent file.".into()))
            }
            None => Ok(None),
        }
    }
}

#[async_trait(?Send)]
impl Http for Metered {
    async fn send(&self, request: Request) -> Result<Response, HttpError> {
        let Some((reserved, tariff)) = self.estimate(&request)? else { return self.http.send(request).await };
        let ((counter, limit), database) = (self.budget.today(), self.database.clone());
        let taken = database.take(&counter, reserved, limit, TWO_DAYS_MS).await;
        if !taken.map_err(|trouble| HttpError::Network(Refusal::from(trouble).1))? {
            warn_once(counter);
            return Err(HttpError::Refused(SPENT.into()));
        }
        let mut response = self.http.send(request).await;
        match (&mut response, tariff) {
            // A request that timed out or broke off may still be billed, even behind a gateway's 502 or 504.
            (Ok(Response { status: 300..=499 | 503 | 529, .. }) | Err(HttpError::Refused(_)), _) => {
                let _ = database.adjust(&counter, -reserved).await;
            }
            (Ok(Response { body, .. }), Some(tariff)) => {
                let mut bill = Bill { database, budget: self.budget, counter, reserved, tariff, reply: Vec::new() };
                let chunks = std::mem::replace(body, futures::stream::empty().boxed_local());
                *body = chunks.inspect(move |chunk| bill.note(chunk.as_deref().unwrap_or_default())).boxed_local();
            }
            _ => {}
        }
        response
    }
}

/// Tells the owner when a day's `counter` first turns a call away.
fn warn_once(counter: String) {
    static LAST: Mutex<String> = Mutex::new(String::new());
    if std::mem::replace(&mut *LAST.lock().expect("no holder panics"), counter.clone()) != counter {
        crate::terminal::note(
            "warning: Visitors are being turned away: what is left of --daily-budget doesn't cover a model call. \
             It starts again at 00:00 UTC.",
        );
    }
}

/// Settles a reservation when the reply's stream is dropped.
struct Bill {
    database: Database,
    budget: Budget,
    counter: String,
    reserved: i64,
    tariff: Tariff,
    reply: Vec<u8>,
}

impl Bill {
    fn note(&mut self, chunk: &[u8]) {
        self.reply.extend(chunk);
    }
}

impl Drop for Bill {
    fn drop(&mut self) {
        let recording = Rc::new(Recording(std::mem::take(&mut self.reply).into()));
        let model = providers::connect(self.tariff.endpoint.clone(), None, recording, Rc::new(Machine));
        let Self { budget, reserved, .. } = *self;
        let (database, counter, price) = (self.database.clone(), self.counter.clone(), self.tariff.price);
        tokio::task::spawn_local(async move {
            let usage = agent::ask(&*model, &agent::Context::default()).await.ok().and_then(|reply| reply.usage);
            // Some services send zeros when they don't count.
            if let Some(usage) = usage.filter(|usage| usage.input > 0) {
                let _ = database.adjust(&counter, budget.measure(usage, price) - reserved).await;
            }
        });
    }
}

/// Plays a reply again, so that its counts are read as the provider's own code reads them.
struct Recording(RefCell<Vec<u8>>);

#[async_trait(?Send)]
impl Http for Recording {
    async fn send(&self, _: Request) -> Result<Response, HttpError> {
        Ok(Response::whole(200, "text/event-stream", self.0.take()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_budget_needs_a_unit_and_an_amount() {
        assert_eq!(["$0.50", "0.5 USD"].map(str::parse), [Ok(Budget::MicroDollars(500_000)); 2]);
        assert_eq!("2000000tokens".parse(), Ok(Budget::Tokens(2_000_000)));
        for text in ["5", "0usd", "-1usd", "NaNusd", "infusd", "1e30tokens", "1,5usd", "usd", ""] {
            assert!(text.parse::<Budget>().is_err(), "{text}");
        }
    }
}
