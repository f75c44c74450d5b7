//! The list of lessons.

use leptos::prelude::*;
use leptos::task::spawn_local;
use lesson::Lesson;
use lesson::words::t;

use super::course::{Course, Source, course};
use super::{link, prose, results};
use crate::browser;
use crate::widgets::{file_input, line, live};

const ABOUT: [&str; 2] = [
    "An agent is a language model in a loop with tools. In these lessons you step through that loop, predict it, and \
     take the model's place. Each takes a few minutes.\n\n\
     The loop is real. The model is **scripted**: it follows rules that were written for the lesson, so you need no key \
     and no credits.",
    "智能体，就是放在循环里、能使用工具的语言模型。在这些课程中，你会一步步运行这个循环，预测它的下一步，还会亲自扮演模型。每课只需几分钟。\n\n\
     循环是真实的，模型则是**脚本模型**：它按照为课程写好的规则回复，所以不需要密钥，也不消耗额度。",
];
const PAPER: &str =
    "Yao et al., 2022: [ReAct: Synergizing Reasoning and Acting in Language Models](https://arxiv.org/abs/2210.03629)";

/// A page of text under `title`.
pub fn sheet(title: String, body: Vec<AnyView>) -> AnyView {
    view! { <main class="reading"><div class="stack">{super::heading(title)}{body}</div></main> }.into_any()
}

pub fn failed(why: &str) -> AnyView {
    sheet(
        t("This can't be opened", "无法打开").into(),
        vec![line("bad", why), link("", t("All lessons", "全部课程").into(), "")],
    )
}

pub fn section(title: &'static str, body: Vec<AnyView>) -> AnyView {
    view! { <section class="box stack"><h2>{title}</h2>{body}</section> }.into_any()
}

pub fn contents() -> AnyView {
    let course = course();
    let entries: Vec<_> =
        course.sources.read().iter().flatten().flatten().map(|source| entry(course, source)).collect();
    let offline = move || match course.offline.get() {
        None => t("Saving the lessons for offline use…", "正在保存课程以供离线使用…"),
        Some(true) => t("✓ The lessons now work offline.", "✓ 课程已可离线使用。"),
        Some(false) => t(
            "This browser didn't save the lessons. They work offline only until you reload or close this tab.",
            "浏览器未能保存课程。离线时请不要刷新或关闭此标签页。",
        ),
    };
    let body = vec![
        prose(t(ABOUT[0], ABOUT[1])),
        view! { <p class="dim" role="status">{offline}</p><ol class="lessons">{entries}</ol> }.into_any(),
        results::hand_in(),
        own_lesson(course),
        prose(&format!("{}{PAPER}", t("The loop follows ", "本课程的循环源自 "))),
    ];
    sheet(t("Learn how an agent works", "了解智能体如何工作").into(), body)
}

fn entry(course: Course, (name, parsed): &Source) -> AnyView {
    let (title, about) = match parsed.as_ref().map_err(String::clone).and_then(Lesson::read) {
        Ok(lesson) => {
            let all = lesson.parts.len();
            let passed = (0..all).filter(|part| course.progress.read().passed(name, *part)).count();
            let state = match passed == all {
                true => line("good", t("✓ Done", "✓ 已完成")),
                false if all == 1 => line("dim", t("Not done yet", "尚未完成")),
                false => line("dim", t(format!("{passed} of {all} parts done"), format!("已完成 {passed}/{all} 部分"))),
            };
            (lesson.title, vec![line("", lesson.summary), state])
        }
        Err(why) => (name.clone(), vec![line("warn", why)]),
    };
    view! { <li class="box">{link(name, title, "")}{about}</li> }.into_any()
}

fn own_lesson(course: Course) -> AnyView {
    let problem = RwSignal::new(None);
    let open = async move |file: web_sys::File| {
        let text = browser::text(&file, 1).await?;
        Lesson::read(&course.parse(text.clone()).await?)?;
        let too_long = "It is too long for a link. Put it in the folder `lessons` beside your agents instead.";
        course.go(&course.packed("lesson", &text).await.ok_or(too_long)?);
        Ok::<_, String>(())
    };
    let chosen = move |file: web_sys::File| {
        spawn_local(async move {
            let name = file.name();
            problem.try_set(open(file).await.err().map(|why| format!("{name}: {why}")));
        });
    };
    let about = t(
        "A lesson is one YAML file. Open yours here, and its address is a link to share. It can't contact anything.",
        "一节课就是一个 YAML 文件。在这里打开后，页面地址就是可分享的链接。课程无法访问任何网络服务。",
    );
    let example = view! { <a href="lessons/the-loop.yaml" download="">{t("Download a lesson to start from", "下载一节课作为模板")}</a> };
    let said = live(move || problem.get().map(|why| line("bad", why)).into_iter().collect());
    section(
        t("For teachers", "教师专区"),
        vec![line("", about), example.into_any(), file_input(t("Open a lesson file", "打开课程文件"), chosen), said],
    )
}
