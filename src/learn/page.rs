//! A lesson: its text and controls, beside the stage.

use leptos::prelude::*;
use leptos::task::spawn_local;
use lesson::words::t;
use lesson::{Lesson, Next};
use protocol::{Query, Shared};
use serde_json::Value;

use super::checkpoint::{self, Record};
use super::course::{Course, awaited, course};
use super::player::{self, Guess, Player};
use super::{focus, link, moves, prose, results, stage};
use crate::browser;
use crate::dialogs::share_link;
use crate::widgets::{button, copy_button, live, row};

/// The site's lesson called `name`.
pub fn named(name: String) -> AnyView {
    let course = course();
    let sources = course.sources.read();
    let mut from_here = sources.iter().flatten().flatten().skip_while(|(known, _)| *known != name);
    let Some((_, parsed)) = from_here.next().cloned() else {
        return super::contents::failed(&t(
            format!("There is no lesson called {name}."),
            format!("没有名为 {name} 的课程。"),
        ));
    };
    let following = from_here.next().map(|(name, _)| name.clone());
    let label = name.clone();
    let load = async move { async { checked(course, &parsed?).await }.await.map_err(|why| format!("{label}: {why}")) };
    awaited(load, move |lesson| page(name.clone(), lesson.clone(), following.clone()))
}

/// A lesson that came in a link.
pub fn shared(packed: String) -> AnyView {
    let course = course();
    let load = async move {
        let damaged =
            |_| t("This link is damaged or was cut short. Ask for it again.", "链接已损坏或不完整，请重新索取。");
        let parsed = course.parse(share_link::unpack(&packed).await.map_err(damaged)?).await?;
        // Its title in every language, so that progress outlasts a correction.
        Ok((format!("link {}", parsed["value"]["title"]), checked(course, &parsed).await?))
    };
    awaited(load, |(name, lesson)| page(name.clone(), lesson.clone(), None))
}

/// The lesson, once the host has accepted each of its agents.
async fn checked(course: Course, parsed: &Value) -> Result<Lesson, String> {
    let (session, lesson) = (course.session, Lesson::read(parsed)?);
    for agent in &lesson.agents {
        player::open(session, agent.source()).await;
        if let Some(problem) = session.problem.get_untracked() {
            session.problem.set(None);
            let given: Value = session.ask(Query::Module("yaml".into(), agent.source().into())).await?;
            return Err(agent.place(&problem, &given, parsed));
        }
    }
    Ok(lesson)
}

fn page(name: String, lesson: Lesson, following: Option<String>) -> AnyView {
    let (course, count) = (course(), lesson.parts.len());
    document().set_title(&format!("{} · Loopscope", lesson.title));
    let first_open = (0..count).find(|part| !course.progress.read().passed(&name, *part));
    // Setting it starts the part again, also to the same value.
    let part = RwSignal::new(first_open.unwrap_or(0));
    let (lesson, name) = (StoredValue::new(lesson), StoredValue::new(name));
    let go = move |to: usize| part.set(to);
    let following = StoredValue::new(following);
    live(move || {
        let record = Record { course, lesson, name, part: part.get() };
        // A view within a view is made anew, so nothing of the last attempt stays unfolded or scrolled.
        vec![live(move || vec![untrack(|| attempt(record, following.get_value(), go))])]
    })
}

/// `go` starts a part.
fn attempt(record: Record, following: Option<String>, go: impl Fn(usize) + Copy + Send + Sync + 'static) -> AnyView {
    let Record { course, lesson, part, .. } = record;
    let player = Player::start(lesson, part);
    let onward = move || match &following {
        _ if part + 1 < lesson.read_value().parts.len() => {
            button(t("Next part", "下一部分"), "go", move || go(part + 1))
        }
        Some(name) => link(name, t("Next lesson", "下一课").into(), "go"),
        None => link("", t("All lessons", "全部课程").into(), "go"),
    };
    let (title, text) = (lesson.read_value().title.clone(), prose(&player.part.read_value().text));
    view! {
        <main class="lesson">
            <div class="guide">
                <div class="told stack">
                    {super::heading(title)}
                    {(lesson.read_value().parts.len() > 1).then(|| parts(record, go))}
                    {text}
                    <div id="turn" class="stack" tabindex="-1">{moves::moves(player, record)}</div>
                    {checkpoint::checkpoint(player, record, Box::new(onward), move || go(part))}
                    {results::folded()}
                    {more(player, course)}
                </div>
                {controls(player, move || go(part))}
            </div>
            {stage::stage(player)}
        </main>
    }
    .into_any()
}

