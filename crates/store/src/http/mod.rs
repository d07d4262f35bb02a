//! HTTP, on plain threads: an async runtime would not survive a fork.

mod client;
mod digest;
mod failure;
mod file;
mod multipart;
mod operations;
mod pools;
mod proxy;
mod tls;
mod tokens;
mod transport;

pub(crate) use client::{Address, Client};
pub use client::{Payload, Request};
pub(crate) use failure::{Failure, add_hint, is_refusal};
pub(crate) use file::HttpFile;
pub use tls::crypto_provider;
