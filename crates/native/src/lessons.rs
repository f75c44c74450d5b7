//! A teacher's own lessons, in the folder `lessons` beside the agent files.

mod check;
mod rehearsal;

use std::path::{Path, PathBuf};

pub use check::{check, publishable};

use crate::server::catalog::EXTENSIONS;

/// Where the app lists the names of the lessons.
pub const INDEX: &str = "lessons/index.json";

/// Said of a lesson that is where an agent file should be.
pub const MISPLACED: &str =
    "This is a lesson, not an agent. Keep it as DIR/lessons/NAME.yaml, and serve or export DIR.";

/// Whether `text` has `key` at its top. A text that is too long for a lesson isn't parsed.
fn has(text: &str, key: &str) -> bool {
    lesson::fits(text).is_ok() && modules::yaml::call(&text.into()).is_ok_and(|file| file["value"].get(key).is_some())
}

/// Whether `text` is meant as a lesson. No agent file has `parts`.
pub fn is_lesson(text: &str) -> bool {
    has(text, "parts")
}

/// The same for the file at `path`. In a folder `lessons`, anything but an agent file is.
pub fn is_at(path: &Path) -> bool {
    let is_filed = path.canonicalize().is_ok_and(|path| path.parent().is_some_and(|it| it.ends_with("lessons")));
    crate::agent_file::read(path).is_ok_and(|text| is_lesson(&text) || is_filed && !has(&text, "model"))
}

/// The name and file of each lesson of `folders`, in order. A name is safe as one part of a URL or of a path.
pub fn find<'a>(folders: impl IntoIterator<Item = &'a Path>) -> Vec<(String, PathBuf)> {
    let entries = folders.into_iter().flat_map(|folder| folder.join("lessons").read_dir()).flatten().flatten();
    let is_wanted = |path: &PathBuf| {
        let extension = path.extension().unwrap_or_default();
        let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)) && !is_hidden && path.is_file()
    };
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).filter(is_wanted).collect();
    paths.sort();
    let mut lessons: Vec<(String, PathBuf)> = Vec::new();
    for path in paths {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
        let mut name = stem.replace(|letter: char| !letter.is_alphanumeric(), "-");
        while lessons.iter().any(|(taken, _)| *taken == name) {
            name += "-2";
        }
        lessons.push((name, path));
    }
    lessons
}

/// The app's `built_in` index with `own` in front. A lesson of the same name takes a built-in one's place.
pub fn index(built_in: &[u8], own: &[(String, PathBuf)]) -> Vec<String> {
    let built_in: Vec<String> = serde_json::from_slice(built_in).unwrap_or_default();
    let new = own.iter().map(|(name, _)| name.clone()).filter(|name| !built_in.contains(name));
    new.chain(built_in.clone()).collect()
}

/// Where the page asks for the lesson `name`.
pub fn address(name: &str) -> String {
    format!("lessons/{name}.yaml")
}
