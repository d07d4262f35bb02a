//! Files on mounted file systems.

use std::fs::{self, File, Metadata};
use std::io;
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::remote::replaced;
use crate::{Remote, Source, Version};

/// An open local file.
///
/// Reads use `pread`, since a mapped file that shrinks, or whose server goes away, kills the
/// process.
pub struct LocalFile {
    file: File,
    path: PathBuf,
    version: Version,
    inode: u64,
}

impl LocalFile {
    /// Opens a regular file. Directories, pipes and devices are errors.
    pub fn open(path: &Path) -> io::Result<Self> {
        // Check before opening, because opening a pipe waits for its writer.
        let kind = fs::metadata(path)?.file_type();
        if !kind.is_file() {
            let what = if kind.is_dir() { "a directory" } else { "a pipe or a device" };
            return Err(io::Error::other(format!("this is {what}, not a file")));
        }
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        Ok(Self { file, path: path.into(), version: version_of(&metadata), inode: metadata.ino() })
    }
}

fn version_of(metadata: &Metadata) -> Version {
    Version {
        size: metadata.len(),
        validator: format!("{}.{}", metadata.mtime(), metadata.mtime_nsec()),
        changed: Some(format!("{}.{}", metadata.ctime(), metadata.ctime_nsec())),
        ..Version::default()
    }
}

impl Source for LocalFile {
    fn size(&self) -> u64 {
        self.version.size
    }

    fn read_at(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        self.file.read_exact_at(out, offset)
    }

    fn without_descriptor(&self) -> Option<Box<dyn Source>> {
        let first_seen = (self.version.clone(), self.inode).into();
        Some(Box::new(Mounted { path: self.path.clone(), first_seen }))
    }
}

/// A file that is opened anew for each read, and so holds no descriptor in between.
pub(crate) struct Mounted {
    path: PathBuf,
    /// The version and the inode that every read must find.
    first_seen: OnceLock<(Version, u64)>,
}

impl Mounted {
    pub(crate) fn new(path: &Path) -> Self {
        Self { path: path.into(), first_seen: OnceLock::new() }
    }

    /// Opens the file and runs `read`. Fails if the file has changed by the time that `read` ends.
    fn with_file<T>(&self, read: impl FnOnce(&LocalFile) -> io::Result<T>) -> io::Result<T> {
        let file = LocalFile::open(&self.path)?;
        let (first, inode) = self.first_seen.get_or_init(|| (file.version.clone(), file.inode));
        let outcome = read(&file);
        let current = version_of(&file.file.metadata()?);
        let is_unchanged = file.inode == *inode
            && current.size == first.size
            && current.validator == first.validator;
        if is_unchanged { outcome } else { Err(replaced()) }
    }
}

fn bytes_of(file: &LocalFile, range: &Range<u64>) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; (range.end - range.start) as usize];
    file.read_at(range.start, &mut bytes).map(|()| bytes)
}

impl Source for Mounted {
    fn size(&self) -> u64 {
        self.first_seen.get().map_or(0, |(version, _)| version.size)
    }

    fn read_at(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        self.with_file(|file| file.read_at(offset, out))
    }
}

impl Remote for Mounted {
    fn probe(&self, len: u64, _: bool) -> io::Result<(Version, Vec<u8>)> {
        self.with_file(|file| {
            Ok((file.version.clone(), bytes_of(file, &(0..len.min(file.size())))?))
        })
    }

    fn read(&self, ranges: &[Range<u64>]) -> io::Result<Vec<Vec<u8>>> {
        self.with_file(|file| ranges.iter().map(|range| bytes_of(file, range)).collect())
    }
}
