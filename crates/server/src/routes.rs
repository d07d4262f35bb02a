//! Checks access, and routes each request to its handler.

use std::io;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::Incoming;
use hyper::header::{self, HeaderMap, HeaderName, HeaderValue};
use hyper::http::uri::Authority;
use hyper::{Method, Request, Response, StatusCode};
use rustix::io::Errno;
use skirret_cache::slim_header;
use skirret_store::{Operation, PROTOCOL_HEADER, PROTOCOL_VERSION};
use subtle::ConstantTimeEq;

use crate::access_log::LogEntry;
use crate::body::{Body, Segment};
use crate::folder::{Folder, OpenFile};
use crate::jobs::Jobs;
use crate::metrics::Metrics;
use crate::ranges;
use crate::worker::{Job, Outcome};

const MAX_REQUEST_BYTES: usize = 1 << 20;
/// How long a client may take to send a request's head, and again its body.
pub(crate) const RECEIVE_TIMEOUT: Duration = Duration::from_secs(15);

pub(crate) type HttpResult = hyper::http::Result<Response<Body>>;

/// Who may use the server.
pub(crate) enum Access {
    /// Clients that show this bearer token.
    Token(String),
    /// Clients on this machine. Holds the host name that was bound.
    Loopback(String),
    Open,
}

/// The state that all connections share.
pub(crate) struct Service {
    pub access: Access,
    pub folder: Arc<Folder>,
    pub jobs: Jobs,
    pub metrics: Arc<Metrics>,
}

/// What a request asks for.
enum Route {
    Health,
    Metrics,
    File,
    /// An operation, and the protocol version that the client asked for.
    Operation(Operation, String),
    Other,
}

impl Route {
    fn of(request: &Request<Incoming>) -> Self {
        let mut pairs = request.uri().query().unwrap_or_default().split('&');
        let operation = |pair: &str| {
            let (name, version) = pair.split_once('=')?;
            let operation =
                Operation::ALL.into_iter().find(|operation| operation.name() == name)?;
            Some(Self::Operation(operation, version.into()))
        };
        match (request.method(), request.uri().path()) {
            (&Method::GET | &Method::HEAD, "/health") => Self::Health,
            (&Method::GET | &Method::HEAD, "/metrics") => Self::Metrics,
            (&Method::GET | &Method::HEAD, _) => Self::File,
            (&Method::POST, _) => pairs.find_map(operation).unwrap_or(Self::Other),
            _ => Self::Other,
        }
    }

    fn name(&self) -> &'static str {
        match self {
            Self::Health => "health",
            Self::Metrics => "metrics",
            Self::File => "ranges",
            Self::Operation(operation, _) => operation.name(),
            Self::Other => "other",
        }
    }
}

pub(crate) fn header_text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

/// Builds an error response, with any header that its status calls for.
pub(crate) fn refusal(status: StatusCode, cause: impl std::fmt::Display) -> HttpResult {
    let response = Response::builder()
        .status(status)
        .header(header::CONTENT_TYPE, "text/plain; charset=utf-8");
    let response = match status {
        StatusCode::UNAUTHORIZED => response.header(header::WWW_AUTHENTICATE, "Bearer"),
        StatusCode::METHOD_NOT_ALLOWED => response.header(header::ALLOW, "GET, HEAD, POST"),
        StatusCode::SERVICE_UNAVAILABLE => response.header(header::RETRY_AFTER, "1"),
        _ => response,
    };
    response.body(Body::of_bytes(format!("{cause}\n")))
}

fn text(content: String) -> HttpResult {
    let kind = "text/plain; version=0.0.4; charset=utf-8";
    Response::builder().header(header::CONTENT_TYPE, kind).body(Body::of_bytes(content))
}

impl Access {
    /// Returns the refusal for a request that may not use the server. None if it may.
    fn check(&self, headers: &HeaderMap) -> Option<HttpResult> {
        match self {
            Self::Open => None,
            Self::Token(token) => {
                let shown = header_text(headers, header::AUTHORIZATION)
                    .and_then(|text| text.split_once(' '));
                let is_right = shown.is_some_and(|(scheme, shown)| {
                    scheme.eq_ignore_ascii_case("bearer")
                        && shown.trim().as_bytes().ct_eq(token.as_bytes()).into()
                });
                (!is_right).then(|| {
                    refusal(StatusCode::UNAUTHORIZED, "it takes the server's bearer token")
                })
            }
            // Guard against DNS rebinding: a web page can make its own name mean this host, and so
            // read the files through a browser.
            Self::Loopback(bound) => {
                let named = Authority::try_from(headers.get(header::HOST)?.as_bytes());
                let is_ours = named.is_ok_and(|named| {
                    let host = named.host().trim_matches(['[', ']']).to_ascii_lowercase();
                    host == "localhost"
                        || host.eq_ignore_ascii_case(bound)
                        || host.parse::<IpAddr>().is_ok()
                });
                (!is_ours).then(|| {
                    refusal(
                        StatusCode::FORBIDDEN,
                        "to answer to other host names, it needs a token or --public",
                    )
                })
            }
        }
    }
}

