//! What one run keeps: its memory and its log. No other run sees either.

use std::cell::RefCell;
use std::collections::BTreeMap;

use async_trait::async_trait;
use world::shelf::{Record, Shelf};
use world::{Lines, Store};

/// A revision, and the values by key.
type Scope = (u64, BTreeMap<u32, Vec<u8>>);

/// A shelf and a store that last as long as they are held.
#[derive(Default)]
pub struct Scratch {
    scopes: RefCell<BTreeMap<String, Scope>>,
    pub(crate) log: RefCell<Lines>,
}

#[async_trait(?Send)]
impl Shelf for Scratch {
    async fn read(&self, scope: &str, _: u64) -> Result<(u64, Vec<Record>), String> {
        let (revision, records) = self.scopes.borrow().get(scope).cloned().unwrap_or_default();
        Ok((revision, records.into_iter().collect()))
    }

    async fn write(&self, scope: &str, revision: u64, records: Vec<Record>) -> Result<bool, String> {
        let mut scopes = self.scopes.borrow_mut();
        let (current, known) = scopes.entry(scope.into()).or_default();
        let is_current = *current == revision;
        if is_current {
            *current += 1;
            known.extend(records);
        }
        Ok(is_current)
    }

    fn is_scratch(&self) -> bool {
        true
    }
}

/// It holds the one conversation of its host, which never lists, renames or deletes any.
#[async_trait(?Send)]
impl Store for Scratch {
    async fn append(&self, _: &str, revision: u64, lines: Lines) -> Result<u64, String> {
        let mut log = self.log.borrow_mut();
        log.entries += &lines.entries;
        log.wires += &lines.wires;
        log.summary = lines.summary;
        Ok(revision + 1)
    }

    async fn entries(&self, _: &str) -> Result<Option<(String, u64)>, String> {
        Ok(None)
    }

    async fn wires(&self, _: &str) -> Result<String, String> {
        Ok(self.log.borrow().wires.clone())
    }

    async fn list(&self) -> Result<Vec<(String, String, Option<String>)>, String> {
        Ok(Vec::new())
    }

    async fn rename(&self, _: &str, _: &str) -> Result<(), String> {
        Ok(())
    }

    async fn delete(&self, _: &str) -> Result<(), String> {
        Ok(())
    }
}
