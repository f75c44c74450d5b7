//! What a suite is likely to cost, and what is wrong with it, before it runs.

use protocol::Usage;
use protocol::evaluate::Estimate;
use protocol::figures::plural;
use protocol::text::{self, clip, tokens};
use serde_json::{Value, json};

use crate::assertion::Test;
use crate::{Evaluation, grader};

/// The tokens assumed for a reply, and for a tool's result.
const REPLY: u64 = 150;
const MOST_LISTED: usize = 5;

impl Evaluation {
    /// It assumes that an agent with tools calls one and then answers, as does a sub-agent.
    pub async fn estimate(&self) -> Estimate {
        let (cases, repeats) = (self.cases.len() as u64, self.suite.repeats as u64);
        let runs = self.cases.len() * self.agents.len() * self.suite.repeats;
        let mut estimate = Estimate { runs, warnings: self.warnings(), ..Estimate::default() };
        let messages: u64 = self.cases.iter().map(|case| tokens(&case.message)).sum();
        for agent in self.agents.iter().filter(|agent| !agent.scripted) {
            let (calls, fixed) = shape(&agent.file);
            let input = (fixed + (calls - 1) * 2 * REPLY) * cases + calls * messages;
            self.add(&mut estimate, &agent.file["model"], input * repeats, calls * cases * repeats).await;
        }
        let assertions = self.cases.iter().flat_map(|case| &case.assertions);
        let rubrics = assertions.filter(|it| matches!(it.test, Ok(Test::Rubric(..)))).count() as u64;
        match &self.grader {
            _ if rubrics == 0 => {}
            Some(model) => {
                let calls = rubrics * repeats * self.agents.len() as u64;
                let input = tokens(grader::INSTRUCTIONS) + messages / cases + 2 * REPLY;
                self.add(&mut estimate, model, input * calls, calls).await;
            }
            None => estimate.warnings.push("The scripted model can't judge a rubric. Choose a grader.".into()),
        }
        estimate
    }

    async fn add(&self, estimate: &mut Estimate, model: &Value, input: u64, calls: u64) {
        let Ok(endpoint) = host::endpoint(model) else { return };
        let usage = Usage { input, output: calls * REPLY, ..Usage::default() };
        estimate.tokens += usage.input + usage.output;
        match endpoint.facts(&*self.bench.modules).await.price {
            Some(price) => estimate.cost += price.of(&usage),
            None if estimate.unpriced.contains(&endpoint.label()) => {}
            None => estimate.unpriced.push(endpoint.label()),
        }
    }

    fn warnings(&self) -> Vec<String> {
        let mut unusable = self.cases.iter().flat_map(|case| {
            let all = case.assertions.iter().filter_map(|it| Some((clip(&it.text, 60), it.test.as_ref().err()?)));
            all.map(|(text, why)| format!("“{}” will fail at {text} → {why}", clip(&case.name, 60)))
        });
        let mut warnings: Vec<_> = unusable.by_ref().take(MOST_LISTED).collect();
        let (more, bare) = (unusable.count(), self.cases.iter().filter(|case| case.assertions.is_empty()).count());
        warnings.extend((more > 0).then(|| format!("{} can't be used either.", plural(more as u64, "more assertion"))));
        warnings.extend(
            (bare > 0).then(|| format!("Any answer passes in {}, with no assertion.", plural(bare as u64, "case"))),
        );
        let variants = || self.suite.variants.iter().zip(&self.agents);
        for (index, (variant, agent)) in variants().enumerate() {
            if let Some((twin, _)) = variants().take(index).find(|(_, other)| other.file == agent.file) {
                warnings.push(format!("The variants “{}” and “{}” are the same agent.", twin.name, variant.name));
            }
        }
        for file in self.agents.iter().map(|agent| &agent.file) {
            let names = text::variables(file["instructions"].as_str().unwrap_or_default());
            for name in names.filter(|name| file["variables"][name].is_null()) {
                let warning = format!("No column gives {{{{{name}}}}} a value.");
                if self.cases[0].variables.get(name).is_none() && !warnings.contains(&warning) {
                    warnings.push(warning);
                }
            }
        }
        warnings
    }
}

/// The model calls of a run, and the tokens of instructions and tools in all of them.
fn shape(file: &Value) -> (u64, u64) {
    let tools = file["tools"].as_array().map_or(&[][..], Vec::as_slice);
    let described = |tool: &Value| 20 + tokens(&json!([tool["description"], tool["parameters"]]).to_string());
    let each = tokens(file["instructions"].as_str().unwrap_or_default()) + tools.iter().map(described).sum::<u64>();
    let own = if tools.is_empty() { 1 } else { 2 };
    let (calls, fixed) = tools.iter().filter_map(|tool| tool.get("agent")).map(shape).max().unwrap_or_default();
    (own + calls, own * each + fixed)
}
