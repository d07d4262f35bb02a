//! Opens or creates the key-value objects that hold a cache in a DAOS container.

use std::ffi::{CStr, CString};
use std::io::{self, ErrorKind};

use super::call::{Call, Code, Verb};
use super::library::{Handle, Library, Mode, ObjectId};

/// Keys are hashed into this many key-value objects, since DAOS can only list the whole of one.
pub(super) const NUM_BUCKETS: usize = 64;
/// The id of the object that records the buckets' object class, which DAOS would choose differently
/// once the pool has grown. The buckets have the ids after it.
const SUPERBLOCK: u64 = u64::from_be_bytes(*b"skirret\0");
const SUPERBLOCK_KEY: &CStr = c"skirret-v1";

/// The pool and the container of a cache, each a label or a UUID.
#[derive(Clone, PartialEq)]
pub(super) struct Address {
    pub pool: CString,
    pub container: CString,
}

/// A lazy connection to a container. Its handles stay open until the process ends, when the DAOS
/// agent closes them.
pub(super) struct Container {
    library: &'static Library,
    address: Address,
    pool: Option<Handle>,
    opened: Option<(Handle, Mode)>,
    buckets: Vec<Handle>,
}

pub(super) fn failure(library: &Library, doing: &str, code: Code) -> io::Error {
    let kind = match code {
        Code::FORBIDDEN => ErrorKind::PermissionDenied,
        Code::NO_SPACE => ErrorKind::StorageFull,
        _ => ErrorKind::HostUnreachable,
    };
    io::Error::new(kind, format!("{doing}: {} (DAOS error {})", library.describe(code), code.0))
}

/// Opens for writing, or for reading if writing is forbidden.
fn in_best_mode(open: impl Fn(Mode) -> Result<Handle, Code>) -> Result<(Handle, Mode), Code> {
    match open(Mode::Write) {
        Err(Code::FORBIDDEN) => open(Mode::Read).map(|handle| (handle, Mode::Read)),
        other => other.map(|handle| (handle, Mode::Write)),
    }
}

impl Container {
    pub(super) fn new(library: &'static Library, address: Address) -> Self {
        Self { library, address, pool: None, opened: None, buckets: Vec::new() }
    }

    /// Forgets the handles, so that the next call reconnects.
    pub(super) fn disconnect(&mut self) {
        *self = Self::new(self.library, self.address.clone());
    }

    /// Returns the handle that `call` goes to, connecting if needed. None if there is no cache yet:
    /// only a put creates one.
    pub(super) fn target(&mut self, call: &Call) -> io::Result<Option<Handle>> {
        let library = self.library;
        let may_create = matches!(call.verb, Verb::Put);
        let pool = match self.pool {
            Some(pool) => pool,
            None => in_best_mode(|mode| library.connect(&self.address.pool, mode))
                .map(|(pool, _)| *self.pool.insert(pool))
                .map_err(|code| failure(library, "connecting to the pool", code))?,
        };
        if let Verb::Space(_) = call.verb {
            return Ok(Some(pool));
        }
        if self.buckets.is_empty() {
            match self
                .open(pool, may_create)
                .and_then(|(handle, mode)| self.open_buckets(handle, mode, may_create))
            {
                Ok(buckets) => self.buckets = buckets,
                Err(Code::ABSENT) if !may_create => return Ok(None),
                Err(code) => {
                    if code == Code::STALE_HANDLE {
                        self.disconnect();
                    }
                    return Err(failure(library, "opening the container", code));
                }
            }
        }
        Ok(Some(self.buckets[call.bucket]))
    }

    fn open(&mut self, pool: Handle, may_create: bool) -> Result<(Handle, Mode), Code> {
        let library = self.library;
        let name = &self.address.container;
        let open = || in_best_mode(|mode| library.open(pool, name, mode));
        let opened = match self.opened.map_or_else(open, Ok) {
            // A UUID is not a valid label, so a container named by one cannot be created.
            Err(Code::ABSENT) if may_create => match library.create(pool, name) {
                Code::SUCCESS | Code::PRESENT => open(),
                Code::INVALID => Err(Code::ABSENT),
                other => Err(other),
            },
            other => other,
        };
        opened.inspect(|&opened| self.opened = Some(opened))
    }

    fn open_buckets(
        &self,
        container: Handle,
        mode: Mode,
        may_create: bool,
    ) -> Result<Vec<Handle>, Code> {
        let library = self.library;
        let object = |number, class| library.object(container, ObjectId { number, class }, mode);
        let superblock = object(SUPERBLOCK, library.class(container, false)?)?;
        if may_create {
            // If several processes start at once, one insert wins, and all read its value.
            match library.insert_number(superblock, SUPERBLOCK_KEY, library.class(container, true)?)
            {
                Code::PRESENT => {}
                other => other.check()?,
            }
        }
        let class = library.number(superblock, SUPERBLOCK_KEY)?;
        (1..=NUM_BUCKETS as u64).map(|bucket| object(SUPERBLOCK + bucket, class)).collect()
    }
}
