//! The site's lessons, and what every Learn page shares.

use futures::future::join_all;
use gloo_net::http::Request;
use leptos::prelude::*;
use leptos::task::spawn_local;
use protocol::Query;
use serde_json::Value;
use wasm_bindgen::prelude::*;

use super::progress::Progress;
use crate::dialogs::share_link;
use crate::session::Session;

#[wasm_bindgen]
extern "C" {
    /// What `public/learn-boot.js` does for the Learn pages.
    #[derive(Clone)]
    pub type LearnGlue;

    /// The site's address, with its last slash.
    #[wasm_bindgen(method, getter)]
    fn root(this: &LearnGlue) -> String;

    #[wasm_bindgen(method, catch, js_name = keepOffline)]
    async fn keep_offline(this: &LearnGlue, lessons: Vec<String>, modules: Vec<String>) -> Result<(), JsValue>;
}

/// A lesson's name, and what the `yaml` module made of its file.
pub type Source = (String, Result<Value, String>);

#[derive(Clone, Copy)]
pub struct Course {
    pub session: Session,
    pub sources: RwSignal<Option<Result<Vec<Source>, String>>>,
    pub progress: RwSignal<Progress>,
    /// Whether the pages are kept for offline use, once that is known.
    pub offline: RwSignal<Option<bool>>,
    /// The address has changed.
    pub visit: Trigger,
    root: StoredValue<String>,
}

pub fn course() -> Course {
    expect_context()
}

async fn get(url: &str) -> Result<String, String> {
    crate::proxy::read(url, Request::get(url).send().await).await
}

fn encoded(name: &str) -> String {
    js_sys::encode_uri_component(name).into()
}

impl Course {
    pub fn load(session: Session, glue: LearnGlue) -> Self {
        let (progress, root) = (RwSignal::new(Progress::kept().unwrap_or_default()), StoredValue::new(glue.root()));
        let course = Self {
            session,
            sources: Default::default(),
            progress,
            offline: Default::default(),
            visit: Trigger::new(),
            root,
        };
        spawn_local(async move {
            let names = get("lessons/index.json").await.and_then(|text| {
                serde_json::from_str::<Vec<String>>(&text)
                    .map_err(|error| format!("lessons/index.json can't be read: {error}"))
            });
            let names = match names {
                Ok(names) => names,
                Err(why) => return course.sources.set(Some(Err(why))),
            };
            let urls: Vec<_> = names.iter().map(|name| format!("lessons/{}.yaml", encoded(name))).collect();
            let texts = join_all(urls.iter().map(|url| get(url))).await;
            let calculates = texts.iter().flatten().any(|text| text.contains("calculator"));
            let loaded = urls.into_iter().zip(&texts).filter(|(_, text)| text.is_ok()).map(|(url, _)| url).collect();
            let parsed = join_all(texts.into_iter().map(|text| async move { course.parse(text?).await })).await;
            course.sources.set(Some(Ok(names.into_iter().zip(parsed).collect())));
            let kept = glue.keep_offline(loaded, calculates.then(|| "calculator".into()).into_iter().collect()).await;
            course.offline.set(Some(kept.is_ok()));
        });
        course
    }

    pub async fn parse(self, text: String) -> Result<Value, String> {
        lesson::fits(&text)?;
        self.session.ask(Query::Module("yaml".into(), text.into())).await
    }

    /// Where the lesson `name` is, or with none the list of them.
    pub fn address(self, name: &str) -> String {
        format!("{}learn/{}", *self.root.read_value(), encoded(name))
    }

    /// A link that holds `text` in its fragment, under `key`.
    pub async fn packed(self, key: &str, text: &str) -> Option<String> {
        let link = share_link::pack_for(&self.address(""), text).await?;
        Some(link.replacen("#run=", &format!("#{key}="), 1))
    }

    /// A link that opens the conversation `file` in the playground.
    pub async fn in_playground(self, file: &str) -> Option<String> {
        share_link::pack_for(&self.root.get_value(), file).await
    }

    pub fn go(self, address: &str) {
        let _ = window().history().and_then(|history| history.push_state_with_url(&JsValue::NULL, "", Some(address)));
        self.visit.notify();
    }
}

/// Shows what `draw` makes of the outcome of `work`, which is dropped if the view is.
pub fn awaited<T: Send + Sync + 'static>(
    work: impl Future<Output = Result<T, String>> + 'static,
    draw: impl Fn(&T) -> AnyView + Send + Sync + 'static,
) -> AnyView {
    let (outcome, (work, task)) = (RwSignal::new(None), futures::future::abortable(work));
    on_cleanup(move || task.abort());
    spawn_local(async move { _ = outcome.try_set(work.await.ok()) });
    crate::widgets::live(move || match &*outcome.read() {
        None => vec![],
        Some(Err(why)) => vec![super::contents::failed(why)],
        Some(Ok(value)) => vec![untrack(|| draw(value))],
    })
}
