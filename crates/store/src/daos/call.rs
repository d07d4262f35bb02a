//! A DAOS call as a value. It owns its buffers, so the caller can stop waiting for it.

use std::ffi::{CString, c_int};

use crate::buffer_pool;

pub(super) const KEYS_PER_PAGE: usize = 1024;
const BYTES_PER_KEY: usize = 128;

/// A return code of `libdaos`.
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

/// One request to DAOS, with its buffers and, once it has ended, its return code.
pub(super) struct Call {
    pub verb: Verb,
    pub bucket: usize,
    pub key: CString,
    /// The value that is read or written, or a page of keys.
    pub bytes: Vec<u8>,
    pub code: Code,
}

/// What a [`Call`] does, with any further output of it.
pub(super) enum Verb {
    /// Reads a value. `size` receives its length, even if it does not fit the buffer.
    Get {
        size: usize,
    },
    Put,
    Remove,
    List(Box<KeyPage>),
    Space(Box<PoolInfo>),
}

impl Call {
    pub(super) fn new(verb: Verb, bucket: usize, key: &str, bytes: Vec<u8>) -> Self {
        let key = CString::new(key).unwrap_or_default();
        Self { verb, bucket, key, bytes, code: Code::SUCCESS }
    }

    /// A call that reads a value of up to `capacity` bytes. With zero, it asks only for the size.
    pub(super) fn get(bucket: usize, key: &str, capacity: usize) -> Self {
        Self::new(Verb::Get { size: 0 }, bucket, key, buffer_pool::take(capacity))
    }

    /// A call that lists a bucket's keys. Running it again returns the next page.
    pub(super) fn list(bucket: usize) -> Self {
        let keys = [KeyDescriptor::default(); KEYS_PER_PAGE];
        let page = Box::new(KeyPage { count: 0, keys, cursor: Cursor::default() });
        Self::new(Verb::List(page), bucket, "", vec![0; KEYS_PER_PAGE * BYTES_PER_KEY])
    }
}

/// One page of a key listing, and the cursor that leads to the next.
pub(super) struct KeyPage {
    pub count: u32,
    pub keys: [KeyDescriptor; KEYS_PER_PAGE],
    pub cursor: Cursor,
}

impl KeyPage {
    /// Iterates over the page's keys, which lie back to back in `bytes`.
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

/// `daos_pool_info_t`, padded for later versions. Each pair is for memory and for NVMe.
#[repr(C)]
#[derive(Default)]
pub(super) struct PoolInfo {
    _identity: [u32; 9],
    query_bits: u64,
    total: [u64; 2],
    free: [u64; 2],
    _rest: [u64; 32],
}

impl PoolInfo {
    pub(super) fn space_query() -> Box<Self> {
        Box::new(Self { query_bits: 1, ..Self::default() })
    }

    /// The capacity of the medium that holds long values: NVMe if there is any, or else memory.
    pub(super) fn value_capacity(&self) -> u64 {
        if self.total[1] > 0 { self.total[1] } else { self.total[0] }
    }

    pub(super) fn used(&self) -> u64 {
        self.total.iter().zip(self.free).map(|(total, free)| total.saturating_sub(free)).sum()
    }
}
