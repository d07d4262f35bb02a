//! Seals pages, as ROOT calls packing and compressing them, and chooses between the plain and the
//! split form.

use skirret_codec::{Compression, pack_bools};
use skirret_column::{Buffer, DType, cast_into};

use super::column_type::ColumnType;

/// How much of a column's first page is tried in both forms, at the codec's fastest level.
const SAMPLE_LEN: usize = 64 << 10;
/// The fraction that splitting must save on that sample to win without a full comparison.
const CLEAR_GAIN: f64 = 0.03;

/// Packs and compresses a page, whose elements `plain` has as they are in memory.
pub(super) fn seal(plain: &[u8], ty: ColumnType, compression: Compression) -> Vec<u8> {
    if ty == ColumnType::BIT {
        let mut bools = Buffer::scratch(plain.len());
        cast_into(DType::U8, plain, DType::Bool, &mut bools);
        compress(&pack_bools(&bools), ty, compression)
    } else if ty.is_split() {
        compress(&ty.split_page(plain), ty, compression)
    } else {
        compress(plain, ty, compression)
    }
}

/// Compresses a page that is already packed as `ty`.
pub(super) fn compress(page: &[u8], ty: ColumnType, compression: Compression) -> Vec<u8> {
    let num_planes = if ty.is_split() { ty.width() } else { 1 };
    compression.compress_planes(page, num_planes).unwrap_or_else(|| page.to_vec())
}

/// Seals the first page of a column in the smaller form, and returns that form too. ROOT always
/// splits, so that wins a tie.
pub(super) fn seal_first(
    plain: &[u8],
    ty: ColumnType,
    compression: Compression,
) -> (ColumnType, Vec<u8>) {
    let Some(split) = ty.split().filter(|_| compression != Compression::NONE) else {
        return (ty, seal(plain, ty, compression));
    };
    let sample = &plain[..plain.len().min(SAMPLE_LEN)];
    let sample_size = |ty| seal(sample, ty, compression.fastest()).len() as f64;
    let as_split = seal(plain, split, compression);
    if sample_size(split) < (1.0 - CLEAR_GAIN) * sample_size(ty) {
        return (split, as_split);
    }
    let as_plain = seal(plain, ty, compression);
    if as_plain.len() < as_split.len() { (ty, as_plain) } else { (split, as_split) }
}
