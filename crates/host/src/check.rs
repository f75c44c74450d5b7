//! Validates an agent file, and takes in the files that it refers to.

use std::rc::Rc;

use futures::future::LocalBoxFuture;
use serde_json::Value;

use crate::file::source::{self, Mistake};
use crate::file::{self, Loaded};
use crate::{Env, World};

/// A file counts each time that it is named, since a few that name each other often would multiply.
const MOST_FILES: usize = 500;
const MOST_BYTES: usize = 64 << 20;

/// Gives the text of the file at a path.
pub type Read<'a> = &'a dyn Fn(&str) -> Result<String, String>;

/// What a valid agent file holds.
#[derive(Clone, Debug, PartialEq)]
pub struct Checked {
    /// The file as JSON that needs no other file, with `${NAME}` unfilled. MCP servers haven't been asked for their
    /// tools.
    pub json: Value,
    /// The URL and headers, with `${NAME}` unfilled, of everything that it would contact.
    pub requests: Vec<(String, Vec<(String, String)>)>,
    /// What was left out of its OpenAPI documents, and why.
    pub warnings: Vec<String>,
}

/// Validates `text`, the file at `path`, contacting nothing. An error begins `line N: ` if it has a place.
pub async fn check(text: &str, path: &str, read: Read<'_>, world: World) -> Result<Checked, String> {
    let (open, warnings, files, bytes) = Default::default();
    let mut checker = Checker { env: Env::new(world, drop), read, open, warnings, files, bytes };
    let json = checker.file(text, path, None).await?;
    let requests = file::requests(&json).into_iter().map(|request| (request.url, request.headers)).collect();
    Ok(Checked { json, requests, warnings: checker.warnings })
}

struct Checker<'a> {
    env: Rc<Env>,
    read: Read<'a>,
    /// The files that lead to the one being read.
    open: Vec<String>,
    warnings: Vec<String>,
    /// What has been taken in so far.
    files: usize,
    bytes: usize,
}

impl Checker<'_> {
    /// A sub-agent with no model of its own has the `inherited` one.
    async fn file(&mut self, text: &str, path: &str, inherited: Option<&Value>) -> Result<Value, String> {
        let env = self.env.clone();
        let mut file = source::parse(text, &*env.world.modules).await?;
        let inherits = file["model"].is_null() && inherited.inspect(|model| file["model"] = (*model).clone()).is_some();
        self.open.push(beside("", path));
        let loaded = match self.take_in(&mut file, path, &Value::Null).await {
            Ok(()) => Loaded::resolve(file::describe(file, None), false, &env).await,
            Err(mistake) => Err(mistake),
        };
        self.open.pop();
        let (Loaded { info, .. }, warnings) = match loaded {
            Ok(loaded) => loaded,
            Err(mistake) => return Err(mistake.located(text, &*env.world.modules).await),
        };
        self.warnings.extend(warnings);
        let mut file = info.file;
        file.as_object_mut().filter(|_| inherits).map(|file| file.shift_remove("model"));
        Ok(file)
    }

    /// Puts each document and agent that `file` names by a path in that path's place.
    fn take_in<'a>(
        &'a mut self,
        file: &'a mut Value,
        path: &'a str,
        inherited: &'a Value,
    ) -> LocalBoxFuture<'a, Result<(), Mistake>> {
        Box::pin(async move {
            let model = file.get("model").unwrap_or(inherited).clone();
            let tools = file.get_mut("tools").and_then(Value::as_array_mut).into_iter().flatten();
            for (index, tool) in tools.enumerate() {
                for key in ["openapi", "agent"] {
                    let at = format!("/tools/{index}/{key}");
                    match tool.get_mut(key) {
                        Some(Value::String(name)) if name.contains("://") => {
                            return Err(Mistake::new(
                                at,
                                format!("`{key}` names a file, not a URL. Save it beside this one."),
                            ));
                        }
                        Some(Value::String(name)) => {
                            let name = name.clone();
                            let taken = self.other(key, &beside(path, &name), &model).await;
                            tool[key] = taken.map_err(|why| Mistake::new(at, format!("{name}: {why}")))?;
                        }
                        Some(inner) if key == "agent" => {
                            self.take_in(inner, path, &model).await.map_err(|it| it.under(&at))?
                        }
                        _ => {}
                    }
                }
            }
            Ok(())
        })
    }

    async fn other(&mut self, key: &str, path: &str, model: &Value) -> Result<Value, String> {
        if self.open.iter().any(|open| open == path) {
            return Err(format!("Agents can't call each other in a cycle: {} → {path}.", self.open.join(" → ")));
        } else if self.open.len() > file::DEEPEST_TEAM {
            return Err(file::TOO_DEEP.into());
        }
        let text = (self.read)(path)?;
        (self.files, self.bytes) = (self.files + 1, self.bytes + text.len());
        if self.files > MOST_FILES || self.bytes > MOST_BYTES {
            return Err("An agent and its sub-agents can name other files 500 times, for 64 MB in all.".into());
        }
        match key {
            "agent" => self.file(&text, path, Some(model).filter(|model| !model.is_null())).await,
            _ => {
                let document = source::document(&text, &*self.env.world.modules).await?;
                Some(document).filter(Value::is_object).ok_or_else(|| "It is empty, or no OpenAPI document.".into())
            }
        }
    }
}

/// The path of `name` as seen from the file at `path`.
fn beside(path: &str, name: &str) -> String {
    let mut parts: Vec<_> = path.split(['/', '\\']).filter(|_| !name.starts_with('/')).collect();
    parts.pop();
    for part in name.split(['/', '\\']) {
        match (part, parts.last()) {
            (".", _) => {}
            ("..", Some(&last)) if !["", ".", ".."].contains(&last) => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
