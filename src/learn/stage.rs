//! What a lesson shows of its run: the canvas or its list form, the loop's code, the prompt and the inspector.

use leptos::html::Div;
use leptos::prelude::*;
use lesson::CODE;
use lesson::words::t;
use protocol::text::clip;

use super::authors::{self, Author, Piece};
use super::player::{Player, Prompt};
use crate::app::Pane;
use crate::canvas::Canvas;
use crate::inspector::{Inspector, ReadOnly};
use crate::widgets::{line, live, long_text, tabs};

pub fn stage(player: Player) -> AnyView {
    let compares = player.part.read_value().messages.iter().skip(1).any(|message| message.starts.is_some());
    // A phone has no room for the canvas's four columns.
    let as_list =
        compares || window().inner_width().ok().and_then(|width| width.as_f64()).is_some_and(|width| width < 620.0);
    let (form, side, pane) = (RwSignal::new(usize::from(as_list)), RwSignal::new(0), RwSignal::new(0));
    provide_context(Pane(pane));
    provide_context(ReadOnly);
    // A click on a node opens the inspector.
    Effect::new(move || side.set(usize::from(pane.get() > 0)));
    let forms: &[_] = match compares {
        true => t(&["Canvas", "Side by side"], &["画布", "并排对比"]),
        false => t(&["Canvas", "List"], &["画布", "列表"]),
    };
    let is_empty = move || player.conversations.read().iter().all(|view| view.rows.is_empty());
    let run = live(move || match form.get() {
        0 => vec![view! { <div class="stage" lang="en"><Canvas /></div> }.into_any()],
        _ => vec![scrolling(t("What happened", "运行过程"), live(move || vec![columns(player)]), player)],
    });
    let detail = live(move || match side.get() {
        0 => vec![scrolling(t("Prompt", "提示词"), live(move || prompt(&player.prompt.read())), player)],
        _ => vec![view! { <div class="inspecting" lang="en"><Inspector /></div> }.into_any()],
    });
    view! {
        <section class="run" aria-label=t("The run", "运行")>
            {tabs("", forms, form)}
            {run}
            <p class="start" hidden=move || !is_empty()>{t("Press Step, and each step of the loop appears here.", "按“单步”，循环的每一步都会显示在这里。")}</p>
            {code(player)}
        </section>
        <div class="detail">{tabs("", t(&["Prompt", "Inspector"], &["提示词", "检查器"]), side)}{detail}</div>
    }
    .into_any()
}

/// A pane that shows its end after each step.
fn scrolling(label: &'static str, content: AnyView, player: Player) -> AnyView {
    let pane = NodeRef::<Div>::new();
    Effect::new(move |_| {
        player.prompt.track();
        let pane = pane.get()?;
        let is_for_one =
            player.conversations.read_untracked().len() < 2 || pane.query_selector(".columns").ok()?.is_none();
        is_for_one.then(|| request_animation_frame(move || pane.set_scroll_top(pane.scroll_height())))
    });
    view! { <div class="scrolls" role="region" aria-label=label tabindex="0" node_ref=pane>{content}</div> }.into_any()
}

fn code(player: Player) -> AnyView {
    let one = |(index, (code, step)): (usize, (&'static str, &'static str))| {
        let is_next = move || (player.next.read().line() == index).then_some("step");
        view! { <li aria-current=is_next>{code}<i>{(!step.is_empty()).then(|| format!("  # {step}"))}</i></li> }
    };
    let title = t("The loop, in short. ▶ marks where it is.", "简化的循环代码，▶ 标出当前位置。");
    view! { <figure class="loop" tabindex="0"><figcaption>{title}</figcaption><ol>{CODE.into_iter().enumerate().map(one).collect_view()}</ol></figure> }
        .into_any()
}

fn columns(player: Player) -> AnyView {
    let all = player.conversations.read();
    let column = |(index, view): (usize, &protocol::View)| {
        let title = (all.len() > 1).then(|| {
            let name = view.agent.file["description"].as_str().unwrap_or(&view.agent.name);
            let answer =
                view.end().map(|_| line("answer", format!("{}{}", t("Answer: ", "回答："), clip(view.answer(), 200))));
            view! { <h2>{format!("{}. {name}", index + 1)}</h2>{answer} }
        });
        view! { <div>{title}{list(&authors::of_log(view), usize::MAX)}</div> }
    };
    view! { <div class="columns">{all.iter().enumerate().map(column).collect_view()}</div> }.into_any()
}

fn prompt(Prompt { pieces, old, coming }: &Prompt) -> Vec<AnyView> {
    let about = t("The model reads all of this each time it is called.", "模型每次被调用，都会读完这里的全部内容。");
    let mut all = vec![line("size", about), list(pieces, *old)];
    if !coming.is_empty() {
        let title = t("Not in the prompt yet", "尚未进入提示词");
        all.push(view! { <div class="coming"><h2>{title}</h2>{list(coming, usize::MAX)}</div> }.into_any());
    }
    all
}

/// The latest piece of text, for screen readers, and for a screen too narrow to show the stage beside the buttons.
pub fn latest(player: Player) -> AnyView {
    let piece = Memo::new(move |_| authors::of_log(player.conversations.read().last()?).pop());
    let shown = live(move || vec![list(piece.get().as_slice(), usize::MAX)]);
    view! { <div class="latest" aria-live="polite">{shown}</div> }.into_any()
}

/// Pieces after the first `old` are marked as new.
fn list(pieces: &[Piece], old: usize) -> AnyView {
    let one = |(index, piece): (usize, &Piece)| {
        let (tone, name) = match piece.author {
            Author::User => ("you", t("User", "用户")),
            Author::Model => ("plan", t("Model", "模型")),
            Author::Tool => ("observe", t("Tool", "工具")),
            Author::Program => ("reflect", t("Program", "程序")),
        };
        let tags = [
            (piece.played, t("played by you", "由你扮演")),
            (piece.author == Author::Model && !piece.played, t("scripted", "脚本")),
            (index >= old, t("new", "新增")),
        ];
        let tags = tags.into_iter().filter(|(is, _)| *is).map(|(_, tag)| view! { " "<span class="tag">{tag}</span> });
        view! {
            <li class=format!("piece {tone}") class:cut=piece.cut class:new={index >= old}>
                <div><b>{name}</b>{tags.collect_view()}" "<small>{piece.note.clone()}</small></div>
                {long_text("", piece.text.clone())}
            </li>
        }
    };
    view! { <ol class="pieces">{pieces.iter().enumerate().map(one).collect_view()}</ol> }.into_any()
}
