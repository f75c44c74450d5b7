//! Two branches or conversations side by side.

use leptos::prelude::*;
use protocol::{Compared, Comparison, Query, Side, Stored, Totals};

use crate::format;
use crate::session::session;
use crate::widgets::{asked, button, card, line, live, scroll_stop, select};

/// How many steps a click adds.
const PAGE: usize = 20;

pub fn compare() -> AnyView {
    asked(Query::History(String::new()), |stored: &Vec<Stored>| {
        let (names, sides, current) = choices(stored);
        if sides.len() < 2 {
            return vec![line(
                "dim",
                "There is nothing to compare yet. Select a step and fork it, or hold another conversation.",
            )];
        }
        let (left, right) = (RwSignal::new(usize::from(current == 0)), RwSignal::new(current));
        let pickers =
            view! { <div class="sides">{select("Left", names.clone(), left)}{select("Right", names, right)}</div> };
        let query = move || Query::Compare(sides[left.get()].clone(), sides[right.get()].clone());
        vec![pickers.into_any(), live(move || vec![asked(query(), comparison)])]
    })
}

/// The name and side of each choice, and the index of the branch on screen.
fn choices(stored: &[Stored]) -> (Vec<String>, Vec<Side>, usize) {
    let session = session();
    let (tree, view) = (session.tree.get(), session.view.read());
    let mut choices = Vec::new();
    for branch in &tree.branches {
        let leaf = view.leaf.filter(|_| branch.current).unwrap_or(branch.leaf);
        choices.push((format!("Branch {}: {}", branch.number, branch.label), Side::Leaf(leaf)));
    }
    let only = view.leaf.filter(|_| choices.is_empty() && !view.rows.is_empty());
    choices.extend(only.map(|leaf| ("This conversation".into(), Side::Leaf(leaf))));
    let open = session.opened.get().unwrap_or_default().id;
    let others = stored.iter().filter(|stored| stored.id != open);
    choices
        .extend(others.map(|stored| (format!("{}: {}", stored.agent, stored.title), Side::Stored(stored.id.clone()))));
    let (names, sides) = choices.into_iter().unzip();
    (names, sides, tree.branches.iter().position(|branch| branch.current).unwrap_or(0))
}

fn comparison(Comparison { totals, same, steps, more }: &Comparison) -> Vec<AnyView> {
    let same = match (format::plural(*same as u64, "step"), steps.len()) {
        (same, 0) => format!("They don't differ in any of their {same}."),
        (same, _) => format!("The same for {same}. The first difference:"),
    };
    let (steps, shown) = (steps.clone(), RwSignal::new(PAGE));
    let list = live(move || {
        let pair = |(index, pair): (usize, &[Option<Compared>; 2])| {
            view! { <div class="sides" class:first={index == 0}>{pair.each_ref().map(side)}</div> }.into_any()
        };
        let more = (steps.len() > shown.get()).then(|| button("Show more", "fold", move || *shown.write() += PAGE));
        steps.iter().take(shown.get()).enumerate().map(pair).chain(more).collect()
    });
    let mut parts =
        vec![view! { <div class="sides">{totals.each_ref().map(sums)}</div> }.into_any(), line("dim", same), list];
    parts.extend(
        (*more > 0).then(|| line("dim", format!("{} more aren't shown.", format::plural(*more as u64, "step")))),
    );
    parts
}

fn sums(totals: &Totals) -> AnyView {
    line("sums", format::totals(totals))
}

fn side(step: &Option<Compared>) -> AnyView {
    let Some(Compared { title, pieces }) = step else { return line("dim", "No such step") };
    let piece = |(text, differs): &(String, bool)| match differs {
        true => view! { <mark>{text.clone()}</mark> }.into_any(),
        false => text.clone().into_any(),
    };
    let stop = scroll_stop(&pieces.iter().map(|(text, _)| text.as_str()).collect::<String>());
    let text = view! { <div class="text code short" tabindex=stop>{pieces.iter().map(piece).collect_view()}</div> };
    card("", title, "", text.into_any())
}
