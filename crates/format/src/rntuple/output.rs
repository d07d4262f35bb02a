//! Puts the pages of an RNTuple into a file, and at last its metadata.

use std::collections::HashMap;

use skirret_codec::{Compression, xxh3};

use super::anchor::Anchor;
use super::envelope::{Envelope, EnvelopeKind, Link, Locator, PutFrames};
use super::metadata::Authorship;
use super::page_list::{self, Cluster};
use super::schema::Schema;
use crate::bytes::Put;
use crate::container::{ContainerWriter, split_path};
use crate::record::{Label, StoredRecord};
use crate::{Result, Sink};

const MAX_KEY_LEN: u64 = 1 << 30;
/// Pages that compress to this size are mostly those of constants, which recur all through a
/// cluster.
const SMALL_PAGE_LEN: usize = 1024;

/// Writes the pages of one cluster, one record for each flush.
#[derive(Default)]
pub(super) struct ClusterOutput {
    /// The offset of each small page that has been written, by its bytes.
    small_pages: HashMap<Vec<u8>, u64>,
    pub stored_bytes: usize,
}

impl ClusterOutput {
    /// Writes compressed pages into one record, and returns where each is.
    pub(super) fn write(
        &mut self,
        container: &mut ContainerWriter<impl Sink>,
        pages: &[Vec<u8>],
        has_checksums: bool,
        shares_pages: bool,
    ) -> Result<Vec<Locator>> {
        let record = blob()?;
        let start = container.end() + record.key.len() as u64;
        let mut len = 0;
        let mut locators = Vec::new();
        let mut new_pages = Vec::new();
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
            let buffers = new_pages
                .iter()
                .flat_map(|(page, checksum)| [&page[..], checksum.as_slice().as_flattened()]);
            container.append_vectored(record, &buffers.collect::<Vec<_>>())?;
        }
        Ok(locators)
    }
}

fn blob() -> Result<StoredRecord> {
    StoredRecord::labelled(Label { class: "RBlob", name: "", title: "" }, true, 0)
}

/// The metadata to write for an RNTuple whose pages are in the file.
pub(super) struct Contents<'a> {
    pub authorship: &'a Authorship,
    pub title: &'a str,
    pub schema: &'a Schema,
    pub clusters: &'a [Cluster],
}

impl Contents<'_> {
    /// Writes the header, the page list, the footer and the anchor. The header comes after the
    /// pages, since they decide the types of its columns.
    pub(super) fn write(
        &self,
        container: &mut ContainerWriter<impl Sink>,
        path: &str,
        compression: Compression,
    ) -> Result<()> {
        const NO_FEATURES: u64 = 0;
        let Self { authorship, title, schema, clusters } = *self;
        let mut put = |(envelope, _): (Vec<u8>, u64)| -> Result<Link> {
            let len = envelope.len();
            let stored = compression.compress(&envelope).unwrap_or(envelope);
            let locators = ClusterOutput::default().write(container, &[stored], false, false)?;
            Ok(Link { locator: locators[0], len: len as u64 })
        };
        let header = Envelope::serialize(EnvelopeKind::Header, |out| {
            out.little(NO_FEATURES);
            for text in [split_path(path).1, title, &authorship.writer] {
                out.text(text);
            }
            schema.write(out, false);
        });
        let (_, header_checksum) = header;
        let header = put(header)?;
        let mut groups = Vec::new();
        if !clusters.is_empty() {
            groups.push(put(Envelope::serialize(EnvelopeKind::PageList, |out| {
                out.little(header_checksum);
                page_list::write(out, clusters);
            }))?);
        }
        let footer = put(Envelope::serialize(EnvelopeKind::Footer, |out| {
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
        container.add_object(path, "ROOT::RNTuple", "", Compression::NONE, |out| anchor.write(out))
    }
}
