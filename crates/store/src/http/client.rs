//! Sends requests, follows redirects, and tries again.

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
use super::{Failure, is_refusal, remark_on};
use crate::s3::{self, Signer};
use crate::{Options, Token, Traffic, interruption, spare};

const MAX_REDIRECTS: usize = 10;
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// A body that comes slower than this, beyond the timeout, counts as stalled.
const SLOWEST_BYTES_PER_SECOND: f64 = 50e3;

/// What a request is about.
pub(crate) enum Address {
    Web(Url),
    S3(s3::Object),
}

#[derive(Clone, Copy, Default)]
pub enum Payload<'a> {
    #[default]
    None,
    Bytes(&'a [u8]),
    File(&'a Path),
}

#[derive(Clone, Copy, Default)]
pub struct Request<'a> {
    pub method: &'a str,
    pub query: &'a [(&'a str, &'a str)],
    pub headers: &'a [(&'a str, &'a str)],
    pub payload: Payload<'a>,
    /// About how long the answer will be.
    pub expected_len: u64,
}

pub(crate) struct Client {
    pub options: Options,
    pub traffic: Arc<Traffic>,
    pub signer: Signer,
    /// The servers that have asked for a token and may have it.
    pub(super) tokens: Mutex<HashMap<Origin, Token>>,
    proxies: Proxies,
    grid_authorities: Arc<[(PathBuf, Option<SystemTime>)]>,
    all_authorities: Arc<[(PathBuf, Option<SystemTime>)]>,
}

impl Client {
    pub(crate) fn new(options: Options) -> Self {
        let dated =
            |path: &PathBuf| (path.clone(), path.metadata().and_then(|it| it.modified()).ok());
        let of_grid = options.grid_authorities.iter();
        Self {
            traffic: Arc::default(),
            signer: Signer::default(),
            tokens: Mutex::default(),
            proxies: Proxies::from_environment(),
            grid_authorities: of_grid.clone().map(dated).collect(),
            all_authorities: of_grid.chain(&options.other_authorities).map(dated).collect(),
            options,
        }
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
                Err(Failure::Passing(_, wait)) => interruption::sleep(wait.unwrap_or(pause))?,
            }
            pause = LONGEST_PAUSE.min(2 * pause);
        }
    }

    /// Gives a successful answer, read to its end.
    pub(crate) fn call(
        &self,
        address: &Address,
        request: &Request,
        is_patient: bool,
    ) -> io::Result<Response<Vec<u8>>> {
        self.persist(is_patient, || {
            let (response, _) = self.send(address, request)?;
            let refusal = (!response.status().is_success()).then(|| Failure::of(&response));
            let (head, body) = response.into_parts();
            let mut bytes = spare::take(body.content_length().unwrap_or(0).min(64 << 20) as usize);
            // Reading even a refusal to its end keeps the connection.
            body.into_reader().read_to_end(&mut bytes)?;
            refusal.map_or(Ok(Response::from_parts(head, bytes)), Err)
        })
    }

    /// Also gives the URL that a web address has led to.
    pub(crate) fn send(
        &self,
        address: &Address,
        request: &Request,
    ) -> Result<(Response<Body>, Option<Url>), Failure> {
        match address {
            Address::Web(url) => self.send_to(url, url, request).map(|(it, url)| (it, Some(url))),
            Address::S3(object) => Ok((s3::send(self, object, request)?, None)),
        }
    }

    /// `home` is the URL that the user gave, which has led to `url`.
    pub(super) fn send_to(
        &self,
        url: &Url,
        home: &Url,
        request: &Request,
    ) -> Result<(Response<Body>, Url), Failure> {
        let mut url = url.clone();
        if !request.query.is_empty() {
            url.query_pairs_mut().extend_pairs(request.query);
        }
        follow(url, |url| self.exchange_authorised(url, home, request))
    }

    pub(crate) fn send_signed(
        &self,
        url: Url,
        request: &Request,
    ) -> Result<Response<Body>, Failure> {
        Ok(follow(url, |url| self.exchange(url, request, None))?.0)
    }

    /// One request, and its answer. A token that is not for the host goes only to one that the
    /// grid's authorities vouch for: the connection trusts no others.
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
        let (agent, answer_len) = (&pool.agent, request.expected_len);
        let outcome = match request.payload {
            Payload::None => self.run(agent, head, (), answer_len),
            Payload::Bytes(bytes) => self.run(agent, head, bytes, answer_len + bytes.len() as u64),
            Payload::File(path) => {
                // A redirect or a refusal should come before the file is sent.
                if route.forwarder().is_none() {
                    head = head.header("expect", "100-continue");
                }
                self.run(agent, head, File::open(path).map_err(Failure::Final)?, u64::MAX)
            }
        };
        let is_refused = outcome.as_ref().map_or(true, is_refusal);
        let of_certificate = is_refused.then(|| pool.identity.problem()).flatten();
        let remarks = of_certificate.into_iter().chain(route.proxy.map(|proxy| proxy.remark()));
        remarks.fold(outcome, |outcome, remark| match outcome {
            Ok(mut response) => {
                remark_on(&mut response, &remark);
                Ok(response)
            }
            Err(failure) => Err(failure.with_remark(&remark)),
        })
    }

    /// `len` is about how many bytes will be moved.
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

/// Gives the first answer that is no redirect, and its URL.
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
    Err(Failure::Final(io::Error::other(format!("more than {MAX_REDIRECTS} redirects"))))
}
