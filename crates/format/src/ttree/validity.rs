//! Which values count in a tree that a `Snapshot` wrote with variations.
//!
//! Such a tree has an entry wherever any variation passed the filters, and branches of masks with a
//! bit for each variation. An object at the top of the file says which bit belongs to which column.

use std::collections::BTreeMap;

use skirret_codec::Compression;

use crate::bytes::{Cursor, Put};
use crate::columnar::Columns;
use crate::container::{Container, ContainerWriter, split_path};
use crate::error::ensure;
use crate::streamer::Frame;
use crate::{Fetch, Result, Sink};

/// The start of the name of each branch of masks.
pub(crate) const MASK_PREFIX: &str = "R_rdf_mask_";
const CLASS: &str = "unordered_map<string,pair<string,unsigned int> >";
const PAIR_CHECKSUM: u32 = 0xa90b_bcd8;
const STRING_VERSION: u16 = 10;

/// For each column, its branch of masks and the bit that is set where its value counts.
pub type ValidityBits = BTreeMap<String, (String, u32)>;

fn object_name(table_path: &str) -> String {
    format!("R_rdf_column_to_bitmask_mapping_{}", split_path(table_path).1)
}

/// Reads the validity bits of the tree at `path`. Empty for most trees, which have no masks.
pub(crate) fn read_validity_bits(
    container: &Container,
    fetch: &dyn Fetch,
    path: &str,
    columns: &Columns,
) -> Result<ValidityBits> {
    let has_masks = columns.iter().any(|column| column.name.starts_with(MASK_PREFIX));
    let entry = if has_masks { container.find(fetch, &object_name(path))? } else { None };
    let Some(entry) = entry.filter(|entry| entry.class == CLASS) else {
        return Ok(ValidityBits::new());
    };
    let record = entry.read_unpacked(fetch)?;
    let mut cursor = Cursor::new(record.bytes());
    let num_columns: u32 = cursor.be()?;
    let next_column = |_| {
        let column = cursor.string()?.into_owned();
        let pair = Frame::read(&mut cursor)?;
        let _checksum = cursor.skip(4)?;
        Frame::read(&mut cursor)?;
        let masks = cursor.string()?.into_owned();
        let bit: u32 = cursor.be()?;
        ensure!(bit < u64::BITS, "the mask of \"{column}\" has no bit {bit}");
        pair.check_end(&cursor, "pair").map(|()| (column, (masks, bit)))
    };
    (0..num_columns).map(next_column).collect()
}

impl<S: Sink> ContainerWriter<S> {
    /// Writes the validity bits of the tree at `path`, as an object in the top directory.
    pub fn add_validity_bits(
        &mut self,
        path: &str,
        bits: &ValidityBits,
        compression: Compression,
    ) -> Result<()> {
        self.add_object(&object_name(path), CLASS, "", compression, |out| {
            out.be(bits.len() as u32);
            for (column, (masks, bit)) in bits {
                out.string(column);
                out.framed(0, |out| {
                    out.be(PAIR_CHECKSUM);
                    out.framed(STRING_VERSION, |out| out.string(masks));
                    out.be(*bit);
                });
            }
        })
    }
}
