//! The operations that `skirret serve` offers beyond ranges. `docs/server.md` specifies the
//! protocol.

use std::fmt;
use std::io::{self, Read};

/// The response header in which a server lists the protocol versions that it speaks.
pub const PROTOCOL_HEADER: &str = "skirret-protocol";
pub const PROTOCOL_VERSION: &str = "1";

/// What a client can ask a server to do with a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// Send the pages of some columns, chunk by chunk.
    Slim,
    /// Run a plan on some entries.
    Run,
}

impl Operation {
    pub const ALL: [Self; 2] = [Self::Slim, Self::Run];

    /// The query parameter that requests it. The parameter's value is the protocol's version.
    pub fn name(self) -> &'static str {
        match self {
            Self::Slim => "slim",
            Self::Run => "run",
        }
    }
}

/// Why a server did not carry out an [`Operation`].
#[derive(Debug)]
pub enum Refusal {
    Busy,
    /// The response would exceed the size that the client allowed.
    TooManyRows,
    /// The file or the analysis is at fault, so the client would fail too.
    Failed(String),
    Other(String),
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Busy => "the server is busy",
            Self::TooManyRows => "the answer would be too large",
            Self::Failed(cause) | Self::Other(cause) => cause,
        })
    }
}

/// The `skirret serve` that serves one file.
pub trait Server: Send + Sync {
    /// Requests an operation. `read` consumes the response, and is called again if the first one
    /// breaks off. A busy server is retried while `keeps_waiting` returns true, up to the timeout.
    fn request(
        &self,
        operation: Operation,
        request: &[u8],
        keeps_waiting: &dyn Fn() -> bool,
        read: &mut dyn FnMut(&mut dyn Read) -> io::Result<()>,
    ) -> Result<(), Refusal>;
}
