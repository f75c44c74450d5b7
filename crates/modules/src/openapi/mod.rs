//! An OpenAPI 3 document to the `http` tools of an agent file. `docs/http-tools.md` describes the mapping.

mod body;
mod document;
mod inline;
mod parameters;
mod tool;

use std::collections::HashSet;

use document::{Operation, items, members};
use protocol::text::clip;
use schema::fit;
use serde_json::{Map, Value, json};

/// The budget of all operations together, since each of them can refer to the same large schema.
const MOST_WORK: usize = 128 << 20;
const MOST_OPERATIONS: usize = 50_000;

/// What every operation is written with.
struct Given<'a> {
    spec: &'a Value,
    keys: HashSet<(&'a str, String)>,
    base_url: Option<&'a str>,
    headers: Map<String, Value>,
    query: Map<String, Value>,
}

/// Takes `{"spec", "operations"?, "base_url"?, "headers"?, "query"?}`, of which only the last two can name a secret.
/// Returns `{"tools", "skipped", "unenforced"}`: entries of `tools:`, and two lists of `{"name", "reason"}`.
/// With `"brief": true`, a tool has only its name, method and URL.
pub fn call(input: &Value) -> Result<Value, String> {
    let given = Given::read(input)?;
    let (mut tools, mut skipped, mut unenforced) = (Vec::new(), Vec::new(), Vec::new());
    let note = |name: &str, reason: &str| json!({"name": clip(name, 200), "reason": clip(reason, 500)});

    // All are named before any is picked, so that a name doesn't depend on the choice.
    let (mut names, mut all) = (fit::Names::default(), Vec::new());
    for (path, item) in members(&given.spec["paths"]).filter(|(path, _)| !path.starts_with("x-")) {
        match document::operations(given.spec, path, item) {
            Ok(found) => all.extend(found.into_iter().map(|it| {
                let wanted = it.id().map_or_else(|| format!("{} {path}", it.method), |id| clip(id, 500));
                (names.take(&wanted), it)
            })),
            Err(why) => skipped.push(note(path, &why)),
        }
        if all.len() > MOST_OPERATIONS {
            return Err(format!("The document has over {MOST_OPERATIONS} operations. Split it."));
        }
    }
    if all.is_empty() && skipped.is_empty() {
        return Err("The document has no operations under `paths`, so it gives no tools.".into());
    }
    let picked = input["operations"].as_array().map(|wanted| pick(&all, wanted)).transpose()?;
    skipped.retain(|_| picked.is_none());

    let (mut work, mut home) = (0, document::server(items(&given.spec["servers"])).ok().filter(|it| !it.is_empty()));
    for (name, operation) in all.iter().filter(|(name, _)| picked.as_ref().is_none_or(|it| it.contains(name.as_str())))
    {
        let server = given.server(operation, &mut home);
        match server.and_then(|server| tool::write(name, &server, operation, &given, &mut work)) {
            Ok((tool, notes)) => {
                let is_relative = tool["http"]["url"].as_str().is_some_and(world::is_relative);
                unenforced.extend(is_relative.then(|| note(name, "the document names no host; set `base_url`")));
                unenforced.extend(notes.iter().map(|reason| note(name, reason)));
                let brief =
                    || json!({"name": name, "http": {"method": tool["http"]["method"], "url": tool["http"]["url"]}});
                tools.push(if input["brief"] == true { brief() } else { tool });
            }
            Err(why) if picked.is_some() => return Err(format!("`{name}` can't be a tool: {}.", clip(&why, 500))),
            Err(why) => skipped.push(note(name, &why)),
        }
        if work > MOST_WORK {
            return Err(format!(
                "The document's {} operations are too large together. Pick some with `operations`.",
                all.len()
            ));
        }
    }
    Ok(Value::from_iter([("tools", tools), ("skipped", skipped), ("unenforced", unenforced)]))
}

/// The names of the operations that are `wanted` by tool name, `operationId`, or method and path.
fn pick<'a>(all: &'a [(String, Operation)], wanted: &[Value]) -> Result<HashSet<&'a str>, String> {
    let find = |wanted: &Value| {
        let wanted = wanted.as_str().ok_or("`operations` must be a list of names.")?;
        let by_name = all.iter().find(|(name, _)| name == wanted);
        let found = by_name.or_else(|| all.iter().find(|(_, it)| it.id() == Some(wanted) || it.label() == wanted));
        found.map(|(name, _)| name.as_str()).ok_or_else(|| {
            let names: Vec<_> = all.iter().map(|(name, _)| name.as_str()).collect();
            format!("The document has no operation `{}`. {}", clip(wanted, 80), fit::suggest(wanted, &names))
        })
    };
    wanted.iter().map(find).collect()
}

impl<'a> Given<'a> {
    fn read(input: &'a Value) -> Result<Self, String> {
        let spec = &input["spec"];
        document::check_version(spec)?;
        let base_url = input["base_url"].as_str().map(|url| url.trim().trim_end_matches('/'));
        let is_base = |url: &str| {
            (url.is_empty() || world::origin(url).is_some() || world::is_relative(url))
                && !url.contains(['{', '?', '#'])
        };
        if !input["base_url"].is_null() && !base_url.is_some_and(is_base) {
            return Err("`base_url` must be a URL such as https://api.example.com/v1, with no query or secret.".into());
        } else if !input["operations"].is_null() && !input["operations"].is_array() {
            return Err("`operations` must be a list of names.".into());
        }
        let map = |key| match &input[key] {
            Value::Null => Ok(Map::new()),
            given => given.as_object().cloned().ok_or_else(|| format!("`{key}` must be a mapping.")),
        };
        Ok(Self { spec, keys: parameters::keys(spec), base_url, headers: map("headers")?, query: map("query")? })
    }

    /// Where `operation` is sent. `home` is the one server that the agent file's credentials may reach.
    fn server(&self, operation: &Operation, home: &mut Option<String>) -> Result<String, String> {
        let own = operation.server(self.spec);
        if let Some(base) = self.base_url {
            let path = own.ok().filter(|own| world::is_relative(own) && world::origin(base) == Some(base));
            return Ok(format!("{base}{}", path.unwrap_or_default()));
        }
        let own = own?;
        let is_away = world::origin(home.get_or_insert_with(|| own.clone())) != world::origin(&own);
        if is_away && !(self.headers.is_empty() && self.query.is_empty()) {
            let advice = "import it by itself with that as `base_url`";
            return Err(format!("it has a server of its own, {own}, which isn't sent the credentials; {advice}"));
        }
        Ok(own)
    }
}
