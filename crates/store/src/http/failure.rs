//! Classifies failed requests as transient or permanent.

use std::io;
use std::time::Duration;

use chrono::{DateTime, Utc};
use rustix::io::Errno;
use ureq::Body;
use ureq::http::Response;

use crate::interruption;

/// Why a request failed.
pub(crate) enum Failure {
    /// A retry may succeed. Holds the cause, and any delay that the server asked for.
    Transient(String, Option<Duration>),
    Permanent(io::Error),
}

impl Failure {
    pub(crate) fn transient(cause: impl ToString) -> Self {
        Self::Transient(cause.to_string(), None)
    }

    /// Classifies a response with an error status.
    pub(crate) fn of(response: &Response<Body>) -> Self {
        let status = response.status();
        let hints = response.extensions().get::<Hints>().map_or("", |hints| &hints.0);
        let problem = format!("the server answers {status}{hints}");
        let kind = match status.as_u16() {
            // S3 answers 400 to a token that has expired.
            400 | 401 | 403 | 407 | 511 => io::ErrorKind::PermissionDenied,
            // The server does not support the request, so a retry cannot help.
            501 | 505 => io::ErrorKind::Other,
            408 | 429 | 500..=599 => return Self::Transient(problem, retry_after(response)),
            404 | 410 => io::ErrorKind::NotFound,
            _ => io::ErrorKind::Other,
        };
        Self::Permanent(io::Error::new(kind, problem))
    }

    pub(crate) fn refusal(cause: impl ToString) -> Self {
        Self::Permanent(io::Error::new(io::ErrorKind::PermissionDenied, cause.to_string()))
    }

    pub(super) fn with_hint(self, hint: &str) -> Self {
        match self {
            Self::Transient(problem, wait) => Self::Transient(format!("{problem}; {hint}"), wait),
            Self::Permanent(cause) if is_resource_exhausted(&cause) => Self::Permanent(cause),
            Self::Permanent(cause) => {
                Self::Permanent(io::Error::new(cause.kind(), format!("{cause}; {hint}")))
            }
        }
    }
}

/// Whether a response rejects the client's credentials.
pub(crate) fn is_refusal(response: &Response<Body>) -> bool {
    matches!(response.status().as_u16(), 401 | 403)
}

/// Text attached to a response, for the error message if it turns out to be a failure.
#[derive(Clone, Default)]
struct Hints(String);

pub(crate) fn add_hint(response: &mut Response<Body>, hint: &str) {
    response.extensions_mut().get_or_insert_default::<Hints>().0 += &format!("; {hint}");
}

impl From<ureq::Error> for Failure {
    /// Uses our own messages, since ureq's may quote a URL with its secrets.
    fn from(error: ureq::Error) -> Self {
        use ureq::Error::*;
        if let Err(interrupted) = interruption::check() {
            return Self::Permanent(interrupted);
        }
        match error {
            Io(cause) if cause.get_ref().is_some_and(|inner| inner.is::<rustls::Error>()) => {
                Self::refusal(format!("TLS failed: {cause}"))
            }
            Io(cause) if is_resource_exhausted(&cause) => Self::Permanent(cause),
            Io(cause) => Self::transient(cause),
            Timeout(_) | BodyStalled => Self::transient("it timed out"),
            HostNotFound => Self::transient("the host is not known"),
            Rustls(cause) => Self::refusal(format!("TLS failed: {cause}")),
            Tls(cause) => Self::refusal(format!("TLS failed: {cause}")),
            Http(_) | BadUri(_) => Self::refusal("the URL or the token cannot be sent over HTTP"),
            ConnectProxyFailed(cause) => Self::refusal(cause),
            _ => Self::transient("the connection failed"),
        }
    }
}

impl From<io::Error> for Failure {
    /// Classifies an error from reading a body.
    fn from(error: io::Error) -> Self {
        ureq::Error::from(error).into()
    }
}

/// Whether this process has run out of a resource, which says nothing about the server.
fn is_resource_exhausted(cause: &io::Error) -> bool {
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
