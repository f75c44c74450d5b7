//! The agents that are served, and the access that they grant.

use std::cell::RefCell;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, RwLock};
use std::time::{Duration, SystemTime};

use host::Checked;

use crate::access::{Access, Variables};
use crate::agent_file::{self, EXAMPLES};
use crate::{lessons, terminal};

/// In order of preference, where two files have one name.
pub const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];
/// File systems keep time coarsely, so a file this young may change again and keep its time.
const YOUNG: Duration = Duration::from_secs(2);

pub struct Agent {
    pub name: String,
    /// A built-in example has only a file's name.
    pub path: PathBuf,
    pub source: Result<String, String>,
    checked: Result<Checked, String>,
    /// Its own file, and those that it refers to.
    pub files: Vec<Seen>,
    revision: u64,
}

impl Agent {
    /// Its text and what that loads as. A file that doesn't load may hold a credential, so its text isn't public.
    pub fn loaded(&self) -> Result<(&str, &Checked), &String> {
        Ok((self.source.as_ref()?, self.checked.as_ref()?))
    }
}

/// A file's time and size just before it was read.
#[derive(Clone)]
pub struct Seen {
    pub path: PathBuf,
    stamp: Option<(SystemTime, u64)>,
    young: bool,
}

impl Seen {
    fn now(path: &Path) -> Self {
        let stamp = path.metadata().and_then(|file| Ok((file.modified()?, file.len()))).ok();
        let age = |time: SystemTime| time.elapsed().unwrap_or_else(|ahead| ahead.duration());
        Self { path: path.into(), stamp, young: stamp.is_some_and(|(time, _)| age(time) < YOUNG) }
    }

    fn holds(&self) -> bool {
        !self.young && Self::now(&self.path).stamp == self.stamp
    }
}

/// The folder as it was at one moment.
#[derive(Default)]
pub struct Served {
    /// Those that load come first.
    pub agents: Vec<Arc<Agent>>,
    pub access: Access,
    /// The files that turned out to be no agents.
    documents: Vec<Seen>,
    problem: Option<String>,
}

impl Served {
    /// Changes whenever an agent does.
    pub fn revision(&self) -> u64 {
        hash(self.agents.iter().map(|agent| agent.revision).collect::<Vec<_>>())
    }
}

#[derive(Default)]
pub struct Catalog {
    /// `None` for the built-in examples.
    pub folder: Option<PathBuf>,
    latest: RwLock<Arc<Served>>,
    /// Held while the folder is read or written, so that an older reading can't replace a newer one.
    reading: Mutex<()>,
}

impl Catalog {
    pub async fn open(folder: Option<PathBuf>) -> Result<Arc<Self>, String> {
        if let Some(folder) = folder.as_ref().filter(|folder| !folder.is_dir()) {
            return Err(format!("{} isn't a folder. Name the folder that holds the agent files.", folder.display()));
        }
        let catalog = Arc::new(Self { folder, ..Self::default() });
        if catalog.refresh().await.agents.is_empty() && lessons::find(catalog.folder()).is_empty() {
            terminal::note(
                "warning: The folder has no agent file. Make one in the Agent tab, or with `loopscope init`.",
            );
        }
        Ok(catalog)
    }

    pub fn is_built_in(&self) -> bool {
        self.folder.is_none()
    }

    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    /// The last reading, which costs the proxy no I/O.
    pub fn latest(&self) -> Arc<Served> {
        self.latest.read().expect("no holder panics").clone()
    }

    /// Looks at the folder again, and reads the files that have changed.
    pub async fn refresh(self: &Arc<Self>) -> Arc<Served> {
        self.alone(async |_| ()).await;
        self.latest()
    }

    /// Does `work` on a fresh reading, with no other reading or saving meanwhile, on a thread that streams don't wait for.
    pub async fn alone<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl AsyncFnOnce(&Served) -> T + Send + 'static,
    ) -> Option<T> {
        let (catalog, runtime) = (self.clone(), tokio::runtime::Handle::current());
        let reading = tokio::task::spawn_blocking(move || {
            let _alone = catalog.reading.lock();
            let served = Arc::new(runtime.block_on(read(catalog.folder.as_deref(), &catalog.latest())));
            *catalog.latest.write().expect("no holder panics") = served.clone();
            runtime.block_on(work(&served))
        });
        reading.await.ok()
    }
}

