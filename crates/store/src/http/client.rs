//! Sends requests, follows redirects, and tries again.

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};
use std::{fs, io, process, thread};

use chrono::{DateTime, Utc};
use rustix::io::Errno;
use ureq::http::Response;
use ureq::tls::{Certificate, ClientCert, PemItem, PrivateKey, RootCerts, TlsConfig, parse_pem};
use ureq::{Agent, Body, Proxy};
use url::Url;

use crate::{Options, Traffic};

const MAX_CONNECTIONS: usize = 128;
const MOST_POOLS: usize = 8;
const MAX_REDIRECTS: usize = 10;
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// A body that comes slower than this, beyond the timeout, counts as stalled.
const SLOWEST_BYTES_PER_SECOND: f64 = 50e3;

pub(crate) enum Failure {
    /// Another try may do better, perhaps after the time that the server named.
    Passing(String, Option<Duration>),
    Final(io::Error),
}

impl Failure {
    pub(crate) fn passing(cause: impl ToString) -> Self {
        Self::Passing(cause.to_string(), None)
    }

    /// For a status that is no success.
    pub(crate) fn of(response: &Response<Body>) -> Self {
        let status = response.status();
        let mut problem = format!("the server answers {status}");
        // S3 sends a request for another region nowhere, but names that region.
        if let (301 | 400, Some(region)) =
            (status.as_u16(), response.headers().get("x-amz-bucket-region"))
        {
            problem += &format!("; the bucket's region is {region:?}");
        }
        let kind = match status.as_u16() {
            408 | 429 | 500 | 502..=504 => return Self::Passing(problem, retry_after(response)),
            // S3 answers 400 to a token that has expired.
            400 | 401 | 403 | 407 | 511 => io::ErrorKind::PermissionDenied,
            404 | 410 => io::ErrorKind::NotFound,
            _ => io::ErrorKind::Other,
        };
        Self::Final(io::Error::new(kind, problem))
    }
}

impl From<ureq::Error> for Failure {
    /// The library's own words may quote a URL, with its secrets.
    fn from(error: ureq::Error) -> Self {
        use ureq::Error::*;
        let refusal =
            |problem: String| Self::Final(io::Error::new(io::ErrorKind::PermissionDenied, problem));
        match error {
            Io(cause) if cause.get_ref().is_some_and(|inner| inner.is::<rustls::Error>()) => {
                refusal(format!("TLS failed: {cause}"))
            }
            Io(cause) if is_shortage(&cause) => Self::Final(cause),
            Io(cause) => Self::passing(cause),
            Timeout(_) | BodyStalled => Self::passing("it timed out"),
            HostNotFound => Self::passing("the host is not known"),
            Rustls(cause) => refusal(format!("TLS failed: {cause}")),
            Tls(cause) => refusal(format!("TLS failed: {cause}")),
            Http(_) | BadUri(_) => refusal("the URL or the token cannot be sent over HTTP".into()),
            _ => Self::passing("the connection failed"),
        }
    }
}

impl From<io::Error> for Failure {
    /// For an error in reading a body.
    fn from(error: io::Error) -> Self {
        ureq::Error::from(error).into()
    }
}

/// Whether this process has run out of something, which says nothing of the server.
fn is_shortage(cause: &io::Error) -> bool {
    matches!(
        Errno::from_io_error(cause),
        Some(
            Errno::MFILE
                | Errno::NFILE
                | Errno::NOMEM
                | Errno::NOBUFS
                | Errno::NOSPC
                | Errno::DQUOT
        )
    )
}

fn retry_after(response: &Response<Body>) -> Option<Duration> {
    let text = response.headers().get("retry-after")?.to_str().ok()?;
    let until = |date| {
        DateTime::parse_from_rfc2822(date).ok()?.signed_duration_since(Utc::now()).to_std().ok()
    };
    text.parse().ok().map(Duration::from_secs).or_else(|| until(text))
}

pub(crate) struct Request<'a> {
    pub method: &'a str,
    pub url: &'a Url,
    pub header: Option<(&'a str, &'a str)>,
    pub body: &'a [u8],
    /// About how long the answer will be.
    pub expected_len: u64,
    /// Credentials go only to the server of this URL.
    pub trusted: Option<&'a Url>,
}

