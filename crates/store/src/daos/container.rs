//! Finds or makes the objects of a container that hold a cache.

use std::ffi::{CStr, CString};
use std::io::{self, ErrorKind};

use super::call::{Call, Code, Verb};
use super::library::{Handle, Library, Mode, ObjectId};

/// Keys are spread over so many key-value objects, since DAOS can only list the whole of one.
pub(super) const NUM_SHELVES: usize = 64;
/// The object that has the shelves' class, which DAOS would choose anew once the pool has grown.
/// The shelves have the numbers after it.
const SIGNPOST: u64 = u64::from_be_bytes(*b"skirret\0");
const SIGNPOST_KEY: &CStr = c"skirret-v1";

/// Two labels or UUIDs.
#[derive(Clone, PartialEq)]
pub(super) struct Address {
    pub pool: CString,
    pub container: CString,
}

/// Its handles stay open until the process ends, and then the agent closes them.
pub(super) struct Container {
    library: &'static Library,
    address: Address,
    pool: Option<Handle>,
    opened: Option<(Handle, Mode)>,
    shelves: Vec<Handle>,
}

pub(super) fn failure(library: &Library, doing: &str, code: Code) -> io::Error {
    let kind = match code {
        Code::FORBIDDEN => ErrorKind::PermissionDenied,
        Code::NO_SPACE => ErrorKind::StorageFull,
        _ => ErrorKind::HostUnreachable,
    };
    io::Error::new(kind, format!("{doing}: {} (DAOS error {})", library.describe(code), code.0))
}

/// Whoever may not write may still read.
fn in_best_mode(open: impl Fn(Mode) -> Result<Handle, Code>) -> Result<(Handle, Mode), Code> {
    match open(Mode::Write) {
        Err(Code::FORBIDDEN) => open(Mode::Read).map(|handle| (handle, Mode::Read)),
        other => other.map(|handle| (handle, Mode::Write)),
    }
}

impl Container {
    pub(super) fn new(library: &'static Library, address: Address) -> Self {
        Self { library, address, pool: None, opened: None, shelves: Vec::new() }
    }

    /// The next call connects anew.
    pub(super) fn forget(&mut self) {
        *self = Self::new(self.library, self.address.clone());
    }

    /// What `call` goes to. Nothing if there is no cache yet: only a put makes one.
    pub(super) fn target(&mut self, call: &Call) -> io::Result<Option<Handle>> {
        let (library, makes) = (self.library, matches!(call.verb, Verb::Put));
        let pool = match self.pool {
            Some(pool) => pool,
            None => in_best_mode(|mode| library.connect(&self.address.pool, mode))
                .map(|(pool, _)| *self.pool.insert(pool))
                .map_err(|code| failure(library, "connecting to the pool", code))?,
        };
        if let Verb::Space(_) = call.verb {
            return Ok(Some(pool));
        }
        if self.shelves.is_empty() {
            match self.open(pool, makes).and_then(|opened| self.shelves(opened, makes)) {
                Ok(shelves) => self.shelves = shelves,
                Err(Code::ABSENT) if !makes => return Ok(None),
                Err(code) => {
                    if code == Code::STALE_HANDLE {
                        self.forget();
                    }
                    return Err(failure(library, "opening the container", code));
                }
            }
        }
        Ok(Some(self.shelves[call.shelf]))
    }

    fn open(&mut self, pool: Handle, makes: bool) -> Result<(Handle, Mode), Code> {
        let (library, name) = (self.library, &self.address.container);
        let open = || in_best_mode(|mode| library.open(pool, name, mode));
        let opened = match self.opened.map_or_else(open, Ok) {
            // A UUID is no valid label, so none is made for one.
            Err(Code::ABSENT) if makes => match library.create(pool, name) {
                Code::SUCCESS | Code::PRESENT => open(),
                Code::INVALID => Err(Code::ABSENT),
                other => Err(other),
            },
            other => other,
        };
        opened.inspect(|&opened| self.opened = Some(opened))
    }

    fn shelves(&self, (container, mode): (Handle, Mode), makes: bool) -> Result<Vec<Handle>, Code> {
        let library = self.library;
        let object = |number, class| library.object(container, ObjectId { number, class }, mode);
        let signpost = object(SIGNPOST, library.class(container, false)?)?;
        if makes {
            // Of those who start at once one wins, and all read what it wrote.
            match library.insert_number(signpost, SIGNPOST_KEY, library.class(container, true)?) {
                Code::PRESENT => {}
                other => other.check()?,
            }
        }
        let class = library.number(signpost, SIGNPOST_KEY)?;
        (1..=NUM_SHELVES as u64).map(|shelf| object(SIGNPOST + shelf, class)).collect()
    }
}
