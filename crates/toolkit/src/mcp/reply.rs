//! Reads the answer to one request, from JSON or from an event stream.

use futures::StreamExt;
use protocol::text::{check_values, clip};
use serde_json::{Value, json};
use world::{HttpError, Response};

use super::sse::{Events, Utf8};
use crate::http::{LARGEST_RESPONSE, media_type};

const LONGEST_QUOTE: usize = 2000;
/// A server that asks more than this during one call isn't answered.
const MOST_QUESTIONS: usize = 100;
const ADDRESS: &str = "Check the URL: a Streamable HTTP endpoint usually ends in /mcp, and /sse ones aren't supported.";

pub enum Failure {
    Http(HttpError),
    /// The server said no: its status, and its JSON-RPC error or else its body as that error's `message`.
    Rejected(u16, Value),
    /// The session has ended, and the request wasn't carried out.
    Expired,
    /// No answer can be made of what came.
    Unusable(String),
}

impl From<HttpError> for Failure {
    fn from(error: HttpError) -> Self {
        Self::Http(error)
    }
}

impl Failure {
    /// Whether a server that answers a modern request like this may speak one of the legacy `versions`.
    pub fn suggests(&self, versions: &[&str]) -> bool {
        let Self::Rejected(200..300 | 400 | 404..=406 | 422, error) = self else { return false };
        match (error["code"].as_i64(), error["data"]["supported"].as_array()) {
            (Some(-32022), Some(supported)) => versions.iter().any(|version| supported.contains(&json!(version))),
            (code, _) => !matches!(code, Some(-32020 | -32021)),
        }
    }

    /// The standard says 404, but servers written from the official example answer 400.
    pub fn ends_session(&self) -> bool {
        let Self::Rejected(status, error) = self else { return false };
        *status == 404 || *status == 400 && error["message"].to_string().to_lowercase().contains("session")
    }

    /// Whether the server may have carried the request out.
    pub fn is_uncertain(&self) -> bool {
        !matches!(self, Self::Expired | Self::Rejected(..500, _))
    }

    /// What happened, and what the user can do.
    pub fn explain(&self) -> String {
        let (status, error) = match self {
            Self::Http(error) => return error.message().into(),
            Self::Expired => return "The server had ended the session, so the request wasn't carried out.".into(),
            Self::Unusable(why) => return why.clone(),
            Self::Rejected(status, error) => (status, error),
        };
        let mut said = error["message"].as_str().unwrap_or("no reason is given").trim().to_owned();
        if let Some(supported) = error["data"].get("supported") {
            said += &format!(" (it supports {supported})");
        }
        let said = clip(&said, LONGEST_QUOTE);
        let advice = match status {
            200..300 => return format!("The server refused: {said}"),
            300..=399 => "Redirects aren't followed; use the final URL, which may differ by a last slash.",
            401 | 403 => "Give it a credential in `headers`, such as Authorization: \"Bearer ${TOKEN}\".",
            404 | 405 => ADDRESS,
            _ => "See the server's log.",
        };
        format!("HTTP {status}: {said}\n{advice}")
    }
}

/// The result of the request `id`. `answer` sends the answer to a request that the server makes meanwhile.
pub async fn read(
    mut response: Response,
    id: &Value,
    progress: &dyn Fn(String),
    answer: &dyn Fn(Value),
) -> Result<Value, Failure> {
    let (status, mut questions) = (response.status, 0);
    let mut hear = |mut message: Value| match (message["method"].as_str(), &message["id"]) {
        (Some("notifications/progress"), _) => {
            progress(describe(&message["params"]));
            None
        }
        (Some(_), Value::Null) => None,
        (Some(method), asked) => {
            questions += 1;
            match method {
                _ if questions > MOST_QUESTIONS => {}
                "ping" => answer(json!({"id": asked, "result": {}})),
                _ => answer(json!({"id": asked, "error": {"code": -32601, "message": "Method not found"}})),
            }
            None
        }
        (None, of) if message["error"].is_object() && (of == id || of.is_null() || status >= 300) => {
            Some(Err(Failure::Rejected(status, message["error"].take())))
        }
        (None, of) if of == id && message["result"].is_object() => Some(Ok(message["result"].take())),
        _ => None,
    };
    // 2025-03-26 allows a batch.
    let mut hear_all = |text: &str| {
        if let Err(why) = check_values(text) {
            return Some(Err(Failure::Unusable(format!("The response can't be used. {why}"))));
        }
        match serde_json::from_str(text).ok()? {
            Value::Array(messages) => messages.into_iter().find_map(&mut hear),
            message => hear(message),
        }
    };

    if media_type(response.header("content-type")) != "text/event-stream" {
        let body = response.bytes(LARGEST_RESPONSE).await?;
        let body = String::from_utf8_lossy(&body);
        return hear_all(body.trim_start_matches('\u{feff}')).unwrap_or_else(|| {
            let said = if body.trim_start().starts_with('<') { "a web page".into() } else { clip(&body, 300) };
            Err(match status {
                200..300 => Failure::Unusable(format!("Its answer isn't MCP ({said}). {ADDRESS}")),
                _ => Failure::Rejected(status, json!({"message": said})),
            })
        });
    }
    let (mut utf8, mut events, mut bytes, mut found) = (Utf8::default(), Events::default(), 0, None);
    loop {
        let chunk = response.body.next().await.transpose()?;
        let mut emit = |data: &str, _| found = found.take().or_else(|| hear_all(data));
        match &chunk {
            Some(chunk) => events.push(&utf8.push(chunk), &mut emit),
            None => events.finish(&mut emit),
        }
        bytes += chunk.as_ref().map_or(0, Vec::len);
        let why = match found {
            Some(outcome) => return outcome,
            None if chunk.is_none() => "The server closed its stream before it answered.",
            None if bytes > LARGEST_RESPONSE => "The response is over the limit of 16 MB.",
            None => continue,
        };
        return Err(Failure::Unusable(why.into()));
    }
}

fn describe(progress: &Value) -> String {
    let done = progress["progress"].as_f64().unwrap_or(0.0);
    let amount = progress["total"].as_f64().map_or_else(|| done.to_string(), |total| format!("{done} of {total}"));
    progress["message"].as_str().map_or_else(|| amount.clone(), |text| format!("{} ({amount})", clip(text, 500)))
}
