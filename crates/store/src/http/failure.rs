//! Why a request failed, and whether another try may do better.

use std::io;
use std::time::Duration;

use chrono::{DateTime, Utc};
use rustix::io::Errno;
use ureq::Body;
use ureq::http::Response;

use crate::interruption;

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
        let remarks = response.extensions().get::<Remarks>().map_or("", |remarks| &remarks.0);
        let problem = format!("the server answers {status}{remarks}");
        let kind = match status.as_u16() {
            // S3 answers 400 to a token that has expired.
            400 | 401 | 403 | 407 | 511 => io::ErrorKind::PermissionDenied,
            // These say what the server cannot do at all.
            501 | 505 => io::ErrorKind::Other,
            408 | 429 | 500..=599 => return Self::Passing(problem, retry_after(response)),
            404 | 410 => io::ErrorKind::NotFound,
            _ => io::ErrorKind::Other,
        };
        Self::Final(io::Error::new(kind, problem))
    }

    pub(crate) fn refusal(cause: impl ToString) -> Self {
        Self::Final(io::Error::new(io::ErrorKind::PermissionDenied, cause.to_string()))
    }

    pub(super) fn with_remark(self, remark: &str) -> Self {
        match self {
            Self::Passing(problem, wait) => Self::Passing(format!("{problem}; {remark}"), wait),
            Self::Final(cause) if is_shortage(&cause) => Self::Final(cause),
            Self::Final(cause) => {
                Self::Final(io::Error::new(cause.kind(), format!("{cause}; {remark}")))
            }
        }
    }
}

/// Whether an answer is about who is asking.
pub(crate) fn is_refusal(response: &Response<Body>) -> bool {
    matches!(response.status().as_u16(), 401 | 403)
}

/// What may explain an answer, should it turn out to be a failure.
#[derive(Clone, Default)]
struct Remarks(String);

pub(crate) fn remark_on(response: &mut Response<Body>, remark: &str) {
    response.extensions_mut().get_or_insert_default::<Remarks>().0 += &format!("; {remark}");
}

impl From<ureq::Error> for Failure {
    /// The library's own words may quote a URL, with its secrets.
    fn from(error: ureq::Error) -> Self {
        use ureq::Error::*;
        if let Err(interrupted) = interruption::check() {
            return Self::Final(interrupted);
        }
        match error {
            Io(cause) if cause.get_ref().is_some_and(|inner| inner.is::<rustls::Error>()) => {
                Self::refusal(format!("TLS failed: {cause}"))
            }
            Io(cause) if is_shortage(&cause) => Self::Final(cause),
            Io(cause) => Self::passing(cause),
            Timeout(_) | BodyStalled => Self::passing("it timed out"),
            HostNotFound => Self::passing("the host is not known"),
            Rustls(cause) => Self::refusal(format!("TLS failed: {cause}")),
            Tls(cause) => Self::refusal(format!("TLS failed: {cause}")),
            Http(_) | BadUri(_) => Self::refusal("the URL or the token cannot be sent over HTTP"),
            ConnectProxyFailed(cause) => Self::refusal(cause),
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
