//! Starting and stopping the server.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use axum::serve::ListenerExt;
use tokio::net::{TcpListener, TcpSocket};

use super::catalog::Catalog;
use super::database::Database;
use super::rooms::Rooms;
use super::{Site, encode, public, routes, secret, token};
use crate::access::split_origin;
use crate::{Outcome, terminal};

/// Connections that come at once wait here. With the usual 128, some would be tried again a second later.
const BACKLOG: u32 = 4096;
/// How long responses get to be sent once the rooms have closed.
const LAST_WORDS: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
#[group(id = "server")]
pub struct Options {
    /// The port; 0 takes a free one
    #[arg(long, default_value_t = 7777)]
    port: u16,
    /// The address to listen on
    #[arg(long, value_name = "IP", default_value_t = Ipv4Addr::LOCALHOST.into())]
    host: IpAddr,
    /// Don't open the browser
    #[arg(long)]
    no_open: bool,
    /// Let pages from this origin call the server; can be repeated
    #[arg(long, value_name = "URL", value_parser = |url: &str| split_origin(url).map(|(origin, _)| origin))]
    allow_origin: Vec<String>,
    /// Where the server's conversations are kept: a postgres:// URL or an SQLite file [default: LOOPSCOPE_DATABASE, or
    /// a file in your data folder]
    #[arg(long, value_name = "URL|FILE")]
    database: Option<String>,
    /// Delete conversations that have been untouched for this long [default: never]
    #[arg(long, value_name = "DAYS", value_parser = clap::value_parser!(u32).range(1..))]
    keep_days: Option<u32>,
    /// How long runs get to end at shutdown
    #[arg(long, value_name = "SECONDS", default_value_t = 5)]
    grace: u16,
    /// How long the conversations of a server that was killed wait before another takes them
    #[arg(long, value_name = "SECONDS", default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..))]
    lease: u16,
    #[command(flatten)]
    public: public::Options,
}

pub async fn serve(dir: Option<PathBuf>, options: Options) -> Outcome {
    let Options { port, host, no_open, allow_origin, database, keep_days, grace, lease, public } = options;
    let public = public.resolve(!host.is_loopback(), &allow_origin)?;
    let named = database.or_else(|| std::env::var("LOOPSCOPE_DATABASE").ok()).filter(|place| !place.is_empty());
    let database = Database::at(&named.clone().map_or_else(|| usual_database(dir.as_deref()), Ok)?)?;
    let (catalog, token) = (Catalog::open(dir).await?, token::load()?);
    public.as_ref().map(|public| public.check(&catalog.latest())).transpose()?;
    // A playground whose agents run in the tab makes no file.
    if named.is_some() || public.is_some() {
        database.prepare().await?;
    }
    let listener = listen(SocketAddr::new(host, port));
    let listener = listener.map_err(|it| format!("Can't listen on port {port}: {it}. Choose another with --port."))?;
    let mut address = listener.local_addr().map_err(|error| error.to_string())?;
    if host.is_unspecified() {
        address.set_ip(if host.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
    }
    let (rooms, (confirmed, read_at)) = (Rooms::new(Duration::from_secs(lease.into())), Default::default());
    let allowed_origins = allow_origin;
    let site =
        Site { token, allowed_origins, catalog, confirmed, address, public, database, keep_days, rooms, read_at };
    let (site, mut stop) = (Arc::new(site), std::pin::pin!(stop_signal()));
    Rooms::tend(&site).await;
    // The first poll sets up the handlers, before anyone is told that the server is there.
    let _ = futures::FutureExt::now_or_never(&mut stop);
    announce(&site, no_open)?;

    // Otherwise each small piece of a stream would wait for the one before it to be acknowledged.
    let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
    let (close, closed) = tokio::sync::oneshot::channel::<()>();
    let server = axum::serve(listener, routes::all(&site).into_make_service_with_connect_info::<SocketAddr>());
    let server = tokio::spawn(server.with_graceful_shutdown(async { drop(closed.await) }).into_future());
    stop.await;
    tokio::select! {
        () = site.rooms.stop(Duration::from_secs(grace.into())) => drop(close),
        () = stop_signal() => std::process::exit(130),
    }
    let _ = tokio::time::timeout(LAST_WORDS, server).await;
    Ok(true)
}

/// Each served folder has its own, so that two projects share no conversations and no budget.
fn usual_database(dir: Option<&Path>) -> Result<String, String> {
    let home = dirs::data_local_dir().ok_or("There is no home folder to keep conversations in. Set --database.")?;
    let name = dir.map_or("examples".into(), |dir| secret::hash(&dir.canonicalize().unwrap_or_default().to_str()));
    Ok(home.join("loopscope").join(format!("server-{name}.sqlite")).display().to_string())
}

fn listen(address: SocketAddr) -> std::io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // On Windows this would let another program take the port.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

fn announce(site: &Site, no_open: bool) -> Result<(), String> {
    if site.public.is_some() {
        // A public server's output goes to logs, which are no place for the token.
        terminal::result(&format!("Loopscope is public at http://{}/", site.address))?;
        terminal::note("To see your visitors' runs, open that address with #token= and your launch token at its end.");
        return Ok(());
    }
    let link = format!("http://{}/#token={}", site.address, encode(&site.token));
    terminal::result(&format!("Loopscope is at {link}"))?;
    if let Some(origin) = site.allowed_origins.first() {
        terminal::note(&format!("To let {origin} use your keys, open it once with that link's #token=… at its end."));
    }
    if !no_open && let Err(error) = open::that_detached(&link) {
        terminal::note(&format!("Couldn't open a browser ({error}). Open the link yourself."));
    }
    Ok(())
}

/// Ctrl-C, or the signal with which a service manager stops a program.
async fn stop_signal() {
    #[cfg(unix)]
    if let Ok(mut terminate) = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()) {
        return tokio::select! { _ = terminate.recv() => {}, _ = tokio::signal::ctrl_c() => {} };
    }
    let _ = tokio::signal::ctrl_c().await;
}
