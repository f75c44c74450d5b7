//! An OpenAPI document or an MCP server becomes one entry of `tools:` for each of its tools. The log then holds them,
//! so a conversation reopens and replays without either.

use std::rc::Rc;

use futures::future::LocalBoxFuture;
use serde_json::{Map, Value};
use toolkit::mcp;

use crate::Env;
use crate::file::source::Mistake;
use crate::file::{self, credentials, typed};

pub const UNREAD: &str = "Only the `loopscope` binary reads other files. Here, write the content in place of its path.";

/// The keys beside `openapi` or `mcp` that each of its tools takes over.
const HANDED_DOWN: [&str; 5] = ["read_only", "confirm", "timeout", "final", "results"];
const OPENAPI_KEYS: [&str; 7] = ["openapi", "operations", "base_url", "headers", "query", "mock", "mocks"];

/// A large document would otherwise bury the operations that are left out.
const NOTES_SHOWN: usize = 10;

#[derive(Default)]
pub struct Resolved {
    /// For each entry, the index of the one that was written.
    written: Vec<usize>,
    pub warnings: Vec<String>,
}

impl Resolved {
    /// The mistake at its place in the file as it was written.
    pub fn as_written(&self, mistake: Mistake) -> Mistake {
        let moved = mistake.at.strip_prefix("/tools/").and_then(|rest| {
            let (index, inner) = rest.split_once('/').unwrap_or((rest, ""));
            Some(format!("/tools/{}/{inner}", self.written.get(index.parse::<usize>().ok()?)?))
        });
        Mistake { at: moved.unwrap_or(mistake.at), ..mistake }
    }
}

pub fn resolve<'a>(
    file: &'a mut Value,
    online: bool,
    depth: usize,
    env: &'a Rc<Env>,
) -> LocalBoxFuture<'a, Result<Resolved, Mistake>> {
    Box::pin(async move {
        let mut resolved = Resolved::default();
        let Some(tools) = file.get_mut("tools").and_then(Value::as_array_mut) else { return Ok(resolved) };
        for (index, mut entry) in std::mem::take(tools).into_iter().enumerate() {
            let made = async {
                if let Some(inner) = entry.get_mut("agent") {
                    if depth == file::DEEPEST_TEAM {
                        return Err(Mistake::new("/agent", file::TOO_DEEP));
                    }
                    let inner = resolve(inner, online, depth + 1, env).await.map_err(|it| it.under("/agent"))?;
                    resolved.warnings.extend(inner.warnings);
                }
                let is_server = !entry["mcp"].is_null() && entry["operation"].is_null();
                let (own, handed_down) = split(&entry);
                let made = match (&entry["openapi"], is_server) {
                    (Value::Object(_), _) => from_openapi(own, &mut resolved.warnings, env).await?,
                    (_, true) if online => server(&own, env)?.list().await?,
                    (_, true) => return server(&own, env).map(|_| vec![entry]),
                    _ => return Ok(vec![entry]),
                };
                let hand_down = |mut tool: Value| {
                    handed_down.iter().for_each(|(key, value)| tool[key] = value.clone());
                    tool
                };
                Ok(made.into_iter().map(hand_down).collect())
            };
            tools.extend(made.await.map_err(|mistake| mistake.under(&format!("/tools/{index}")))?);
            resolved.written.resize(tools.len(), index);
        }
        Ok(resolved)
    })
}

fn split(entry: &Value) -> (Value, Map<String, Value>) {
    let members = entry.as_object().cloned().unwrap_or_default().into_iter();
    let (handed_down, own): (_, Map<_, _>) = members.partition(|(key, _)| HANDED_DOWN.contains(&key.as_str()));
    (own.into(), handed_down)
}

/// The server that these keys describe. It isn't contacted yet.
pub fn server(keys: &Value, env: &Env) -> Result<mcp::Server, Mistake> {
    let (settings, world) = (typed::read::<mcp::Settings>(keys)?, &env.world);
    settings.check()?;
    credentials::check("mcp", &settings.mcp, &settings.headers)?;
    Ok(mcp::Server::new(settings, world.http.clone(), world.clock.clone(), world.spawn.clone()))
}

async fn from_openapi(mut input: Value, warnings: &mut Vec<String>, env: &Env) -> Result<Vec<Value>, Mistake> {
    let mut keys = input.as_object().into_iter().flat_map(Map::keys);
    if let Some(key) = keys.find(|key| !OPENAPI_KEYS.contains(&key.as_str())) {
        let advice = typed::suggest(key, &[&OPENAPI_KEYS[..], &HANDED_DOWN].concat());
        return Err((key, format!("Unknown key `{key}` beside `openapi`. {advice}")).into());
    }
    let mocks = ["mock", "mocks"].map(|key| (key, input[key].take()));
    input["spec"] = input["openapi"].take();
    let mut made = env.world.modules.call("openapi", input).await.map_err(|why| Mistake::new("/openapi", why))?;
    for (list, verb) in [("skipped", "is left out"), ("unenforced", "leaves a check to its server")] {
        let said = |it: &Value| Some(format!("{} {verb}: {}", it["name"].as_str()?, it["reason"].as_str()?));
        let all = made[list].as_array().map_or(&[][..], Vec::as_slice);
        let shown = if list == "skipped" { all.len() } else { all.len().min(NOTES_SHOWN) };
        warnings.extend(all[..shown].iter().filter_map(said));
        warnings
            .extend((shown < all.len()).then(|| format!("{} more checks are left to the server", all.len() - shown)));
    }
    let mut tools = made["tools"].as_array_mut().map(std::mem::take).unwrap_or_default();
    mocks.into_iter().try_for_each(|(key, by_name)| hand_out(key, by_name, &mut tools))?;
    Ok(tools)
}

/// Sets `key` in each of `tools` that `by_name` names.
fn hand_out(key: &str, by_name: Value, tools: &mut [Value]) -> Result<(), Mistake> {
    let mut by_name = match by_name {
        Value::Null => return Ok(()),
        Value::Object(by_name) => by_name,
        _ => return Err((key, format!("Beside `openapi`, write `{key}: {{NAME: …}}` with a tool's name.")).into()),
    };
    for tool in tools.iter_mut() {
        if let Some(value) = tool["name"].as_str().and_then(|name| by_name.swap_remove(name)) {
            tool[key] = value;
        }
    }
    let Some(name) = by_name.keys().next() else { return Ok(()) };
    let names: Vec<_> = tools.iter().filter_map(|tool| tool["name"].as_str()).collect();
    let (advice, name) = (typed::suggest(name, &names), protocol::text::clip(name, 80));
    Err((key, format!("Beside `openapi`, `{key}` takes tools' names, and there is no `{name}`. {advice}")).into())
}
