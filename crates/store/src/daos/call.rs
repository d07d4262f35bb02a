//! One call to DAOS as a value. It owns its buffers, so whoever made it can stop waiting.

use std::ffi::{CString, c_int};

use crate::spare;

pub(super) const KEYS_PER_PAGE: usize = 1024;
const ROOM_PER_KEY: usize = 128;

/// What the library's functions return.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Code(pub c_int);

impl Code {
    pub(super) const SUCCESS: Self = Self(0);
    pub(super) const FORBIDDEN: Self = Self(-1001);
    pub(super) const STALE_HANDLE: Self = Self(-1002);
    pub(super) const INVALID: Self = Self(-1003);
    pub(super) const PRESENT: Self = Self(-1004);
    pub(super) const ABSENT: Self = Self(-1005);
    pub(super) const NO_SPACE: Self = Self(-1007);
    pub(super) const NOT_IMPLEMENTED: Self = Self(-1010);
    pub(super) const VALUE_TOO_LONG: Self = Self(-2013);

    pub(super) fn check(self) -> Result<(), Self> {
        if self == Self::SUCCESS { Ok(()) } else { Err(self) }
    }
}

pub(super) struct Call {
    pub verb: Verb,
    pub shelf: usize,
    pub key: CString,
    /// A value, or a page of keys.
    pub bytes: Vec<u8>,
    pub code: Code,
}

pub(super) enum Verb {
    /// The value's size is told even if it does not fit.
    Get {
        size: usize,
    },
    Put,
    Remove,
    List(Box<Page>),
    Space(Box<PoolInfo>),
}

impl Call {
    pub(super) fn new(verb: Verb, shelf: usize, key: &str, bytes: Vec<u8>) -> Self {
        let key = CString::new(key).unwrap_or_default();
        Self { verb, shelf, key, bytes, code: Code::SUCCESS }
    }

    /// With no room, it asks only for the size.
    pub(super) fn get(shelf: usize, key: &str, room: usize) -> Self {
        Self::new(Verb::Get { size: 0 }, shelf, key, spare::take(room))
    }

    /// Making it again gives the next page.
    pub(super) fn list(shelf: usize) -> Self {
        let keys = [KeyDescriptor::default(); KEYS_PER_PAGE];
        let page = Box::new(Page { count: 0, keys, cursor: Cursor::default() });
        Self::new(Verb::List(page), shelf, "", vec![0; KEYS_PER_PAGE * ROOM_PER_KEY])
    }
}

pub(super) struct Page {
    pub count: u32,
    pub keys: [KeyDescriptor; KEYS_PER_PAGE],
    pub cursor: Cursor,
}

impl Page {
    /// They stand in `bytes` with nothing between them.
    pub(super) fn keys<'a>(&'a self, mut bytes: &'a [u8]) -> impl Iterator<Item = &'a str> {
        let keys = self.keys.iter().take(self.count as usize);
        keys.filter_map(move |key| str::from_utf8(bytes.split_off(..key.len)?).ok())
    }

    pub(super) fn is_last(&self) -> bool {
        self.cursor.kind == 3
    }
}

/// `daos_key_desc_t`
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub(super) struct KeyDescriptor {
    len: usize,
    _kind: u32,
}

/// `daos_anchor_t`. All its bytes must start as zeros, so it has no padding.
#[repr(C)]
#[derive(Default)]
pub(super) struct Cursor {
    kind: u16,
    _shard_and_flags: [u16; 3],
    _private: [u64; 14],
}

/// `daos_pool_info_t`, with room to spare. Each pair is for memory and for NVMe.
#[repr(C)]
#[derive(Default)]
pub(super) struct PoolInfo {
    _identity: [u32; 9],
    wanted: u64,
    total: [u64; 2],
    free: [u64; 2],
    _rest: [u64; 32],
}

impl PoolInfo {
    pub(super) fn about_space() -> Box<Self> {
        Box::new(Self { wanted: 1, ..Self::default() })
    }

    /// Long values go to NVMe, if there is any.
    pub(super) fn room_for_values(&self) -> u64 {
        if self.total[1] > 0 { self.total[1] } else { self.total[0] }
    }

    pub(super) fn used(&self) -> u64 {
        self.total.iter().zip(self.free).map(|(total, free)| total.saturating_sub(free)).sum()
    }
}
