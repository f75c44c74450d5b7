//! Handing in progress as a link, and reading such a link.

use leptos::prelude::*;
use leptos::task::spawn_local;
use lesson::words::t;

use super::contents::{section, sheet};
use super::course::{awaited, course};
use super::progress::{Outcome, Progress, Worked};
use crate::dialogs::share_link;
use crate::widgets::{button, copy_button, input, line, live, long_text, row};

/// More than a course's worth, and little enough to draw at once.
const LARGEST: usize = 200_000;
const MOST_PARTS: usize = 2000;

fn title() -> &'static str {
    t("Hand in your results", "提交成绩")
}

/// For the list of lessons.
pub fn hand_in() -> AnyView {
    section(title(), form())
}

/// For a lesson's own page, which may be all that a class was sent.
pub fn folded() -> AnyView {
    view! { <details><summary>{title()}</summary><div class="stack">{form()}</div></details> }.into_any()
}

fn form() -> Vec<AnyView> {
    let course = course();
    let (student, made) = (RwSignal::new(course.progress.read_untracked().student.clone()), RwSignal::new(None));
    // A link that was made earlier would lack what has been done since.
    Effect::new(move || {
        course.progress.track();
        made.set(None);
    });
    let make = move || {
        course.progress.write().change(&|progress| progress.student = student.get_untracked());
        let mut progress = course.progress.get_untracked();
        spawn_local(async move {
            let mut link = course.packed("results", &progress.json()).await;
            if link.is_none() {
                progress.lessons.iter_mut().flat_map(|lesson| &mut lesson.parts).for_each(|part| part.wrote.clear());
                link = course.packed("results", &progress.json()).await;
            }
            made.try_set(Some(link));
        });
    };
    let link = live(move || match made.get() {
        None => vec![],
        Some(None) => vec![line(
            "bad",
            t("There is too much for a link. Shorten your name.", "内容太多，无法生成链接。请缩短姓名。"),
        )],
        Some(Some(link)) => vec![
            view! { <input readonly aria-label=t("Link to your results", "成绩链接") prop:value=link.clone() /> }
                .into_any(),
            row(vec![copy_button(t("Copy the link", "复制链接"), move || std::future::ready(Ok(link.clone())))]),
        ],
    });
    let about = t(
        "Your progress is kept in this browser. The link holds your name, your checkpoints and what you wrote.",
        "进度保存在此浏览器中。链接里包含你的姓名、检查点成绩和你写下的内容。",
    );
    vec![
        line("", about),
        input(t("Your name", "你的姓名"), "text", student),
        row(vec![button(t("Make a link", "生成链接"), "", make)]),
        link,
    ]
}

pub fn handed_in(packed: String) -> AnyView {
    let read = async move {
        let json = share_link::unpack(&packed).await.ok().filter(|json| json.len() <= LARGEST);
        let is_small =
            |it: &Progress| it.lessons.iter().map(|lesson| lesson.parts.len() + 1).sum::<usize>() <= MOST_PARTS;
        let progress = json.and_then(|json| Progress::read(&json)).filter(is_small);
        progress.ok_or(
            t(
                "This link is damaged, or from another version. Ask for it again.",
                "链接已损坏，或来自其他版本。请重新索取。",
            )
            .into(),
        )
    };
    awaited(read, |progress: &Progress| {
        let caveat = t(
            "The student's browser made this link. It is a report, not proof.",
            "此链接由学生的浏览器生成，只是一份报告，不能作为证明。",
        );
        let none = progress.lessons.is_empty().then(|| line("", t("No lesson was started.", "还没有开始任何课程。")));
        let body = [line("dim", caveat)].into_iter().chain(none).chain(progress.lessons.iter().map(lesson));
        sheet(format!("{}{}", t("Results: ", "成绩："), progress.student), body.collect())
    })
}

fn lesson(lesson: &Worked) -> AnyView {
    let part = |(index, Outcome { passed, misses, predicted, wrote }): (usize, &Outcome)| {
        let number = index + 1;
        let state = if *passed { t("✓ passed", "✓ 通过") } else { t("not passed", "未通过") };
        let guess = predicted.map_or("", |right| match right {
            true => t(" · predicted right", " · 预测正确"),
            false => t(" · predicted wrong", " · 预测错误"),
        });
        let facts = t(
            format!("Part {number}: {state} · misses: {misses}{guess}"),
            format!("第 {number} 部分：{state} · 失误 {misses} 次{guess}"),
        );
        let wrote = (!wrote.is_empty()).then(|| long_text("code", wrote.join("\n\n")));
        [line(if *passed { "good" } else { "warn" }, facts)].into_iter().chain(wrote)
    };
    let parts: Vec<_> = lesson.parts.iter().enumerate().flat_map(part).collect();
    view! { <section class="box stack"><h2>{lesson.title.clone()}</h2>{parts}</section> }.into_any()
}
