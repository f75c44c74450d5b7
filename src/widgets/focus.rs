//! Keeps the keyboard's place when a button that was pressed goes away.

use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use web_sys::{HtmlElement, Node};

/// A key that is held down must not go on to delete or approve something.
const CONTROLS: &str = ":is(button, input, select, textarea):not(.danger, .ask *)";
/// How long a button may take to go, as some wait for the worker.
const FRAMES: u32 = 60;

#[wasm_bindgen]
extern "C" {
    /// A document or a shadow root.
    type Root;

    #[wasm_bindgen(method, js_name = querySelectorAll)]
    fn all(this: &Root, selectors: &str) -> JsValue;
}

/// If `button` goes, gives the focus to the first control from where it was.
pub fn pass_on(button: Node) {
    let trail = std::iter::successors(Some(button.clone()), |node| node.previous_sibling().or(node.parent_node()));
    watch(trail.map(|node| (node.contains(Some(&button)), node)).collect(), FRAMES);
}

/// `trail` is the button and the nodes before it, each with whether it held the button.
fn watch(trail: Vec<(bool, Node)>, frames: u32) {
    request_animation_frame(move || match trail.iter().position(|(_, node)| node.is_connected()) {
        Some(0) if frames > 0 => watch(trail, frames - 1),
        Some(at @ 1..) => _ = focus_after(&trail[at].1, trail[at].0, at == 1),
        _ => {}
    });
}

/// `or_itself` is for a row that has lost its last button: Leptos draws the new ones in the elements that stay.
fn focus_after(node: &Node, or_within: bool, or_itself: bool) -> Option<()> {
    for control in js_sys::Array::from(&node.get_root_node().unchecked_into::<Root>().all(CONTROLS)) {
        let control: Node = control.unchecked_into();
        if document().active_element()? != *document().body()? {
            break;
        }
        let follows = node.compare_document_position(&control) & Node::DOCUMENT_POSITION_FOLLOWING != 0;
        if (follows && (or_within || !node.contains(Some(&control)))) || (or_itself && control == *node) {
            // One that is hidden or disabled doesn't take it.
            control.unchecked_into::<HtmlElement>().focus().ok()?;
        }
    }
    Some(())
}
