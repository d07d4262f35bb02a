//! The body of a response. It has one block in memory at a time, however long it is.

use std::collections::VecDeque;
use std::io;
use std::ops::Range;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use hyper::body::{Frame, SizeHint};
use skirret_store::Source;
use tokio::sync::OwnedSemaphorePermit;
use tokio::task::JoinHandle;

use crate::access_log::LogEntry;
use crate::folder::OpenFile;

const BLOCK_BYTES: usize = 256 << 10;

/// A section of a body: bytes in memory, or a byte range of the file.
pub(crate) enum Segment {
    Literal(Vec<u8>),
    OfFile(Range<u64>),
}

/// The segments of a body that have yet to be read, and their file.
struct Unread {
    file: OpenFile,
    segments: VecDeque<Segment>,
}

impl Unread {
    fn next_block(&mut self) -> io::Result<Bytes> {
        let mut block = Vec::new();
        while block.len() < BLOCK_BYTES {
            match self.segments.pop_front() {
                None => break,
                Some(Segment::Literal(bytes)) => block.extend(bytes),
                Some(Segment::OfFile(Range { start, end })) => {
                    let filled = block.len();
                    let block_end = end.min(start + BLOCK_BYTES as u64);
                    block.resize(filled + (block_end - start) as usize, 0);
                    self.file.read_at(start, &mut block[filled..])?;
                    if block_end < end {
                        self.segments.push_front(Segment::OfFile(block_end..end));
                    }
                }
            }
        }
        // Failing leaves the response short of its stated length, which every client notices.
        if self.file.has_changed() {
            Err(io::Error::other("the file changed"))
        } else {
            Ok(block.into())
        }
    }
}

/// Where a body's next block comes from.
#[derive(Default)]
enum State {
    #[default]
    Ended,
    Whole(Bytes),
    Waiting(Unread),
    Reading(JoinHandle<(Unread, io::Result<Bytes>)>),
}

/// A response body of known length. File reads run on tokio's blocking threads.
#[derive(Default)]
pub(crate) struct Body {
    state: State,
    bytes_left: u64,
    /// Held, like `admission`, until the body has been sent.
    pub log_entry: Option<LogEntry>,
    pub admission: Option<OwnedSemaphorePermit>,
}

impl Body {
    pub(crate) fn of_bytes(bytes: impl Into<Bytes>) -> Self {
        let bytes = bytes.into();
        Self { bytes_left: bytes.len() as u64, state: State::Whole(bytes), ..Self::default() }
    }

    pub(crate) fn of_file(file: OpenFile, segments: impl IntoIterator<Item = Segment>) -> Self {
        let segments: VecDeque<_> = segments.into_iter().collect();
        let len = |segment: &Segment| match segment {
            Segment::Literal(bytes) => bytes.len() as u64,
            Segment::OfFile(range) => range.end - range.start,
        };
        let bytes_left = segments.iter().map(len).sum();
        Self { state: State::Waiting(Unread { file, segments }), bytes_left, ..Self::default() }
    }

    pub(crate) fn len(&self) -> u64 {
        self.bytes_left
    }

    fn poll_block(&mut self, context: &mut Context) -> Poll<io::Result<Bytes>> {
        self.state = match std::mem::take(&mut self.state) {
            State::Waiting(mut unread) => State::Reading(tokio::task::spawn_blocking(move || {
                let block = unread.next_block();
                (unread, block)
            })),
            other => other,
        };
        Poll::Ready(match &mut self.state {
            State::Whole(bytes) => Ok(bytes.split_to(bytes.len().min(BLOCK_BYTES))),
            State::Reading(task) => {
                let (unread, block) = ready!(Pin::new(task).poll(context))?;
                self.state = State::Waiting(unread);
                block
            }
            _ => Err(io::ErrorKind::UnexpectedEof.into()),
        })
    }
}

impl hyper::body::Body for Body {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        if self.is_end_stream() {
            return Poll::Ready(None);
        }
        let block = ready!(self.poll_block(context))?;
        self.bytes_left -= block.len() as u64;
        self.log_entry.iter_mut().for_each(|log_entry| log_entry.bytes_sent += block.len() as u64);
        Poll::Ready(Some(Ok(Frame::data(block))))
    }

    fn is_end_stream(&self) -> bool {
        self.bytes_left == 0
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.bytes_left)
    }
}
