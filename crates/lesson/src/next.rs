//! What comes next in a part, worked out from its log.

use protocol::{Pause, RowKind, State, Status, View};

use crate::Part;
use crate::words::t;

/// The loop in short, and the step that each line is.
pub const CODE: [(&str, &str); 7] = [
    ("prompt = [instructions, tools, message]", ""),
    ("while within_limits():", ""),
    ("    reply = model(prompt)", "Plan"),
    ("    if not reply.call:", ""),
    ("        return reply.answer", ""),
    ("    result = check_and_run(reply.call)", "Act, Observe"),
    ("    prompt += [reply, result]", "Reflect"),
];

/// A step, or a move of the student's.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Next {
    /// The host is at work.
    #[default]
    Loading,
    /// The part's message at this index is sent.
    Send(usize),
    /// The scripted model replies.
    Plan,
    /// This tool is called.
    Act(String),
    /// The turn joins the prompt.
    Reflect,
    /// The student writes the model's reply.
    Reply,
    /// The student writes the result of this call.
    Result(String),
    /// The student allows or denies this call.
    Approve(String),
    /// The last run has ended.
    Over(Status),
}

fn turns(conversations: &[View]) -> usize {
    conversations.iter().flat_map(|view| &view.rows).filter(|row| row.turn().is_some()).count()
}

impl Next {
    /// `sent` is how many of the part's messages have been.
    pub fn of(part: &Part, sent: usize, conversations: &[View], state: &State) -> Self {
        let Some(view) = conversations.last() else { return Self::Loading };
        let in_member =
            view.rows.last().is_some_and(|row| row.member.is_some() && !matches!(row.kind, RowKind::End(_)));
        let is_students = !in_member && part.as_model.is_some_and(|first| turns(conversations) + 1 >= first);
        match state {
            State::Running => Self::Loading,
            State::Idle if sent < part.messages.len() => Self::Send(sent),
            State::Idle => Self::Over(view.end().map_or(Status::Stopped, |end| end.status)),
            State::Paused(Pause::Plan) if is_students => Self::Reply,
            State::Paused(Pause::Plan | Pause::Error | Pause::Left) => Self::Plan,
            State::Paused(Pause::Observe) => Self::Reflect,
            State::Paused(Pause::Act(call)) => {
                let call = view.working_turn().and_then(|row| view.rows[row].turn()?.calls.get(*call));
                Self::Act(call.map(|call| call.tool.clone()).unwrap_or_default())
            }
            State::Paused(Pause::Answer { tool, arguments, .. }) => Self::Result(format!("{tool} {arguments}")),
            State::Paused(Pause::Approval { tool, arguments, .. }) => Self::Approve(format!("{tool} {arguments}")),
        }
    }

    /// Whether Step takes it.
    pub fn is_step(&self) -> bool {
        matches!(self, Self::Send(_) | Self::Plan | Self::Act(_) | Self::Reflect)
    }

    /// Whether it is the step that the part's prediction is about.
    pub fn is_predicted(&self, part: &Part, conversations: &[View]) -> bool {
        part.prediction.as_ref().is_some_and(|at| match self {
            Self::Plan => !at.before_act && turns(conversations) + 1 == at.turn,
            Self::Act(_) => at.before_act && turns(conversations) == at.turn,
            _ => false,
        })
    }

    /// Its line of [`CODE`].
    pub fn line(&self) -> usize {
        match self {
            Self::Loading | Self::Send(_) => 0,
            Self::Plan | Self::Reply => 2,
            Self::Over(Status::Done) => 4,
            Self::Over(_) => 1,
            Self::Act(_) | Self::Result(_) | Self::Approve(_) => 5,
            Self::Reflect => 6,
        }
    }

    /// What the student is told of it.
    pub fn words(&self, part: &Part) -> String {
        match self {
            Self::Loading => t("Loading…", "加载中…"),
            Self::Send(index) => {
                let message = &part.messages[*index];
                let new = if *index > 0 && message.starts.is_some() {
                    t("a new conversation starts, and ", "开始一段新对话，")
                } else {
                    ""
                };
                let text = protocol::text::clip(&message.text, 200);
                return t(format!("Next: {new}the user says “{text}”"), format!("下一步：{new}用户说“{text}”"));
            }
            Self::Plan => t(
                "Next: Plan. The model reads the prompt, and replies.",
                "下一步：Plan（规划）。模型阅读提示词并回复。",
            ),
            Self::Act(tool) => {
                return t(
                    format!("Next: Act. The program handles the call to {tool}."),
                    format!("下一步：Act（行动）。程序处理对 {tool} 的调用。"),
                );
            }
            Self::Reflect => t(
                "Next: Reflect. The reply and the result join the prompt.",
                "下一步：Reflect（回顾）。回复和结果加入提示词。",
            ),
            Self::Reply => t("Your turn: write the model's reply, above.", "轮到你了：请在上方写出模型的回复。"),
            Self::Result(_) => t("Your turn: write the tool's result, above.", "轮到你了：请在上方写出工具的结果。"),
            Self::Approve(_) => {
                t("Your turn: allow or deny the call, above.", "轮到你了：请在上方允许或拒绝这次调用。")
            }
            Self::Over(_) => t("The run has ended. See the checkpoint, above.", "运行已结束。请看上方的检查点。"),
        }
        .into()
    }
}
