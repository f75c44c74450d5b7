//! A part's checkpoint: its goals, its question and its verdict.

use leptos::prelude::*;
use lesson::words::t;
use lesson::{Lesson, Move, Next, Question};

use super::course::Course;
use super::moves::reveal;
use super::player::Player;
use super::progress::Outcome;
use super::{focus, prose};
use crate::widgets::{button, line, live, row};

/// Where a part's outcome is kept.
#[derive(Clone, Copy)]
pub struct Record {
    pub course: Course,
    pub lesson: StoredValue<Lesson>,
    pub name: StoredValue<String>,
    pub part: usize,
}

impl Record {
    /// Doing a part again once it is passed changes nothing.
    pub fn note(self, change: &dyn Fn(&mut Outcome)) {
        let (lesson, name) = (self.lesson.read_value(), self.name.read_value());
        self.course.progress.write().change(&|progress| {
            let outcome = &mut progress.outcomes(&name, &lesson.title, lesson.parts.len())[self.part];
            if !outcome.passed {
                change(outcome);
            }
        });
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Open,
    Failed,
    /// The run is right, and the question is left.
    Asking,
    Passed,
}

pub fn checkpoint(
    player: Player,
    record: Record,
    onward: Box<dyn Fn() -> AnyView + Send + Sync>,
    again: impl Fn() + Copy + Send + Sync + 'static,
) -> AnyView {
    let (part, tried) = (player.part, RwSignal::new(Vec::<usize>::new()));
    let verdict = Memo::new(move |_| {
        let part = part.read_value();
        match &part.question {
            _ if !matches!(*player.next.read(), Next::Over(_)) => Verdict::Open,
            _ if !part.checks.iter().all(|check| check.holds(&player.conversations.read())) => Verdict::Failed,
            Some(question) if !tried.read().contains(&question.answer) => Verdict::Asking,
            _ => Verdict::Passed,
        }
    });
    let element = NodeRef::<leptos::html::Div>::new();
    Effect::new(move || {
        match verdict.get() {
            Verdict::Open => return,
            Verdict::Asking => {}
            Verdict::Failed => record.note(&|outcome| outcome.misses += 1),
            Verdict::Passed => {
                record.note(&|outcome| (outcome.passed, outcome.wrote) = (true, player.wrote.get_value()))
            }
        }
        element.get_untracked().iter().for_each(|element| reveal(element));
    });
    let goals =
        live(move || {
            let (is_over, all) = (verdict.get() != Verdict::Open, player.conversations.read());
            let checks = &part.read_value().checks;
            // That something never happened is known only at the end.
            let mut goals: Vec<_> = checks
                .iter()
                .map(|check| goal(&check.goal, check.holds(&all) && (is_over || !check.never), is_over))
                .collect();
            goals.extend(
                checks.is_empty().then(|| goal(t("Step to the end of the run", "单步运行到结束"), is_over, is_over)),
            );
            goals.extend(part.read_value().question.is_some().then(|| {
                goal(t("Then answer a question", "然后回答一个问题"), verdict.get() == Verdict::Passed, false)
            }));
            goals
        });
    let rest = live(move || {
        let part = part.read_value();
        match (verdict.get(), &part.question) {
            (Verdict::Failed, _) => vec![
                line("bad", t("Not passed: this run missed a goal.", "未通过：这次运行有目标没有达成。")),
                row(vec![button(t("Try again", "再试一次"), "go", again)]),
            ],
            (Verdict::Asking, Some(question)) => {
                let answer = question.answer;
                let choose = move |choice: usize| {
                    if !tried.read_untracked().contains(&choice) {
                        record.note(&|outcome| outcome.misses += u32::from(choice != answer));
                        tried.write().push(choice);
                    }
                    (choice == answer).then(|| focus("checkpoint"));
                };
                let wrong = live(move || {
                    (!tried.read().is_empty())
                        .then(|| {
                            line("bad", t("Not right. Look again, and choose another.", "不对。再看一看，换一个答案。"))
                        })
                        .into_iter()
                        .collect()
                });
                vec![prose(&question.ask), choices(question, tried, choose), wrong]
            }
            (Verdict::Passed, question) => {
                let passed =
                    view! { <p class="good" role="status"><b>{t("Checkpoint passed", "检查点已通过")}</b></p> };
                let why = question.as_ref().map_or("", |question| &question.why);
                vec![passed.into_any(), prose(&format!("{why}\n\n{}", part.then)), row(vec![onward()])]
            }
            _ => vec![],
        }
    });
    let solution = solution(&part.read_value().solution);
    view! {
        <div id="checkpoint" class="box stack" role="group" aria-label=t("Checkpoint", "检查点") tabindex="-1" node_ref=element>
            <h2>{t("Checkpoint", "检查点")}</h2>
            <ul class="goals">{goals}</ul>
            {rest}
        </div>
        {solution}
    }
    .into_any()
}

fn goal(text: &str, is_met: bool, is_over: bool) -> AnyView {
    let (class, mark, said) = match (is_met, is_over) {
        (true, _) => ("good", "✓", t("Met", "已达成")),
        (false, true) => ("bad", "✕", t("Missed", "未达成")),
        (false, false) => ("note", "○", t("To do", "待完成")),
    };
    view! { <li class=class><span role="img" aria-label=said>{mark}</span>{text.to_owned()}</li> }.into_any()
}

/// A button for each choice. Those in `tried` are struck out.
pub fn choices(question: &Question, tried: RwSignal<Vec<usize>>, choose: impl Fn(usize) + Copy + 'static) -> AnyView {
    let choice = |(index, text): (usize, &String)| {
        let is_tried = move || tried.read().contains(&index).to_string();
        view! { <button type="button" aria-disabled=is_tried on:click=move |_| choose(index)>{text.clone()}</button> }
    };
    view! { <div class="choices stack">{question.choices.iter().enumerate().map(choice).collect_view()}</div> }
        .into_any()
}

fn solution(moves: &[Move]) -> Option<AnyView> {
    let one = |step: &Move| {
        let (how, text) = match step {
            Move::Reply(text) => (t("Send as the model", "以模型身份发送"), text.as_str()),
            Move::Result(text) => (t("Send as the tool", "以工具身份发送"), text.as_str()),
            Move::Steer(text) => (t("Steer", "引导"), text.as_str()),
            Move::FollowUp(text) => (t("Follow up", "追问"), text.as_str()),
            Move::Allow => (t("Allow", "允许"), ""),
            Move::Deny => (t("Deny", "拒绝"), ""),
        };
        view! { <li><b>{how}</b><div class="text code">{text.to_owned()}</div></li> }
    };
    let title = t("Stuck? Show a solution", "卡住了？查看参考答案");
    let list = moves.iter().map(one).collect_view();
    (!moves.is_empty())
        .then(|| view! { <details class="solution"><summary>{title}</summary><ol>{list}</ol></details> }.into_any())
}
