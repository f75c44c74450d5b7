//! Conversations, and the leases by which one copy of the server at a time writes to each.

use protocol::Start;
use world::Lines;

use super::Cell::{self, Number};
use super::{Database, Row, Statement, Trouble, text};

const DAY_MS: i64 = 86_400_000;
/// How many conversations a list holds.
const LISTED: i64 = 10_000;

/// What is kept of a conversation besides its lines.
#[derive(Clone, Default)]
pub struct Conversation {
    pub id: String,
    /// Who may open it, besides the owner.
    pub holder: String,
    /// Whose memory it uses.
    pub person: String,
    /// The served agent whose file it follows, if `start` has no source.
    pub agent: String,
    pub start: Start,
    /// Whether a page runs its page tools.
    pub page: bool,
    pub thread: String,
}

/// One opening of a conversation. Once another has the lease, nothing more is written under this one.
#[derive(Clone)]
pub struct Claim {
    pub id: String,
    pub mark: u32,
}

impl Claim {
    pub(super) fn with(&self, more: impl IntoIterator<Item = Cell>) -> Vec<Cell> {
        [text(&self.id), Number(self.mark.into())].into_iter().chain(more).collect()
    }
}

fn json(start: &Start) -> Cell {
    Cell::Text(serde_json::to_string(start).expect("commands are plain data"))
}

fn conversation(mut row: Row) -> Conversation {
    let [id, holder, person, agent, start, thread] = std::array::from_fn(|index| row.text(index));
    let start = serde_json::from_str(&start).unwrap_or_default();
    Conversation { id, holder, person, agent, start, thread, page: row.number(6) != 0 }
}

impl Database {
    /// Adds a conversation, with `past` as its first lines unless that is empty.
    pub async fn create(&self, new: &Conversation, past: &str) -> Result<(), Trouble> {
        let sql = "INSERT INTO conversations (id, holder, person, agent, thread, opening, page, revision, touched)
                   VALUES ($1, $2, $3, $4, $5, $6, $7, $8, {now})";
        let mut values = [&new.id, &new.holder, &new.person, &new.agent, &new.thread].map(|it| text(it)).to_vec();
        values.extend([json(&new.start), Number(new.page.into()), Number((!past.is_empty()).into())]);
        let mut statements = vec![Statement::new(sql, values)];
        if !past.is_empty() {
            statements.push(Statement::new("INSERT INTO lines VALUES ($1, 1, $2, '')", [text(&new.id), text(past)]));
        }
        self.run(statements).await.map(drop)
    }

