//! Secrets are filled in below the layer that records requests, each only where it was bound, and are scrubbed from
//! what comes back.

use memchr::memmem;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use crate::{HttpError, Request, is_relative, origin};

/// What people type where a local server wants any key at all. Scrubbing these would damage ordinary replies.
const DUMMIES: &[&str] = &["ollama", "lm-studio", "lmstudio", "llama.cpp", "not-needed", "no-key", "placeholder"];
const SHORTEST_SECRET: usize = 6;
/// What Go, Gson and .NET write as `\u00XX` in JSON, and how. Reading the JSON would bring the secret back.
const ESCAPES: [(&str, &[u8; 16]); 3] =
    [("<>&", b"0123456789abcdef"), ("<>&'=", b"0123456789abcdef"), ("<>&'+`", b"0123456789ABCDEF")];

/// The part of a request that holds a secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    /// A header, by its name in lower case.
    Header(String),
    /// A query parameter.
    Query(String),
}

/// Where `${name}` may be filled in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binding {
    /// The secret's name.
    pub name: String,
    /// Compared exactly, so whoever binds and fills normalises URLs first.
    pub origin: String,
    /// The header or parameter.
    pub place: Place,
}

/// The names of the `${NAME}` marks in `text`.
pub fn names(text: &str) -> impl Iterator<Item = &str> {
    let is_name = |name: &&str| !name.is_empty() && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
    text.split("${").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0)).filter(is_name)
}

/// Each secret that a request to `url` with `headers` names, and where.
pub fn bindings(url: &str, headers: &[(String, String)]) -> Vec<Binding> {
    let query = url.split_once('?').map_or("", |(_, query)| query).split('&').filter_map(|pair| pair.split_once('='));
    let places = query.map(|(key, value)| (Place::Query(key.into()), value));
    let places = places.chain(headers.iter().map(|(key, value)| (Place::Header(key.to_lowercase()), value.as_str())));
    let origin = origin(url).unwrap_or_default();
    let mut found = Vec::new();
    for (place, value) in places {
        found.extend(names(value).map(|name| Binding {
            name: name.into(),
            origin: origin.into(),
            place: place.clone(),
        }));
    }
    found
}

/// Secrets with their bindings.
#[derive(Clone, Default)]
pub struct Vault(Vec<(Binding, String)>);

impl Vault {
    /// Lets `value` be filled in at `binding`, in place of any earlier value.
    pub fn bind(&mut self, binding: Binding, value: String) {
        self.0.retain(|(known, _)| *known != binding);
        self.0.push((binding, value));
    }

    /// Fills in the secrets that are bound where `request` names them, and returns those that aren't.
    pub fn fill(&self, request: &mut Request) -> Vec<Binding> {
        // A URL such as `//host` or `https://user@host` has no plain origin either, but it isn't the page's own.
        if origin(&request.url).is_none() && !is_relative(&request.url) {
            return bindings(&request.url, &request.headers);
        }
        let mut unfilled = Vec::new();
        for wanted in bindings(&request.url, &request.headers) {
            let Some((_, secret)) = self.0.iter().find(|(known, _)| *known == wanted) else {
                unfilled.push(wanted);
                continue;
            };
            let mark = format!("${{{}}}", wanted.name);
            match &wanted.place {
                Place::Header(name) => {
                    for (_, value) in request.headers.iter_mut().filter(|(key, _)| key.eq_ignore_ascii_case(name)) {
                        *value = value.replace(&mark, secret);
                    }
                }
                Place::Query(name) => request.url = fill_query(&request.url, name, &mark, &encoded(secret)),
            }
        }
        unfilled
    }

    /// Like [`fill`](Self::fill), for the last hop: a secret left unfilled refuses the request.
    pub fn fill_all(&self, request: &mut Request, advice: &str) -> Result<(), HttpError> {
        match self.fill(request).first() {
            None => Ok(()),
            Some(Binding { name, origin, .. }) => {
                Err(HttpError::Refused(format!("No value for ${{{name}}} is set for {origin}. {advice}")))
            }
        }
    }

