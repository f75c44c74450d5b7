//! The browser's own services.

use std::time::Duration;

use leptos::prelude::{document, request_animation_frame, set_timeout, window};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, File, HtmlAnchorElement, Storage, Url, Worker, WorkerOptions, WorkerType};

/// How long a setting is kept. A browser may refuse either, and then nothing is.
#[derive(Clone, Copy)]
pub enum Kept {
    ForTab,
    ForGood,
}

impl Kept {
    pub fn get(self, key: &str) -> Option<String> {
        self.storage()?.get_item(&format!("loopscope.{key}")).ok()?
    }

    pub fn set(self, key: &str, value: &str) {
        self.storage().and_then(|storage| storage.set_item(&format!("loopscope.{key}"), value).ok());
    }

    fn storage(self) -> Option<Storage> {
        match self {
            Self::ForTab => window().session_storage().ok()?,
            Self::ForGood => window().local_storage().ok()?,
        }
    }
}

/// Calls `then` once the next frame is drawn, in a task apart from any frame's layout.
pub fn after_frame(then: impl FnOnce() + 'static) {
    request_animation_frame(move || set_timeout(then, Duration::ZERO));
}

pub fn address() -> Url {
    Url::new(&window().location().href().unwrap_or_default()).expect("a page has a URL")
}

/// Changes the address bar, with no new entry in the history.
pub fn replace_address(url: &Url) {
    let _ =
        window().history().and_then(|history| history.replace_state_with_url(&JsValue::NULL, "", Some(&url.href())));
}

pub fn focus(element: Option<web_sys::Element>) -> Option<()> {
    element?.unchecked_into::<web_sys::HtmlElement>().focus().ok()
}

/// Starts the export `job` of the full worker, in a Worker of its own.
pub fn worker(job: &str) -> Worker {
    let options = WorkerOptions::new();
    options.set_type(WorkerType::Module);
    Worker::new_with_options(&format!("worker.js?{job}"), &options).expect("the page has started this script before")
}

pub async fn copy(text: &str) -> Result<(), String> {
    const REFUSED: &str = "The browser didn't allow copying. Select the text and copy it by hand.";
    let clipboard = window().is_secure_context().then(|| window().navigator().clipboard()).ok_or(REFUSED)?;
    JsFuture::from(clipboard.write_text(text)).await.map(drop).map_err(|_| REFUSED.into())
}

pub fn blob(bytes: &[u8]) -> Blob {
    Blob::new_with_u8_array_sequence(&js_sys::Array::of1(&js_sys::Uint8Array::from(bytes))).expect("bytes make a blob")
}

pub fn download(name: &str, text: &str) {
    let url = Url::create_object_url_with_blob(&blob(text.as_bytes())).expect("a blob has a URL");
    let anchor: HtmlAnchorElement = document().create_element("a").expect("a is an element").unchecked_into();
    anchor.set_href(&url);
    anchor.set_download(name);
    anchor.click();
    let _ = Url::revoke_object_url(&url);
}

async fn buffer(blob: &Blob) -> Result<JsValue, String> {
    JsFuture::from(blob.array_buffer()).await.map_err(|_| "The file couldn't be read.".into())
}

pub async fn bytes(blob: &Blob) -> Result<Vec<u8>, String> {
    Ok(js_sys::Uint8Array::new(&buffer(blob).await?).to_vec())
}

fn within(file: &File, megabytes: u32) -> Result<&File, String> {
    let fits = file.size() <= f64::from(megabytes << 20);
    fits.then_some(file).ok_or_else(|| format!("{} is over the limit of {megabytes} MB.", file.name()))
}

/// The text of a file of up to `megabytes`.
pub async fn text(file: &File, megabytes: u32) -> Result<String, String> {
    let bytes = bytes(within(file, megabytes)?).await?;
    String::from_utf8(bytes).map_err(|_| format!("{} isn't UTF-8 text. Save it as UTF-8.", file.name()))
}

/// Gives `worker` the bytes of a file of up to `megabytes`, which the page then needn't read.
pub async fn transfer(file: &File, megabytes: u32, worker: &Worker) -> Result<(), String> {
    let buffer = buffer(within(file, megabytes)?).await?;
    worker.post_message_with_transfer(&buffer, &js_sys::Array::of1(&buffer)).expect("a buffer can be posted");
    Ok(())
}

/// Such as `1/4/2027, 10:58:48 AM`, in the user's own convention.
pub fn date(at: u64) -> String {
    js_sys::Date::new(&(at as f64).into()).to_locale_string("default", &JsValue::UNDEFINED).into()
}
