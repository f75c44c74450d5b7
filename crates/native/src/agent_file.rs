//! Agent files, on disk or built in.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use host::Checked;

use crate::{lessons, machine};

const LARGEST_FILE: u64 = 20 << 20;

/// The built-in examples by name. The playground opens the first.
pub const EXAMPLES: [(&str, &str); 6] = [
    ("order-desk", include_str!("../../../examples/order-desk.yaml")),
    ("calculator", include_str!("../../../examples/calculator.yaml")),
    ("weather", include_str!("../../../examples/weather.yaml")),
    ("coder", include_str!("../../../examples/coder.yaml")),
    ("support-team", include_str!("../../../examples/support-team.yaml")),
    ("support-single", include_str!("../../../examples/support-single.yaml")),
];

/// An agent that loads.
pub struct AgentFile {
    pub checked: Checked,
    /// Where its `.env` would be. A built-in example has none.
    pub folder: Option<PathBuf>,
}

impl AgentFile {
    /// Loads the file at `path`, or else the example of that name.
    pub async fn load(path: &Path) -> Result<Self, String> {
        let (source, folder) = match EXAMPLES.iter().find(|(name, _)| path == Path::new(name) && !path.is_file()) {
            Some((_, source)) => (source.to_string(), None),
            None if !path.exists() => {
                let names = EXAMPLES.map(|(name, _)| name).join(", ");
                return Err(format!(
                    "There is no file {}. Name an agent file, or an example: {names}.",
                    path.display()
                ));
            }
            None => (read(path)?, path.parent().map(Path::to_owned)),
        };
        let checked = check(&source, path).await.map_err(|why| format!("{}: {why}", path.display()))?;
        Ok(Self { checked, folder })
    }
}

/// Validates `source`, which was read from `path`.
pub async fn check(source: &str, path: &Path) -> Result<Checked, String> {
    check_reading(source, path, &|path| read(Path::new(path))).await
}

/// The same, where `read` gives the files that it refers to.
pub async fn check_reading(source: &str, path: &Path, read: host::Read<'_>) -> Result<Checked, String> {
    let checked = host::check(source, &path.to_string_lossy(), read, machine::offline()).await;
    checked.map_err(|why| if lessons::is_lesson(source) { lessons::MISPLACED.into() } else { why })
}

/// The text of an agent file, of a file that it refers to, or of a `.env`.
pub fn read(path: &Path) -> Result<String, String> {
    let (mut bytes, name) = (Vec::new(), path.display());
    File::open(path)
        .and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes))
        .map_err(|error| format!("Can't read {name}: {error}."))?;
    if bytes.len() as u64 > LARGEST_FILE {
        return Err(format!("{name} is over the limit of {} MB.", LARGEST_FILE >> 20));
    }
    String::from_utf8(bytes).map_err(|_| format!("{name} isn't UTF-8 text. Save it as UTF-8."))
}
