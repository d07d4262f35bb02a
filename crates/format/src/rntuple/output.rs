//! Puts the pages of an RNTuple into a file, and at last its metadata.

use std::collections::HashMap;

use skirret_codec::{Compression, xxh3};

use super::anchor::{Anchor, VERSION};
use super::envelope::{Envelope, EnvelopeKind, Link, Locator, PutFrames};
use super::page_list::{self, Cluster};
use super::schema::Schema;
use crate::bytes::Put;
use crate::container_writer::split_path;
use crate::record::Label;
use crate::{ContainerWriter, Result, Sink, StoredRecord};

const MAX_KEY_LEN: u64 = 1 << 30;
/// Pages that compress to this are mostly those of constants, which recur all through a cluster.
const SMALL_PAGE_LEN: usize = 1024;

/// Writes the pages of one cluster, a wave at a time.
#[derive(Default)]
pub(super) struct ClusterOutput {
    small_pages: HashMap<Vec<u8>, u64>,
    pub stored_bytes: usize,
}

impl ClusterOutput {
    /// Writes compressed pages into one record, and says where each is.
    pub(super) fn write(
        &mut self,
        container: &mut ContainerWriter<impl Sink>,
        pages: &[Vec<u8>],
        has_checksums: bool,
        shares_pages: bool,
    ) -> Result<Vec<Locator>> {
        let record = blob()?;
        let (start, mut len) = (container.end() + record.key.len() as u64, 0);
        let (mut locators, mut new_pages) = (Vec::new(), Vec::new());
        for page in pages {
            let next = start + len as u64;
            let offset = match shares_pages && page.len() <= SMALL_PAGE_LEN {
                true => *self.small_pages.entry(page.clone()).or_insert(next),
                false => next,
            };
            if offset == next {
                let checksum = has_checksums.then(|| xxh3(page).to_le_bytes());
                len += page.len() + checksum.map_or(0, |checksum| checksum.len());
                new_pages.push((page, checksum));
            }
            locators.push(Locator {
                offset,
                stored_len: page.len() as u64,
                max_key_len: MAX_KEY_LEN,
            });
        }
        self.stored_bytes += len;
        if len > 0 {
            let pieces = new_pages
                .iter()
                .flat_map(|(page, checksum)| [&page[..], checksum.as_slice().as_flattened()]);
            container.append_pieces(record, &pieces.collect::<Vec<_>>())?;
        }
        Ok(locators)
    }
}

fn blob() -> Result<StoredRecord> {
    StoredRecord::labelled(Label { class: "RBlob", name: "", title: "" }, true, 0)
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

pub(super) struct Contents<'a> {
    pub authorship: &'a Authorship,
    pub title: &'a str,
    pub schema: &'a Schema,
    pub clusters: &'a [Cluster],
}

impl Contents<'_> {
    /// The header comes after the pages, since they decide the types of its columns.
    pub(super) fn write(
        &self,
        container: &mut ContainerWriter<impl Sink>,
        path: &str,
        compression: Compression,
    ) -> Result<()> {
        const NO_FEATURES: u64 = 0;
        let Self { authorship, title, schema, clusters } = *self;
        let mut put = |(envelope, _): (Vec<u8>, u64)| -> Result<Link> {
            let (len, stored) =
                (envelope.len(), compression.compress(&envelope).unwrap_or(envelope));
            let locators = ClusterOutput::default().write(container, &[stored], false, false)?;
            Ok(Link { locator: locators[0], len: len as u64 })
        };
        let header = Envelope::seal(EnvelopeKind::Header, |out| {
            out.little(NO_FEATURES);
            for text in [split_path(path).1, title, &authorship.writer] {
                out.text(text);
            }
            schema.write(out, false);
        });
        let (header_checksum, header) = (header.1, put(header)?);
        let mut groups = Vec::new();
        if !clusters.is_empty() {
            groups.push(put(Envelope::seal(EnvelopeKind::PageList, |out| {
                out.little(header_checksum);
                page_list::write(out, clusters);
            }))?);
        }
        let footer = put(Envelope::seal(EnvelopeKind::Footer, |out| {
            out.little(NO_FEATURES);
            out.little(header_checksum);
            out.record_frame(|out| schema.write(out, true));
            out.records(&groups, |out, page_list| {
                out.little(0u64);
                out.little(clusters.iter().map(|cluster| cluster.num_entries).sum::<u64>());
                out.little(clusters.len() as u32);
                out.little(page_list.len);
                page_list.locator.write(out);
            });
            let num_attribute_sets = 0;
            out.list_frame(num_attribute_sets, |_| {});
        }))?;
        let anchor =
            Anchor { version: authorship.version, header, footer, max_key_len: MAX_KEY_LEN };
        container
            .add_object(path, ("ROOT::RNTuple", ""), Compression::NONE, |out| anchor.write(out))
    }
}
