//! Files that appear, or change, only when they are complete.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, Seek, SeekFrom};
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use tempfile::{Builder, TempPath};

/// The permissions of a new file, before the umask.
const NEW_FILE_MODE: u32 = 0o666;
/// Writeback starts after each block of this size, so that the final sync is short.
const WRITEBACK_LEN: u64 = 8 << 20;

/// Bytes for a file, staged in a temporary file beside it until they are committed. Dropping this
/// leaves the file as it was.
pub struct StagedFile {
    destination: PathBuf,
    staged: File,
    /// None where the system has anonymous files, of which a killed process leaves nothing.
    staged_path: Option<TempPath>,
    /// The position in the destination of the first staged byte.
    start: u64,
    intent: Intent,
}

/// What a commit does to the destination.
enum Intent {
    Create,
    Replace,
    /// Appends to this file. The metadata is that from when it was read.
    Extend(File, Metadata),
}

/// An offset in a file, and the bytes to overwrite there.
pub type Patch = (u64, Vec<u8>);

impl StagedFile {
    /// Stages a whole file.
    pub fn create(path: &Path, may_replace: bool) -> io::Result<Self> {
        let intent = if may_replace { Intent::Replace } else { Intent::Create };
        match fs::metadata(path) {
            Ok(metadata) if !metadata.is_file() => {
                Err(io::Error::other("this is not a regular file"))
            }
            Ok(_) if !may_replace => {
                Err(io::Error::new(io::ErrorKind::AlreadyExists, "it already exists"))
            }
            // Renaming would bypass the file's own write protection.
            Ok(_) => File::options().write(true).open(path).and(Self::stage(path, 0, intent)),
            Err(_) => Self::stage(path, 0, intent),
        }
    }

    /// Stages what follows the first `start` bytes of a file. The commit fails unless the file
    /// still matches `as_read`.
    pub fn extend(path: &Path, start: u64, as_read: Metadata) -> io::Result<Self> {
        let file = File::options().read(true).write(true).open(path)?;
        Self::stage(path, start, Intent::Extend(file, as_read))
    }

    fn stage(path: &Path, start: u64, intent: Intent) -> io::Result<Self> {
        // Write to the target of a symbolic link, and keep the link.
        let destination = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let directory = destination.parent().ok_or(io::ErrorKind::IsADirectory)?;
        let (staged, staged_path) = match anonymous::create(directory) {
            Ok(staged) => (staged, None),
            Err(_) => {
                let mode = Permissions::from_mode(NEW_FILE_MODE);
                let (staged, path) =
                    hidden_name().permissions(mode).tempfile_in(directory)?.into_parts();
                (staged, Some(path))
            }
        };
        Ok(Self { destination, staged, staged_path, start, intent })
    }

    /// Stages bytes at an offset of the destination, which must not lie before the staged range.
    pub fn write_at(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let start = offset - self.start;
        self.staged.write_all_at(bytes, start)?;
        let [first, end] = [start, start + bytes.len() as u64].map(|at| at - at % WRITEBACK_LEN);
        if first < end && !matches!(self.intent, Intent::Extend(..)) {
            start_writeback(&self.staged, first..end);
        }
        Ok(())
    }

    /// Changes the destination of a whole file to another name in the same folder.
    pub fn redirect(&mut self, name: &str) {
        self.destination.set_file_name(name);
    }

    /// Reads staged bytes, or before those the existing file's.
    pub fn read_at(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        match (offset.checked_sub(self.start), &self.intent) {
            (None, Intent::Extend(file, _)) => file.read_exact_at(out, offset),
            (staged_offset, _) => self.staged.read_exact_at(out, staged_offset.unwrap_or(0)),
        }
    }

    /// Commits what has been staged, and goes on to stage what follows the first `end` bytes.
    pub fn commit_and_extend(&mut self, patches: &[Patch], end: u64) -> io::Result<()> {
        let file = match &self.intent {
            Intent::Extend(file, _) => file.try_clone()?,
            _ => self.staged.try_clone()?,
        };
        let mut next = Self::stage(&self.destination, end, Intent::Create)?;
        self.commit(patches)?;
        let as_committed = file.metadata()?;
        next.intent = Intent::Extend(file, as_committed);
        *self = next;
        Ok(())
    }

