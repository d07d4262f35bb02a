//! The HTTP client: sends requests, follows redirects and retries.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use ureq::http::Response;
use ureq::{AsSendBody, Body};
use url::{Origin, Url};

use super::pools::Route;
use super::proxy::Proxies;
use super::{Failure, add_hint, is_refusal};
use crate::s3::{self, Signer};
use crate::{Options, Token, Traffic, buffer_pool, interruption};

const MAX_REDIRECTS: usize = 10;
const FIRST_BACKOFF: Duration = Duration::from_millis(200);
const MAX_BACKOFF: Duration = Duration::from_secs(60);
/// A body that is slower than this, after allowing for the timeout, counts as stalled.
const SLOWEST_BYTES_PER_SECOND: f64 = 50e3;

/// The target of a request.
pub(crate) enum Address {
    Web(Url),
    S3(s3::Object),
}

/// The body of a [`Request`].
#[derive(Clone, Copy, Default)]
pub enum Payload<'a> {
    #[default]
    None,
    Bytes(&'a [u8]),
    File(&'a Path),
}

/// An HTTP request, apart from its URL.
#[derive(Clone, Copy, Default)]
pub struct Request<'a> {
    pub method: &'a str,
    pub query: &'a [(&'a str, &'a str)],
    pub headers: &'a [(&'a str, &'a str)],
    pub payload: Payload<'a>,
    /// The rough length of the response in bytes, which scales the timeout.
    pub expected_len: u64,
}

/// An HTTP client, with its credentials and traffic counters.
pub(crate) struct Client {
    pub options: Options,
    pub traffic: Arc<Traffic>,
    pub signer: Signer,
    /// The token for each server that has asked for one and is trusted with it.
    pub(super) tokens: Mutex<HashMap<Origin, Token>>,
    proxies: Proxies,
    grid_authorities: Arc<[(PathBuf, Option<SystemTime>)]>,
    all_authorities: Arc<[(PathBuf, Option<SystemTime>)]>,
}

impl Client {
    pub(crate) fn new(options: Options) -> Self {
        let with_mtime = |path: &PathBuf| {
            (path.clone(), path.metadata().and_then(|metadata| metadata.modified()).ok())
        };
        let of_grid = options.grid_authorities.iter();
        Self {
            traffic: Arc::default(),
            signer: Signer::default(),
            tokens: Mutex::default(),
            proxies: Proxies::from_environment(),
            grid_authorities: of_grid.clone().map(with_mtime).collect(),
            all_authorities: of_grid.chain(&options.other_authorities).map(with_mtime).collect(),
            options,
        }
    }

    /// Retries `attempt` after transient failures, with exponential backoff. Without
    /// `retries_fully`, it retries at most once.
    pub(crate) fn retry<T>(
        &self,
        retries_fully: bool,
        mut attempt: impl FnMut() -> Result<T, Failure>,
    ) -> io::Result<T> {
        let retries = self.options.retries.min(if retries_fully { u32::MAX } else { 1 });
        let mut backoff = FIRST_BACKOFF;
        let mut tries = 0;
        loop {
            tries += 1;
            match attempt() {
                Ok(outcome) => return Ok(outcome),
                Err(Failure::Permanent(error)) => return Err(error),
                Err(Failure::Transient(problem, wait))
                    if tries > retries || wait > Some(MAX_BACKOFF) =>
                {
                    let problem = format!("{problem}, on try {tries}");
                    return Err(io::Error::new(io::ErrorKind::HostUnreachable, problem));
                }
                Err(Failure::Transient(_, wait)) => interruption::sleep(wait.unwrap_or(backoff))?,
            }
            backoff = MAX_BACKOFF.min(2 * backoff);
        }
    }

    /// Sends a request with retries, and reads the whole response. An error status is an error.
    pub(crate) fn call(
        &self,
        address: &Address,
        request: &Request,
        retries_fully: bool,
    ) -> io::Result<Response<Vec<u8>>> {
        self.retry(retries_fully, || {
            let (response, _) = self.send(address, request)?;
            let refusal = (!response.status().is_success()).then(|| Failure::of(&response));
            let (head, body) = response.into_parts();
            let mut bytes =
                buffer_pool::take(body.content_length().unwrap_or(0).min(64 << 20) as usize);
            // Reading even an error's body to its end keeps the connection reusable.
            body.into_reader().read_to_end(&mut bytes)?;
            refusal.map_or(Ok(Response::from_parts(head, bytes)), Err)
        })
    }

    /// Sends a request once, following redirects. For a web address, also returns the final URL.
    pub(crate) fn send(
        &self,
        address: &Address,
        request: &Request,
    ) -> Result<(Response<Body>, Option<Url>), Failure> {
        match address {
            Address::Web(url) => {
                self.send_to(url, url, request).map(|(response, url)| (response, Some(url)))
            }
            Address::S3(object) => Ok((s3::send(self, object, request)?, None)),
        }
    }

