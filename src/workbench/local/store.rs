//! The models that this browser keeps, through `public/local-store.js`. It outlives the screen, and so does a download.

use std::cell::RefCell;
use std::sync::LazyLock;

use js_sys::{Array, Promise, Uint8Array};
use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{AbortController, AbortSignal, File};

use super::gguf::Arrival;

#[wasm_bindgen]
extern "C" {
    fn import(url: &str) -> Promise;

    type Files;
    #[wasm_bindgen(method, catch)]
    async fn models(this: &Files) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch)]
    async fn remove(this: &Files, name: &str) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch)]
    async fn save(this: &Files, name: &str, from: &JsValue, check: &JsValue, stop: AbortSignal) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch, js_name = requireEngine)]
    fn require_engine(this: &Files) -> Result<(), JsValue>;
}

/// The name and the size of a model.
pub type Model = (String, u64);

#[derive(Default)]
pub struct Store {
    /// `None` until they have been read; an error if this browser can't keep or run any.
    pub models: ArcRwSignal<Option<Result<Vec<Model>, String>>>,
    /// The model that is being stored.
    pub arriving: ArcRwSignal<Option<Model>>,
    /// How many of its bytes have come.
    pub received: ArcRwSignal<u64>,
    /// The style and the words of the latest outcome.
    pub said: ArcRwSignal<Option<(&'static str, String)>>,
}

pub static STORE: LazyLock<Store> = LazyLock::new(Store::default);

thread_local!(static STOP: RefCell<Option<AbortController>> = const { RefCell::new(None) });

async fn files() -> Result<Files, JsValue> {
    JsFuture::from(import("./local-store.js")).await.map(JsCast::unchecked_into)
}

impl Store {
    pub async fn read(&self) {
        let read = async {
            let files = files().await.map_err(|_| "This part couldn't be loaded. Check the connection, and reload.")?;
            files.require_engine().map_err(
                |_| "This browser lacks the 64-bit WebAssembly that a local model needs. Use a recent Chrome or Firefox.",
            )?;
            let models = files.models().await.map_err(|_| {
                "This page can't store a model. It needs HTTPS or localhost, and a window that may store site data."
            })?;
            let models = models.unchecked_into::<Array>().into_iter().map(File::unchecked_from_js);
            Ok(models.map(|file| (file.name(), file.size() as u64)).collect())
        };
        self.models.set(Some(read.await));
    }

    pub async fn remove(&self, name: &str) {
        self.said.set(Some(match async { files().await?.remove(name).await }.await {
            Ok(()) => ("good", format!("Deleted {name}.")),
            Err(error) => ("bad", format!("{name} wasn't deleted. {}", explain(error))),
        }));
        self.read().await;
    }

    /// Stores `source`, a file or a URL. False if it didn't.
    pub async fn add(&'static self, (name, bytes): Model, source: JsValue) -> bool {
        if self.arriving.read_untracked().is_some() {
            self.said.set(Some(("bad", "One file is stored at a time. Wait for this one, or cancel it.".into())));
            return false;
        }
        let mut arrival = Arrival { expected: bytes, received: 0 };
        let check = Closure::<dyn FnMut(Option<Uint8Array>) -> Result<(), JsValue>>::new(move |piece| {
            let Some::<Uint8Array>(piece) = piece else { return Ok(arrival.end()?) };
            arrival.piece(&piece.subarray(0, 4).to_vec(), piece.length().into())?;
            self.received.set(arrival.received);
            Ok(())
        });
        // JavaScript owns it, as a piece may still come after a cancellation.
        let (check, stop) = (check.into_js_value(), AbortController::new().expect("a page has AbortController"));
        STOP.set(Some(stop.clone()));
        self.said.set(None);
        self.received.set(0);
        self.arriving.set(Some((name.clone(), bytes)));
        let saved = async { files().await?.save(&name, &source, &check, stop.signal()).await }.await;
        self.read().await;
        self.arriving.set(None);
        self.said.set(Some(match saved.clone() {
            Ok(()) => ("good", format!("{name} is stored in this browser.")),
            Err(_) if stop.signal().aborted() => ("dim", format!("Cancelled. Nothing of {name} was kept.")),
            Err(error) => ("bad", format!("{name} wasn't stored. {}", explain(error))),
        }));
        saved.is_ok()
    }

    pub fn cancel(&self) {
        STOP.take().iter().for_each(AbortController::abort);
    }
}

fn explain(error: JsValue) -> String {
    error.as_string().unwrap_or_else(|| {
        let error = error.unchecked_into::<js_sys::Error>();
        match String::from(error.name()).as_str() {
            "QuotaExceededError" => "There is no room: delete a model, free disk space, or leave private mode.".into(),
            _ => format!("It failed ({}). Try again.", String::from(error.message())),
        }
    })
}