    /// Puts the staged bytes in place, and then applies the patches one by one. A file that is
    /// extended must be valid after each patch.
    pub fn commit(&mut self, patches: &[Patch]) -> io::Result<()> {
        let (staged, earlier): (Vec<_>, Vec<_>) =
            patches.iter().cloned().partition(|(offset, _)| *offset >= self.start);
        staged.iter().try_for_each(|(offset, bytes)| self.write_at(*offset, bytes))?;
        if let Intent::Extend(file, as_read) = &self.intent {
            // Not every file system has locks. The version check is then the only guard.
            let _ = file.lock();
            let appended = self.append_to(file, as_read, &earlier);
            let _ = file.unlock();
            return appended;
        }
        if let Ok(replaced) = fs::metadata(&self.destination) {
            // Not every file system keeps permissions.
            let _ = self.staged.set_permissions(replaced.permissions());
        }
        self.staged.sync_data()?;
        let staged_path = match self.staged_path.take() {
            Some(path) => path,
            None => {
                let directory = self.destination.parent().ok_or(io::ErrorKind::IsADirectory)?;
                let link = |path: &Path| anonymous::link(&self.staged, path);
                hidden_name().make_in(directory, link)?.into_temp_path()
            }
        };
        let renamed = match self.intent {
            Intent::Create => staged_path.persist_noclobber(&self.destination),
            _ => staged_path.persist(&self.destination),
        };
        renamed.map_err(io::Error::from)
    }

    /// Appends the staged bytes and applies the patches. Rolls both back on an error.
    fn append_to(&self, file: &File, as_read: &Metadata, patches: &[Patch]) -> io::Result<()> {
        let version = |metadata: &Metadata| {
            (metadata.ino(), metadata.len(), metadata.mtime(), metadata.mtime_nsec())
        };
        if version(&fs::metadata(&self.destination)?) != version(as_read) {
            return Err(io::Error::other("something else changed the file meanwhile"));
        }
        let original = |(offset, bytes): &Patch| {
            let mut original = vec![0; bytes.len()];
            file.read_exact_at(&mut original, *offset).map(|()| (*offset, original))
        };
        let originals: Vec<Patch> = patches.iter().map(original).collect::<io::Result<_>>()?;
        let apply =
            |(offset, bytes): &Patch| file.write_all_at(bytes, *offset).and(file.sync_data());
        let mut target = file;
        let mut append = || {
            target.seek(SeekFrom::Start(self.start))?;
            let len = io::copy(&mut &self.staged, &mut target)?;
            target.set_len(self.start + len)?;
            target.sync_data()
        };
        append().and_then(|()| patches.iter().try_for_each(apply)).inspect_err(|_| {
            if originals.iter().rev().try_for_each(apply).is_ok() {
                let _ = file.set_len(as_read.len());
            }
        })
    }
}

/// Starts writeback: on this advice, Linux writes dirty pages and still keeps them in its cache.
#[cfg(target_os = "linux")]
fn start_writeback(file: &File, bytes: Range<u64>) {
    let len = std::num::NonZero::new(bytes.end - bytes.start);
    // A failure of the disk shows in the sync.
    let _ = rustix::fs::fadvise(file, bytes.start, len, rustix::fs::Advice::DontNeed);
}

#[cfg(not(target_os = "linux"))]
fn start_writeback(_file: &File, _bytes: Range<u64>) {}

fn hidden_name() -> Builder<'static, 'static> {
    let mut builder = Builder::new();
    builder.prefix(".skirret-").suffix(".part");
    builder
}

#[cfg(target_os = "linux")]
mod anonymous {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    use super::*;

    pub(super) fn create(directory: &Path) -> io::Result<File> {
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        let file = rustix::fs::open(directory, flags, Mode::from_raw_mode(NEW_FILE_MODE))?.into();
        fs::symlink_metadata(path_of(&file)).map(|_| file)
    }

    pub(super) fn link(file: &File, path: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, path_of(file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn path_of(file: &File) -> String {
        format!("/proc/self/fd/{}", file.as_raw_fd())
    }
}

#[cfg(not(target_os = "linux"))]
mod anonymous {
    use super::*;

    pub(super) fn create(_directory: &Path) -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub(super) fn link(_file: &File, _path: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
