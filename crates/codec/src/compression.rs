//! ROOT's compression settings, and the compression of records into blocks.

use std::cell::RefCell;
use std::fmt;
use std::str::FromStr;

use liblzma::stream::{Action, Check, Filters, LzmaOptions, Status, Stream};
use lz4::block::CompressionMode;
use skirret_column::Buffer;

use crate::block::HEADER_LEN;
use crate::zstd_packing;

/// The longest block: its header has three bytes for each size.
const MAX_BLOCK_LEN: usize = 0xff_ffff;
pub(crate) const MAX_LEVEL: u8 = 9;
const FIRST_LZ4_HC_LEVEL: u8 = 4;

/// A compression algorithm, numbered as in ROOT.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Algorithm {
    Zlib = 1,
    Lzma = 2,
    Lz4 = 4,
    Zstd = 5,
}

impl Algorithm {
    pub const ALL: [Self; 4] = [Self::Zstd, Self::Lz4, Self::Zlib, Self::Lzma];

    /// Returns the lower-case name that settings use, as in `zstd:5`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Zlib => "zlib",
            Self::Lzma => "lzma",
            Self::Lz4 => "lz4",
            Self::Zstd => "zstd",
        }
    }

    fn default_level(self) -> u8 {
        match self {
            Self::Zlib => 1,
            Self::Lzma => 7,
            Self::Lz4 => 4,
            Self::Zstd => 5,
        }
    }

    /// Returns the first three bytes of a block's header.
    fn signature(self) -> &'static [u8; 3] {
        match self {
            Self::Zlib => b"ZL\x08",
            Self::Lzma => b"XZ\0",
            Self::Lz4 => b"L4\x01",
            Self::Zstd => b"ZS\x01",
        }
    }
}

/// An algorithm and one of ROOT's levels, or no compression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Compression(Option<(Algorithm, u8)>);

impl Default for Compression {
    fn default() -> Self {
        Self::new(Algorithm::Zstd, Algorithm::Zstd.default_level())
    }
}

impl Compression {
    pub const NONE: Self = Self(None);

    /// Makes a setting. As in ROOT, level 0 is no compression, and a level above 9 is 9.
    pub fn new(algorithm: Algorithm, level: u8) -> Self {
        Self((level > 0).then_some((algorithm, level.min(MAX_LEVEL))))
    }

    /// Converts ROOT's number, such as 505. If that names no algorithm, it is zlib, as in ROOT.
    pub fn from_setting(setting: u32) -> Self {
        let named = Algorithm::ALL.into_iter().find(|&algorithm| algorithm as u32 == setting / 100);
        Self::new(named.unwrap_or(Algorithm::Zlib), (setting % 100) as u8)
    }

    /// Returns ROOT's number: 100 times the algorithm plus the level, or 0 for none.
    pub fn setting(self) -> u32 {
        self.0.map_or(0, |(algorithm, level)| 100 * algorithm as u32 + u32::from(level))
    }

    /// Returns the same algorithm at its lowest level.
    pub fn fastest(self) -> Self {
        Self(self.0.map(|(algorithm, _)| (algorithm, 1)))
    }

    /// Whether `packed` starts with a block of this algorithm. A block does not say its level.
    pub fn could_have_made(self, packed: &[u8]) -> bool {
        self.0.is_some_and(|(algorithm, _)| packed.starts_with(&algorithm.signature()[..2]))
    }

    /// Compresses `data` into blocks. None without an algorithm, or if they would be no shorter.
    pub fn compress(self, data: &[u8]) -> Option<Vec<u8>> {
        self.compress_planes(data, 1)
    }

    /// Like [`Self::compress`], for equally long planes with different statistics, such as those of
    /// split numbers. ZSTD then codes each plane by itself.
    pub fn compress_planes(self, data: &[u8], num_planes: usize) -> Option<Vec<u8>> {
        let (algorithm, level) = self.0?;
        let mut packed = Buffer::<u8>::scratch(data.len().checked_sub(1)?);
        let mut end = 0;
        for block in data.chunks(MAX_BLOCK_LEN) {
            let (header, room) = packed[end..].split_at_mut_checked(HEADER_LEN)?;
            let len = match algorithm {
                Algorithm::Zlib => pack_zlib(block, level, room),
                Algorithm::Lzma => pack_lzma(block, level, room),
                Algorithm::Lz4 => pack_lz4(block, level, room),
                Algorithm::Zstd => zstd_packing::pack(block, level, data.len() / num_planes, room),
            };
            let len = len.filter(|&len| len <= MAX_BLOCK_LEN)?;
            header[..3].copy_from_slice(algorithm.signature());
            header[3..6].copy_from_slice(&len.to_le_bytes()[..3]);
            header[6..].copy_from_slice(&block.len().to_le_bytes()[..3]);
            end += HEADER_LEN + len;
        }
        (end > 0).then(|| packed[..end].to_vec())
    }
}

impl fmt::Display for Compression {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some((algorithm, level)) => write!(formatter, "{}:{level}", algorithm.name()),
            None => formatter.write_str("none"),
        }
    }
}

/// The error for a text that names no compression setting.
#[derive(Debug, thiserror::Error)]
#[error(
    "a compression is zstd, lz4, zlib or lzma, with a level up to 9 as in \"zstd:5\", or ROOT's \
     number for it, or \"none\"; not {0:?}"
)]
pub struct UnknownCompression(String);

