//! The pages beside the debugger. They are parts of the workbench, and each stays as it was left.

use leptos::html::Div;
use leptos::prelude::*;
use protocol::{Command, EntryId, Query};
use wasm_bindgen::prelude::*;
use web_sys::{CustomEvent, CustomEventInit};

use crate::site::{Site, on_server, site};
use crate::step::Step;
use crate::{browser, side};

const PAGES: [&str; 3] = ["Debug", "Evaluate", "Health"];
/// The workbench is another wasm file, so it reaches the app by an event of the window.
const OPEN: &str = "loopscope-open";
const SELECT: &str = "loopscope-select";

/// Carries out an `Open` or an `Import`, and shows that conversation in the debugger.
pub fn show_on_canvas(command: &Command) {
    announce(OPEN, &serde_json::to_string(command).expect("commands are plain data"));
}

pub fn announce(event: &str, detail: &str) {
    let init = CustomEventInit::new();
    init.set_detail(&detail.into());
    let _ = CustomEvent::new_with_event_init_dict(event, &init).and_then(|event| window().dispatch_event(&event));
}

/// Selects the step of `entry`, once what was shown on the canvas has arrived.
pub fn show_step(entry: EntryId) {
    announce(SELECT, &entry.to_string());
}

/// Whether this is a public server's page without the token. To it, the server that runs its conversations admits no proxy.
pub fn is_visitor(site: Site) -> bool {
    on_server() && site.about.with(|about| !about.server && !about.agents.is_empty())
}

/// The page that is shown, by its index. The address names it.
pub fn page() -> RwSignal<usize> {
    let named = || {
        let name = browser::address().search_params().get("page").unwrap_or_default();
        PAGES.iter().position(|page| page.eq_ignore_ascii_case(&name)).unwrap_or(0)
    };
    let (site, page) = (site(), RwSignal::new(named()));
    Effect::new(move || {
        if is_visitor(site) {
            page.set(0);
            document().body().map(|body| body.set_attribute("data-visitor", ""));
        }
    });
    Effect::new(move || {
        let address = browser::address();
        match page.get() {
            0 => address.search_params().delete("page"),
            index => address.search_params().set("page", &PAGES[index].to_ascii_lowercase()),
        }
        browser::replace_address(&address);
    });
    window_event_listener_untyped(crate::workbench::evaluate::save::SAVED, move |_| page.set(1));
    window_event_listener_untyped(OPEN, move |event| {
        let json = event.unchecked_into::<CustomEvent>().detail().as_string().unwrap_or_default();
        site.foreign();
        site.session.problem.set(None);
        site.session.worker().map(|worker| worker.post_message(&json.into()));
        page.set(0);
    });
    window_event_listener_untyped(SELECT, move |event| {
        let entry = event.unchecked_into::<CustomEvent>().detail().as_string().and_then(|id| id.parse().ok());
        leptos::task::spawn_local(async move {
            let _ = site.session.ask_json(Query::Flush).await;
            site.session.selected.set(Step::of(&site.session.view.read_untracked(), entry.unwrap_or(0)));
        });
    });
    page
}

pub fn navigation(page: RwSignal<usize>) -> AnyView {
    view! { <nav aria-label="Pages">{crate::widgets::tabs("", &PAGES, page)}<a href="learn/">"Learn"</a></nav> }
        .into_any()
}

pub fn pages(page: RwSignal<usize>) -> Vec<AnyView> {
    let one = |index: usize| {
        let (parent, name) = (NodeRef::<Div>::new(), PAGES[index]);
        let visited = Memo::new(move |last| (page.get() == index).then_some(name).or(last.copied().flatten()));
        side::mount(parent, visited.into());
        view! { <div class="page" node_ref=parent role="main" aria-label=name hidden=move || page.get() != index></div> }
            .into_any()
    };
    (1..PAGES.len()).map(one).collect()
}
