//! The playground. It knows only `protocol`: the loop runs in a worker, and this draws its events.
//!
//! It is built from `src/bin`: [`app`] loads with the page, [`workbench`] when one of its tabs is opened,
//! [`element`] in other sites' pages, and [`learn`] on the pages of the course.

mod agents;
mod app;
mod browser;
mod canvas;
mod chat;
mod debugger;
mod dialogs;
mod element;
mod embedded;
mod follow;
mod format;
mod inspector;
mod learn;
mod link;
mod notices;
mod pages;
mod proxy;
mod session;
mod side;
mod site;
mod step;
mod widgets;
mod workbench;

pub use app::app;
pub use element::{Outside, element};
pub use learn::{LearnGlue, learn};
pub use pages::show_on_canvas;
pub use side::Glue;
pub use workbench::workbench;
