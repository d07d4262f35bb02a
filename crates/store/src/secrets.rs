//! Credentials that expire, and so are looked for again when a server refuses them.

use std::io;

/// A bearer token.
#[derive(Clone, PartialEq)]
pub struct Token {
    pub value: String,
    /// Whether the token's audience, or the user, names the host that it is about to go to.
    pub is_for_host: bool,
}

/// The credentials that S3 requests are signed with.
#[derive(Clone, PartialEq)]
pub struct S3Keys {
    pub key: String,
    pub secret: String,
    pub session_token: Option<String>,
}

/// Discovers credentials. Each call searches again, and so finds renewed ones.
pub trait Secrets: Send + Sync {
    /// The bearer token for `host`. None if there is none.
    fn token(&self, host: &str) -> io::Result<Option<Token>>;

    /// The current keys. None for anonymous requests.
    fn s3_keys(&self) -> io::Result<Option<S3Keys>>;
}
