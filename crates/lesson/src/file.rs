//! A lesson file. `docs/teaching.md` describes its keys.

use serde_json::Value;

use crate::fields::{Field, Read};
use crate::words::translated;
use crate::{Agent, Encyclopaedia, Part};

const LARGEST: usize = 200_000;

/// A lesson, in one language.
#[derive(Clone, Debug)]
pub struct Lesson {
    /// Its heading.
    pub title: String,
    /// For the list of lessons; may be empty.
    pub summary: String,
    /// At least one.
    pub agents: Vec<Agent>,
    /// What `Search` and `Lookup` read.
    pub encyclopaedia: Encyclopaedia,
    /// At least one.
    pub parts: Vec<Part>,
}

/// Refuses a file's text that is too long, before it is parsed.
pub fn fits(text: &str) -> Result<(), String> {
    if text.len() > LARGEST {
        return Err(format!("A lesson can have {} kB at most. Split it in two.", LARGEST / 1000));
    }
    Ok(())
}

impl Lesson {
    /// Reads the output of the `yaml` module, in the [language spoken](crate::words). An error begins with its line.
    pub fn read(parsed: &Value) -> Result<Self, String> {
        Self::of(&Field::root(&translated(&parsed["value"]))).map_err(|mistake| mistake.located(&parsed["lines"]))
    }

    fn of(file: &Field) -> Read<Self> {
        if file.given("version").is_some_and(|version| *version.value != 1) {
            return file.get("version").wrong("This Loopscope reads lessons of version 1. Use a newer one.");
        }
        file.keys(&["version", "title", "summary", "encyclopaedia", "agents", "parts"])?;
        let (title, summary) = (file.get("title").text()?, file.get("summary").text_or_none()?);
        let encyclopaedia =
            file.given("encyclopaedia").map_or(Ok(Default::default()), |it| Encyclopaedia::read(&it))?;
        let (agents, parts) = (file.get("agents"), file.get("parts"));
        let agents = agents.some(agents.members()?)?;
        let agents = agents.iter().map(|it| Agent::read(it, &encyclopaedia)).collect::<Read<Vec<_>>>()?;
        let parts = parts.some(parts.items())?.iter().map(|it| Part::read(it, &agents)).collect::<Read<_>>()?;
        Ok(Self { title, summary, agents, encyclopaedia, parts })
    }
}
