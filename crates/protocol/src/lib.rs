//! Entries, commands and events, and the fold of events into a [`View`]: all that a front end knows.

mod awaited;
mod call;
mod command;
mod context;
mod entry;
pub mod evaluate;
mod event;
pub mod figures;
mod files;
pub mod health;
mod memory;
mod planning;
mod query;
pub mod remote;
mod reply;
mod report;
mod row;
pub mod surrogates;
pub mod text;
mod totals;
mod view;

pub use awaited::Awaited;
pub use call::*;
pub use command::*;
pub use context::*;
pub use entry::*;
pub use event::*;
pub use files::*;
pub use memory::*;
pub use planning::protocol_of;
pub use query::*;
pub use reply::*;
pub use report::*;
pub use row::*;
pub use totals::*;
pub use view::*;

/// Lets serde leave out a field that has its default value.
pub fn unset<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
