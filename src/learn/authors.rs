//! Who wrote each piece of text, in the log and in the prompt.

use lesson::words::t;
use protocol::{CallRow, Fault, Role, RowKind, Seen, Status, TurnRow, Via, View};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Author {
    User,
    Model,
    Tool,
    Program,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Piece {
    pub author: Author,
    /// What kind of text it is.
    pub note: String,
    pub text: String,
    /// The student wrote it in the author's place.
    pub played: bool,
    /// It was kept from the model.
    pub cut: bool,
}

fn piece(author: Author, note: &str, text: &str) -> Piece {
    Piece { author, note: note.into(), text: text.trim().into(), played: false, cut: false }
}

/// Everything that happened, in order.
pub fn of_log(view: &View) -> Vec<Piece> {
    let mut all = Vec::new();
    for row in &view.rows {
        let mut pieces = match (&row.kind, &row.member) {
            (RowKind::User(input), Some(_)) => {
                vec![piece(Author::Model, t("the task it is given", "交给它的任务"), &input.text)]
            }
            (RowKind::User(input), None) => {
                let note = match input.via {
                    Via::Prompt => "",
                    Via::Steer => t("steering", "引导"),
                    Via::FollowUp => t("follow-up", "追问"),
                };
                vec![piece(Author::User, note, &input.text)]
            }
            (RowKind::Turn(turn), _) => of_turn(turn),
            (RowKind::Note(title, text), _) => vec![piece(Author::Program, title, text)],
            (RowKind::End(end), _) if end.status == Status::Done => vec![],
            (RowKind::End(end), _) => vec![piece(Author::Program, t("ends the run", "结束运行"), &end.reason)],
        };
        if let Some(member) = &row.member {
            pieces.iter_mut().for_each(|piece| piece.note = format!("{}: {}", member.name, piece.note));
        }
        all.extend(pieces);
    }
    all
}

fn of_turn(turn: &TurnRow) -> Vec<Piece> {
    let (plan, reply) = (&turn.plan, &turn.plan.reply);
    let calls = reply.calls.iter().map(|call| format!("\n{} {}", call.name, call.arguments));
    let said = plan.written.clone().unwrap_or_else(|| {
        format!("{}\n{}", reply.thinking, reply.text).trim().to_owned() + &calls.collect::<String>()
    });
    let note = match reply.calls.is_empty() {
        true if plan.problem.is_some() => t("unreadable", "无法解析"),
        true => t("answer", "回答"),
        false => t("asks for a tool", "请求调用工具"),
    };
    let model = |note, text| Piece { played: plan.by_user, ..piece(Author::Model, note, text) };
    let mut pieces = vec![model(note, &said)];
    pieces.extend(
        plan.cut
            .iter()
            .map(|cut| Piece { cut: true, ..model(t("invented, and cut off", "编造的内容，已截去"), cut) }),
    );
    pieces.extend(plan.problem.iter().map(|problem| piece(Author::Program, t("asks again", "要求重写"), problem)));
    pieces.extend(turn.calls.iter().filter_map(result));
    pieces.extend(turn.context.iter().map(|(_, change)| piece(Author::Program, &change.title(), &change.summary)));
    pieces
}

fn result(call: &CallRow) -> Option<Piece> {
    let result = &call.end.as_ref()?.1.result;
    Some(match result.fault {
        None | Some(Fault::Failed) => Piece { played: result.by_user, ..piece(Author::Tool, &call.tool, &result.text) },
        Some(_) => {
            piece(Author::Program, &format!("{} {}", call.tool, t("gave no result", "没有给出结果")), &result.text)
        }
    })
}

/// The `blocks` of the next prompt, and what the open turn will add to them.
pub fn of_prompt(blocks: &[Seen], view: &View) -> (Vec<Piece>, Vec<Piece>) {
    let own = || view.rows.iter().filter(|row| row.member.is_none());
    let mut turns: Vec<_> = own().filter_map(|row| row.turn()).filter(|turn| turn.plan.reply.error.is_none()).collect();
    let open = turns.pop_if(|turn| turn.reflect.is_none() && view.end().is_none());
    let mut results: Vec<_> = turns.iter().flat_map(|turn| &turn.calls).filter_map(result).collect();
    let is_said = |text: &str| own().any(|row| matches!(&row.kind, RowKind::User(input) if input.text == text));
    // The oldest messages may have been dropped, so the prompt and the log are matched from their ends.
    let attribute = |Seen { role, text }: &Seen| match role {
        Role::Instructions => piece(Author::Program, t("instructions", "指令"), text),
        Role::Tools => piece(Author::Program, t("a tool on offer", "可用的工具"), text),
        Role::Assistant => {
            let plan = turns.pop().map(|turn| &turn.plan);
            let is_tidied =
                plan.and_then(|plan| plan.written.as_ref()).is_some_and(|written| written.trim() != text.trim());
            let note = if is_tidied { t("tidied by the program", "经程序整理") } else { "" };
            Piece { played: plan.is_some_and(|plan| plan.by_user), ..piece(Author::Model, note, text) }
        }
        Role::User if is_said(text) => piece(Author::User, "", text),
        Role::User if !text.starts_with("Observation: <data") => piece(Author::Program, "", text),
        Role::User | Role::Result => {
            Piece { text: text.clone(), ..results.pop().unwrap_or(piece(Author::Tool, "", "")) }
        }
    };
    let mut pieces: Vec<_> = blocks.iter().rev().map(attribute).filter(|piece| !piece.text.is_empty()).collect();
    pieces.reverse();
    (pieces, open.map(of_turn).unwrap_or_default())
}
