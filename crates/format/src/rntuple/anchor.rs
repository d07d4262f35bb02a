//! The object in the file's directory that leads to an RNTuple's header and footer.

use skirret_codec::{xxh3, xxh3_matches};

use super::envelope::{Link, Locator};
use crate::bytes::{Cursor, Put};
use crate::error::ensure;
use crate::streamer::{BYTE_COUNT_FLAG, ObjectWriter};
use crate::{Error, Result};

/// The version of the specification that we write.
pub(super) const VERSION: [u16; 4] = [1, 0, 1, 0];

/// The `ROOT::RNTuple` object: the format's version, and links to the header and footer.
pub(super) struct Anchor {
    pub version: [u16; 4],
    pub header: Link,
    pub footer: Link,
    pub max_key_len: u64,
}

impl Anchor {
    pub(super) fn parse(record: &[u8]) -> Result<Self> {
        let mut outer = Cursor::new(record);
        let byte_count = outer.be::<u32>()? ^ BYTE_COUNT_FLAG;
        let _class_version: u16 = outer.be()?;
        let fields = outer.take((byte_count as usize).saturating_sub(2))?;
        // Versions before 1.0 kept the checksum elsewhere, or had none.
        if outer.remaining() == 0 {
            return Err(Error::unsupported("an RNTuple from before ROOT 6.34"));
        }
        ensure!(xxh3_matches(fields, outer.be()?), "wrong checksum");

        let mut cursor = Cursor::new(fields);
        let epoch: u16 = cursor.be()?;
        let major: u16 = cursor.be()?;
        if epoch != 1 {
            return Err(Error::unsupported(format_args!("RNTuple version {epoch}.{major}")));
        }
        let version = [epoch, major, cursor.be()?, cursor.be()?];
        let mut numbers = [0u64; 7];
        for number in &mut numbers {
            *number = cursor.be()?;
        }
        let max_key_len = numbers[6];
        let link = |at: usize| Link {
            locator: Locator { offset: numbers[at], stored_len: numbers[at + 1], max_key_len },
            len: numbers[at + 2],
        };
        Ok(Self { version, header: link(0), footer: link(3), max_key_len })
    }

    pub(super) fn write(&self, out: &mut ObjectWriter) {
        let mut fields_start = 0;
        out.members("ROOT::RNTuple", |out| {
            fields_start = out.len();
            out.numbers(self.version);
            for Link { locator, len } in [&self.header, &self.footer] {
                out.numbers([locator.offset, locator.stored_len, *len]);
            }
            out.be(self.max_key_len);
        });
        let checksum = xxh3(&out[fields_start..]);
        out.be(checksum);
    }
}
