//! Reads the envelopes that an RNTuple's anchor leads to.

use super::anchor::{Anchor, VERSION};
use super::envelope::{Envelope, EnvelopeKind, Link, list_frame, record_frame, string};
use super::page_list::PageLists;
use super::schema::StoredSchema;
use crate::bytes::Cursor;
use crate::error::ensure;
use crate::{Error, Fetch, Result};

/// What an RNTuple's anchor, header, footer and page lists hold.
pub(super) struct Metadata {
    pub authorship: Authorship,
    pub title: String,
    pub schema: StoredSchema,
    pub page_lists: PageLists,
    pub has_attributes: bool,
}

impl Metadata {
    pub(super) fn read(fetch: &dyn Fetch, anchor: &[u8]) -> Result<Self> {
        let anchor = Anchor::parse(anchor).map_err(|error| error.within("its anchor"))?;
        let header = Envelope::read(fetch, &anchor.header, EnvelopeKind::Header)?;
        let footer = Envelope::read(fetch, &anchor.footer, EnvelopeKind::Footer)?;

        let mut cursor = header.payload();
        refuse_unknown_features(&mut cursor)?;
        let _name = string(&mut cursor)?;
        let title = string(&mut cursor)?;
        let writer = string(&mut cursor)?;
        let original = cursor.rest().to_vec();

        let mut cursor = footer.payload();
        refuse_unknown_features(&mut cursor)?;
        ensure!(cursor.le::<u64>()? == header.checksum, "its footer has another header's checksum");
        let schema = StoredSchema { original, added: record_frame(&mut cursor)?.rest().to_vec() };

        let mut page_lists = PageLists::new(anchor.max_key_len);
        let (num_groups, mut groups) = list_frame(&mut cursor)?;
        for _ in 0..num_groups {
            let mut group = record_frame(&mut groups)?;
            let _entries_and_clusters = group.skip(20)?;
            let link = Link::parse(&mut group, anchor.max_key_len)?;
            page_lists
                .add(Envelope::read(fetch, &link, EnvelopeKind::PageList)?, header.checksum)?;
        }

        let has_attributes = list_frame(&mut cursor).is_ok_and(|(num_sets, _)| num_sets > 0);
        let authorship = Authorship { writer, version: anchor.version };
        Ok(Self { authorship, title, schema, page_lists, has_attributes })
    }
}

/// Fails if any feature flag is set. Each stands for a change that a reader must support, and we
/// support none.
fn refuse_unknown_features(cursor: &mut Cursor) -> Result<()> {
    const MORE_FOLLOW: u64 = 1 << 63;
    let mut first_flag = 0;
    loop {
        match cursor.le::<u64>()? {
            0 => return Ok(()),
            MORE_FOLLOW => first_flag += 63,
            flags => {
                let flag = first_flag + u64::from(flags.trailing_zeros());
                let name = if flag == 0 { "nested deferred columns" } else { "of a later version" };
                return Err(Error::unsupported(format_args!(
                    "RNTuple feature flag {flag} ({name})"
                )));
            }
        }
    }
}
/// Who encoded an RNTuple's pages, and to which version of the specification.
///
/// Readers work round the faults of old writers by these, so a copy of the pages keeps them.
#[derive(Clone)]
pub(super) struct Authorship {
    pub writer: String,
    pub version: [u16; 4],
}

impl Authorship {
    pub(super) fn ours() -> Self {
        Self { writer: concat!("Skirret ", env!("CARGO_PKG_VERSION")).into(), version: VERSION }
    }
}
