//! The worker behind the Health page, started as `public/worker.js?health`. It reads the store once, and answers
//! questions about what it read. It runs no agent, so the debugger's own worker goes on undisturbed.

use std::collections::BTreeMap;
use std::rc::Rc;

use futures::{FutureExt, StreamExt};
use health::{Collector, Scan, Traces};
use protocol::health::{Export, Listing, Question, Run};
use protocol::{Command, Event, Query, Setup};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;
use world::{Http, Request, Store};

use crate::http::Fetch;
use crate::outbox::Outbox;
use crate::store::Indexed;
use crate::{Host, clock, describe, report_error, scope};

const LARGEST_ANSWER: usize = 512 << 20;

struct Health {
    store: Indexed,
    http: Fetch,
    runs: Vec<Run>,
    warnings: Vec<String>,
}

impl Host {
    /// Takes each [`Question`] as the input of a [`Query::Module`], and ignores other commands.
    pub fn health(setup: &str) -> Result<Self, JsValue> {
        std::panic::set_hook(Box::new(|panic| report_error(JsError::new(&panic.to_string()))));
        let Setup { token, server, origin, page, .. } = serde_json::from_str(setup).map_err(JsError::from)?;
        let http = Fetch { token, server, origin, embedded: page };
        let (outbox, (commands, mut asked)) = (Outbox::new()?, futures::channel::mpsc::unbounded());
        let (events, health) = (outbox.clone(), Health::read(http).map(Rc::new).shared());
        spawn_local(async move {
            while let Some(command) = asked.next().await {
                let Command::Ask(number, Query::Module(_, question)) = command else { continue };
                let (events, health) = (events.clone(), health.clone());
                spawn_local(async move {
                    let answer = match serde_json::from_str(&question.to_string()) {
                        Ok(question) => health.await.answer(question).await,
                        Err(error) => Err(error.to_string()),
                    };
                    events.push(Event::Answer(number, answer));
                });
            }
        });
        Ok(Self { commands, outbox })
    }
}

impl Health {
    async fn read(http: Fetch) -> Self {
        let mut health = Self { store: Indexed::open(), http, runs: Vec::new(), warnings: Vec::new() };
        let on_server = async {
            let Some(_) = &health.http.token else { return Ok(Scan::default()) };
            serde_json::from_str(&health.get("api/runs").await?).map_err(|error| error.to_string())
        };
        let (here, on_server) = futures::future::join(Scan::of(&health.store), on_server).await;
        health.add(here);
        health.add(on_server.map_err(|why| format!("The server's conversations are left out. {why}")));
        health
    }

    /// Asks the server itself, and not its proxy.
    async fn get(&self, route: &str) -> Result<String, String> {
        let url = web_sys::Url::new_with_base(route, &scope().location().href()).map_err(|error| describe(&error))?;
        let headers = vec![("authorization".into(), format!("Bearer {}", self.http.token.as_deref().unwrap_or("")))];
        let request = Request { method: "GET".into(), url: url.pathname(), headers, body: String::new() };
        let mut response = self.http.send(request).await.map_err(|error| error.message().to_owned())?;
        match (response.status, response.bytes(LARGEST_ANSWER).await.map_err(|error| error.message().to_owned())?) {
            (200, body) => String::from_utf8(body).map_err(|error| error.to_string()),
            (status, _) => Err(format!("The server answered {status}.")),
        }
    }

    fn add(&mut self, scan: Result<Scan, String>) {
        let Scan { runs, unreadable } = scan.map_err(|why| self.warnings.push(why)).unwrap_or_default();
        self.runs.extend(runs);
        if unreadable > 0 {
            self.warnings.push(format!("Conversations left out, as damaged or from a newer version: {unreadable}."));
        }
    }

    async fn answer(&self, question: Question) -> Result<String, String> {
        let json = match question {
            Question::Report(filter, east_minutes) => {
                let mut report = health::report(&self.runs, &filter, east_minutes);
                report.warnings.clone_from(&self.warnings);
                serde_json::to_string(&report)
            }
            Question::Runs(filter, pick, most) => {
                let runs = health::picked(&self.runs, &filter, &pick);
                serde_json::to_string(&Listing { count: runs.len(), runs: runs.into_iter().take(most).collect() })
            }
            Question::Traces(filter, pick, export) => {
                serde_json::to_string(&self.export(&health::picked(&self.runs, &filter, &pick), export).await?)
            }
        };
        json.map_err(|error| error.to_string())
    }

    async fn export(&self, runs: &[Run], Export { content, endpoint, headers }: Export) -> Result<String, String> {
        let collector = endpoint.map(|url| Collector::new(&url, &headers)).transpose()?;
        let (mut traces, mut starts) = (Traces::new("loopscope", content), BTreeMap::<_, Vec<u64>>::new());
        runs.iter().for_each(|run| starts.entry((&run.conversation, run.remote)).or_default().push(run.at));
        for ((id, remote), starts) in starts {
            let text = match remote {
                true => self.get(&format!("api/conversations/{id}")).await?,
                false => self.store.entries(id).await?.unwrap_or_default().0,
            };
            if !text.is_empty() {
                traces.add(id, &host::entries(&text)?, &|at| starts.contains(&at));
            }
        }
        match collector {
            Some(collector) => collector.send(&traces, &self.http, &clock::Timers).await,
            None => Ok(traces.file()),
        }
    }
}
