//! RNTuple, after version 1 of its binary format specification.

mod anchor;
mod column_type;
mod columns;
mod copier;
mod envelope;
mod fields;
mod mirror;
mod output;
mod page_buffers;
mod page_list;
mod schema;
mod sealing;
mod stored_page;
mod writer;

pub(crate) use copier::{NTupleCopier, StoredNTuple};
pub(crate) use stored_page::StoredPage;
pub(crate) use writer::NTupleWriter;

use std::sync::Mutex;

use self::anchor::Anchor;
use self::columns::Described;
use self::envelope::{Envelope, EnvelopeKind, Link, list_frame, record_frame, string};
use self::page_list::PageLists;
use self::schema::StoredSchema;
use crate::bytes::Cursor;
use crate::error::ensure;
use crate::{Error, Fetch, Result, Table};

/// The files of a chain mostly have the same schema, and describing it is most of opening one.
static LATEST: Mutex<Option<(StoredSchema, Described)>> = Mutex::new(None);

/// Nobody waits for the lock, which a fork may leave locked.
fn described(schema: StoredSchema) -> Result<Described> {
    if let Ok(Some((known, described))) = LATEST.try_lock().as_deref()
        && *known == schema
    {
        return Ok(described.clone());
    }
    let described = columns::describe(&schema.parse()?);
    if let Ok(mut latest) = LATEST.try_lock() {
        *latest = Some((schema, described.clone()));
    }
    Ok(described)
}

pub(crate) fn open(fetch: &dyn Fetch, anchor: &[u8]) -> Result<Table> {
    let Metadata { title, schema, page_lists, .. } = Metadata::read(fetch, anchor)?;
    let Described { columns, parts, streams } = described(schema)?;
    let section_starts = page_lists.cluster_starts.clone();
    let streams = Box::new(page_list::ColumnStreams { page_lists, streams });
    Ok(Table {
        title,
        columns,
        cluster_starts: section_starts.clone(),
        section_starts,
        links: Default::default(),
        is_rntuple: true,
        parts,
        streams,
    })
}

struct Metadata {
    authorship: output::Authorship,
    title: String,
    schema: StoredSchema,
    page_lists: PageLists,
    has_attributes: bool,
}

impl Metadata {
    fn read(fetch: &dyn Fetch, anchor: &[u8]) -> Result<Self> {
        let anchor = Anchor::parse(anchor).map_err(|error| error.within("its anchor"))?;
        let header = Envelope::read(fetch, &anchor.header, EnvelopeKind::Header)?;
        let footer = Envelope::read(fetch, &anchor.footer, EnvelopeKind::Footer)?;

        let mut cursor = header.payload();
        refuse_unknown_features(&mut cursor)?;
        let (_name, title, writer) =
            (string(&mut cursor)?, string(&mut cursor)?, string(&mut cursor)?);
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
        let authorship = output::Authorship { writer, version: anchor.version };
        Ok(Self { authorship, title, schema, page_lists, has_attributes })
    }
}

/// Each flag stands for a change that a reader must know of, and we know of none.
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
