//! Pcodec, which models the distribution of numbers where the other codecs see only bytes.

use bytemuck::{cast_slice, cast_slice_mut};
use pco::ChunkConfig;
use pco::standalone::{simple_compress, simple_decompress_into};
use skirret_column::{Buffer, DType, with_type};

use crate::Error;
use crate::error::{check_size, damaged};

pub(crate) const MAX_LEVEL: u8 = 12;

/// Compresses `numbers`. None if the result would be no shorter.
pub(crate) fn compress(numbers: &[u8], dtype: DType, level: u8) -> Option<Vec<u8>> {
    let config = ChunkConfig::default()
        .with_compression_level(level.min(MAX_LEVEL).into())
        .with_enable_8_bit(true);
    let packed = with_type!(dtype, T => simple_compress(cast_slice::<u8, T>(numbers), &config));
    packed.ok().filter(|packed| packed.len() < numbers.len())
}

pub(crate) fn decompress(packed: &[u8], dtype: DType, len: usize) -> Result<Buffer<u8>, Error> {
    let mut numbers = Buffer::scratch(len);
    let progress = with_type!(dtype, T => {
        simple_decompress_into(packed, cast_slice_mut::<u8, T>(&mut numbers))
    });
    let progress = progress.map_err(|cause| damaged("pcodec", cause))?;
    if !progress.finished {
        return Err(damaged("pcodec", "it holds more numbers than its page"));
    }
    check_size(progress.n_processed * dtype.width(), len).map(|()| numbers)
}