    /// A scrubber for one response.
    pub fn scrubber(&self) -> Scrubber {
        let mut spellings = Vec::new();
        for (binding, secret) in &self.0 {
            if secret.len() < SHORTEST_SECRET || DUMMIES.contains(&secret.to_lowercase().as_str()) {
                continue;
            }
            let json = serde_json::Value::from(secret.as_str()).to_string();
            let json = &json[1..json.len() - 1];
            let usual = [secret.clone(), encoded(secret), json.replace('/', "\\/"), json.into()];
            for spelling in usual.into_iter().chain(ESCAPES.map(|escapes| escaped(json, escapes))) {
                let pair = (spelling.into_bytes(), format!("${{{}}}", binding.name));
                if !spellings.contains(&pair) {
                    spellings.push(pair);
                }
            }
        }
        // One secret may contain another.
        spellings.sort_by_key(|(spelling, _)| std::cmp::Reverse(spelling.len()));
        Scrubber { spellings, held: Vec::new() }
    }
}

fn encoded(secret: &str) -> String {
    const RESERVED: &percent_encoding::AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
    utf8_percent_encode(secret, RESERVED).to_string()
}

fn escaped(json: &str, (signs, digits): (&str, &[u8; 16])) -> String {
    let mut escaped = String::new();
    for letter in json.chars() {
        if signs.contains(letter) {
            escaped += "\\u00";
            escaped.extend([letter as usize >> 4, letter as usize & 15].map(|digit| char::from(digits[digit])));
        } else {
            escaped.push(letter);
        }
    }
    escaped
}

fn fill_query(url: &str, name: &str, mark: &str, secret: &str) -> String {
    let (path, query) = url.split_once('?').unwrap_or((url, ""));
    let pairs = query.split('&').map(|pair| match pair.split_once('=') {
        Some((key, value)) if key == name => format!("{key}={}", value.replace(mark, secret)),
        _ => pair.into(),
    });
    format!("{path}?{}", pairs.collect::<Vec<_>>().join("&"))
}

/// Puts `${NAME}` back wherever a streamed response echoes a secret, however its chunks are cut.
pub struct Scrubber {
    spellings: Vec<(Vec<u8>, String)>,
    held: Vec<u8>,
}

impl Scrubber {
    /// What can be passed on now. Only an ending that could be the start of a secret is held back.
    pub fn push(&mut self, chunk: Vec<u8>) -> Vec<u8> {
        let bytes = if self.held.is_empty() { chunk } else { [std::mem::take(&mut self.held), chunk].concat() };
        let begun = |spelling: &[u8]| (1..spelling.len()).rev().find(|&n| bytes.ends_with(&spelling[..n]));
        let hold = self.spellings.iter().filter_map(|(spelling, _)| begun(spelling)).max().unwrap_or(0);
        let (clean, used) = self.scrub(&bytes, bytes.len() - hold);
        self.held = bytes[used..].into();
        clean
    }

    /// What was held back, at the end of the response.
    pub fn finish(&mut self) -> Vec<u8> {
        let held = std::mem::take(&mut self.held);
        self.scrub(&held, held.len()).0
    }

    /// Scrubs a text that is whole, such as a header or an error.
    pub fn text(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.scrub(text.as_bytes(), text.len()).0).into_owned()
    }

    /// Replaces, in one pass, the secrets that start before `settled`. Returns how many of `bytes` that covered too.
    fn scrub(&self, bytes: &[u8], settled: usize) -> (Vec<u8>, usize) {
        let find = |spelling, from| memmem::find(&bytes[from..], spelling).map_or(usize::MAX, |at| from + at);
        let mut next: Vec<_> =
            self.spellings.iter().map(|(spelling, mark)| (find(spelling, 0), spelling, mark)).collect();
        let (mut clean, mut from) = (Vec::with_capacity(bytes.len()), 0);
        while let Some(&(at, spelling, mark)) = next.iter().min_by_key(|(at, ..)| *at).filter(|(at, ..)| *at < settled)
        {
            clean.extend_from_slice(&bytes[from..at]);
            clean.extend_from_slice(mark.as_bytes());
            from = at + spelling.len();
            for (at, spelling, _) in next.iter_mut().filter(|(at, ..)| *at < from) {
                *at = find(spelling, from);
            }
        }
        let used = settled.max(from);
        clean.extend_from_slice(&bytes[from..used]);
        (clean, used)
    }
}

/// Scrubs a whole response body. With a `Send` body the result is `Send` too, as the proxy needs.
pub fn scrubbed<E>(
    body: impl futures::Stream<Item = Result<Vec<u8>, E>>,
    mut scrubber: Scrubber,
) -> impl futures::Stream<Item = Result<Vec<u8>, E>> {
    use futures::StreamExt;
    let chunks = body.map(Some).chain(futures::stream::iter([None]));
    chunks.map(move |chunk| match chunk {
        Some(chunk) => chunk.map(|chunk| scrubber.push(chunk)),
        None => Ok(scrubber.finish()),
    })
}
