//! ZSTD with a trained dictionary, which gives short pages the context that they lack.

use std::cell::RefCell;
use std::sync::OnceLock;

use skirret_column::Buffer;
use zstd::zstd_safe::{CCtx, CDict, DCtx, DDict};

use crate::Error;
use crate::compression::MAX_LEVEL;
use crate::error::{check_size, damaged};
use crate::zstd_packing::{SHORTEST_OWN_PLANE, libzstd_level};

const NAME: &str = "ZSTD dictionary";
/// The length of a sample. The trainer works best on many short ones, so pages are cut up.
const SAMPLE_LEN: usize = 1024;
/// More samples take longer, and hardly improve the dictionary.
const MAX_SAMPLES: usize = 512;
/// ZSTD's authors advise about a hundred bytes of samples for each byte of dictionary.
const SAMPLED_PER_BYTE: usize = 100;
const SHORTEST_DICTIONARY: usize = 256;

thread_local! {
    static PACKING: RefCell<CCtx<'static>> = RefCell::default();
    static UNPACKING: RefCell<DCtx<'static>> = RefCell::default();
}

/// Trains a dictionary on sample pages. It is empty if they are too short, or training fails.
pub(crate) fn train(pages: &[Buffer<u8>]) -> Vec<u8> {
    let candidates: Vec<&[u8]> = pages.iter().flat_map(|page| page.chunks(SAMPLE_LEN)).collect();
    let step = candidates.len().div_ceil(MAX_SAMPLES).max(1);
    let samples: Vec<&[u8]> = candidates.into_iter().step_by(step).collect();
    match samples.iter().map(|sample| sample.len()).sum::<usize>() / SAMPLED_PER_BYTE {
        ..SHORTEST_DICTIONARY => Vec::new(),
        len => zstd::dict::from_samples(&samples, len).unwrap_or_default(),
    }
}

/// A dictionary, prepared for ZSTD.
pub(crate) struct Dictionary {
    pub bytes: Vec<u8>,
    level: i32,
    /// Built on first use: it is by far the larger, and a reader never needs it.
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

    /// Compresses `data` into a frame for each plane. None if the frames would be no shorter.
    pub(crate) fn compress(&self, data: &[u8], num_planes: usize) -> Option<Vec<u8>> {
        let digested = self.for_packing.get_or_init(|| CDict::try_create(&self.bytes, self.level));
        let mut packed = Buffer::<u8>::scratch(data.len().checked_sub(1)?);
        let mut end = 0;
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
