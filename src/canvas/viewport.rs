//! Pan and zoom. The canvas is a pane that scrolls, so the browser does the panning, and does it off this thread.

use leptos::prelude::*;
use web_sys::{PointerEvent, WheelEvent};

use super::layout::{Place, WIDTH};
use crate::follow::Follow;

/// The height of the column headings, which cover the top of the pane.
pub const HEADINGS: f64 = 44.0;
const ZOOMS: (f64, f64) = (0.2, 2.0);
/// Below this, text is too small to read, so a narrow pane scrolls sideways instead.
const SMALLEST_UNASKED: f64 = 0.6;
/// How far a pointer moves before a click becomes a drag.
const DRAG: i32 = 4;

#[derive(Clone, Copy)]
pub struct Viewport {
    pub follow: Follow,
    pub scroll_top: RwSignal<f64>,
    /// `None` fits the width.
    chosen: RwSignal<Option<f64>>,
    /// Where the pointer was last, and whether it is dragging yet.
    grip: StoredValue<Option<(i32, i32, bool)>>,
}

impl Viewport {
    pub fn new() -> Self {
        let (scroll_top, chosen, grip) = Default::default();
        Self { follow: Follow::new(), scroll_top, chosen, grip }
    }

    /// A whole percentage, as it is drawn. Over a long run the least difference would move the rows out of view.
    pub fn zoom(self) -> f64 {
        (self.chosen.get().unwrap_or_else(|| self.width_zoom().max(SMALLEST_UNASKED)) * 100.0 + 1e-6).floor() / 100.0
    }

    pub fn scrolled(self) {
        self.follow.scrolled();
        self.scroll_top.set(self.follow.pane.get_untracked().map_or(0, |pane| pane.scroll_top()).into());
    }

    /// Shows as much of `height` as is still legible as shapes.
    pub fn fit(self, height: f64) {
        let zoom = (self.follow.size.get_untracked().1 - HEADINGS) / height;
        self.chosen.set(Some(zoom.min(untrack(|| self.width_zoom())).max(ZOOMS.0)));
        self.follow.resume();
    }

    pub fn reset(self) {
        self.chosen.set(None);
        self.follow.resume();
    }

    /// Zooms about a point of the pane, or about its middle.
    pub fn zoom_by(self, factor: f64, about: Option<(f64, f64)>) {
        let Some(pane) = self.follow.pane.get_untracked() else { return };
        let ((width, height), old) = (self.follow.size.get_untracked(), untrack(|| self.zoom()));
        let (x, y) = about.unwrap_or((width / 2.0, height / 2.0));
        // A pinch comes in steps of less than a percent, which must add up.
        self.chosen.update(|chosen| *chosen = Some((chosen.unwrap_or(old) * factor).clamp(ZOOMS.0, ZOOMS.1)));
        let new = untrack(|| self.zoom());
        let left = (f64::from(pane.scroll_left()) + x) * new / old - x;
        let top = (f64::from(pane.scroll_top()) + y - HEADINGS) * new / old - y + HEADINGS;
        self.scroll_top.set(top);
        // The pane can scroll that far only once it has its new size.
        request_animation_frame(move || pane.scroll_to_with_x_and_y(left, top));
    }

    /// A pinch on a touchpad comes as a wheel with Ctrl.
    pub fn wheel(self, event: &WheelEvent) {
        let Some(pane) = self.follow.pane.get_untracked().filter(|_| event.ctrl_key() || event.meta_key()) else {
            return;
        };
        event.prevent_default();
        let edge = pane.get_bounding_client_rect();
        let about = (f64::from(event.client_x()) - edge.left(), f64::from(event.client_y()) - edge.top());
        self.zoom_by((-event.delta_y().clamp(-40.0, 40.0) / 200.0).exp(), Some(about));
    }

    /// A finger scrolls the pane by itself.
    pub fn press(self, event: &PointerEvent) {
        let by_mouse = event.pointer_type() == "mouse" && event.button() == 0;
        self.grip.set_value(by_mouse.then(|| (event.client_x(), event.client_y(), false)));
    }

    pub fn drag(self, event: &PointerEvent) {
        let grip = self.grip.get_value().filter(|_| event.buttons() == 1);
        let (Some((x, y, dragging)), Some(pane)) = (grip, self.follow.pane.get_untracked()) else { return };
        let (dx, dy) = (x - event.client_x(), y - event.client_y());
        if dragging || dx.abs() + dy.abs() > DRAG {
            // With the pointer captured, letting go clicks no node.
            let _ = pane.set_pointer_capture(event.pointer_id());
            pane.scroll_by_with_x_and_y(dx.into(), dy.into());
            self.grip.set_value(Some((event.client_x(), event.client_y(), true)));
        }
    }

    /// Scrolls just far enough to show a node of the row at `top`.
    pub fn reveal(self, top: i32, place: Place) {
        let Some(pane) = self.follow.pane.get_untracked() else { return };
        let ((width, height), zoom) = (self.follow.size.get_untracked(), untrack(|| self.zoom()));
        let nearest = |now: i32, start: i32, length: i32, room: f64| {
            f64::from(now).max(f64::from(start + length + 16) * zoom - room).min(f64::from(start - 16) * zoom)
        };
        let y = nearest(pane.scroll_top(), top + place.y, place.height, height - HEADINGS);
        pane.scroll_to_with_x_and_y(nearest(pane.scroll_left(), place.x, place.width, width), y);
        self.scrolled();
    }

    fn width_zoom(self) -> f64 {
        (self.follow.size.get().0 / f64::from(WIDTH)).min(1.0)
    }
}
