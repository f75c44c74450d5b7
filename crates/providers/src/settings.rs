//! The `model:` key of an agent file.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Price, presets};
use protocol::unset;

/// The wire formats that model services speak.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Api {
    /// OpenAI's chat completions, which most other services offer too.
    OpenaiChat,
    /// OpenAI's Responses.
    OpenaiResponses,
    /// Anthropic's Messages.
    Anthropic,
    /// Google's `generateContent`.
    Gemini,
}

impl Api {
    /// As an agent file spells it.
    pub fn id(self) -> &'static str {
        match self {
            Self::OpenaiChat => "openai-chat",
            Self::OpenaiResponses => "openai-responses",
            Self::Anthropic => "anthropic",
            Self::Gemini => "gemini",
        }
    }
}

/// How long a model thinks before it answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Reasoning {
    /// Not at all, where the model allows that.
    Off,
    /// As little as it can.
    Minimal,
    /// A little.
    Low,
    /// A fair amount.
    Medium,
    /// A lot.
    High,
}

impl Reasoning {
    /// OpenAI's word for it.
    pub(crate) fn effort(self) -> &'static str {
        ["none", "minimal", "low", "medium", "high"][self as usize]
    }

    /// The same, for the many services whose scale starts at `low`.
    pub(crate) fn coarse_effort(self) -> &'static str {
        if self == Self::Minimal { "low" } else { self.effort() }
    }

    /// For models that take a number of tokens.
    pub(crate) fn budget(self) -> u32 {
        [0, 1024, 2048, 8192, 16_384][self as usize]
    }
}

/// Which model to call, and how.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "ModelSettings")]
pub struct Settings {
    /// The id of a [`Preset`](crate::Preset).
    #[serde(skip_serializing_if = "unset")]
    pub provider: Option<String>,
    /// By default the preset's, or `openai-chat`.
    #[serde(skip_serializing_if = "unset")]
    pub api: Option<Api>,
    /// Ends with the version, such as `/v1`.
    #[serde(skip_serializing_if = "unset")]
    pub base_url: Option<String>,
    /// The service's name for the model.
    pub name: String,
    /// Text such as `${MY_KEY}`. Empty sends no key.
    #[serde(skip_serializing_if = "unset")]
    pub api_key: Option<String>,
    /// Sent with every request, in place of any of the same name.
    #[serde(skip_serializing_if = "unset")]
    pub headers: BTreeMap<String, String>,
    /// Left out for models that refuse it.
    #[serde(skip_serializing_if = "unset")]
    pub temperature: Option<f64>,
    /// The cap on one reply, reasoning included.
    #[serde(skip_serializing_if = "unset")]
    pub max_tokens: Option<u32>,
    /// By default the model's own.
    #[serde(skip_serializing_if = "unset")]
    pub reasoning: Option<Reasoning>,
    /// `auto`, `none`, `required` or a tool's name. The last two hold only for the reply to a user message.
    #[serde(skip_serializing_if = "unset")]
    pub tool_choice: Option<String>,
    /// Whether to ask for prompt caching where it must be asked for. On by default.
    #[serde(skip_serializing_if = "unset")]
    pub cache: Option<bool>,
    /// Seconds of silence after which a call fails.
    #[serde(skip_serializing_if = "unset")]
    pub timeout: Option<f64>,
    /// In place of the listed price.
    #[serde(skip_serializing_if = "unset")]
    pub price: Option<Price>,
}

impl Settings {
    /// Reads `PROVIDER/NAME`. The name may contain slashes.
    pub fn short(text: &str) -> Result<Self, String> {
        let Some((provider, name)) = text.trim().split_once('/').filter(|(_, name)| !name.is_empty()) else {
            let known = presets::ids();
            return Err(format!(
                "Write the model `{text}` as PROVIDER/NAME, such as ollama/qwen3. Providers: {known}."
            ));
        };
        Ok(Self { provider: Some(presets::named(provider)?.id.into()), name: name.into(), ..Self::default() })
    }
}