fn hash(value: impl std::hash::Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// Reads only what has changed since `before`, and says each problem once.
async fn read(folder: Option<&Path>, before: &Served) -> Served {
    let examples = || EXAMPLES.iter().map(|(name, _)| (name.to_string(), format!("{name}.yaml").into())).collect();
    let (mut agents, mut documents) = (Vec::new(), Vec::new());
    for (name, path) in folder.map_or_else(examples, files) {
        let known = before.agents.iter().find(|agent| agent.path == path);
        if let Some(same) = known.filter(|known| folder.is_none() || known.files.iter().all(Seen::holds)) {
            agents.push(same.clone());
            continue;
        } else if let Some(same) = before.documents.iter().find(|seen| seen.path == path && seen.holds()) {
            documents.push(same.clone());
            continue;
        }
        let example = EXAMPLES.iter().find(|example| folder.is_none() && example.0 == name);
        let seen = Seen::now(&path);
        let source = example.map_or_else(|| agent_file::read(&path), |(_, source)| Ok(source.to_string()));
        if source.as_deref().is_ok_and(is_document) {
            documents.push(seen);
            continue;
        }
        let agent = load(name, seen, source).await;
        if let Some(why) = agent.checked.as_ref().err().filter(|_| known.is_none_or(|it| it.checked != agent.checked)) {
            terminal::note(&format!("warning: The agent {} doesn't load: {why}", agent.name));
        }
        agents.push(Arc::new(agent));
    }
    agents.sort_by_key(|agent| agent.checked.is_err());

    let variables = Variables::load(folder);
    let problem = variables.as_ref().err().cloned();
    if let Some(why) = problem.as_ref().filter(|_| problem != before.problem) {
        terminal::note(&format!("warning: {why}"));
    }
    let requests = agents.iter().flat_map(|agent| &agent.checked).flat_map(|checked| &checked.requests);
    Served { access: Access::new(requests, &variables.unwrap_or_default()), agents, documents, problem }
}

async fn load(name: String, own: Seen, source: Result<String, String>) -> Agent {
    let (path, files) = (own.path.clone(), RefCell::new(vec![own]));
    let read = |other: &str| {
        files.borrow_mut().push(Seen::now(Path::new(other)));
        agent_file::read(Path::new(other))
    };
    let checked = async { agent_file::check_reading(source.as_ref()?, &path, &read).await }.await;
    let revision = hash((&name, &source, checked.as_ref().map(|checked| checked.json.to_string())));
    Agent { name, path, source, checked, files: files.into_inner(), revision }
}

/// The name and path of each file in `folder` that may be an agent, by name.
pub fn files(folder: &Path) -> Vec<(String, PathBuf)> {
    let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let files = paths.filter_map(|path| {
        let name = path.file_stem()?.to_str()?.to_owned();
        (!name.starts_with('.') && path.is_file()).then_some((name, rank(&path)?, path))
    });
    let mut files: Vec<_> = files.collect();
    files.sort();
    files.dedup_by(|later, first| later.0 == first.0);
    files.into_iter().map(|(name, _, path)| (name, path)).collect()
}

/// The place of the file's extension in [`EXTENSIONS`].
pub fn rank(path: &Path) -> Option<usize> {
    EXTENSIONS.iter().position(|known| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(known)))
}

/// An OpenAPI document that an agent refers to is no agent itself. Nor is a list, such as a dataset.
fn is_document(source: &str) -> bool {
    let parsed = serde_json::from_str(source.trim_start_matches('\u{feff}'))
        .or_else(|_| modules::yaml::call(&source.into()).map(|mut it| it["value"].take()));
    parsed.is_ok_and(|document: serde_json::Value| document.is_array() || document.get("openapi").is_some())
}