pub(crate) struct Client {
    pub options: Options,
    pub traffic: Arc<Traffic>,
    route: Route,
}

/// All that a connection depends on. Clients that agree on it share their connections, so that a
/// thousand frames do not hold a thousand idle sockets.
#[derive(Clone, PartialEq)]
struct Route {
    timeout: Duration,
    proxy: Option<Proxy>,
    /// The files of the authorities, the certificate and the key, each with the time of its change.
    files: Vec<(PathBuf, Option<SystemTime>)>,
    has_certificate: bool,
}

impl Route {
    fn of(options: &Options) -> Self {
        let own =
            options.certificate_and_key.iter().flat_map(|(certificate, key)| [certificate, key]);
        let dated = |path: &PathBuf| {
            (path.clone(), fs::metadata(path).and_then(|found| found.modified()).ok())
        };
        Self {
            timeout: options.timeout,
            proxy: Proxy::try_from_env(),
            files: options.authorities.iter().chain(own).map(dated).collect(),
            has_certificate: options.certificate_and_key.is_some(),
        }
    }
}

/// A pool of connections.
struct Pool {
    /// A forked child must not use its parent's connections.
    process: u32,
    /// Certificates take time to load, so plain HTTP goes without.
    is_secure: bool,
    route: Route,
    agent: Agent,
}

/// The oldest first.
static POOLS: Mutex<Vec<Pool>> = Mutex::new(Vec::new());

impl Client {
    pub(crate) fn new(options: Options) -> Self {
        Self { route: Route::of(&options), options, traffic: Arc::default() }
    }

    /// Repeats `attempt` after passing failures, with ever longer pauses.
    pub(crate) fn persist<T>(
        &self,
        is_patient: bool,
        mut attempt: impl FnMut() -> Result<T, Failure>,
    ) -> io::Result<T> {
        let (retries, mut pause) =
            (self.options.retries.min(if is_patient { u32::MAX } else { 1 }), FIRST_PAUSE);
        let mut tries = 0;
        loop {
            tries += 1;
            match attempt() {
                Ok(outcome) => return Ok(outcome),
                Err(Failure::Final(error)) => return Err(error),
                Err(Failure::Passing(problem, wait))
                    if tries > retries || wait > Some(LONGEST_PAUSE) =>
                {
                    let problem = format!("{problem}, on try {tries}");
                    return Err(io::Error::new(io::ErrorKind::HostUnreachable, problem));
                }
                Err(Failure::Passing(_, wait)) => thread::sleep(wait.unwrap_or(pause)),
            }
            pause = LONGEST_PAUSE.min(2 * pause);
        }
    }

