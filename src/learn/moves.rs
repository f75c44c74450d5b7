//! What the student does besides stepping: predicting, and playing the model, the tool or the user.

use leptos::prelude::*;
use lesson::Next;
use lesson::words::t;
use protocol::{Command, Edit, Input, Via};

use super::checkpoint::{Record, choices};
use super::player::{Guess, Player};
use super::{focus, prose};
use crate::inspector::agent::tool_name;
use crate::widgets::{button, line, live, long_text, row, text_area};

/// The most that a student writes at once.
const LONGEST: usize = 4000;

pub fn moves(player: Player, record: Record) -> Vec<AnyView> {
    // A form that is being filled in stays as it is until the log changes.
    let form = live(move || match player.next.get() {
        Next::Reply => untrack(|| vec![reply(player)]),
        Next::Result(call) => {
            let actions = vec![(t("Send as the tool", "以工具身份发送"), Command::Answer as Make)];
            vec![form(player, "observe", t("You are the tool", "你来扮演工具"), long_text("code", call), "", actions)]
        }
        Next::Approve(call) => vec![approval(player, call)],
        _ => vec![],
    });
    let is_running = Memo::new(move |_| matches!(*player.next.read(), Next::Plan | Next::Act(_) | Next::Reflect));
    let user = live(move || {
        (player.part.read_value().as_user && is_running.get()).then(|| user(player)).into_iter().collect()
    });
    vec![prediction(player, record), form, user]
}

/// A box that asks for the student, and comes into view.
pub fn asking(tone: &'static str, title: &'static str, body: Vec<AnyView>) -> AnyView {
    let element = NodeRef::<leptos::html::Div>::new();
    Effect::new(move |_| element.get().map(|element| reveal(&element)));
    view! { <div class=format!("box asks stack {tone}") role="group" aria-label=title node_ref=element><h2>{title}</h2>{body}</div> }
        .into_any()
}

/// Scrolls the lesson's text just far enough to show the end of `element`.
pub fn reveal(element: &web_sys::Element) {
    let element = element.clone();
    request_animation_frame(move || {
        let options = web_sys::ScrollIntoViewOptions::new();
        options.set_block(web_sys::ScrollLogicalPosition::Nearest);
        element.scroll_into_view_with_scroll_into_view_options(&options);
    });
}

fn prediction(player: Player, record: Record) -> AnyView {
    let Some(prediction) = player.part.read_value().prediction.clone() else { return ().into_any() };
    let question = prediction.question;
    let shown =
        Memo::new(move |_| if player.guess.get() == Guess::Reminded { Guess::Asked } else { player.guess.get() });
    let choose = move |choice: usize| {
        if !player.busy.get_untracked() {
            record.note(&|outcome| _ = outcome.predicted.get_or_insert(choice == question.answer));
            player.guess.set(Guess::Made(choice));
            player.step(false);
            focus("step");
        }
    };
    live(move || match shown.get() {
        Guess::Asked => vec![asking(
            "plan",
            t("Predict", "预测"),
            vec![prose(&question.ask), choices(&question, Default::default(), choose)],
        )],
        Guess::Made(choice) => {
            let right = &question.choices[question.answer];
            let verdict = match choice == question.answer {
                true => line("good", format!("{}{right}", t("✓ You predicted it: ", "✓ 预测正确："))),
                false => {
                    line("warn", format!("{}{right}", t("Not quite. The right choice was: ", "不太对。正确的选项是：")))
                }
            };
            vec![
                view! { <div class="box" role="status">{prose(&question.ask)}{verdict}{prose(&question.why)}</div> }
                    .into_any(),
            ]
        }
        _ => vec![],
    })
}

type Make = fn(String) -> Command;

