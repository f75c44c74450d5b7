//! Sends traces by OTLP over HTTP.

use percent_encoding::percent_decode_str;
use protocol::figures::plural;
use protocol::text::clip;
use serde_json::Value;
use world::{Clock, Http, Request};

use crate::Traces;

const RETRY_MS: [u32; 2] = [500, 2000];

/// Where traces go.
pub struct Collector {
    /// The whole URL.
    pub url: String,
    headers: Vec<(String, String)>,
    /// How long each request may take.
    pub timeout_ms: u32,
}

impl Collector {
    /// A `url` with no path gets the usual one. `headers` are written as in `OTEL_EXPORTER_OTLP_HEADERS`.
    pub fn new(url: &str, headers: &str) -> Result<Self, String> {
        let url = url.trim();
        let origin = world::origin(url).ok_or(
            "The collector's URL must be like http://localhost:4318, with no user name. Put a key in a header.",
        )?;
        let url = if url.trim_end_matches('/') == origin { format!("{origin}/v1/traces") } else { url.into() };
        let pairs = headers.split(',').filter(|pair| !pair.trim().is_empty()).map(|pair| {
            // The message doesn't quote it, since it is likely a key.
            let split = pair.split_once('=').filter(|(name, _)| !name.trim().is_empty() && !name.contains(':'));
            let (name, value) =
                split.ok_or("Write the collector's headers as name=value, with commas between them.")?;
            Ok((name.trim().to_ascii_lowercase(), percent_decode_str(value.trim()).decode_utf8_lossy().into_owned()))
        });
        let mut headers = pairs.collect::<Result<Vec<_>, String>>()?;
        headers.retain(|(name, _)| name != "content-type");
        headers.push(("content-type".into(), "application/json".into()));
        Ok(Self { url, headers, timeout_ms: 10_000 })
    }

    /// Sends all of `traces`, and says so.
    pub async fn send(&self, traces: &Traces, http: &dyn Http, clock: &dyn Clock) -> Result<String, String> {
        let origin = world::origin(&self.url).unwrap_or_default();
        for (sent, body) in traces.requests().enumerate() {
            let request = Request { method: "POST".into(), url: self.url.clone(), headers: self.headers.clone(), body };
            let posted = self.post(request, http, clock).await;
            let which = if sent == 0 { "The traces weren't" } else { "Only some of the traces were" };
            posted.map_err(|why| format!("{which} sent to {origin}. {why}"))?;
        }
        Ok(format!("Sent {} to {origin}.", plural(traces.runs as u64, "trace")))
    }

    async fn post(&self, request: Request, http: &dyn Http, clock: &dyn Clock) -> Result<(), String> {
        let mut waits = RETRY_MS.into_iter();
        loop {
            let exchange = async {
                let mut response = http.send(request.clone()).await?;
                Ok::<_, world::HttpError>((response.status, response.bytes(1 << 20).await?))
            };
            let answer = world::timeout(clock, self.timeout_ms, exchange).await.ok_or("It didn't answer in time.")?;
            let (status, body) = answer.map_err(|error| error.message().to_owned())?;
            let said: Value = serde_json::from_slice(&body).unwrap_or_default();
            match (status, waits.next()) {
                (200..300, _) => return accepted(&said["partialSuccess"]),
                (429 | 502..=504, Some(ms)) => clock.sleep(ms).await,
                // Such an answer may quote the key.
                (401 | 403, _) => return Err(format!("It answered {status}. Check the key in the headers.")),
                _ => {
                    let why = clip(said["message"].as_str().unwrap_or_default(), 300);
                    let advice = "It must take OTLP as JSON over HTTP, usually on port 4318 at /v1/traces.";
                    return Err(format!("It answered {status}. {advice} {why}").trim().into());
                }
            }
        }
    }
}

fn accepted(partial: &Value) -> Result<(), String> {
    // Protobuf's JSON writes a 64-bit number either way.
    let rejected = &partial["rejectedSpans"];
    match rejected.as_u64().or_else(|| rejected.as_str()?.parse().ok()) {
        None | Some(0) => Ok(()),
        Some(count) => Err(format!(
            "It rejected {count} of the spans: {}",
            clip(partial["errorMessage"].as_str().unwrap_or("no reason given"), 300)
        )),
    }
}
