//! One part of a lesson.

use crate::fields::{Field, MOST, Read};
use crate::{Agent, Check};

const KEYS: [&str; 11] =
    ["text", "agent", "say", "separate", "play", "from_turn", "predict", "checks", "question", "then", "solution"];

/// One thing to do, with its checkpoint.
#[derive(Clone, Debug, Default)]
pub struct Part {
    /// Markdown that is shown from the start.
    pub text: String,
    /// At least one, and the first starts a conversation.
    pub messages: Vec<Message>,
    /// The first turn in which the student writes the model's reply.
    pub as_model: Option<usize>,
    /// Whether the student can steer and follow up.
    pub as_user: bool,
    /// Asked during the run.
    pub prediction: Option<Prediction>,
    /// All must hold when the run has ended.
    pub checks: Vec<Check>,
    /// Asked after the run.
    pub question: Option<Question>,
    /// What is said once the checkpoint is passed.
    pub then: String,
    /// Moves that pass it, in order.
    pub solution: Vec<Move>,
}

/// What the user says.
#[derive(Clone, Debug, Default)]
pub struct Message {
    /// Its words.
    pub text: String,
    /// The agent of the new conversation that it starts, if it starts one.
    pub starts: Option<usize>,
}

/// Something that the student does.
#[derive(Clone, Debug, PartialEq)]
pub enum Move {
    /// Writes as the model.
    Reply(String),
    /// Writes as the tool.
    Result(String),
    /// Interrupts as the user.
    Steer(String),
    /// Adds a message for after the answer.
    FollowUp(String),
    /// Allows the call that waits.
    Allow,
    /// Refuses it.
    Deny,
}

/// A question with one right choice.
#[derive(Clone, Debug, Default)]
pub struct Question {
    /// Markdown.
    pub ask: String,
    /// At least one.
    pub choices: Vec<String>,
    /// The index of the right choice.
    pub answer: usize,
    /// Markdown that is shown afterwards.
    pub why: String,
}

/// A question that is asked before the step that answers it.
#[derive(Clone, Debug, Default)]
pub struct Prediction {
    /// From 1, over all of the part's conversations.
    pub turn: usize,
    /// It comes before the turn's Act, and not before its Plan.
    pub before_act: bool,
    /// What is asked.
    pub question: Question,
}

impl Part {
    pub(crate) fn read(part: &Field, agents: &[Agent]) -> Read<Self> {
        part.keys(&KEYS)?;
        let cast: Vec<usize> = match part.given("agent") {
            Some(names) => names.some(names.items())?.iter().map(|name| named(name, agents)).collect::<Read<_>>()?,
            None => vec![0],
        };
        let text = part.get("text").text()?;
        let (say, separate) = (part.get("say"), part.get("separate").flag()?);
        if say.value.is_null() {
            return say.wrong("`say` is missing or empty. It takes the user's message, which starts the run.");
        }
        let said = say.some(say.texts()?)?;
        let messages = cast.iter().flat_map(|&agent| {
            let message = move |(index, text): (usize, &String)| Message {
                text: text.clone(),
                starts: (separate || index == 0).then_some(agent),
            };
            said.iter().enumerate().map(message)
        });
        let play = part.get("play").word(&["model", "user"])?;
        let as_model = match part.given("from_turn") {
            Some(turn) if play != "model" => return turn.wrong("`from_turn` goes with `play: model`."),
            Some(turn) => Some(turn.number(MOST)?),
            None => (play == "model").then_some(1),
        };
        let mut solution = Vec::new();
        for step in part.get("solution").items() {
            step.keys(&["reply", "result", "steer", "follow_up", "allow", "deny"])?;
            for it in step.members()? {
                solution.push(Move::read(&it, play)?);
            }
        }
        let cast: Vec<_> = cast.iter().map(|&agent| &agents[agent]).collect();
        let checks = part.given("checks").map_or(Ok(vec![]), |checks| checks.some(checks.items()))?;
        Ok(Self {
            text,
            messages: say.some(messages.collect())?,
            as_model,
            as_user: play == "user",
            prediction: part.given("predict").map(|it| Prediction::read(&it)).transpose()?,
            checks: checks.iter().map(|it| Check::read(it, &cast, as_model == Some(1))).collect::<Read<_>>()?,
            question: part.given("question").map(|it| Question::read(&it, &[])).transpose()?,
            then: part.get("then").text_or_none()?,
            solution,
        })
    }
}

fn named(name: &Field, agents: &[Agent]) -> Read<usize> {
    let (keys, text) = (agents.iter().map(|agent| agent.key.as_str()).collect::<Vec<_>>(), name.text()?);
    let found = keys.iter().position(|key| *key == text);
    found.map_or_else(|| name.wrong(format!("There is no such agent. This lesson has: {}.", keys.join(", "))), Ok)
}

impl Move {
    fn read(step: &Field, play: &str) -> Read<Self> {
        let needs = |role| step.wrong(format!("A student can `{}` only in a part with `play: {role}`.", step.key));
        match step.key {
            "reply" if play != "model" => needs("model"),
            "steer" | "follow_up" if play != "user" => needs("user"),
            "reply" => step.text().map(Self::Reply),
            "result" => step.text().map(Self::Result),
            "steer" => step.text().map(Self::Steer),
            "follow_up" => step.text().map(Self::FollowUp),
            key => Ok(if step.flag()? == (key == "allow") { Self::Allow } else { Self::Deny }),
        }
    }
}

impl Prediction {
    fn read(predict: &Field) -> Read<Self> {
        let question = Question::read(predict, &["turn", "before"])?;
        let before_act = predict.get("before").word(&["plan", "act"])? == "act";
        Ok(Self { turn: predict.get("turn").number(MOST)?, before_act, question })
    }
}

impl Question {
    fn read(question: &Field, more_keys: &[&str]) -> Read<Self> {
        question.keys(&[more_keys, &["ask", "choices", "answer", "why"]].concat())?;
        let (choices, answer) = (question.get("choices"), question.get("answer"));
        let choices = choices.some(choices.texts()?)?;
        let spelled = answer.text().ok().and_then(|text| choices.iter().position(|choice| *choice == text));
        let answer = match (spelled, answer.number(choices.len()).ok()) {
            (Some(index), Some(number)) if index + 1 != number => {
                let other = &choices[number - 1];
                return answer.wrong(format!(
                    "This may mean the choice “{number}”, or choice number {number}, which is “{other}”. \
                     Write the right choice itself, in quotes."
                ));
            }
            (Some(index), _) => index,
            (None, Some(number)) => number - 1,
            (None, None) => {
                return answer.expected(&format!("one of the choices, or a number from 1 to {}", choices.len()));
            }
        };
        Ok(Self { ask: question.get("ask").text()?, choices, answer, why: question.get("why").text_or_none()? })
    }
}
