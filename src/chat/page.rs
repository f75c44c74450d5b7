//! The chat's rows come in pages. One that is far from the screen is a box of plain text, which the browser doesn't lay
//! out, but can find and select.

use leptos::html::Div;
use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use web_sys::{IntersectionObserver, IntersectionObserverEntry, IntersectionObserverInit, Node};

use super::row;
use crate::follow::Follow;
use crate::session::session;

pub const PAGE_ROWS: usize = 24;
/// A guess at the height of a page that has never been drawn.
const PAGE_HEIGHT: f64 = 1200.0;

/// The pages from `latest` on are drawn wherever they are.
pub fn page(index: usize, rows: Memo<usize>, latest: Memo<usize>, follow: Follow) -> impl IntoView {
    let (element, near, height) = (NodeRef::<Div>::new(), RwSignal::new(false), StoredValue::new(PAGE_HEIGHT));
    Effect::new(move |_| {
        let crossed =
            Closure::<dyn Fn(Vec<IntersectionObserverEntry>)>::new(move |entries: Vec<IntersectionObserverEntry>| {
                // A hidden pane has no heights to learn from.
                if let Some(entry) = entries.last().filter(|entry| entry.bounding_client_rect().width() > 0.0) {
                    height.set_value(entry.bounding_client_rect().height());
                    near.set(entry.is_intersecting() || near.get_untracked() && is_selected(&entry.target()));
                }
            });
        let options = IntersectionObserverInit::new();
        options.set_root(Some(&follow.pane.get()?.into()));
        options.set_root_margin("400px");
        let observer = IntersectionObserver::new_with_options(crossed.as_ref().unchecked_ref(), &options).ok()?;
        observer.observe(&element.get()?.into());
        let kept = StoredValue::new_local((observer, crossed));
        on_cleanup(move || kept.with_value(|(observer, _)| observer.disconnect()));
        Some(())
    });
    let drawn = Memo::new(move |_| near.get() || index >= latest.get());
    let end = Memo::new(move |_| if drawn.get() { rows.get().min((index + 1) * PAGE_ROWS) } else { 0 });
    let kept_height = move || (!drawn.get()).then(|| format!("{}px", height.get_value().round() as i32));
    let session = session();
    let plain = move || {
        let view = session.view.read_untracked();
        let rows = view.rows.iter().skip(index * PAGE_ROWS).take(if drawn.get() { 0 } else { PAGE_ROWS });
        rows.filter_map(row::words).flat_map(|words| [words, "\n\n"]).collect::<String>()
    };
    view! {
        <div class="page" class:far=move || !drawn.get() node_ref=element style:height=kept_height>
            {plain}
            <For each=move || index * PAGE_ROWS..end.get() key=|index| *index children=row::row />
        </div>
    }
}

fn is_selected(page: &Node) -> bool {
    let selection = window().get_selection().ok().flatten().filter(|selection| !selection.is_collapsed());
    selection.is_some_and(|selection| selection.contains_node_with_allow_partial_containment(page, true) == Ok(true))
}
