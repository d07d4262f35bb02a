//! The ways of storing a column that are tried.

use serde::Serialize;
use skirret_codec::{Algorithm, Codec, Compression, Content, Preconditioner, Shuffle};

/// The size of ROOT's baskets.
pub(crate) const SMALL_PAGE_BYTES: usize = 32_000;

/// The container that a sample is stored in.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Layout {
    /// A real RNTuple, as `convert` writes it.
    Rntuple,
    /// A real TTree, with a basket for each cluster.
    ClusterBaskets,
    /// A real TTree, with baskets of ROOT's size.
    SmallBaskets,
    /// Bare pages of each of the column's buffers.
    Pages,
    /// Bare pages of the size of ROOT's baskets.
    SmallPages,
}

/// The preconditioning that comes before the codec.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Steps {
    Plain,
    /// As in an RNTuple: with a delta for the ends of lists, and zigzag for signed integers.
    Split,
    /// The better of `Plain` and `Split`, for each column.
    Chosen,
    Bitshuffle,
    /// A delta and zigzag for all numbers, and then split.
    Delta,
}

impl Steps {
    pub(crate) fn for_content(self, content: Content) -> Preconditioner {
        let split = Preconditioner::rntuple_split(content);
        match self {
            Self::Plain => Preconditioner::PLAIN,
            Self::Split | Self::Chosen => split,
            Self::Bitshuffle => Preconditioner { shuffle: Some(Shuffle::Bits), ..split },
            Self::Delta => Preconditioner { delta: true, zigzag: true, ..Preconditioner::SPLIT },
        }
    }
}

/// One way to store a column: a layout, a preconditioner and a codec.
#[derive(Serialize)]
pub struct Setting {
    pub(crate) layout: Layout,
    pub(crate) preconditioner: Steps,
    #[serde(serialize_with = "as_text")]
    pub(crate) codec: Codec,
    root_can_read: bool,
}

fn as_text<S: serde::Serializer>(codec: &Codec, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(codec)
}

pub(crate) fn all() -> Vec<Setting> {
    use Algorithm::*;
    let blocks = |(algorithm, level)| Codec::Blocks(Compression::new(algorithm, level));
    let quick =
        [(Lz4, 1), (Lz4, 4), (Zstd, 1), (Zstd, 5), (Zlib, 1), (Zlib, 6), (Lzma, 1)].map(blocks);
    // These would take most of the time, so they are tried only in real files.
    let slow = [(Zstd, 9), (Lzma, 7)].map(blocks);
    let in_files = [&[Codec::Blocks(Compression::NONE)], &quick[..], &slow].concat();
    let with_and_without = |level| [blocks((Zstd, level)), Codec::ZstdDictionary { level }];
    let for_small_pages = [1, 5].map(with_and_without).concat();
    let groups: [(Layout, &[Steps], &[Codec]); 6] = [
        (Layout::Rntuple, &[Steps::Chosen], &in_files),
        (Layout::ClusterBaskets, &[Steps::Plain], &in_files),
        (Layout::SmallBaskets, &[Steps::Plain], &in_files),
        (Layout::Pages, &[Steps::Plain, Steps::Split, Steps::Bitshuffle, Steps::Delta], &quick),
        (Layout::Pages, &[Steps::Plain], &[Codec::Pcodec { level: 8 }]),
        (Layout::SmallPages, &[Steps::Plain, Steps::Split], &for_small_pages),
    ];
    let mut settings = Vec::new();
    for (layout, preconditioners, codecs) in groups {
        for &preconditioner in preconditioners {
            settings.extend(codecs.iter().map(|&codec| {
                let is_standard = !matches!(preconditioner, Steps::Bitshuffle | Steps::Delta);
                let root_can_read = is_standard && matches!(codec, Codec::Blocks(_));
                Setting { layout, preconditioner, codec, root_can_read }
            }));
        }
    }
    settings
}
