//! HTTP, on plain threads: an async runtime would not survive a fork.

mod asking;
mod client;
mod digest;
mod failure;
mod file;
mod parts;
mod pools;
mod proxy;
mod tls;
mod tokens;
mod transport;

pub(crate) use client::{Address, Client};
pub use client::{Payload, Request};
pub(crate) use failure::{Failure, is_refusal, remark_on};
pub(crate) use file::HttpFile;
pub use tls::cryptography;
