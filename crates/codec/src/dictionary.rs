//! ZSTD with a dictionary, which spares each short page from teaching the codec anew.

use std::cell::RefCell;
use std::sync::OnceLock;

use skirret_column::Buffer;
use zstd::zstd_safe::{CCtx, CDict, DCtx, DDict};

use crate::Error;
use crate::block::{check_size, damaged};
use crate::compression::MAX_LEVEL;
use crate::zstd_packing::{SHORTEST_OWN_PLANE, libzstd_level};

const NAME: &str = "ZSTD dictionary";
/// The trainer wants many short samples, so pages are cut into pieces.
const SAMPLE_LEN: usize = 1024;
/// More of them take longer, and teach next to nothing.
const MOST_SAMPLES: usize = 512;
/// ZSTD's authors advise about a hundred bytes of samples for each byte of dictionary.
const SAMPLED_PER_BYTE: usize = 100;
const SHORTEST_DICTIONARY: usize = 256;

thread_local! {
    static PACKING: RefCell<CCtx<'static>> = RefCell::default();
    static UNPACKING: RefCell<DCtx<'static>> = RefCell::default();
}

/// A dictionary for pages like these. It is empty if they have too little to teach.
pub(crate) fn train(pages: &[Buffer<u8>]) -> Vec<u8> {
    let pieces: Vec<&[u8]> = pages.iter().flat_map(|page| page.chunks(SAMPLE_LEN)).collect();
    let step = pieces.len().div_ceil(MOST_SAMPLES).max(1);
    let samples: Vec<&[u8]> = pieces.into_iter().step_by(step).collect();
    match samples.iter().map(|sample| sample.len()).sum::<usize>() / SAMPLED_PER_BYTE {
        ..SHORTEST_DICTIONARY => Vec::new(),
        len => zstd::dict::from_samples(&samples, len).unwrap_or_default(),
    }
}

pub(crate) struct Dictionary {
    pub bytes: Vec<u8>,
    level: i32,
    /// It is the larger by far, and a reader never needs it.
    for_packing: OnceLock<Option<CDict<'static>>>,
    for_unpacking: DDict<'static>,
}

impl Dictionary {
    pub(crate) fn new(bytes: &[u8], level: u8) -> Result<Self, Error> {
        let for_unpacking =
            DDict::try_create(bytes).ok_or_else(|| damaged(NAME, "its tables are invalid"))?;
        let level = libzstd_level(level.clamp(1, MAX_LEVEL));
        Ok(Self { bytes: bytes.to_vec(), level, for_packing: OnceLock::new(), for_unpacking })
    }

    /// A frame for each plane, unless they are no shorter than `data` is.
    pub(crate) fn compress(&self, data: &[u8], num_planes: usize) -> Option<Vec<u8>> {
        let digested = self.for_packing.get_or_init(|| CDict::try_create(&self.bytes, self.level));
        let (mut packed, mut end) = (Buffer::<u8>::scratch(data.len().checked_sub(1)?), 0);
        let plane_len = Some(data.len() / num_planes).filter(|&len| len >= SHORTEST_OWN_PLANE);
        PACKING.with_borrow_mut(|context| {
            for plane in data.chunks(plane_len.unwrap_or(data.len())) {
                let room = &mut packed[end..];
                end += context.compress_using_cdict(room, plane, digested.as_ref()?).ok()?;
            }
            Some(packed[..end].to_vec())
        })
    }

    pub(crate) fn decompress(&self, packed: &[u8], len: usize) -> Result<Buffer<u8>, Error> {
        let mut data = Buffer::scratch(len);
        let written = UNPACKING.with_borrow_mut(|context| {
            context.decompress_using_ddict(&mut *data, packed, &self.for_unpacking)
        });
        let written = written.map_err(|code| damaged(NAME, zstd::zstd_safe::get_error_name(code)));
        check_size(written?, len).map(|()| data)
    }
}
