use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;

use crate::{Source, Version};

/// A file on a mounted file system.
///
/// It is read, not mapped: a mapped file that shrinks, or whose server goes away, kills the process.
pub struct LocalFile {
    file: File,
    size: u64,
}

impl LocalFile {
    pub fn open(path: &Path) -> io::Result<Self> {
        // Asked before opening, because opening a pipe waits for its writer.
        let kind = fs::metadata(path)?.file_type();
        if !kind.is_file() {
            let what = if kind.is_dir() { "a directory" } else { "a pipe or a device" };
            return Err(io::Error::other(format!("this is {what}, not a file")));
        }
        let file = File::open(path)?;
        Ok(Self { size: file.metadata()?.len(), file })
    }
}

impl LocalFile {
    pub(crate) fn version(&self) -> io::Result<Version> {
        let found = self.file.metadata()?;
        let validator = format!("{}.{}", found.mtime(), found.mtime_nsec());
        Ok(Version { size: found.len(), validator })
    }
}

impl Source for LocalFile {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        self.file.read_exact_at(out, offset)
    }
}
