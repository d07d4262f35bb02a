//! The client's side of the operations that only `skirret serve` supports.

use std::io::{self, Read};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::{Failure, HttpFile};
use crate::{Operation, Refusal, Server, interruption};

const FIRST_BACKOFF: Duration = Duration::from_millis(25);
const MAX_BACKOFF: Duration = Duration::from_millis(800);
const MAX_MESSAGE_LEN: u64 = 4096;

/// A reader that adds the bytes it reads to a counter.
struct Counted<'a, R>(R, &'a AtomicU64);

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.0.read(out).inspect(|&len| _ = self.1.fetch_add(len as u64, Relaxed))
    }
}

impl HttpFile {
    fn ask_once(
        &self,
        operation: Operation,
        request: &[u8],
        read: &mut dyn FnMut(&mut dyn Read) -> io::Result<()>,
    ) -> Result<Result<(), Refusal>, Failure> {
        let response = self.post(operation, request)?;
        let status = response.status();
        let mut body = Counted(response.into_body().into_reader(), &self.client.traffic.bytes);
        if status == 200 {
            return Ok(Ok(read(&mut body)?));
        }
        let mut message = Vec::new();
        body.take(MAX_MESSAGE_LEN).read_to_end(&mut message)?;
        let message = String::from_utf8_lossy(&message).trim().replace(char::is_control, " ");
        Ok(Err(match status.as_u16() {
            204 => Refusal::TooManyRows,
            422 => Refusal::Failed(message),
            503 => Refusal::Busy,
            _ => Refusal::Other(format!("the server answers {status}: {message}")),
        }))
    }
}

impl Server for HttpFile {
    fn request(
        &self,
        operation: Operation,
        request: &[u8],
        keeps_waiting: &dyn Fn() -> bool,
        read: &mut dyn FnMut(&mut dyn Read) -> io::Result<()>,
    ) -> Result<(), Refusal> {
        let deadline = Instant::now() + self.client.options.timeout;
        let mut backoff = FIRST_BACKOFF;
        loop {
            let attempt = || self.ask_once(operation, request, read);
            match self
                .client
                .retry(false, attempt)
                .map_err(|cause| Refusal::Other(cause.to_string()))?
            {
                Err(Refusal::Busy) if keeps_waiting() && Instant::now() < deadline => {
                    interruption::sleep(backoff)
                        .map_err(|cause| Refusal::Other(cause.to_string()))?
                }
                outcome => return outcome,
            }
            backoff = MAX_BACKOFF.min(2 * backoff);
        }
    }
}