fn form(
    player: Player,
    tone: &'static str,
    title: &'static str,
    about: AnyView,
    draft: &str,
    actions: Vec<(&'static str, Make)>,
) -> AnyView {
    let (text, problem) = (RwSignal::new(draft.to_owned()), RwSignal::new(None));
    let draft = StoredValue::new(draft.trim().to_owned());
    let action = |(label, make): (&'static str, Make)| {
        button(label, "go", move || match text.get_untracked().trim() {
            written if written.is_empty() || written == *draft.read_value() => {
                problem.set(Some(t("Write something first.", "请先写点内容。")))
            }
            written if written.len() > LONGEST => {
                problem.set(Some(t("That is over 4,000 bytes. Shorten it.", "内容超过 4000 字节，请缩短。")))
            }
            _ if player.busy.get_untracked() => {}
            written => {
                player.play(make(written.into()), written.into());
                text.set(String::new());
                problem.set(None);
                focus("step");
            }
        })
    };
    let problem = live(move || problem.get().map(|why| line("bad", why)).into_iter().collect());
    asking(
        tone,
        title,
        vec![
            about,
            text_area(t("What you write", "你要写的内容"), text),
            problem,
            row(actions.into_iter().map(action).collect()),
        ],
    )
}

fn reply(player: Player) -> AnyView {
    let (draft, help) = match player.session.agent.read().file["protocol"].as_str() {
        Some("react") => (
            "Thought: \nAction: ",
            t(
                "After Thought, say why. After Action, write a tool's name and then its input in square brackets, or `Finish[your answer]`.",
                "在 Thought 后写理由。在 Action 后写工具的名字，再用方括号括上它的输入；要作答则写 `Finish[你的回答]`。",
            ),
        ),
        Some("json") => (
            r#"{"thought": "", "action": "", "action_input": ""}"#,
            t(
                "`action` is a tool's name, or `final_answer` to answer.",
                "`action` 填工具名；要作答则填 `final_answer`。",
            ),
        ),
        _ => ("", t("Read the prompt, and write your answer to the user.", "阅读提示词，写出你给用户的回答。")),
    };
    // On a phone the prompt, which lists them, is a screen further down.
    let agent = player.session.agent.read();
    let tools: Vec<_> = agent.file["tools"].as_array().into_iter().flatten().filter_map(tool_name).collect();
    let tools = (!draft.is_empty() && !tools.is_empty())
        .then(|| line("dim", format!("{}{}", t("Your tools: ", "可用的工具："), tools.join(", "))));
    let view = player.session.view.read();
    let turn = view.last_turn.and_then(|row| view.rows[row].turn());
    let results = turn.into_iter().flat_map(|turn| &turn.calls).filter_map(|call| Some(&call.end.as_ref()?.1.result));
    let refused = results.filter(|result| result.fault.is_some()).map(|result| result.text.clone()).next();
    let problem = turn.and_then(|turn| turn.plan.problem.clone()).or(refused).map(|problem| line("warn", problem));
    let actions = vec![(t("Send as the model", "以模型身份发送"), (|text| Command::Edit(Edit::Written(text))) as Make)];
    form(
        player,
        "plan",
        t("You are the model", "你来扮演模型"),
        (problem, prose(help), tools).into_any(),
        draft,
        actions,
    )
}

fn user(player: Player) -> AnyView {
    let queued = live(move || {
        let all = player.conversations.read();
        let waiting = all.last().into_iter().flat_map(|view| &view.queued);
        waiting.map(|input| line("warn", format!("{}{}", t("Waiting to enter: ", "等待进入："), input.text))).collect()
    });
    let actions = vec![
        (t("Steer", "引导"), (|text| Command::Send(Input::new(text, Via::Steer))) as Make),
        (t("Follow up", "追问"), (|text| Command::Send(Input::new(text, Via::FollowUp))) as Make),
    ];
    form(player, "you", t("You are the user", "你来扮演用户"), queued, "", actions)
}

fn approval(player: Player, call: String) -> AnyView {
    let answer = |label: &'static str, command: Command| {
        button(label, "", move || {
            player.play(command.clone(), label.into());
            focus("step");
        })
    };
    let ticket = player.session.state.read().ticket();
    let answers = row(vec![
        answer(t("Allow", "允许"), Command::Allow(ticket, None)),
        answer(t("Deny", "拒绝"), Command::Deny(ticket)),
    ]);
    asking("reflect", t("Allow this call?", "允许这次调用吗？"), vec![long_text("code", call), answers])
}
