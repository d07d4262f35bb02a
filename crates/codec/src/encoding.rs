//! How the pages of one column are packed, as plain data.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use skirret_column::DType;

use crate::compression::MAX_LEVEL;
use crate::{Compression, pcodec};

/// How a column's pages are preconditioned and compressed.
///
/// Its text is its stored form, which no release may change: the steps in their order, as in
/// `zstd:5`, `delta+zigzag+split+lz4:1`, `bitshuffle+zstd-dictionary:3` or `pcodec:8`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Encoding {
    pub preconditioner: Preconditioner,
    pub codec: Codec,
}

/// The steps before the codec, in this order. They treat a float as the integer of its bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Preconditioner {
    pub delta: bool,
    pub zigzag: bool,
    pub shuffle: Option<Shuffle>,
}

/// A transposition that groups the bytes or bits of equal significance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shuffle {
    /// Byte-stream split.
    Bytes,
    Bits,
}

/// The compression that follows the preconditioner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Codec {
    /// ROOT's compression blocks.
    Blocks(Compression),
    /// ZSTD with a dictionary that all the column's pages share. The level is ROOT's, from 1 to 9.
    ZstdDictionary { level: u8 },
    /// Pcodec, at a level from 0 to 12.
    Pcodec { level: u8 },
}

/// What the numbers of a column stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Content {
    Numbers(DType),
    /// Where each list ends.
    ListEnds,
}

impl Content {
    /// Returns the type of the stored numbers. List ends are `u64`.
    pub fn dtype(self) -> DType {
        match self {
            Self::Numbers(dtype) => dtype,
            Self::ListEnds => DType::U64,
        }
    }
}

impl Preconditioner {
    pub const PLAIN: Self = Self { delta: false, zigzag: false, shuffle: None };
    pub const SPLIT: Self = Self { shuffle: Some(Shuffle::Bytes), ..Self::PLAIN };

    /// Returns the steps of RNTuple's split column type for this content.
    pub fn rntuple_split(content: Content) -> Self {
        match content {
            Content::ListEnds => Self { delta: true, ..Self::SPLIT },
            Content::Numbers(dtype) if dtype.width() == 1 => Self::PLAIN,
            Content::Numbers(dtype) => {
                Self { zigzag: !dtype.is_float() && !dtype.is_unsigned(), ..Self::SPLIT }
            }
        }
    }
}

impl Encoding {
    /// Whether an RNTuple that stock ROOT reads can hold a column in this way.
    pub fn root_can_read(self, content: Content) -> bool {
        let supported = [Preconditioner::PLAIN, Preconditioner::rntuple_split(content)];
        matches!(self.codec, Codec::Blocks(_)) && supported.contains(&self.preconditioner)
    }
}

impl fmt::Display for Codec {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Blocks(compression) => compression.fmt(formatter),
            Self::ZstdDictionary { level } => {
                write!(formatter, "zstd-dictionary:{}", level.clamp(1, MAX_LEVEL))
            }
            Self::Pcodec { level } => write!(formatter, "pcodec:{}", level.min(pcodec::MAX_LEVEL)),
        }
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Preconditioner { delta, zigzag, shuffle } = self.preconditioner;
        let steps = [
            (delta, "delta"),
            (zigzag, "zigzag"),
            (shuffle == Some(Shuffle::Bytes), "split"),
            (shuffle == Some(Shuffle::Bits), "bitshuffle"),
        ];
        for (_, name) in steps.iter().filter(|(is_taken, _)| *is_taken) {
            write!(formatter, "{name}+")?;
        }
        self.codec.fmt(formatter)
    }
}

/// The error for a text that is not the stored form of an encoding.
#[derive(Debug, thiserror::Error)]
#[error("{0:?} is no encoding that this release knows")]
pub struct UnknownEncoding(String);

impl FromStr for Encoding {
    type Err = UnknownEncoding;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // Only the one spelling passes, so equal encodings have equal texts.
        let encoding = parse_leniently(text).filter(|encoding| encoding.to_string() == text);
        encoding.ok_or_else(|| UnknownEncoding(text.into()))
    }
}

fn parse_leniently(text: &str) -> Option<Encoding> {
    let (steps, codec) = text.rsplit_once('+').unwrap_or(("", text));
    let has = |name| steps.split('+').any(|step| step == name);
    let shuffle = has("split").then_some(Shuffle::Bytes);
    let preconditioner = Preconditioner {
        delta: has("delta"),
        zigzag: has("zigzag"),
        shuffle: shuffle.or(has("bitshuffle").then_some(Shuffle::Bits)),
    };
    let codec = match codec.split_once(':') {
        Some(("zstd-dictionary", level)) => Codec::ZstdDictionary { level: level.parse().ok()? },
        Some(("pcodec", level)) => Codec::Pcodec { level: level.parse().ok()? },
        _ => Codec::Blocks(codec.parse().ok()?),
    };
    Some(Encoding { preconditioner, codec })
}

impl From<Encoding> for String {
    fn from(encoding: Encoding) -> Self {
        encoding.to_string()
    }
}

impl TryFrom<String> for Encoding {
    type Error = UnknownEncoding;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stored_form_stays() {
        let everything = Preconditioner { delta: true, zigzag: true, shuffle: Some(Shuffle::Bits) };
        let forms = [
            ("none", Preconditioner::PLAIN, Codec::Blocks(Compression::NONE)),
            ("split+zstd:5", Preconditioner::SPLIT, Codec::Blocks(Compression::default())),
            ("pcodec:12", Preconditioner::PLAIN, Codec::Pcodec { level: 12 }),
            (
                "delta+zigzag+bitshuffle+zstd-dictionary:3",
                everything,
                Codec::ZstdDictionary { level: 3 },
            ),
        ];
        for (text, preconditioner, codec) in forms {
            let json = format!("\"{text}\"");
            let encoding = Encoding { preconditioner, codec };
            assert_eq!(serde_json::to_string(&encoding).unwrap(), json);
            assert_eq!(serde_json::from_str::<Encoding>(&json).unwrap(), encoding);
        }
    }

    #[test]
    fn other_spellings_are_refused() {
        let steps = ["split", "+none", "rot13+none", "split+delta+none", "split+bitshuffle+none"];
        let codecs = ["", "zstd", "505", "pcodec:13", "zstd-dictionary:0", "zstd-dictionary:10"];
        for text in steps.iter().chain(&codecs) {
            assert!(text.parse::<Encoding>().is_err(), "{text}");
        }
    }

    #[test]
    fn root_reads_just_its_own_column_types() {
        let [float, int, char] = [DType::F32, DType::I32, DType::I8].map(Content::Numbers);
        let readers = |text: &str| {
            let encoding: Encoding = text.parse().unwrap();
            [float, int, char, Content::ListEnds].map(|content| encoding.root_can_read(content))
        };
        assert_eq!(readers("lzma:9"), [true; 4]);
        assert_eq!(readers("split+zstd:5"), [true, false, false, false]);
        assert_eq!(readers("zigzag+split+zstd:5"), [false, true, false, false]);
        assert_eq!(readers("delta+split+lz4:1"), [false, false, false, true]);
        for text in ["bitshuffle+zstd:5", "delta+zstd:5", "zstd-dictionary:5", "pcodec:8"] {
            assert_eq!(readers(text), [false; 4], "{text}");
        }
    }
}
