//! Accepts connections, with or without TLS, until a signal stops it.

use std::fmt::Display;
use std::io;
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{Semaphore, watch};
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;

use crate::Config;
use crate::folder::Folder;
use crate::jobs::Jobs;
use crate::routes::{Access, RECEIVE_TIMEOUT, Service};

/// The most open connections. Further ones wait in the kernel's queue.
const MAX_CONNECTIONS: u32 = 2048;
const MAX_READING_THREADS: usize = 64;
const MAX_HEAD_BYTES: usize = 64 << 10;
/// How long a client may accept none of the bytes that are sent to it.
#[cfg(target_os = "linux")]
const MAX_STALL: Duration = Duration::from_secs(60);
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(10);

fn failure<E: Display>(subject: impl Display) -> impl FnOnce(E) -> io::Error {
    move |cause| io::Error::other(format!("{subject}: {cause}"))
}

/// Runs a server until SIGTERM or SIGINT. Once it listens, it calls `announce` with its URL, and
/// whether that is on loopback.
pub fn serve(config: Config, announce: impl FnOnce(String, bool)) -> io::Result<()> {
    let max_files = getrlimit(Resource::Nofile).maximum;
    _ = setrlimit(Resource::Nofile, Rlimit { current: max_files, maximum: max_files });
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    let runtime = builder.enable_all().max_blocking_threads(MAX_READING_THREADS).build()?;
    let outcome = runtime.block_on(run(config, announce));
    // A read from a disk that hangs must not keep the process alive.
    runtime.shutdown_timeout(Duration::from_secs(1));
    outcome
}

async fn run(config: Config, announce: impl FnOnce(String, bool)) -> io::Result<()> {
    let folder = Folder::new(&config.folder).map_err(failure(config.folder.display()))?;
    let tls =
        config.certificate_and_key.as_ref().map(|(chain, key)| acceptor(chain, key)).transpose()?;
    let address = resolved(&config.host, config.port).map_err(failure(&config.host))?;
    let access = access(&config, address.ip())?;
    let is_loopback = address.ip().is_loopback();
    let listener = bound(address).map_err(failure(format_args!("cannot listen on {address}")))?;
    let jobs = Jobs::new(config).map_err(failure("cannot start a worker"))?;
    let service =
        Arc::new(Service { access, folder: folder.into(), jobs, metrics: Arc::default() });
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let scheme = if tls.is_some() { "https" } else { "http" };
    announce(format!("{scheme}://{}/", listener.local_addr()?), is_loopback);

    let (stop, stopping) = watch::channel(());
    let connection_slots = Arc::new(Semaphore::new(MAX_CONNECTIONS as usize));
    loop {
        let next = async {
            (Arc::clone(&connection_slots).acquire_owned().await, listener.accept().await)
        };
        let (slot, accepted) = tokio::select! {
            next = next => next,
            _ = terminate.recv() => break,
            _ = interrupt.recv() => break,
        };
        let Ok((stream, peer)) = accepted else {
            // Most likely the process is out of descriptors for the moment.
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        let connection = Connection {
            service: Arc::clone(&service),
            peer: peer.ip(),
            stopping: stopping.clone(),
        };
        let tls = tls.clone();
        tokio::spawn(async move {
            _ = connection.open(stream, tls).await;
            drop(slot);
        });
    }
    drop((listener, stop));
    _ = timeout(SHUTDOWN_TIMEOUT, connection_slots.acquire_many(MAX_CONNECTIONS)).await;
    Ok(())
}

/// Resolves the address to bind. Prefers IPv4, as do most clients that try only one of a name's
/// addresses.
fn resolved(host: &str, port: u16) -> io::Result<SocketAddr> {
    let all = (host.trim_matches(['[', ']']), port).to_socket_addrs()?;
    all.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| io::Error::other("it has no address"))
}

fn access(config: &Config, address: IpAddr) -> io::Result<Access> {
    match &config.token {
        Some(token) => Ok(Access::Token(token.clone())),
        None if config.is_public => Ok(Access::Open),
        None if address.is_loopback() => Ok(Access::Loopback(config.host.clone())),
        None => Err(io::Error::other(format!(
            "on {address} others could read the files; give a token with --token-file, or say --public"
        ))),
    }
}

fn bound(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4()? } else { TcpSocket::new_v6()? };
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(MAX_CONNECTIONS)
}

fn acceptor(chain: &Path, key: &Path) -> io::Result<TlsAcceptor> {
    let certificates = CertificateDer::pem_file_iter(chain).and_then(Iterator::collect);
    let certificates =
        certificates.map_err(failure(format_args!("the certificate {}", chain.display())))?;
    let private = PrivateKeyDer::from_pem_file(key)
        .map_err(failure(format_args!("the key {}", key.display())))?;
    let config = rustls::ServerConfig::builder_with_provider(skirret_store::crypto_provider())
        .with_safe_default_protocol_versions()
        .and_then(|builder| builder.with_no_client_auth().with_single_cert(certificates, private))
        .map_err(failure(format_args!("{} with {}", chain.display(), key.display())))?;
    Ok(Arc::new(config).into())
}

/// One client's connection.
struct Connection {
    service: Arc<Service>,
    peer: IpAddr,
    stopping: watch::Receiver<()>,
}

impl Connection {
    async fn open(self, stream: TcpStream, tls: Option<TlsAcceptor>) -> io::Result<()> {
        stream.set_nodelay(true)?;
        #[cfg(target_os = "linux")]
        rustix::net::sockopt::set_tcp_user_timeout(&stream, MAX_STALL.as_millis() as u32)?;
        match tls {
            Some(tls) => {
                self.serve_http(timeout(RECEIVE_TIMEOUT, tls.accept(stream)).await??).await
            }
            None => self.serve_http(stream).await,
        }
    }

    /// Serves requests until either side stops. If the client hangs up, this drops the current
    /// request, and with it any job.
    async fn serve_http(self, stream: impl AsyncRead + AsyncWrite + Unpin) -> io::Result<()> {
        let Self { service, peer, mut stopping } = self;
        let mut builder = http1::Builder::new();
        builder
            .timer(TokioTimer::new())
            .header_read_timeout(RECEIVE_TIMEOUT)
            .max_buf_size(MAX_HEAD_BYTES);
        builder.title_case_headers(true);
        let handler = service_fn(|request| service.handle(request, peer));
        let mut connection =
            std::pin::pin!(builder.serve_connection(TokioIo::new(stream), handler));
        tokio::select! {
            outcome = &mut connection => return outcome.map_err(io::Error::other),
            _ = stopping.changed() => connection.as_mut().graceful_shutdown(),
        }
        connection.await.map_err(io::Error::other)
    }
}
