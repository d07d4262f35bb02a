//! An object store in a local directory.

use std::fs::{self, DirBuilder, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::{ObjectInfo, ObjectStore, Speed, buffer_pool};

/// An [`ObjectStore`] with a file for each object. New files and folders get the permissions of the
/// top directory, whatever the umask, so that a group can share a cache.
pub(crate) struct Directory(PathBuf);

impl Directory {
    pub(crate) fn new(path: &Path) -> Self {
        Self(path.into())
    }

    /// Returns the top directory's metadata, creating it if needed. A new one is private, as the
    /// cached files may be.
    fn create_top(&self) -> io::Result<fs::Metadata> {
        const PRIVATE: u32 = 0o700;
        fs::metadata(&self.0).or_else(|_| {
            self.0.parent().map_or(Ok(()), fs::create_dir_all)?;
            ignoring(
                io::ErrorKind::AlreadyExists,
                DirBuilder::new().mode(PRIVATE).create(&self.0),
            )?;
            fs::metadata(&self.0)
        })
    }

    fn create_folder(&self, folder: &Path, mode: u32) -> io::Result<()> {
        if folder.is_dir() {
            return Ok(());
        }
        folder.parent().map_or(Ok(()), |parent| self.create_folder(parent, mode))?;
        match fs::create_dir(folder) {
            Ok(()) => _ = fs::set_permissions(folder, Permissions::from_mode(mode)),
            Err(error) => ignoring(io::ErrorKind::AlreadyExists, Err::<(), _>(error)).map(drop)?,
        }
        Ok(())
    }

    fn list_into(&self, folder: &str, listed: &mut Vec<ObjectInfo>) -> io::Result<()> {
        for entry in ignoring(io::ErrorKind::NotFound, fs::read_dir(self.0.join(folder)))?
            .into_iter()
            .flatten()
        {
            let entry = entry?;
            let key = format!("{folder}/{}", entry.file_name().to_string_lossy());
            // Another process may be evicting the entry. Symbolic links are not followed.
            match ignoring(io::ErrorKind::NotFound, entry.metadata())? {
                Some(metadata) if metadata.is_dir() => self.list_into(&key, listed)?,
                Some(metadata) if metadata.is_file() => listed.push(ObjectInfo {
                    key,
                    size: metadata.len(),
                    written: Some(metadata.mtime().max(0) as u64),
                }),
                _ => {}
            }
        }
        Ok(())
    }
}

/// Turns an error of `kind` into None.
fn ignoring<T>(kind: io::ErrorKind, outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == kind => Ok(None),
        other => other.map(Some),
    }
}

impl ObjectStore for Directory {
    fn get(&self, key: &str, _: usize) -> io::Result<Option<Vec<u8>>> {
        let read = |mut file: fs::File| {
            let mut bytes = buffer_pool::take(file.metadata()?.len().min(1 << 30) as usize);
            file.read_to_end(&mut bytes).map(|_| bytes)
        };
        ignoring(io::ErrorKind::NotFound, fs::File::open(self.0.join(key)).and_then(read))
    }

    /// Writes without syncing: an object that a crash truncates fails its checksum.
    fn put(&self, key: &str, bytes: &[u8]) -> io::Result<()> {
        const READ_AND_WRITE: u32 = 0o666;
        let mode = self.create_top()?.mode() & 0o7777;
        let path = self.0.join(key);
        let folder = path.parent().unwrap_or(&self.0);
        let name = path.file_name().unwrap_or_default();
        let prefix = format!("{}.", name.to_string_lossy());
        let stage = || {
            self.create_folder(folder, mode)?;
            tempfile::Builder::new().prefix(&prefix).suffix(".part").tempfile_in(folder)
        };
        // Another process may have just removed the folder, since it was empty.
        let mut staged = ignoring(io::ErrorKind::NotFound, stage())?.map_or_else(stage, Ok)?;
        let _ = staged.as_file().set_permissions(Permissions::from_mode(mode & READ_AND_WRITE));
        staged.write_all(bytes)?;
        staged.persist(path).map(drop).map_err(io::Error::from)
    }

    fn speed(&self) -> Speed {
        Speed { seconds_per_object: 2e-5, bytes_per_second: 2e9 }
    }

    fn delete(&self, key: &str) -> io::Result<()> {
        let path = self.0.join(key);
        ignoring(io::ErrorKind::NotFound, fs::remove_file(&path))?;
        // Removing the folder fails unless it is empty.
        let _ = path.parent().filter(|&folder| folder != self.0).map(fs::remove_dir);
        Ok(())
    }

    fn list(&self, folder: &str) -> io::Result<Vec<ObjectInfo>> {
        let mut listed = Vec::new();
        self.list_into(folder, &mut listed).map(|()| listed)
    }
}
