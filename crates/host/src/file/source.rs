//! An agent file's text as JSON, and the line of a mistake in it.

use serde_json::Value;
use world::Modules;

const LARGEST_FILE: usize = 20 << 20;
/// What the `yaml` module reads.
const LARGEST_YAML: usize = 2 << 20;
const DEEPEST: usize = 64;

/// What is wrong with an agent file, and where.
#[derive(Debug)]
pub struct Mistake {
    /// A JSON Pointer.
    pub at: String,
    pub message: String,
}

impl Mistake {
    pub fn new(at: impl Into<String>, message: impl Into<String>) -> Self {
        Self { at: at.into(), message: message.into() }
    }

    /// The same mistake, seen from the value that holds its own at `outer`.
    pub fn under(self, outer: &str) -> Self {
        Self { at: format!("{outer}{}", self.at), ..self }
    }

    pub fn in_schema(at: &str, unsupported: schema::Unsupported) -> Self {
        let inner: String = unsupported.path.iter().map(|key| step(key)).collect();
        Self::new(format!("{at}{inner}"), unsupported.message)
    }

    /// The message with its line in `source`. JSON is YAML too, so the same module knows its lines.
    pub async fn located(self, source: &str, modules: &dyn Modules) -> String {
        let parsed = modules.call("yaml", source.into()).await.unwrap_or_default();
        let mut outward = std::iter::successors(Some(self.at.as_str()), |at| Some(at.rsplit_once('/')?.0));
        let line = outward.find_map(|at| parsed["lines"][at].as_u64()).unwrap_or(1);
        format!("line {line}: {}", self.message)
    }
}

/// From a key, or a pointer, and why it is wrong.
impl<K: AsRef<str>> From<(K, String)> for Mistake {
    fn from((at, message): (K, String)) -> Self {
        Self::new(format!("/{}", at.as_ref().trim_start_matches('/')), message)
    }
}

impl From<Mistake> for String {
    fn from(mistake: Mistake) -> Self {
        mistake.message
    }
}

/// One step of a JSON Pointer.
pub fn step(key: &str) -> String {
    format!("/{}", key.replace('~', "~0").replace('/', "~1"))
}

/// The value of JSON or YAML text. JSON needs no module.
pub async fn document(source: &str, modules: &dyn Modules) -> Result<Value, String> {
    if source.len() > LARGEST_FILE {
        return Err("The file is over the limit of 20 MB.".into());
    }
    protocol::text::check_values(source)?;
    let text = source.trim_start_matches('\u{feff}');
    match serde_json::from_str(text) {
        Ok(json) => Ok(json),
        Err(error) if text.len() > LARGEST_YAML && text.starts_with(['{', '[']) => {
            Err(format!("The JSON can't be read: {error}."))
        }
        Err(_) => Ok(modules.call("yaml", source.into()).await?.get_mut("value").map(Value::take).unwrap_or_default()),
    }
}

/// The agent file in `source`.
pub async fn parse(source: &str, modules: &dyn Modules) -> Result<Value, String> {
    let file = document(source, modules).await?;
    match file {
        Value::Object(_) => Ok(file),
        _ => Err("line 1: An agent file is a mapping, with keys such as `model`, `instructions` and `tools`.".into()),
    }
}

/// Refuses a file that is nested too deeply to be read back from a log.
pub fn check_depth(file: &Value) -> Result<(), Mistake> {
    fn exceeds(value: &Value, room: usize) -> bool {
        match value {
            Value::Array(items) => room == 0 || items.iter().any(|item| exceeds(item, room - 1)),
            Value::Object(members) => room == 0 || members.values().any(|member| exceeds(member, room - 1)),
            _ => false,
        }
    }
    if exceeds(file, DEEPEST) { Err(Mistake::new("", "The agent file is nested over 64 levels deep.")) } else { Ok(()) }
}

/// Refuses instructions that their variables would make larger than any file.
pub fn check_variables(file: &Value) -> Result<(), Mistake> {
    let mut size = 0;
    for name in protocol::text::variables(file["instructions"].as_str().unwrap_or_default()) {
        size += file["variables"][name].to_string().len();
        if size > LARGEST_FILE {
            return Err(Mistake::new("/instructions", "With their variables, the instructions are over 20 MB."));
        }
    }
    Ok(())
}

/// FNV-1a.
pub fn hash(source: &str) -> u32 {
    source.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}
