//! Holds the baskets of a [`TreeWriter`](crate::TreeWriter): the first in memory, the rest in an anonymous
//! file.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::process;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use skirret_format::{Fetch, Sink};
use skirret_store::Source;

/// A spool stays in memory up to this size, so that thousands of small trees need no descriptors.
const MAX_BYTES_IN_MEMORY: usize = 256 << 10;

/// A shared, append-only buffer of bytes.
#[derive(Clone, Default)]
pub(crate) struct Spool(Arc<Mutex<Contents>>);

/// The bytes of a [`Spool`].
#[derive(Default)]
struct Contents {
    len: u64,
    start: Vec<u8>,
    /// The file with what follows `start`, and the process that may append to it.
    rest: Option<(File, u32)>,
}

impl Spool {
    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Contents {
    /// Returns the file, creating it if needed. A forked process shares its parent's, so it goes on
    /// with a copy.
    fn own_file(&mut self) -> io::Result<&File> {
        if self.rest.as_ref().is_none_or(|(_, owner)| *owner != process::id()) {
            let mut file = tempfile::tempfile()?;
            if let Some((shared, _)) = &self.rest {
                let len = self.len - self.start.len() as u64;
                io::copy(&mut FromStart { file: shared, offset: 0 }.take(len), &mut file)?;
            }
            self.rest = Some((file, process::id()));
        }
        Ok(&self.rest.as_ref().expect("it has just been made").0)
    }
}

/// Reads a file without moving its position, which other processes share.
struct FromStart<'a> {
    file: &'a File,
    offset: u64,
}

impl Read for FromStart<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.file.read_at(out, self.offset).inspect(|&len| self.offset += len as u64)
    }
}

impl Sink for Spool {
    fn put(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let mut contents = self.contents();
        if contents.rest.is_none() && offset as usize + bytes.len() <= MAX_BYTES_IN_MEMORY {
            contents.start.resize(offset as usize, 0);
            contents.start.extend(bytes);
        } else {
            let in_file = offset - contents.start.len() as u64;
            contents.own_file()?.write_all_at(bytes, in_file)?;
        }
        contents.len = offset + bytes.len() as u64;
        Ok(())
    }
}

impl Fetch for Spool {
    fn size(&self) -> u64 {
        self.contents().len
    }

    fn fill(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        let Contents { start, rest, .. } = &*self.contents();
        let out = fill_from(start, offset, out);
        match rest {
            _ if out.is_empty() => Ok(()),
            Some((file, _)) => file.read_exact_at(out, offset.saturating_sub(start.len() as u64)),
            None => Err(io::ErrorKind::UnexpectedEof.into()),
        }
    }
}

/// Fills the start of `out` with what `bytes` has from `offset` on, and returns the rest of `out`.
fn fill_from<'a>(bytes: &[u8], offset: u64, out: &'a mut [u8]) -> &'a mut [u8] {
    let available = bytes.get(offset as usize..).unwrap_or_default();
    let (filled, rest) = out.split_at_mut(available.len().min(out.len()));
    filled.copy_from_slice(&available[..filled.len()]);
    rest
}

/// A snapshot of a spool as a ROOT file: `head` overlays its start, and `tail` follows its end.
pub(crate) struct CompletedSpool {
    spool: Spool,
    spool_len: u64,
    head: Vec<u8>,
    tail: Vec<u8>,
}

/// A [`Sink`] that collects the head and the tail of a [`CompletedSpool`].
pub(crate) struct Completion {
    spool: Spool,
    head_and_tail: Mutex<[Vec<u8>; 2]>,
}

impl Completion {
    pub(crate) fn of(spool: &Spool) -> Self {
        Self { spool: spool.clone(), head_and_tail: Mutex::default() }
    }

    pub(crate) fn finish(self) -> CompletedSpool {
        let [head, tail] = self.head_and_tail.into_inner().unwrap_or_else(PoisonError::into_inner);
        CompletedSpool { spool_len: self.spool.size(), spool: self.spool, head, tail }
    }
}

impl Sink for &Completion {
    fn put(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let [head, tail] = &mut *self.head_and_tail.lock().unwrap_or_else(PoisonError::into_inner);
        let (target, start) = match offset.checked_sub(self.spool.size()) {
            Some(in_tail) => (tail, in_tail as usize),
            None => (head, offset as usize),
        };
        target.resize(target.len().max(start + bytes.len()), 0);
        target[start..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }
}

impl Source for CompletedSpool {
    fn size(&self) -> u64 {
        self.spool_len + self.tail.len() as u64
    }

    fn read_at(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        let in_spool = (self.spool_len.saturating_sub(offset) as usize).min(out.len());
        let (front, back) = out.split_at_mut(in_spool);
        self.spool.fill(offset, front)?;
        fill_from(&self.head, offset, front);
        self.tail.read_at(offset.saturating_sub(self.spool_len), back)
    }
}
