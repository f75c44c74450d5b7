//! What a model costs, and how much it can read.

use protocol::Usage;
use serde::{Deserialize, Serialize};
use serde_json::json;
use world::Modules;

use crate::{Endpoint, local};
use protocol::unset;

/// US dollars for a million tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Price {
    /// Of input.
    pub input: f64,
    /// Of output, reasoning included.
    pub output: f64,
    /// Of input read from the prompt cache; by default as other input.
    #[serde(default, skip_serializing_if = "unset")]
    pub cached: Option<f64>,
    /// Of input written to the prompt cache; by default as other input.
    #[serde(default, skip_serializing_if = "unset")]
    pub cache_write: Option<f64>,
}

impl Price {
    /// The cost of one call in US dollars.
    pub fn of(&self, usage: &Usage) -> f64 {
        let fresh = usage.input.saturating_sub(usage.cached).saturating_sub(usage.cache_written);
        let cached = usage.cached as f64 * self.cached.unwrap_or(self.input);
        let written = usage.cache_written as f64 * self.cache_write.unwrap_or(self.input);
        (fresh as f64 * self.input + cached + written + usage.output as f64 * self.output) / 1e6
    }
}

/// What is known of a model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
pub struct Facts {
    /// `None` if it isn't listed.
    pub price: Option<Price>,
    /// Its context window in tokens.
    pub window: Option<u64>,
}

impl Endpoint {
    /// Looks the model up. A price in the settings wins, and a local model is free.
    pub async fn facts(&self, modules: &dyn Modules) -> Facts {
        let listed = match self.provider {
            None => Facts::default(),
            Some(preset) if preset.local => {
                let window = local::serves(&self.base_url).then_some(local::WINDOW.into());
                Facts { price: Some(Price::default()), window }
            }
            Some(preset) => {
                let answer = modules.call("prices", json!({"provider": preset.id, "model": self.settings.name})).await;
                answer.ok().and_then(|answer| serde_json::from_value(answer).ok()).unwrap_or_default()
            }
        };
        Facts { price: self.settings.price.or(listed.price), ..listed }
    }
}