impl FromStr for Compression {
    type Err = UnknownCompression;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let lowered = text.to_ascii_lowercase();
        let (name, level) = match lowered.split_once(':') {
            Some((name, level)) => (name.trim(), Some(level.trim())),
            None => (lowered.trim(), None),
        };
        let named = Algorithm::ALL.into_iter().find(|algorithm| algorithm.name() == name);
        let is_setting = |setting: &u32| {
            matches!(setting / 100, 0..=2 | 4 | 5) && setting % 100 <= MAX_LEVEL.into()
        };
        let parsed = match (named, level) {
            (Some(algorithm), None) => Some(Self::new(algorithm, algorithm.default_level())),
            (Some(algorithm), Some(level)) => {
                let level = level.parse().ok().filter(|&level| level <= MAX_LEVEL);
                level.map(|level| Self::new(algorithm, level))
            }
            (None, None) if name == "none" => Some(Self::NONE),
            (None, None) => name.parse().ok().filter(is_setting).map(Self::from_setting),
            (None, Some(_)) => None,
        };
        parsed.ok_or_else(|| UnknownCompression(text.into()))
    }
}

thread_local! {
    /// The last compressor, with its level, which cannot be changed.
    static DEFLATE: RefCell<Option<(u8, libdeflater::Compressor)>> = RefCell::default();
}

// Each of these returns the packed length, or None if `out` is too short.

fn pack_zlib(data: &[u8], level: u8, out: &mut [u8]) -> Option<usize> {
    let effort = libdeflater::CompressionLvl::new(level.into()).ok()?;
    DEFLATE.with_borrow_mut(|kept| {
        kept.take_if(|(kept_level, _)| *kept_level != level);
        let (_, deflate) =
            kept.get_or_insert_with(|| (level, libdeflater::Compressor::new(effort)));
        deflate.zlib_compress(data, out).ok()
    })
}

fn pack_lzma(data: &[u8], level: u8, out: &mut [u8]) -> Option<usize> {
    const SMALLEST_DICTIONARY: u32 = 4096;
    /// The presets' dictionary sizes. The encoder allocates ten times that, so a short block gets a
    /// smaller one.
    const DICTIONARY_MIB: [u32; 9] = [1, 2, 4, 4, 8, 8, 16, 32, 64];
    let preset_size = DICTIONARY_MIB[usize::from(level - 1)] << 20;
    let mut options = LzmaOptions::new_preset(level.into()).ok()?;
    options.dict_size((data.len() as u32).clamp(SMALLEST_DICTIONARY, preset_size));
    let mut stream =
        Stream::new_stream_encoder(Filters::new().lzma2(&options), Check::Crc32).ok()?;
    let status = stream.process(data, out, Action::Finish).ok()?;
    (status == Status::StreamEnd).then(|| stream.total_out() as usize)
}

fn pack_lz4(data: &[u8], level: u8, out: &mut [u8]) -> Option<usize> {
    let (checksum, room) = out.split_first_chunk_mut::<8>()?;
    let mode = match level {
        ..FIRST_LZ4_HC_LEVEL => CompressionMode::DEFAULT,
        _ => CompressionMode::HIGHCOMPRESSION(level.into()),
    };
    let len = lz4::block::compress_to_buffer(data, Some(mode), false, room).ok()?;
    *checksum = twox_hash::XxHash64::oneshot(0, &room[..len]).to_be_bytes();
    Some(checksum.len() + len)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::decompress;

    fn squares(len: usize) -> Vec<u8> {
        (0..len).map(|idx| (idx % 1000 * (idx % 1000) % 97) as u8).collect()
    }

    fn noise(len: u64) -> Vec<u8> {
        (0..len).map(|idx| twox_hash::XxHash64::oneshot(idx, &[]) as u8).collect()
    }

    #[test]
    fn every_setting_comes_back_whatever_came_before() {
        let data = squares(20_001);
        let noise = noise(20_000);
        for (algorithm, level) in Algorithm::ALL.into_iter().flat_map(|a| [(a, 1), (a, 4), (a, 9)])
        {
            let compression = Compression::new(algorithm, level);
            for num_planes in [4, 1] {
                assert_eq!(compression.compress_planes(&noise, num_planes), None);
                let packed = compression.compress_planes(&data, num_planes).unwrap();
                assert!(compression.could_have_made(&packed));
                assert_eq!(*decompress(&packed, data.len()).unwrap(), *data, "{compression}");
            }
            assert!((0..12).all(|len| compression.compress(&data[..len]).is_none()));
        }
    }

    #[test]
    fn a_long_record_takes_several_blocks() {
        let data = squares(MAX_BLOCK_LEN + 3);
        let packed = Compression::new(Algorithm::Lz4, 1).compress(&data).unwrap();
        assert!(*decompress(&packed, data.len()).unwrap() == *data);
    }

    #[test]
    fn a_zstd_level_is_twice_the_librarys() {
        let data: Vec<u8> = noise(50_000).iter().map(|byte| byte % 3).collect();
        let packed = Compression::new(Algorithm::Zstd, 9).compress(&data).unwrap();
        let is_of = |level| packed[HEADER_LEN..] == zstd::bulk::compress(&data, level).unwrap();
        assert_eq!([9, 18].map(is_of), [false, true]);
    }

    #[test]
    fn settings_are_read_as_people_write_them() {
        let setting = |text: &str| text.parse::<Compression>().ok().map(Compression::setting);
        let good = ["zstd", " ZSTD : 9 ", "lz4", "zlib", "lzma", "207", "1", "none", "zstd:0"];
        assert_eq!(good.map(setting), [505, 509, 404, 101, 207, 207, 101, 0, 0].map(Some));
        let bad = ["", "gzip", "zstd:10", "zstd:-1", "zstd:", "none:1", "305", "510"];
        assert_eq!(bad.map(setting), [None; 8]);
    }
}
