//! What `skirret serve` can be asked beyond ranges. `docs/server.md` specifies the protocol.

use std::fmt;
use std::io::{self, Read};

/// A server lists the versions that it speaks in this header of every answer.
pub const PROTOCOL_HEADER: &str = "skirret-protocol";
pub const PROTOCOL_VERSION: &str = "1";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Slim,
    Run,
}

impl Operation {
    pub const ALL: [Self; 2] = [Self::Slim, Self::Run];

    /// The parameter of the query that asks for it. Its value is the protocol's version.
    pub fn name(self) -> &'static str {
        match self {
            Self::Slim => "slim",
            Self::Run => "run",
        }
    }
}

#[derive(Debug)]
pub enum Refusal {
    Busy,
    /// The answer would be larger than the client wants it.
    NotWorthIt,
    /// The file or the analysis is at fault, so the client would fail too.
    Failed(String),
    Other(String),
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Busy => "the server is busy",
            Self::NotWorthIt => "the answer would be too large",
            Self::Failed(cause) | Self::Other(cause) => cause,
        })
    }
}

/// The server of one file.
pub trait Server: Send + Sync {
    /// `read` takes the answer, and is called again if the first one breaks off. A busy server is
    /// asked again for as long as `keeps_waiting` says so, up to the timeout.
    fn ask(
        &self,
        operation: Operation,
        request: &[u8],
        keeps_waiting: &dyn Fn() -> bool,
        read: &mut dyn FnMut(&mut dyn Read) -> io::Result<()>,
    ) -> Result<(), Refusal>;
}
