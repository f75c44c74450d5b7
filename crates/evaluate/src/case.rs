//! A row of a dataset, made ready to run.

use protocol::evaluate::{DESCRIPTION, Dataset, EXPECTED, INPUT};
use protocol::text::{self, clip, plain};
use serde_json::{Map, Value};
use world::Modules;

use crate::assertion::Assertion;
use crate::dataset::{PREFIX, SUFFIX, THRESHOLD, check_size};

/// What `{{variables}}` may add to the cells of all cases together.
const MOST_FILLED: usize = 100 << 20;

pub struct Case {
    pub name: String,
    pub message: String,
    pub variables: Variables,
    pub assertions: Vec<Assertion>,
    /// The weighted share of its assertions that must hold, where not all must.
    pub threshold: Option<f64>,
}

/// A case's ordinary cells, by column.
pub struct Variables(pub Vec<(String, String)>);

/// The cases of `dataset`, without its empty rows.
pub async fn cases(dataset: &Dataset, modules: &dyn Modules) -> Result<Vec<Case>, String> {
    check_size(dataset.rows.len(), dataset.columns.len())?;
    let (mut cases, mut filled) = (Vec::new(), 0);
    for (index, row) in dataset.rows.iter().enumerate() {
        if row.iter().any(|cell| !cell.trim().is_empty()) {
            let case = Case::read(&dataset.columns, row, &mut filled, modules).await;
            cases.push(case.map_err(|why| format!("Case {}: {why}", index + 1))?);
        }
    }
    let looks_meant = |name: &&String| !name.starts_with("__") && plain(name).starts_with("expect");
    match dataset.columns.iter().find(looks_meant) {
        _ if cases.is_empty() => Err("There are no cases. Add one, with its message in `input`.".into()),
        Some(name) if cases.iter().all(|case| case.assertions.is_empty()) => {
            Err(format!("`{name}` is a variable, so nothing would be checked. Call it `{EXPECTED}`."))
        }
        _ => Ok(cases),
    }
}

impl Case {
    async fn read(
        columns: &[String],
        row: &[String],
        filled: &mut usize,
        modules: &dyn Modules,
    ) -> Result<Self, String> {
        let cells = || columns.iter().zip(row);
        let cell = |wanted: &str| cells().find(|(name, _)| *name == wanted).map_or("", |(_, text)| text);
        let ordinary = cells().filter(|(name, _)| !name.starts_with("__"));
        let variables = Variables(ordinary.map(|(name, text)| (name.clone(), text.clone())).collect());
        if cell(INPUT).trim().is_empty() {
            return Err("The `input` is empty. Give the case a message, or remove it.".into());
        } else if let Some((name, _)) = variables.0.iter().find(|(_, text)| text.starts_with("file://")) {
            return Err(format!("`{name}` names a file, which is unsupported. Put the text itself there."));
        }
        for name in
            cells().filter(|(name, _)| *name == INPUT || name.starts_with("__")).flat_map(|(_, it)| text::variables(it))
        {
            *filled += variables.get(name).map_or(0, str::len);
            if *filled > MOST_FILLED {
                return Err("With their variables filled in, the cases are over 100 MB. Split the dataset.".into());
            }
        }
        let threshold = match cell(THRESHOLD).trim() {
            "" => None,
            written => Some(
                written
                    .replace(',', ".")
                    .parse()
                    .ok()
                    .filter(|share| (0.0..=1.0).contains(share))
                    .ok_or("The threshold is the share of assertions that must hold, from 0 to 1.")?,
            ),
        };
        let mut assertions = Vec::new();
        for (_, text) in cells().filter(|(name, text)| name.starts_with(EXPECTED) && !text.trim().is_empty()) {
            assertions.push(Assertion::read(text.trim(), &variables, modules).await);
        }
        let message = variables.fill(&[cell(PREFIX), cell(INPUT), cell(SUFFIX)].concat());
        let name = Some(cell(DESCRIPTION)).filter(|name| !name.trim().is_empty()).unwrap_or(&message);
        Ok(Self { name: clip(name.trim(), 200).replace('\n', " "), message, variables, assertions, threshold })
    }
}

impl Variables {
    /// The cell for `{{name}}`. A heading may be in another case.
    pub fn get(&self, name: &str) -> Option<&str> {
        text::resolve(name, &self.0, |(column, _)| column).map(|(_, text)| text.as_str())
    }

    pub fn fill(&self, template: &str) -> String {
        let values = text::variables(template).filter_map(|name| Some((name.to_owned(), self.get(name)?.into())));
        text::fill(template, &values.collect::<Map<_, _>>().into())
    }

    /// Gives an agent file and its sub-agents the values that their instructions name. An empty cell leaves the file's.
    pub fn give(&self, file: &mut Value) {
        let instructions = file["instructions"].as_str().unwrap_or_default().to_owned();
        for name in text::variables(&instructions) {
            if let Some(text) = self.get(name).filter(|text| !text.is_empty() || file["variables"][name].is_null()) {
                file["variables"][name] = text.into();
            }
        }
        let tools = file.get_mut("tools").and_then(Value::as_array_mut).into_iter().flatten();
        tools.filter_map(|tool| tool.get_mut("agent").filter(|it| it.is_object())).for_each(|it| self.give(it));
    }
}
