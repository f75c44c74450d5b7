//! What the site has.

use serde::Deserialize;

/// What `site.json` says.
#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct About {
    /// `loopscope serve` is behind the page.
    pub server: bool,
    /// It accepted this tab's token.
    pub unlocked: bool,
    pub backend: bool,
    pub agents: Vec<AgentFile>,
    /// The services whose key the server has.
    pub keys: Vec<String>,
    /// If a folder is served, a mark that changes with its agents.
    pub revision: Option<String>,
}

#[derive(Clone, PartialEq, Deserialize)]
pub struct AgentFile {
    pub name: String,
    pub url: String,
}