    /// Adds a conversation that has the lines of the one with the id `from`.
    pub async fn copy(&self, from: &str, new: &Conversation, title: &str) -> Result<(), Trouble> {
        self.create(new, "").await?;
        let lines = "INSERT INTO lines SELECT $1, revision, entries, wires FROM lines WHERE conversation = $2";
        let rest = "UPDATE conversations SET title = $2, revision = (SELECT coalesce(max(revision), 0) FROM lines
                    WHERE conversation = $1) WHERE id = $1";
        let both = [(lines, from), (rest, title)].map(|(sql, value)| Statement::new(sql, [text(&new.id), text(value)]));
        self.run(both).await.map(drop)
    }

    pub async fn find(&self, id: &str) -> Result<Option<Conversation>, Trouble> {
        let sql = "SELECT id, holder, person, agent, opening, thread, page FROM conversations WHERE id = $1";
        Ok(self.run([Statement::new(sql, [text(&id.replace('\0', " "))])]).await?.pop().map(conversation))
    }

    pub async fn find_thread(&self, thread: &str) -> Result<Option<Conversation>, Trouble> {
        let sql = "SELECT id, holder, person, agent, opening, thread, page FROM conversations
                   WHERE thread = $1 AND thread <> '' ORDER BY touched DESC LIMIT 1";
        Ok(self.run([Statement::new(sql, [text(thread)])]).await?.pop().map(conversation))
    }

    /// Stores its `start` and its `thread`.
    pub async fn update(&self, it: &Conversation) -> Result<(), Trouble> {
        let sql = "UPDATE conversations SET opening = $2, thread = $3, touched = {now} WHERE id = $1";
        self.run([Statement::new(sql, [text(&it.id), json(&it.start), text(&it.thread)])]).await.map(drop)
    }

    /// Takes the lease for `copy` if it is free, and says which copy has it. `None` if there is no such conversation.
    pub async fn claim(&self, claim: &Claim, copy: &str, lease_ms: i64) -> Result<Option<String>, Trouble> {
        // No lease could be renewed while the database was away, so after a restart each gets one more term.
        let take = "UPDATE conversations SET runner = $3, claim = $2, expires = {now} + $4, busy = ''
                    WHERE id = $1 AND (runner IN ('', $3) OR expires < {now} AND {started} + $4 < {now})";
        let take = Statement::new(take, claim.with([text(copy), Number(lease_ms)]));
        let look = Statement::new("SELECT runner FROM conversations WHERE id = $1", [text(&claim.id)]);
        Ok(self.run([take, look]).await?.pop().map(|mut row| row.text(0)))
    }

    /// Renews the leases of `copy`, and gives those that it still has.
    pub async fn renew(&self, copy: &str, lease_ms: i64) -> Result<Vec<Claim>, Trouble> {
        let sql = "UPDATE conversations SET expires = {now} + $2 WHERE runner = $1 AND runner <> ''
                   RETURNING id, claim";
        let rows = self.run([Statement::new(sql, [text(copy), Number(lease_ms)])]).await?;
        Ok(rows.into_iter().map(|mut row| Claim { id: row.text(0), mark: row.number(1) as u32 }).collect())
    }

    pub async fn release(&self, claim: &Claim) -> Result<(), Trouble> {
        let sql = "UPDATE conversations SET runner = '', claim = 0, busy = '' WHERE id = $1 AND claim = $2";
        self.run([Statement::new(sql, claim.with([]))]).await.map(drop)
    }

    /// Adds lines after `revision`, unless the lease is lost.
    pub async fn append(&self, claim: &Claim, revision: u64, lines: &Lines) -> Result<bool, Trouble> {
        let add = || {
            let next = Number(revision as i64 + 1);
            let advance = "UPDATE conversations SET revision = $3, summary = $4, touched = {now}
                           WHERE id = $1 AND claim = $2 AND revision IN ($3 - 1, $3) RETURNING id";
            let insert = "INSERT INTO lines VALUES ($1, $2, $3, $4) ON CONFLICT (conversation, revision)
                          DO UPDATE SET revision = $2 WHERE lines.entries = $3 RETURNING revision";
            self.run([
                Statement::new(advance, claim.with([next.clone(), text(&lines.summary)])).required(),
                Statement::new(insert, [text(&claim.id), next, text(&lines.entries), text(&lines.wires)]).required(),
            ])
        };
        // A commit whose answer was lost may have happened. Adding the same lines again changes nothing.
        let rows = match add().await {
            Ok(rows) => rows,
            Err(_) => add().await?,
        };
        Ok(!rows.is_empty())
    }

    /// Its entries or its wires, and its revision.
    pub async fn lines(&self, id: &str, wires: bool) -> Result<Option<(String, u64)>, Trouble> {
        let sql = match wires {
            true => "SELECT wires, revision FROM lines WHERE conversation = $1 ORDER BY revision",
            false => "SELECT entries, revision FROM lines WHERE conversation = $1 ORDER BY revision",
        };
        let rows = self.run([Statement::new(sql, [text(id)])]).await?;
        let revision = rows.last().map(|row| row.number(1) as u64);
        Ok(revision.map(|revision| (rows.into_iter().map(|mut row| row.text(0)).collect(), revision)))
    }

    /// The id, summary and title of the latest conversations.
    pub async fn list(&self) -> Result<Vec<(String, String, Option<String>)>, Trouble> {
        let sql = "SELECT id, summary, title FROM conversations WHERE summary <> '' ORDER BY touched DESC LIMIT $1";
        let rows = self.run([Statement::new(sql, [Number(LISTED)])]).await?.into_iter();
        Ok(rows.map(|mut row| (row.text(0), row.text(1), Some(row.text(2)).filter(|it| !it.is_empty()))).collect())
    }

    pub async fn rename(&self, id: &str, title: &str) -> Result<(), Trouble> {
        let values = [text(id), text(&title.replace('\0', " "))];
        self.run([Statement::new("UPDATE conversations SET title = $2 WHERE id = $1", values)]).await.map(drop)
    }

    pub async fn delete(&self, id: &str) -> Result<(), Trouble> {
        self.run([Statement::new("DELETE FROM conversations WHERE id = $1", [text(id)])]).await.map(drop)
    }

    /// Removes spent counters, conversations that got no message in a day, and any untouched for `keep_days`.
    pub async fn sweep(&self, keep_days: Option<u32>) -> Result<(), Trouble> {
        let old = "DELETE FROM conversations WHERE (runner = '' OR expires < {now} - $1)
                   AND (revision = 0 AND touched < {now} - $1 OR touched < {now} - $2)";
        let keep = Number(i64::from(keep_days.unwrap_or(u32::MAX)) * DAY_MS);
        self.run([Statement::new(old, [Number(DAY_MS), keep])]).await?;
        self.run([Statement::new("DELETE FROM counters WHERE expires < {now}", [])]).await.map(drop)
    }
}
