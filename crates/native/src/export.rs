//! `loopscope export`: the playground, agents and lessons as plain files, for any file host.

mod write;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use axum::body::Bytes;
use serde_json::{Value, json};

use crate::agent_file::{self, AgentFile};
use crate::server::app::{self, LEARN_PAGE};
use crate::server::catalog::Catalog;
use crate::{Outcome, lessons, terminal};

/// The content of each file, by its path in the site.
type Files = BTreeMap<String, Bytes>;

/// How the names of variables that hold a secret end.
const SECRET_NAMES: [&str; 4] = ["KEY", "TOKEN", "SECRET", "PASSWORD"];
/// A shorter value may be in a text by chance.
const SHORTEST_SECRET: usize = 12;

#[derive(clap::Args)]
pub struct Export {
    /// The folder to write the site to
    dir: PathBuf,
    /// Agent files, or folders of them with their `lessons` [default: the built-in examples]
    sources: Vec<PathBuf>,
}

impl Export {
    pub async fn run(self) -> Outcome {
        let folders: Vec<_> = self.sources.iter().map(PathBuf::as_path).filter(|path| path.is_dir()).collect();
        let is_target = |folder: &&Path| folder.canonicalize().ok() == self.dir.canonicalize().ok();
        if self.dir.join(".env").exists() || folders.iter().any(is_target) {
            return Err(format!(
                "{} holds your sources or a .env, which would be published with the site. Name another folder first, \
                 as in `loopscope export site agents`.",
                self.dir.display()
            ));
        }
        let (agents, own_lessons) = (self.agents().await?, lessons::find(folders));
        let mut own = Files::new();
        for (name, agent) in &agents {
            // JSON is YAML too. This form needs no other file, and has no comments, in which a key may be noted.
            let text = Bytes::from(format!("{agent:#}\n"));
            own.extend(["json", "yaml"].map(|extension| (format!("agents/{name}.{extension}"), text.clone())));
            if let Some(secret) = world::secrets::names(&agent.to_string()).next() {
                terminal::note(&format!(
                    "warning: {name} needs ${{{secret}}}, which a static site doesn't fill in. Visitors can type a \
                     model's key in the picker; a tool that needs a secret will fail."
                ));
            }
        }
        for (name, path) in &own_lessons {
            own.insert(lessons::address(name), lessons::publishable(path).await?.into());
        }
        self.refuse_secrets(&own)?;

        let mut files = app::all()?;
        let file = |path: &str| files.get(path).cloned().ok_or(format!("This build of the app has no {path}."));
        let (page, names) = (file(LEARN_PAGE)?, lessons::index(&file(lessons::INDEX)?, &own_lessons));
        let mut about: Value = serde_json::from_slice(&file("site.json")?).map_err(|error| error.to_string())?;
        if !agents.is_empty() {
            let url = |name| format!("agents/{}.json", crate::server::encode(name));
            about["agents"] = agents.iter().map(|(name, _)| json!({"name": name, "url": url(name)})).collect();
        }
        files.extend(own);
        files.extend(names.iter().map(|name| (format!("learn/{name}/index.html"), page.clone())));
        files.insert(lessons::INDEX.into(), json!(names).to_string().into());
        files.insert("site.json".into(), about.to_string().into());
        write::site(&self.dir, &files)?;
        terminal::result(&format!(
            "Wrote the site to {} (agents: {}, lessons: {}). Copy it to any file host.",
            self.dir.display(),
            about["agents"].as_array().map_or(0, Vec::len),
            names.len()
        ))?;
        for (name, path) in &own_lessons {
            terminal::result(&format!("  {} is at learn/{name}/", path.display()))?;
        }
        Ok(true)
    }

    async fn agents(&self) -> Result<Vec<(String, Value)>, String> {
        let mut agents = Vec::new();
        let sources: Vec<_> = self.sources.iter().map(Some).chain(self.sources.is_empty().then_some(None)).collect();
        for source in sources {
            if let Some(file) = source.filter(|path| !path.is_dir()) {
                let name = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
                agents.push((name, AgentFile::load(file).await?.checked.json));
                continue;
            }
            for agent in &Catalog::open(source.cloned()).await?.latest().agents {
                let broken = |_| format!("Nothing was written. Mend the agent {}, or move it away.", agent.name);
                agents.push((agent.name.clone(), agent.loaded().map_err(broken)?.1.json.clone()));
            }
        }
        // Some file systems ignore case.
        let is_repeated = |at: &usize| agents[..*at].iter().any(|(name, _)| name.eq_ignore_ascii_case(&agents[*at].0));
        match (0..agents.len()).find(is_repeated) {
            Some(at) => Err(format!("Two agent files are called {}. Rename one, or leave it out.", agents[at].0)),
            None => Ok(agents),
        }
    }

    /// Loading refuses a credential in a header or a URL. This finds a known one anywhere, as in the instructions.
    fn refuse_secrets(&self, files: &Files) -> Result<(), String> {
        let folders = self.sources.iter().flat_map(|path| if path.is_dir() { Some(&**path) } else { path.parent() });
        let dotenvs: Vec<_> = folders.flat_map(|folder| agent_file::read(&folder.join(".env"))).collect();
        let written = dotenvs.iter().map(|text| text.trim_start_matches('\u{feff}').as_bytes());
        let set = std::env::vars_os().flat_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        for (name, value) in written.flat_map(dotenvy::from_read_iter).flatten().chain(set) {
            let is_secret = SECRET_NAMES.iter().any(|ending| name.to_ascii_uppercase().ends_with(ending));
            if is_secret
                && value.len() >= SHORTEST_SECRET
                && let Some((path, _)) = files.iter().find(|(_, text)| String::from_utf8_lossy(text).contains(&value))
            {
                return Err(format!("Nothing was written: {path} would hold the value of {name}. Take it out."));
            }
        }
        Ok(())
    }
}
