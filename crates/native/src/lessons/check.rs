//! What `check` and `export` find out about a lesson file before a student does.

use std::path::Path;

use lesson::{Lesson, words};
use serde_json::json;

use super::rehearsal::{Verdict, rehearse};
use crate::{Outcome, agent_file, terminal};

/// The verdict on each part of the lesson `text`, in the first language in which it fails. An error is a mistake that
/// keeps the lesson from opening.
async fn verdicts(text: &str, path: &Path) -> Result<Vec<Verdict>, String> {
    let named = |why| format!("{}: {why}", path.display());
    let english = in_language("en", text, path).await.map_err(named)?;
    if !text.contains("zh") {
        return Ok(english);
    }
    let chinese = in_language("zh", text, path).await.map_err(|why| named(why + " (In Chinese.)"))?;
    let worse = |verdicts| match verdicts {
        (Verdict::Passes | Verdict::Unplayed, Verdict::Fails(why)) => Verdict::Fails(format!("In Chinese: {why}")),
        (english, _) => english,
    };
    Ok(english.into_iter().zip(chinese).map(worse).collect())
}

async fn in_language(language: &str, text: &str, path: &Path) -> Result<Vec<Verdict>, String> {
    words::speak(language);
    lesson::fits(text)?;
    let parsed = modules::yaml::call(&text.into())?;
    let lesson = Lesson::read(&parsed)?;
    for agent in &lesson.agents {
        let source = agent.source();
        if let Err(problem) = agent_file::check(&source, path).await {
            return Err(agent.place(&problem, &modules::yaml::call(&source.into())?, &parsed));
        }
    }
    let mut verdicts = Vec::new();
    for part in &lesson.parts {
        verdicts.push(rehearse(&lesson, part).await);
    }
    Ok(verdicts)
}

/// `loopscope check`, for a lesson.
pub async fn check(path: &Path, as_json: bool) -> Outcome {
    let verdicts = verdicts(&agent_file::read(path)?, path).await?;
    let said = verdicts.iter().map(|verdict| match verdict {
        Verdict::Passes => ("passed", ""),
        Verdict::Unplayed => ("not played", "It needs a student, and has no `solution`."),
        Verdict::Fails(why) => ("failed", why.as_str()),
    });
    terminal::result(&if as_json {
        json!({"parts": said.map(|(verdict, why)| json!({"verdict": verdict, "reason": why})).collect::<Vec<_>>()})
            .to_string()
    } else {
        let line = |(number, (verdict, why))| format!("\n  Part {number}: {verdict}. {why}").trim_end().to_owned();
        format!("{} opens as a lesson.{}", path.display(), (1..).zip(said).map(line).collect::<String>())
    })?;
    Ok(!verdicts.iter().any(|verdict| matches!(verdict, Verdict::Fails(_))))
}

/// The text of a lesson that is about to be published. A part that fails is only a warning, since a student may find
/// a way that its solution doesn't.
pub async fn publishable(path: &Path) -> Result<String, String> {
    let text = agent_file::read(path)?;
    let verdicts = verdicts(&text, path).await.map_err(|why| format!("Nothing was written. {why}"))?;
    for (number, verdict) in (1..).zip(verdicts) {
        if let Verdict::Fails(why) = verdict {
            terminal::note(&format!("warning: {}: Part {number} can't be passed as written. {why}", path.display()));
        }
    }
    Ok(text)
}