    /// Sends a request to `url`, following redirects. `user_url` is the URL that the user named,
    /// which led to `url`.
    pub(super) fn send_to(
        &self,
        url: &Url,
        user_url: &Url,
        request: &Request,
    ) -> Result<(Response<Body>, Url), Failure> {
        let mut url = url.clone();
        if !request.query.is_empty() {
            url.query_pairs_mut().extend_pairs(request.query);
        }
        follow(url, |url| self.exchange_authorised(url, user_url, request))
    }

    pub(crate) fn send_signed(
        &self,
        url: Url,
        request: &Request,
    ) -> Result<Response<Body>, Failure> {
        Ok(follow(url, |url| self.exchange(url, request, None))?.0)
    }

    /// Sends one request, without redirects or retries. If `token` does not name the host, the
    /// connection trusts only the grid's authorities, so the token reaches no other host.
    pub(super) fn exchange(
        &self,
        url: &Url,
        request: &Request,
        token: Option<&Token>,
    ) -> Result<Response<Body>, Failure> {
        let trusts_system = token.is_none_or(|token| token.is_for_host);
        let authorities =
            if trusts_system { &self.all_authorities } else { &self.grid_authorities };
        let route = Route {
            timeout: self.options.timeout,
            is_secure: url.scheme() == "https",
            proxy: self.proxies.for_url(url).map_err(Failure::refusal)?,
            trusts_system,
            authorities: Arc::clone(authorities),
            certificate_and_key: self.options.certificate_and_key.clone(),
        };
        let pool = route.pool()?;
        let mut head = ureq::http::Request::builder()
            .method(request.method)
            .uri(url.as_str())
            .header("accept-encoding", "identity");
        let credentials = [
            ("authorization", token.map(|token| format!("Bearer {}", token.value))),
            ("proxy-authorization", route.forwarder().and_then(|proxy| proxy.authorization())),
        ];
        for (name, value) in &credentials {
            head = value.iter().fold(head, |head, value| head.header(*name, value));
        }
        head = request.headers.iter().fold(head, |head, (name, value)| head.header(*name, *value));
        self.traffic.requests.fetch_add(1, Relaxed);
        let agent = &pool.agent;
        let response_len = request.expected_len;
        let outcome = match request.payload {
            Payload::None => self.run(agent, head, (), response_len),
            Payload::Bytes(bytes) => {
                self.run(agent, head, bytes, response_len + bytes.len() as u64)
            }
            Payload::File(path) => {
                // A redirect or a refusal should come before the file is sent.
                if route.forwarder().is_none() {
                    head = head.header("expect", "100-continue");
                }
                self.run(agent, head, File::open(path).map_err(Failure::Permanent)?, u64::MAX)
            }
        };
        let is_refused = outcome.as_ref().map_or(true, is_refusal);
        let of_certificate = is_refused.then(|| pool.identity.problem()).flatten();
        let hints = of_certificate.into_iter().chain(route.proxy.map(|proxy| proxy.hint()));
        hints.fold(outcome, |outcome, hint| match outcome {
            Ok(mut response) => {
                add_hint(&mut response, &hint);
                Ok(response)
            }
            Err(failure) => Err(failure.with_hint(&hint)),
        })
    }

    /// Runs a request with a timeout that grows with `len`, the rough number of bytes to transfer.
    fn run(
        &self,
        agent: &ureq::Agent,
        head: ureq::http::request::Builder,
        body: impl AsSendBody,
        len: u64,
    ) -> Result<Response<Body>, Failure> {
        let for_bytes = Duration::from_secs_f64(len.min(1 << 40) as f64 / SLOWEST_BYTES_PER_SECOND);
        let for_body = Some(self.options.timeout + for_bytes);
        let message = agent.configure_request(head.body(body).map_err(ureq::Error::Http)?);
        Ok(agent.run(message.timeout_send_body(for_body).timeout_recv_body(for_body).build())?)
    }
}

/// Follows redirects, and returns the final response and its URL.
fn follow(
    mut url: Url,
    exchange: impl Fn(&Url) -> Result<Response<Body>, Failure>,
) -> Result<(Response<Body>, Url), Failure> {
    for _ in 0..=MAX_REDIRECTS {
        let response = exchange(&url)?;
        let location =
            response.headers().get("location").filter(|_| response.status().is_redirection());
        match location.and_then(|location| url.join(location.to_str().ok()?).ok()) {
            Some(next) if matches!(next.scheme(), "http" | "https") => url = next,
            _ => return Ok((response, url)),
        }
    }
    Err(Failure::Permanent(io::Error::other(format!("more than {MAX_REDIRECTS} redirects"))))
}
