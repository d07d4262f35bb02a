//! Rounding to an integer without a conversion, so that it vectorises on any processor.

/// Adding this rounds a double below 2⁵¹ in magnitude to an integer, and leaves that in the lowest
/// bits.
pub(super) const ROUNDER: f64 = (3u64 << 51) as f64;
