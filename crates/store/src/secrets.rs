//! Credentials that expire, and so are looked for again when a server refuses them.

use std::io;

#[derive(Clone, PartialEq)]
pub struct Token {
    pub value: String,
    /// Whether its audience, or the user, names the host that it is wanted for.
    pub is_for_host: bool,
}

#[derive(Clone, PartialEq)]
pub struct S3Keys {
    pub key: String,
    pub secret: String,
    pub session_token: Option<String>,
}

/// Each call looks anew.
pub trait Secrets: Send + Sync {
    fn token(&self, host: &str) -> io::Result<Option<Token>>;

    /// Nothing to ask anonymously.
    fn s3_keys(&self) -> io::Result<Option<S3Keys>>;
}