    /// Also gives the URL that answered.
    pub(crate) fn send(&self, request: &Request) -> Result<(Response<Body>, Url), Failure> {
        let mut url = request.url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let response = self.send_to(&url, request)?;
            let location =
                response.headers().get("location").filter(|_| response.status().is_redirection());
            match location.and_then(|location| url.join(location.to_str().ok()?).ok()) {
                Some(next) if matches!(next.scheme(), "http" | "https") => url = next,
                _ => return Ok((response, url)),
            }
        }
        Err(Failure::Final(io::Error::other(format!("more than {MAX_REDIRECTS} redirects"))))
    }

    fn send_to(&self, url: &Url, request: &Request) -> Result<Response<Body>, Failure> {
        let (options, is_secure) = (&self.options, url.scheme() == "https");
        let mut message = ureq::http::Request::builder()
            .method(request.method)
            .uri(url.as_str())
            .header("accept-encoding", "identity");
        if let Some((name, value)) = request.header {
            message = message.header(name, value);
        }
        let is_trusted = request.trusted.is_some_and(|trusted| trusted.origin() == url.origin());
        if let Some(token) = options
            .token
            .as_ref()
            .filter(|_| is_trusted && (is_secure || options.token_may_go_in_clear))
        {
            message = message.header("authorization", format!("Bearer {token}"));
        }
        let len = request.expected_len.max(request.body.len() as u64).min(1 << 40);
        let for_body =
            Some(options.timeout + Duration::from_secs_f64(len as f64 / SLOWEST_BYTES_PER_SECOND));
        let agent = self.agent(is_secure).map_err(|cause| {
            Failure::Final(io::Error::new(io::ErrorKind::PermissionDenied, cause))
        })?;
        self.traffic.requests.fetch_add(1, Relaxed);
        let response = match request.body {
            [] => {
                let message = agent.configure_request(message.body(()).map_err(ureq::Error::Http)?);
                agent.run(message.timeout_recv_body(for_body).build())
            }
            body => {
                let message =
                    agent.configure_request(message.body(body).map_err(ureq::Error::Http)?);
                agent.run(message.timeout_send_body(for_body).timeout_recv_body(for_body).build())
            }
        };
        Ok(response?)
    }

    fn agent(&self, is_secure: bool) -> io::Result<Agent> {
        let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
        let process = process::id();
        let fits = |pool: &&Pool| {
            pool.process == process && pool.is_secure == is_secure && pool.route == self.route
        };
        if let Some(pool) = pools.iter().find(fits) {
            return Ok(pool.agent.clone());
        }
        let timeout = Some(self.options.timeout);
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(self.route.proxy.clone())
            .max_idle_connections(MAX_CONNECTIONS)
            .max_idle_connections_per_host(MAX_CONNECTIONS)
            .timeout_connect(timeout)
            .timeout_recv_response(timeout)
            .timeout_per_read(timeout)
            .user_agent(concat!("skirret/", env!("CARGO_PKG_VERSION")))
            .tls_config(tls(&self.options, is_secure)?);
        let agent = Agent::from(config.build());
        if pools.len() == MOST_POOLS {
            pools.remove(0);
        }
        pools.push(Pool { process, is_secure, route: self.route.clone(), agent: agent.clone() });
        Ok(agent)
    }
}

/// What TLS is done with, by clients and by the server.
pub fn cryptography() -> Arc<rustls::crypto::CryptoProvider> {
    #[allow(deprecated, reason = "it lacks only post-quantum keys, and builds minutes sooner")]
    Arc::new(rustls::crypto::ring::default_provider())
}

fn tls(options: &Options, is_needed: bool) -> io::Result<TlsConfig> {
    let (mut config, mut roots) =
        (TlsConfig::builder().unversioned_rustls_crypto_provider(cryptography()), Vec::new());
    if is_needed {
        let of_system = rustls_native_certs::load_native_certs().certs;
        roots.extend(of_system.iter().map(|root| Certificate::from_der(root).to_owned()));
        for path in &options.authorities {
            match fs::read_dir(path) {
                // A grid's directory also has policies and revocation lists, and dangling links.
                Ok(entries) => roots.extend(
                    entries
                        .flatten()
                        .flat_map(|entry| read(&entry.path()))
                        .flat_map(|pem| certificates(&pem)),
                ),
                Err(_) => roots.extend(certificates(&read(path)?)),
            }
        }
        if let Some((certificate, key)) = &options.certificate_and_key {
            let (chain, private) =
                (certificates(&read(certificate)?), PrivateKey::from_pem(&read(key)?));
            let lacks = |path: &Path, what| {
                io::Error::other(format!("{} has no {what} in PEM form", path.display()))
            };
            let private = private.map_err(|_| lacks(key, "unencrypted private key"))?;
            if chain.is_empty() {
                return Err(lacks(certificate, "certificate"));
            }
            config = config.client_cert(Some(ClientCert::new_with_certs(&chain, private)));
        }
    }
    Ok(config.root_certs(RootCerts::new_with_certs(&roots)).build())
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    fs::read(path)
        .map_err(|cause| io::Error::other(format!("cannot read {}: {cause}", path.display())))
}

fn certificates(pem: &[u8]) -> Vec<Certificate<'static>> {
    let certificate =
        |item| if let PemItem::Certificate(found) = item { Some(found) } else { None };
    parse_pem(pem).map_while(Result::ok).filter_map(certificate).collect()
}
