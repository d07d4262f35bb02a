//! A worker process: it reads jobs from its standard input, and writes each outcome to its output.

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, Read, Write};
use std::ops::Range;
use std::os::unix::process::parent_id;
use std::sync::Arc;

use hyper::StatusCode;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use skirret_cache::SlimRequest;
use skirret_frame::{Declined, Error, Limits, RunRequest};
use skirret_scan::{File, Table};

use crate::folder::{Folder, OpenFile};

const MAX_BINS: usize = 1 << 22;
const MAX_ROW_BYTES: u64 = 256 << 20;

/// A client's request for an operation on one file, not yet parsed.
#[derive(Serialize, Deserialize)]
pub(crate) struct Job {
    pub is_slim: bool,
    /// The path of the file's URL.
    pub path: String,
    /// The ETag that the file must have.
    pub tag: String,
    pub request: Vec<u8>,
}

/// A job with the folder and the limits to run it with. The server sends it to a worker.
#[derive(Serialize, Deserialize)]
pub(crate) struct Assignment {
    pub job: Job,
    pub folder: OsString,
    pub threads: usize,
    pub memory_bytes: u64,
}

/// A worker's reply to a job.
#[derive(Serialize, Deserialize)]
pub(crate) enum Outcome {
    /// The encoded result of running a plan.
    Ran(Vec<u8>),
    /// The chunks of a slim response, each as the byte ranges of its pages.
    Chunks(Vec<Vec<Range<u64>>>),
    TooManyRows,
    /// An HTTP status, and its message.
    Refused(u16, String),
}

impl Outcome {
    pub(crate) fn refused(status: StatusCode, cause: impl Display) -> Self {
        Self::Refused(status.as_u16(), cause.to_string())
    }

    pub(crate) fn over_limit(cause: impl Display) -> Self {
        Self::refused(StatusCode::INSUFFICIENT_STORAGE, cause)
    }
}

/// Encodes a message, prefixed with its length.
pub(crate) fn framed(message: &impl Serialize) -> Vec<u8> {
    let mut bytes = postcard::to_extend(message, vec![0; 8]).expect("it is plain data");
    let len = bytes.len() as u64 - 8;
    bytes[..8].copy_from_slice(&len.to_le_bytes());
    bytes
}

/// Runs jobs as a worker process, until the server closes its standard input.
pub fn work() -> io::Result<()> {
    let mut input = io::stdin().lock();
    let mut output = io::stdout().lock();
    let server = parent_id();
    let mut len = [0; 8];
    while input.read_exact(&mut len).is_ok() {
        let mut bytes = Vec::new();
        input.by_ref().take(u64::from_le_bytes(len)).read_to_end(&mut bytes)?;
        let assignment: Assignment = postcard::from_bytes(&bytes).map_err(io::Error::other)?;
        limit(Resource::Core, 0)?;
        limit(Resource::Data, assignment.memory_bytes)?;
        output.write_all(&framed(&assignment.execute(&|| parent_id() == server)))?;
        output.flush()?;
    }
    Ok(())
}

fn limit(resource: Resource, max: u64) -> io::Result<()> {
    let maximum = getrlimit(resource).maximum;
    Ok(setrlimit(resource, Rlimit { current: Some(max.min(maximum.unwrap_or(max))), maximum })?)
}

fn parsed<T: DeserializeOwned>(request: &[u8]) -> Result<T, Declined> {
    serde_json::from_slice(request).map_err(|cause| Declined::Malformed(cause.to_string()))
}

impl Assignment {
    fn open(&self) -> Option<OpenFile> {
        let file = Folder::new(self.folder.as_ref()).and_then(|folder| folder.open(&self.job.path));
        file.ok().filter(|file| file.tag == self.job.tag)
    }

    fn execute(&self, keep_going: &(dyn Fn() -> bool + Sync)) -> Outcome {
        let outcome = self.open().map(|file| match self.job.is_slim {
            true => self.slim(file).map(Outcome::Chunks),
            false => self.run(file, keep_going).map(Outcome::Ran),
        });
        // The file is checked again, since it may have changed during the job.
        match outcome.filter(|_| self.open().is_some()) {
            None => Outcome::refused(StatusCode::PRECONDITION_FAILED, "the file has changed"),
            Some(Ok(outcome)) => outcome,
            Some(Err(Declined::TooManyRows)) => Outcome::TooManyRows,
            Some(Err(Declined::Malformed(cause))) => {
                Outcome::refused(StatusCode::BAD_REQUEST, cause)
            }
            Some(Err(Declined::OverLimit(cause))) => Outcome::over_limit(cause),
            Some(Err(Declined::Failed(cause @ Error::Threads(_)))) => Outcome::over_limit(cause),
            Some(Err(Declined::Failed(cause))) => {
                Outcome::refused(StatusCode::UNPROCESSABLE_ENTITY, cause)
            }
        }
    }

    fn slim(&self, file: OpenFile) -> Result<Vec<Vec<Range<u64>>>, Declined> {
        let SlimRequest { table, columns, only } = parsed(&self.job.request)?;
        let table = table_in(file, &self.job.path, &table)?;
        for name in columns.iter().filter(|name| table.object(name).is_none()) {
            table.copied_layout(name)?;
        }
        let mut chunks = table.chunks(table.layouts(&columns).iter())?;
        chunks.retain(|pages| only.as_ref().is_none_or(|only| only.contains(&pages[0].start)));
        Ok(chunks)
    }

    fn run(
        &self,
        file: OpenFile,
        keep_going: &(dyn Fn() -> bool + Sync),
    ) -> Result<Vec<u8>, Declined> {
        let request: RunRequest = parsed(&self.job.request)?;
        let limits = Limits { threads: self.threads, bins: MAX_BINS, row_bytes: MAX_ROW_BYTES };
        request.answer(
            Arc::new(table_in(file, &request.file_name, &request.table)?),
            limits,
            keep_going,
        )
    }
}

fn table_in(file: OpenFile, file_name: &str, path: &str) -> skirret_scan::Result<Table> {
    File::from_source(file_name.into(), Box::new(file))?.table(path)
}
