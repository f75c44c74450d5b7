//! Cases as mappings: `{description, vars, assert}`, or flat like the rows of a table.

use protocol::evaluate::{DESCRIPTION, Dataset, EXPECTED, INPUT};
use protocol::text::text_of;
use serde_json::Value;

use super::{PREFIX, SUFFIX, THRESHOLD, check_size, column};
use crate::assertion::written::to_cell;

#[derive(Clone, Default)]
struct Row {
    cells: Vec<(String, String)>,
    assertions: Vec<String>,
}

pub fn lines(text: &str) -> Result<Dataset, String> {
    let mut dataset = Dataset::default();
    for (index, line) in text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty()) {
        let added = read_line(line).and_then(|case| add(&mut dataset, Row::default(), &case));
        added.map_err(|why| format!("line {}: {why}", index + 1))?;
    }
    Ok(dataset)
}

fn read_line(line: &str) -> Result<Value, String> {
    protocol::text::check_values(line)?;
    serde_json::from_str(line)
        .map_err(|error| format!("This isn't JSON (column {}). Write one whole case on a line.", error.column()))
}

/// A list of cases, or a mapping with `tests` and perhaps a `defaultTest`.
pub fn list(document: Value) -> Result<Dataset, String> {
    let (mut dataset, mut shared) = (Dataset::default(), Row::default());
    let Some(cases) = document.as_array().or(document["tests"].as_array()) else {
        return Err("The file must be a list of cases, or a mapping with that list as its `tests`.".into());
    };
    if let Some(default) = document.get("defaultTest") {
        shared.take(default).map_err(|why| format!("defaultTest: {why}"))?;
    }
    if cases.len().saturating_mul(shared.bytes()) > 20 << 20 {
        return Err("With `defaultTest` in each case, the dataset is over the limit of 20 MB.".into());
    }
    for (index, case) in cases.iter().enumerate() {
        add(&mut dataset, shared.clone(), case).map_err(|why| format!("case {}: {why}", index + 1))?;
    }
    Ok(dataset)
}

fn add(dataset: &mut Dataset, mut row: Row, case: &Value) -> Result<(), String> {
    row.take(case)?;
    if row.cells.iter().rfind(|(name, _)| name == INPUT).is_none_or(|(_, text)| text.trim().is_empty()) {
        return Err("It has no `input`. Put the message there, as in {vars: {input: Hello}}.".into());
    }
    check_size(0, row.cells.len() + row.assertions.len())?;
    dataset.push(row.cells, row.assertions);
    check_size(dataset.rows.len(), dataset.columns.len())
}

impl Row {
    fn bytes(&self) -> usize {
        self.cells.iter().map(|(_, text)| text).chain(&self.assertions).map(String::len).sum()
    }

    fn take(&mut self, case: &Value) -> Result<(), String> {
        let members = case.as_object().ok_or("A case is a mapping, with `vars` and `assert`.")?;
        let is_flat = !members.keys().any(|key| key.eq_ignore_ascii_case("vars"));
        for (key, value) in members.iter().filter(|(_, value)| !value.is_null()) {
            match (key.trim().to_lowercase().as_str(), value) {
                ("vars", Value::Object(vars)) => vars.iter().try_for_each(|(name, value)| self.set(name, value))?,
                ("assert", Value::Array(all)) => self.assertions.extend(all.iter().map(to_cell)),
                ("assert", one) => self.assertions.push(to_cell(one)),
                ("description", _) => self.set(DESCRIPTION, value)?,
                ("threshold", _) => self.set(THRESHOLD, value)?,
                ("metadata", Value::Object(_)) => {}
                ("options", Value::Object(options)) => {
                    for (name, value) in options {
                        match name.as_str() {
                            "prefix" => self.set(PREFIX, value)?,
                            "suffix" => self.set(SUFFIX, value)?,
                            // The evaluation has one grader for all its cases.
                            "provider" => {}
                            _ => return Err(format!("The option `{name}` is unsupported. Remove it.")),
                        }
                    }
                }
                // A misspelt `assert` mustn't leave a case that passes whatever it answers.
                (lower, _) if lower.starts_with("assert") => return Err(format!("`{key}` should be `assert`.")),
                (lower, _) if is_flat || lower.starts_with("__") => self.set(key, value)?,
                _ => return Err(format!("`{key}` is unsupported here. A case has a mapping `vars`, and `assert`.")),
            }
        }
        Ok(())
    }

    fn set(&mut self, name: &str, value: &Value) -> Result<(), String> {
        let name = column(name)?;
        match value {
            Value::Array(all) if name.starts_with(EXPECTED) => self.assertions.extend(all.iter().map(to_cell)),
            _ if name.starts_with(EXPECTED) => self.assertions.push(text_of(value)),
            Value::Array(_) if name == INPUT => return Err("`input` is a list. Give each message a case.".into()),
            _ => self.cells.push((name, text_of(value))),
        }
        Ok(())
    }
}
