//! The files that are served. The kernel keeps every lookup inside their folder.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};
use percent_encoding::percent_decode_str;
use rustix::fs::OFlags;
use skirret_store::Source;

/// The served directory, as a capability that no path can escape.
pub(crate) struct Folder(Dir);

/// A served file, with its metadata from when it was opened.
pub(crate) struct OpenFile {
    file: File,
    size: u64,
    pub modified: SystemTime,
    /// Its ETag, with the quotes.
    pub tag: String,
}

impl Folder {
    pub(crate) fn new(path: &Path) -> io::Result<Self> {
        Dir::open_ambient_dir(path, cap_std::ambient_authority()).map(Self)
    }

    /// Opens a regular file by the path of its URL. Hidden names, `..` among them, count as
    /// missing.
    pub(crate) fn open(&self, url_path: &str) -> io::Result<OpenFile> {
        let decoded: Vec<u8> = percent_decode_str(url_path).collect();
        let names = decoded.split(|&byte| byte == b'/').filter(|name| !name.is_empty());
        if names.clone().any(|name| name.starts_with(b".")) {
            return Err(io::ErrorKind::NotFound.into());
        }
        // Opening a pipe would otherwise wait for its writer.
        let flags = (OFlags::NONBLOCK | OFlags::NOCTTY).bits() as i32;
        let path: PathBuf = names.map(OsStr::from_bytes).collect();
        let file =
            self.0.open_with(path, OpenOptions::new().read(true).custom_flags(flags))?.into_std();
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Err(io::ErrorKind::NotFound.into());
        }
        Ok(OpenFile {
            file,
            size: metadata.len(),
            modified: metadata.modified()?,
            tag: tag(&metadata),
        })
    }
}

fn tag(metadata: &std::fs::Metadata) -> String {
    format!("\"{:x}.{:x}-{:x}\"", metadata.mtime(), metadata.mtime_nsec(), metadata.len())
}

impl OpenFile {
    pub(crate) fn has_changed(&self) -> bool {
        !self.file.metadata().is_ok_and(|metadata| tag(&metadata) == self.tag)
    }
}

impl Source for OpenFile {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        self.file.read_exact_at(out, offset)
    }
}