fn parts(record: Record, go: impl Fn(usize) + Copy + Send + 'static) -> AnyView {
    let one = |index: usize| {
        let mark =
            move || if record.course.progress.read().passed(&record.name.read_value(), index) { " ✓" } else { "" };
        view! {
            <button type="button" aria-current=(index == record.part).then_some("step") on:click=move |_| go(index)>
                {t(format!("Part {}", index + 1), format!("第 {} 部分", index + 1))}{mark}
            </button>
        }
    };
    let all: Vec<_> = (0..record.lesson.read_value().parts.len()).map(one).collect();
    view! { <div class="parts row wrap">{all}</div> }.into_any()
}

fn controls(player: Player, again: impl Fn() + 'static) -> AnyView {
    // The buttons stay pressable, so that they keep the keyboard and can point to what is needed first.
    let press = move |all: bool| {
        let next = player.next.get_untracked();
        match player.guess.get_untracked() {
            _ if player.busy.get_untracked() => {}
            _ if !next.is_step() => focus(if matches!(next, Next::Over(_)) { "checkpoint" } else { "turn" }),
            Guess::Asked => player.guess.set(Guess::Reminded),
            guess => {
                player.guess.set(if guess == Guess::Reminded { Guess::Skipped } else { guess });
                player.step(all);
            }
        }
    };
    let said = move || match player.guess.get() {
        Guess::Asked => t("Your turn: predict the next step, above.", "轮到你了：请在上方预测下一步。").into(),
        Guess::Reminded => {
            t("Choose a prediction first, or press Step again to skip it.", "请先选择一个预测；再按一次“单步”则跳过。")
                .into()
        }
        _ => player.next.read().words(&player.part.read_value()),
    };
    let is_ready =
        move || player.next.read().is_step() && !matches!(player.guess.get(), Guess::Asked | Guess::Reminded);
    let busy = move || player.busy.get().to_string();
    let is_over = Memo::new(move |_| matches!(*player.next.read(), Next::Over(_)));
    let run = (!player.part.read_value().as_user).then(|| {
        let title = t("Take every step until you are needed", "连续运行，直到需要你操作");
        view! { <button type="button" title=title class:over=is_over aria-disabled=busy on:click=move |_| press(true)>{t("Run", "连续运行")}</button> }
    });
    view! {
        <div class="drive stack">
            {stage::latest(player)}
            <p role="status">{said}</p>
            <div class="row">
                <button type="button" id="step" class:go=is_ready class:over=is_over aria-disabled=busy on:click=move |_| press(false)>
                    {t("Step", "单步")}
                </button>
                {run}
                <span class="grow"></span>
                {button(t("Start again", "重新开始"), "", again)}
            </div>
        </div>
    }
    .into_any()
}

fn more(player: Player, course: Course) -> AnyView {
    let session = player.session;
    let open = move || {
        spawn_local(async move {
            let link = async {
                let shared: Shared = session.ask(Query::Share { wire: true }).await?;
                course
                    .in_playground(&shared.file)
                    .await
                    .ok_or(String::from("This conversation is too long for a link."))
            };
            session.report(link.await).map(|link| window().location().assign(&link));
        });
    };
    let about = t(
        "The playground can run this agent with a real model, such as a small one in your browser. It needs the network.",
        "在调试台里，可以换用真实模型（例如在浏览器中运行的小模型）来运行这个智能体。需要联网。",
    );
    let actions = row(vec![
        button(t("Open in the playground", "在调试台中打开"), "", open),
        copy_button(t("Copy the lesson's link", "复制课程链接"), || {
            std::future::ready(Ok(browser::address().href()))
        }),
    ]);
    view! { <details><summary>{t("Try a real model, or share", "试用真实模型，或分享")}</summary><p class="dim">{about}</p>{actions}</details> }
        .into_any()
}
