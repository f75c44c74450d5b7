//! Bars, as elements, so that each is a button with a name.

use leptos::prelude::*;
use protocol::health::{Pick, Report, Sums};

use super::Health;
use crate::browser;
use crate::widgets::{card, line};

/// A colour's class, and a size.
pub type Piece = (&'static str, f64);

/// The space keeps its last word apart from the next text, for a screen reader or voice control.
pub fn text(class: &'static str, text: impl Into<String>) -> AnyView {
    view! { <span class=class>{text.into() + " "}</span> }.into_any()
}

pub fn group(class: &'static str, children: Vec<AnyView>) -> AnyView {
    view! { <div class=class>{children}</div> }.into_any()
}

/// Pieces end to end, on a scale of `whole`.
pub fn bar(pieces: &[Piece], whole: f64) -> AnyView {
    let piece = |&(class, size): &Piece| {
        let share = (size / whole * 1000.0) as u32;
        view! { <u class=class style:flex-basis=format!("{}.{}%", share / 10, share % 10)></u> }
    };
    view! { <span class="bar">{pieces.iter().filter(|piece| piece.1 > 0.0).map(piece).collect_view()}</span> }
        .into_any()
}

pub fn legend(keys: &[(&'static str, &'static str)]) -> AnyView {
    group("legend", keys.iter().map(|(class, name)| text(class, *name)).collect())
}

/// A card of rows, or of why there are none.
pub fn rows(title: &str, note: &str, rows: Vec<AnyView>, none: &str) -> AnyView {
    card("", title, note, if rows.is_empty() { line("dim none", none) } else { group("rows", rows) })
}

/// A chart with a column for each period.
pub struct Columns {
    pub title: &'static str,
    pub keys: Vec<(&'static str, &'static str)>,
    /// A size for each key.
    pub sizes: fn(&Sums) -> Vec<f64>,
    /// The top of the scale, where it isn't the tallest column.
    pub top: fn(f64) -> f64,
    pub unit: fn(f64) -> String,
    /// A column in words.
    pub about: fn(&Sums) -> String,
}

impl Columns {
    pub fn draw(self, health: Health, report: &Report) -> AnyView {
        let tallest = report.periods.iter().map(|sums| (self.sizes)(sums).iter().sum()).fold(0.0, f64::max);
        let (top, start) = ((self.top)(tallest), |index: usize| report.start + index as u64 * report.period_ms);
        let column = |(index, sums): (usize, &Sums)| {
            let pieces: Vec<_> = self.keys.iter().map(|key| key.0).zip((self.sizes)(sums)).collect();
            let (from, pick) = (browser::date(start(index)), Pick::Between(start(index), start(index + 1)));
            let heading = format!("Runs from {from} until {}", browser::date(start(index + 1)));
            let about = format!("From {from}: {}", if sums.runs > 0 { (self.about)(sums) } else { "no runs".into() });
            health.lead("column", (sums.runs > 0).then_some(pick), heading, about, vec![bar(&pieces, top)])
        };
        let scale = group("scale", vec![text("", (self.unit)(top)), text("", (self.unit)(0.0))]);
        let columns = group("columns", report.periods.iter().enumerate().map(column).collect());
        let times = [0, report.periods.len()].map(|index| text("", browser::date(start(index))));
        let plot = group("plot", vec![scale, columns, group("times", times.into()), legend(&self.keys)]);
        let period = match report.period_ms / 60_000 {
            minutes @ ..60 => format!("{minutes} min"),
            minutes @ ..1440 => format!("{} h", minutes / 60),
            minutes => crate::format::plural(minutes / 1440, "day"),
        };
        card("", self.title, format!("{period} a column"), plot)
    }
}
