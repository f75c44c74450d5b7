//! A bench with no network.

use std::rc::Rc;

use async_trait::async_trait;
use futures::StreamExt;
use futures::executor::{LocalPool, block_on};
use futures::stream::LocalBoxStream;
use futures::task::LocalSpawnExt;
use loopscope_evaluate::{Bench, Evaluation, dataset};
use protocol::Start;
use protocol::evaluate::{Dataset, Results, Suite, Variant};
use serde_json::Value;
use world::Modules;
use world::script::{Script, Signal};
use world::still::Frozen;

pub const TEAM: &str = include_str!("../../../../examples/support-team.yaml");
pub const SINGLE: &str = include_str!("../../../../examples/support-single.yaml");

/// The real modules, and no JavaScript.
struct Machine;

#[async_trait(?Send)]
impl Modules for Machine {
    async fn call(&self, name: &str, input: Value) -> Result<Value, String> {
        modules::call(name, &input)
    }
}

impl Script for Machine {
    fn start(&self, _: &str, _: String) -> LocalBoxStream<'static, Signal> {
        futures::stream::empty().boxed_local()
    }
}

pub fn read(name: &str, text: &str) -> Result<Dataset, String> {
    block_on(dataset::read(name, text, &Machine))
}

/// A case for each assertion, all with this message.
pub fn cases(message: &str, assertions: &[&str]) -> Dataset {
    let rows = assertions.iter().map(|assertion| vec![message.into(), assertion.to_string()]).collect();
    Dataset { columns: vec!["input".into(), "__expected".into()], rows }
}

pub fn evaluate(agents: &[&str], dataset: Dataset) -> Result<Results, String> {
    let mut pool = LocalPool::new();
    let spawner = pool.spawner();
    let world = Rc::new(move |shelf, store| {
        let services = host::Services { script: Rc::new(Machine), shelf, user: "local".into(), folder: None };
        let (spawner, offline) = (spawner.clone(), host::World::offline(Rc::new(Frozen), Rc::new(Machine), services));
        host::World { store: Some(store), spawn: Rc::new(move |task| spawner.spawn_local(task).unwrap()), ..offline }
    });
    let variants = agents.iter().map(|source| Variant { start: Start::of(*source), ..Variant::default() }).collect();
    let suite = Suite { dataset, variants, repeats: 1, concurrency: 3, ..Suite::default() };
    pool.run_until(async {
        let evaluation = Evaluation::prepare(suite, Bench { world, modules: Rc::new(Machine), keys: vec![] }).await?;
        let mut results = evaluation.blank(1);
        for (run, outcome, _) in evaluation.run(&results).collect::<Vec<_>>().await {
            results.runs[run] = Some(outcome);
        }
        Ok(results)
    })
}
