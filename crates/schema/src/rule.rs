//! What a schema compiles to.

use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use serde_json::{Number, Value};

use crate::format::Format;
use crate::pattern::Pattern;
use crate::value::{Type, canonical, compare, is_multiple};
use crate::wording::{clip, describe};

/// A subschema's index. The root is 0.
pub type Id = usize;

#[derive(Debug, Clone)]
pub enum Rule {
    Never,
    /// Lets null skip the rules after it.
    Nullable,
    Type(Vec<&'static Type>),
    Enum {
        options: HashSet<String>,
        wanted: String,
    },
    Bound(Bound, Number),
    MultipleOf(Number),
    Size(Bound, Measure, u64),
    Pattern(Pattern),
    Format(&'static Format),
    Unique,
    Items(Items),
    Contains {
        id: Id,
        count: RangeInclusive<u64>,
        fault: String,
    },
    Properties(Properties),
    PropertyNames(Id),
    Required {
        names: Vec<String>,
        given: Option<String>,
    },
    Dependent(String, Id),
    Ref(Id),
    AllOf(Vec<Id>),
    AnyOf(Vec<Id>),
    OneOf(Vec<Id>),
    Not(Id, String),
    If {
        test: Id,
        then: Option<Id>,
        otherwise: Option<Id>,
    },
}

#[derive(Debug, Clone)]
pub struct Items {
    pub first: Vec<Id>,
    pub rest: Option<Id>,
}

#[derive(Debug, Clone)]
pub struct Properties {
    pub named: HashMap<String, Id>,
    pub patterns: Vec<(Pattern, Id)>,
    pub rest: Option<Id>,
    /// What to say about a property that has no place here.
    pub allowed: String,
}

#[derive(Debug, Clone, Copy)]
pub struct Bound {
    pub phrase: &'static str,
    pub admits: fn(Ordering) -> bool,
}

pub const AT_LEAST: Bound = Bound { phrase: "at least", admits: Ordering::is_ge };
pub const AT_MOST: Bound = Bound { phrase: "at most", admits: Ordering::is_le };
pub const ABOVE: Bound = Bound { phrase: "greater than", admits: Ordering::is_gt };
pub const BELOW: Bound = Bound { phrase: "less than", admits: Ordering::is_lt };

#[derive(Debug, Clone, Copy)]
pub struct Measure {
    /// Singular and plural.
    pub units: [&'static str; 2],
    pub of: fn(&Value) -> Option<usize>,
}

pub const LENGTH: Measure = Measure { units: ["character", "characters"], of: |v| Some(v.as_str()?.chars().count()) };
pub const ITEMS: Measure = Measure { units: ["item", "items"], of: |v| Some(v.as_array()?.len()) };
pub const KEYS: Measure = Measure { units: ["property", "properties"], of: |v| Some(v.as_object()?.len()) };

impl Rule {
    /// The subschemas that are applied to the value itself and not to a part of it.
    pub fn in_place(&self) -> Vec<Id> {
        match self {
            Rule::Ref(id) | Rule::Not(id, _) | Rule::Dependent(_, id) => vec![*id],
            Rule::AllOf(ids) | Rule::AnyOf(ids) | Rule::OneOf(ids) => ids.clone(),
            Rule::If { test, then, otherwise } => [Some(*test), *then, *otherwise].into_iter().flatten().collect(),
            _ => Vec::new(),
        }
    }
}

/// How a value breaks a rule that has no subschema.
pub fn fault(rule: &Rule, value: &Value) -> Option<String> {
    Some(match (rule, value) {
        (Rule::Never, _) => "is not allowed".to_owned(),
        (Rule::Enum { options, wanted }, _) if !options.contains(&canonical(value)) => {
            format!("must be {wanted}, not {}", describe(value))
        }
        (Rule::Bound(bound, limit), Value::Number(number)) if !(bound.admits)(compare(number, limit)) => {
            format!("must be {} {limit}, not {number}", bound.phrase)
        }
        (Rule::MultipleOf(step), Value::Number(number)) if !is_multiple(number, step) => {
            format!("must be a multiple of {step}, not {number}")
        }
        (Rule::Size(bound, measure, limit), _) => {
            let size = (measure.of)(value).filter(|size| !(bound.admits)((*size as u64).cmp(limit)))?;
            format!("must have {} {limit} {}, not {size}", bound.phrase, measure.units[usize::from(*limit != 1)])
        }
        (Rule::Pattern(pattern), Value::String(text)) if !pattern.is_match(text) => {
            format!("must match {}", clip(pattern.as_str(), 200))
        }
        (Rule::Format(format), Value::String(text)) if !(format.admits)(text) => {
            format!("must be {}, not {}", format.phrase, describe(value))
        }
        (Rule::Unique, Value::Array(items)) => {
            let mut seen = HashSet::new();
            let repeat = items.iter().position(|item| !seen.insert(canonical(item)))?;
            format!("must have no duplicates, but [{repeat}] repeats an earlier item")
        }
        _ => return None,
    })
}
