//! What the page's address says.

use leptos::prelude::window;
use web_sys::UrlSearchParams;

use crate::browser::{self, Kept};

/// Whether conversations run on the server. `public/boot.js` then starts `remote.js` as the worker.
pub fn on_server() -> bool {
    browser::address().search_params().get("on").is_some_and(|place| place == "server")
}

/// Loads the page again, with its conversations on the server or in the tab.
pub fn run_on(place: &str) {
    let address = browser::address();
    address.search_params().set("on", place);
    let _ = window().location().assign(&address.href());
}

/// Clears the fragment from the address bar. Its token is kept for the tab, and its shared conversation returned.
pub fn take_fragment() -> Option<String> {
    let address = browser::address();
    let fields = UrlSearchParams::new_with_str(&address.hash().strip_prefix('#')?.replace('+', "%2B")).ok()?;
    if let Some(token) = fields.get("token").filter(|token| token.bytes().all(|byte| byte.is_ascii_graphic())) {
        Kept::ForTab.set("token", &token);
    }
    address.set_hash("");
    browser::replace_address(&address);
    fields.get("run")
}
