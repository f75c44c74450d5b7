//! The app's own files, which the build script embeds, and the lessons of the served folder.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use percent_encoding::percent_decode_str;

use super::{Refusal, Site};
use crate::{agent_file, lessons};

/// The page of the course, and of each lesson.
pub const LEARN_PAGE: &str = "learn/index.html";

/// `connect-src` is wide because a tab without the token calls model services directly.
const POLICY: &str = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; worker-src 'self'; style-src 'self'; \
                      img-src 'self' data:; font-src 'self'; connect-src 'self' http: https:; base-uri 'self'; \
                      form-action 'none'; frame-ancestors 'none'";

struct Embedded {
    path: &'static str,
    hash: u64,
    plain: &'static [u8],
    brotli: &'static [u8],
}

// `EMBEDDED`, and the `FOLDER` that a build with `LOOPSCOPE_LIVE` reads instead.
include!(concat!(env!("OUT_DIR"), "/app.rs"));

/// A file's hash, its bytes, and whether they are compressed.
type Found = (u64, Bytes, bool);

pub(super) async fn file(
    State(site): State<Arc<Site>>,
    method: Method,
    uri: Uri,
    request: HeaderMap,
) -> Result<Response, Refusal> {
    let path = percent_decode_str(uri.path().trim_start_matches('/')).decode_utf8_lossy();
    let path = match path.strip_prefix("learn/") {
        Some(name) if !name.trim_end_matches('/').contains(['.', '/']) => LEARN_PAGE,
        _ if path == "learn" => return Ok(Redirect::temporary("learn/").into_response()),
        _ if path.is_empty() => "index.html",
        _ => &path,
    };
    // A lesson holds an agent file, which visitors don't get.
    let own = match site.catalog.folder.clone().filter(|_| path.starts_with("lessons/") && site.public.is_none()) {
        Some(folder) => {
            own_lesson(folder, path.into()).await.map_err(|why| Refusal(StatusCode::UNPROCESSABLE_ENTITY, why))?
        }
        None => None,
    };
    let found =
        own.or_else(|| find(path, accepts_brotli(&request))).filter(|_| matches!(method, Method::GET | Method::HEAD));
    let missing = || Refusal(StatusCode::NOT_FOUND, format!("There is no {method} {} here.", uri.path()));
    let (hash, bytes, compressed) = found.ok_or_else(missing)?;

    let etag = format!("W/\"{hash:x}\"");
    // wllama starts llama.cpp from a blob, within the host's worker. The page itself may not.
    let policy =
        POLICY.replace("worker-src", if path.ends_with("worker.js") { "worker-src blob:" } else { "worker-src" });
    let headers = [
        ("etag", etag.as_str()),
        ("cache-control", "no-cache"),
        ("vary", "accept-encoding"),
        ("content-security-policy", &policy),
    ];
    if listed(&request, "if-none-match").any(|known| known == etag) {
        return Ok((StatusCode::NOT_MODIFIED, headers).into_response());
    }
    let mime = mime_guess::from_path(path).first_or_octet_stream();
    let charset = if mime.type_() == "text" { "; charset=utf-8" } else { "" };
    let encoding = compressed.then_some([("content-encoding", "br")]);
    Ok((headers, [("content-type", format!("{mime}{charset}"))], encoding, bytes).into_response())
}

/// Every file of the app, by its path.
pub fn all() -> Result<BTreeMap<String, Bytes>, String> {
    let mut files: BTreeMap<_, _> =
        EMBEDDED.iter().map(|file| (file.path.into(), Bytes::from_static(file.plain))).collect();
    if let Some(folder) = FOLDER {
        for entry in ignore::WalkBuilder::new(folder).standard_filters(false).build() {
            let entry = entry.map_err(|error| format!("Can't read the app: {error}."))?;
            let path = entry.path().strip_prefix(folder).unwrap_or(entry.path()).to_string_lossy().replace('\\', "/");
            files.extend(find(&path, false).map(|(_, bytes, _)| (path, bytes)));
        }
    }
    Ok(files)
}

/// The list of lessons, or one of `folder`. The path is only compared with those found, and never opened.
async fn own_lesson(folder: PathBuf, path: String) -> Result<Option<Found>, String> {
    let reading = tokio::task::spawn_blocking(move || {
        let own = lessons::find([&*folder]);
        if path == lessons::INDEX {
            let built_in = find(&path, false).unwrap_or_default().1;
            return Ok(Some(serde_json::json!(lessons::index(&built_in, &own)).to_string()));
        }
        own.iter().find(|(name, _)| lessons::address(name) == path).map(|(_, file)| agent_file::read(file)).transpose()
    });
    Ok(reading.await.map_err(|error| error.to_string())??.map(|text| uncompressed(text.into())))
}

fn uncompressed(bytes: Bytes) -> Found {
    (BuildHasherDefault::<DefaultHasher>::default().hash_one(&bytes), bytes, false)
}

fn find(path: &str, brotli: bool) -> Option<Found> {
    if let Some(folder) = FOLDER {
        let inside = Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
        let bytes = std::fs::read(inside.then(|| Path::new(folder).join(path))?).ok()?;
        return Some(uncompressed(bytes.into()));
    }
    let file = EMBEDDED.iter().find(|file| file.path == path)?;
    let brotli = brotli && file.brotli.len() < file.plain.len();
    Some((file.hash, Bytes::from_static(if brotli { file.brotli } else { file.plain }), brotli))
}

fn listed<'a>(headers: &'a HeaderMap, name: &str) -> impl Iterator<Item = &'a str> {
    headers.get_all(name).into_iter().flat_map(|value| value.to_str().unwrap_or_default().split(',')).map(str::trim)
}

fn accepts_brotli(request: &HeaderMap) -> bool {
    listed(request, "accept-encoding").any(|coding| {
        let (name, weight) = coding.split_once(';').unwrap_or((coding, ""));
        name.trim() == "br" && weight.trim().trim_start_matches("q=").parse() != Ok(0.0)
    })
}
