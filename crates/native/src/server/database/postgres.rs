//! PostgreSQL, which also carries notices from one copy of the server to another.

use std::error::Error;
use std::time::{Duration, Instant};

use deadpool_postgres::{Manager, Pool, Transaction};
use system::cause;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{AsyncMessage, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{Cell, NEWER, Row, Statement, Trouble, text};

const MIGRATIONS: [&str; 2] = [include_str!("migrations/1.sql"), include_str!("migrations/2-postgres.sql")];
const CONNECTIONS: usize = 16;
/// How long a transaction waits for a database that is restarting.
const PATIENCE: Duration = Duration::from_secs(30);
const PAUSE: Duration = Duration::from_millis(200);
/// A notification holds less than 8,000 bytes.
const PIECE_BYTES: usize = 7900;

type Failure = Box<dyn Error + Send + Sync>;

pub struct Postgres {
    pool: Pool,
    config: Config,
    tls: MakeRustlsConnect,
}

/// What a listener hears.
pub enum Notice {
    /// It is listening. Whatever was sent while it wasn't is lost.
    Connected,
    Text(String),
}

impl Postgres {
    pub fn new(url: &str) -> Result<Self, String> {
        let mut config: Config = url.parse().map_err(|error| format!("--database: {}.", cause(&error)))?;
        let options = format!("-c search_path=loopscope,public {}", config.get_options().unwrap_or_default());
        // A copy that freezes in a transaction would otherwise keep its locks from the others.
        config.options(options + " -c idle_in_transaction_session_timeout=30s").application_name("loopscope");
        config.connect_timeout(Duration::from_secs(5)).tcp_user_timeout(PATIENCE).keepalives_idle(PATIENCE);
        crate::net::choose_cryptography();
        let tls = MakeRustlsConnect::with_native_certs().map(|(tls, _)| tls).unwrap_or_else(|_| {
            #[expect(deprecated, reason = "the provider was chosen above, for all of the program")]
            let trusting_none = rustls::ClientConfig::builder().with_root_certificates(rustls::RootCertStore::empty());
            MakeRustlsConnect::new(trusting_none.with_no_client_auth())
        });
        let pool = Pool::builder(Manager::new(config.clone(), tls.clone())).max_size(CONNECTIONS).build();
        Ok(Self { pool: pool.map_err(|error| error.to_string())?, config, tls })
    }

    pub async fn migrate(&self) -> Result<(), Trouble> {
        let migrated = async {
            let mut client = self.pool.get().await?;
            let transaction = client.transaction().await?;
            // Copies that start together take turns.
            let first = "SELECT pg_advisory_xact_lock(hashtext('loopscope')); CREATE SCHEMA IF NOT EXISTS loopscope;
                         CREATE TABLE IF NOT EXISTS migrations (version BIGINT PRIMARY KEY)";
            transaction.batch_execute(first).await?;
            let done: i64 = transaction.query_one("SELECT count(*) FROM migrations", &[]).await?.get(0);
            for (version, migration) in (done + 1..).zip(MIGRATIONS.get(done as usize..).ok_or(NEWER)?) {
                transaction.batch_execute(migration).await?;
                transaction.execute("INSERT INTO migrations VALUES ($1)", &[&version]).await?;
            }
            Ok::<_, Failure>(transaction.commit().await?)
        };
        migrated.await.map_err(|error| trouble(&*error))
    }

    /// Tries again while the database is away, but never once it has asked for the commit.
    pub(super) async fn run(&self, statements: &[Statement]) -> Result<Vec<Row>, Trouble> {
        let start = Instant::now();
        loop {
            match self.attempt(statements).await {
                Ok(rows) => return rows.map_err(|error| trouble(&error)),
                Err(error) if is_passing(&*error) && start.elapsed() < PATIENCE => tokio::time::sleep(PAUSE).await,
                Err(error) => return Err(trouble(&*error)),
            }
        }
    }

    async fn attempt(&self, statements: &[Statement]) -> Result<Result<Vec<Row>, tokio_postgres::Error>, Failure> {
        let mut client = self.pool.get().await?;
        let (transaction, mut rows) = (client.transaction().await?, Vec::new());
        for statement in statements {
            rows = query(&transaction, statement).await?;
            if statement.required && rows.is_empty() {
                return Ok(Ok(rows));
            }
        }
        Ok(transaction.commit().await.map(|()| rows))
    }

    /// Sends `message` to whoever listens on `channel`. Its pieces arrive together, as they are one transaction.
    pub async fn notify(&self, channel: &str, mut message: &str) -> Result<(), Trouble> {
        let mut pieces = Vec::new();
        while !message.is_empty() {
            let piece;
            (piece, message) = message.split_at(message.floor_char_boundary(PIECE_BYTES));
            // Equal notifications would be merged, so each has its number.
            let piece = format!("{}{} {piece}", if message.is_empty() { '.' } else { '+' }, pieces.len());
            pieces.push(Statement::new("SELECT 'sent' FROM pg_notify($1, $2)", [text(channel), Cell::Text(piece)]));
        }
        self.run(&pieces).await.map(drop)
    }

    /// Listens on `channel` for ever, connecting again as needed.
    pub async fn listen(&self, channel: &str, hear: impl Fn(Notice) + Sync) {
        loop {
            if let Ok((client, mut connection)) = self.config.connect(self.tls.clone()).await {
                let subscribe = async {
                    if client.batch_execute(&format!("LISTEN \"{channel}\"")).await.is_ok() {
                        hear(Notice::Connected);
                        std::future::pending().await
                    }
                };
                let receive = async {
                    let mut message = String::new();
                    while let Some(Ok(received)) = std::future::poll_fn(|task| connection.poll_message(task)).await {
                        let AsyncMessage::Notification(notification) = received else { continue };
                        let (head, piece) = notification.payload().split_once(' ').unwrap_or_default();
                        message += piece;
                        if head.starts_with('.') {
                            hear(Notice::Text(std::mem::take(&mut message)));
                        }
                    }
                };
                tokio::select! { () = subscribe => {}, () = receive => {} }
            }
            tokio::time::sleep(PAUSE).await;
        }
    }
}

async fn query(transaction: &Transaction<'_>, statement: &Statement) -> Result<Vec<Row>, tokio_postgres::Error> {
    let sql = statement.sql.replace("{now}", "(extract(epoch FROM clock_timestamp()) * 1000)::bigint");
    let sql = sql.replace("{started}", "(extract(epoch FROM pg_postmaster_start_time()) * 1000)::bigint");
    let typed = statement.values.iter().map(|value| match value {
        Cell::Number(number) => (Type::INT8, number as &(dyn ToSql + Sync)),
        Cell::Text(text) => (Type::TEXT, text as _),
        Cell::Bytes(bytes) => (Type::BYTEA, bytes as _),
    });
    let (types, values): (Vec<_>, Vec<_>) = typed.unzip();
    let rows = transaction.query(&transaction.prepare_typed_cached(&sql, &types).await?, &values).await?;
    let cell = |row: &tokio_postgres::Row, index: usize| match *row.columns()[index].type_() {
        Type::INT8 => row.try_get(index).map(Cell::Number),
        Type::BYTEA => row.try_get(index).map(Cell::Bytes),
        _ => row.try_get(index).map(Cell::Text),
    };
    rows.iter().map(|row| (0..row.len()).map(|index| cell(row, index)).collect::<Result<_, _>>().map(Row)).collect()
}

/// Whether it is a lost connection, a deadlock, too many connections, or a server that is starting or stopping.
fn is_passing(error: &(dyn Error + 'static)) -> bool {
    match error.downcast_ref::<tokio_postgres::error::DbError>() {
        Some(refusal) => ["08", "40", "533", "57P"].iter().any(|class| refusal.code().code().starts_with(class)),
        None => error.source().is_none_or(is_passing),
    }
}

fn trouble(error: &(dyn Error + 'static)) -> Trouble {
    Trouble(format!("Can't use PostgreSQL: {}. Check --database, and that pgvector is installed.", cause(error)))
}
