//! HTTP, on plain threads: an async runtime would not survive a fork.

mod asking;
mod client;
mod digest;
mod file;
mod parts;

pub use client::cryptography;
pub(crate) use client::{Client, Failure, Request};
pub(crate) use file::HttpFile;