impl Service {
    /// Responds to a request, and logs it once the response has been sent.
    pub(crate) async fn handle(&self, request: Request<Incoming>, peer: IpAddr) -> HttpResult {
        let route = Route::of(&request);
        let line = format!("{} {}", request.method(), request.uri().path());
        let mut log_entry = LogEntry::new(Arc::clone(&self.metrics), peer, line, route.name());
        let mut response = self.respond(route, request).await?;
        log_entry.status = response.status().as_u16();
        let len = response.body().len();
        let has_body = !matches!(log_entry.status, 204 | 304);
        let headers = response.headers_mut();
        headers.insert(PROTOCOL_HEADER, HeaderValue::from_static(PROTOCOL_VERSION));
        headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
        headers.extend(has_body.then(|| (header::CONTENT_LENGTH, len.into())));
        response.body_mut().log_entry = Some(log_entry);
        Ok(response)
    }

    async fn respond(&self, route: Route, request: Request<Incoming>) -> HttpResult {
        let (head, body) = request.into_parts();
        let operation = match (route, self.access.check(&head.headers)) {
            (Route::Health, _) => return text("ok\n".into()),
            (_, Some(refused)) => return refused,
            (Route::Metrics, _) => return text(self.metrics.render(&self.jobs.gauges())),
            (Route::Other, _) => {
                return refusal(
                    StatusCode::METHOD_NOT_ALLOWED,
                    "it is read-only; a POST needs ?slim=1 or ?run=1",
                );
            }
            (Route::Operation(_, version), _) if version != PROTOCOL_VERSION => {
                return refusal(
                    StatusCode::BAD_REQUEST,
                    format_args!("it speaks only version {PROTOCOL_VERSION} of the protocol"),
                );
            }
            (Route::Operation(operation, _), _) => Some(operation),
            (Route::File, _) => None,
        };
        let folder = Arc::clone(&self.folder);
        let path = head.uri.path().to_owned();
        let opened = tokio::task::spawn_blocking(move || folder.open(&path)).await;
        let file = match opened.map_err(io::Error::from).flatten() {
            Ok(file) => file,
            Err(cause) => return cannot_open(&cause),
        };
        if header_text(&head.headers, header::IF_MATCH)
            .is_some_and(|tags| !ranges::is_listed(&file, tags))
        {
            return refusal(StatusCode::PRECONDITION_FAILED, "the file has changed");
        }
        match operation {
            Some(operation) => self.operate(operation, file, head.uri.path(), body).await,
            None => ranges::respond(file, &head.headers),
        }
    }

    async fn operate(
        &self,
        operation: Operation,
        file: OpenFile,
        path: &str,
        body: Incoming,
    ) -> HttpResult {
        let collected = Limited::new(body, MAX_REQUEST_BYTES).collect();
        let request = match tokio::time::timeout(RECEIVE_TIMEOUT, collected).await {
            Ok(Ok(collected)) => collected.to_bytes().into(),
            Ok(Err(cause)) if cause.is::<LengthLimitError>() => {
                return refusal(
                    StatusCode::PAYLOAD_TOO_LARGE,
                    format_args!("the limit for a request is {MAX_REQUEST_BYTES} bytes"),
                );
            }
            _ => return refusal(StatusCode::REQUEST_TIMEOUT, "the request did not arrive whole"),
        };
        let job = Job {
            is_slim: operation == Operation::Slim,
            path: path.into(),
            tag: file.tag.clone(),
            request,
        };
        let (outcome, admission) = self.jobs.run(job).await;
        let response = Response::builder().header(header::CONTENT_TYPE, "application/octet-stream");
        match outcome {
            Outcome::Ran(bytes) => {
                let mut body = Body::of_bytes(bytes);
                body.admission = admission;
                response.body(body)
            }
            Outcome::Chunks(chunks) => {
                let segments = chunks.into_iter().chain([Vec::new()]).flat_map(|pages| {
                    [Segment::Literal(slim_header(&pages))]
                        .into_iter()
                        .chain(pages.into_iter().map(Segment::OfFile))
                });
                response.body(Body::of_file(file, segments))
            }
            Outcome::TooManyRows => {
                Response::builder().status(StatusCode::NO_CONTENT).body(Body::default())
            }
            Outcome::Refused(status, cause) => refusal(StatusCode::from_u16(status)?, cause),
        }
    }
}

/// The response for a file that cannot be opened. A link that leads outside looks like a missing
/// file.
fn cannot_open(cause: &io::Error) -> HttpResult {
    match Errno::from_io_error(cause) {
        Some(Errno::ACCESS) => refusal(StatusCode::FORBIDDEN, "the server may not read this file"),
        Some(Errno::MFILE | Errno::NFILE | Errno::NOMEM) => {
            refusal(StatusCode::SERVICE_UNAVAILABLE, "the server is busy")
        }
        Some(Errno::IO | Errno::STALE) => refusal(StatusCode::INTERNAL_SERVER_ERROR, cause),
        _ => refusal(StatusCode::NOT_FOUND, "there is no such file"),
    }
}
