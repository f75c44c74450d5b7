//! The page's end of the Worker that runs evaluations.

use futures::channel::oneshot;
use leptos::prelude::*;
use protocol::Setup;
use protocol::evaluate::{News, Order, Results};
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;
use web_sys::{ErrorEvent, MessageEvent, Worker};

type Answer = Result<String, String>;

#[derive(Clone, Copy, Default)]
pub struct Engine {
    /// The latest thing that went wrong.
    pub problem: RwSignal<Option<String>>,
    /// The worker once it is started, or why it ended.
    link: StoredValue<Option<Result<Link, String>>, LocalStorage>,
}

struct Link {
    worker: Worker,
    open: Vec<(u32, oneshot::Sender<Answer>)>,
    asked: u32,
}

impl Drop for Link {
    fn drop(&mut self) {
        self.worker.set_onmessage(None);
        self.worker.terminate();
    }
}

impl Engine {
    /// Starts the worker, unless it has been. Runs that end are put into `results`.
    pub fn start(self, setup: &Setup, results: RwSignal<Results>) {
        if self.link.read_value().is_some() {
            return;
        }
        let worker = crate::browser::worker("evaluate");
        let hear = Closure::<dyn Fn(MessageEvent)>::new(move |message: MessageEvent| {
            match serde_json::from_str(&message.data().as_string().unwrap_or_default()) {
                Ok(News::Answer(number, answer)) => self.answer(number, answer),
                Ok(News::Judged(id, runs)) if id == results.read_untracked().id => {
                    results.update(|results| runs.into_iter().for_each(|(at, run)| results.runs[at] = Some(run)));
                }
                _ => {}
            }
        });
        let crash = Closure::<dyn Fn(web_sys::Event)>::new(move |event: web_sys::Event| {
            event.prevent_default();
            let why = event.dyn_ref().map_or_else(|| "its script didn't load".into(), ErrorEvent::message);
            let why = format!("The worker stopped ({why}). The finished runs are stored: reload the page, and resume.");
            self.link.set_value(Some(Err(why)));
        });
        worker.set_onmessage(Some(hear.into_js_value().unchecked_ref()));
        worker.set_onerror(Some(crash.into_js_value().unchecked_ref()));
        post(&worker, serde_json::to_string(setup));
        self.link.set_value(Some(Ok(Link { worker, open: Vec::new(), asked: 0 })));
    }

    pub async fn ask<T: DeserializeOwned>(self, order: Order) -> Result<T, String> {
        serde_json::from_str(&self.ask_json(order).await?).map_err(|error| error.to_string())
    }

    pub async fn ask_json(self, order: Order) -> Answer {
        let (sender, answer) = oneshot::channel();
        self.link.update_value(move |link| {
            if let Some(Ok(link)) = link {
                link.asked += 1;
                link.open.push((link.asked, sender));
                post(&link.worker, serde_json::to_string(&(link.asked, order)));
            }
        });
        match (answer.await, self.link.try_with_value(|link| link.as_ref()?.as_ref().err().cloned())) {
            // The page is gone, and its signals with it.
            (_, None) => std::future::pending().await,
            (Ok(answer), _) => answer,
            (Err(_), Some(why)) => Err(why.unwrap_or("The page hasn't loaded yet.".into())),
        }
    }

    fn answer(self, number: u32, answer: Answer) {
        if let Some(Ok(link)) = &mut *self.link.write_value()
            && let Some(index) = link.open.iter().position(|(open, _)| *open == number)
        {
            let _ = link.open.swap_remove(index).1.send(answer);
        }
    }
}

fn post(worker: &Worker, json: serde_json::Result<String>) {
    worker.post_message(&json.expect("orders are plain data").into()).expect("text can be posted");
}
