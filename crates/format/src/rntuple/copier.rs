//! Copies the pages of RNTuples, one RNTuple after another, into a single one.

use std::collections::HashMap;

use skirret_codec::Compression;
use skirret_column::{Buffer, parallel};

use super::column_type::ColumnType;
use super::envelope::unpack;
use super::output::{ClusterOutput, Contents};
use super::page_list::{Cluster, ColumnPages};
use super::schema::Schema;
use super::sealing::{compress, seal};
use super::stored::StoredNTuple;
use super::stored_page::PageRecord;
use crate::columnar::{Recoding, flush_bytes};
use crate::container::ContainerWriter;
use crate::{Error, Fetch, Result, Sink};

/// Concatenates RNTuples by copying their pages.
pub(crate) struct NTupleCopier {
    /// The metadata of the copy, with the clusters that have been written.
    copy: StoredNTuple,
    recoding: Recoding,
}

/// A stored page and how it is to be converted. Equal ones are written once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct PageConversion {
    offset: u64,
    num_elements: u32,
    from: ColumnType,
    to: ColumnType,
    /// None if the page is copied as it is.
    compression: Option<Compression>,
}

impl NTupleCopier {
    pub(crate) fn start(
        container: &mut ContainerWriter<impl Sink>,
        fetch: &dyn Fetch,
        first: StoredNTuple,
        recoding: Recoding,
    ) -> Result<Self> {
        let title = first.title.clone();
        let schema = first.schema.clone();
        let mut copier = Self {
            copy: StoredNTuple {
                authorship: first.authorship.clone(),
                title,
                schema,
                clusters: Vec::new(),
                ..first
            },
            recoding,
        };
        copier.append(container, fetch, &first).map(|()| copier)
    }

    pub(crate) fn accepts(&self, next: &StoredNTuple) -> bool {
        self.copy.can_continue_with(next)
    }

    pub(crate) fn append(
        &mut self,
        container: &mut ContainerWriter<impl Sink>,
        fetch: &dyn Fetch,
        next: &StoredNTuple,
    ) -> Result<()> {
        let last = self.copy.clusters.last().map_or(&[][..], |cluster| &cluster.columns);
        let ends: Vec<_> = last
            .iter()
            .map(|pages| pages.first_element.saturating_add(pages.num_elements()))
            .collect();
        for cluster in &next.clusters {
            let mut columns = self.copy_pages(container, fetch, &next.schema, cluster)?;
            for (column, end) in columns.iter_mut().zip(&ends) {
                column.first_element = column.first_element.saturating_add(*end);
            }
            self.copy.clusters.push(Cluster { num_entries: cluster.num_entries, columns });
        }
        Ok(())
    }

    /// Copies the pages of one cluster, and returns its new page lists.
    fn copy_pages(
        &self,
        container: &mut ContainerWriter<impl Sink>,
        fetch: &dyn Fetch,
        schema: &Schema,
        cluster: &Cluster,
    ) -> Result<Vec<ColumnPages>> {
        let mut columns = cluster.columns.clone();
        // Columns that share a page go on sharing it.
        let mut users: HashMap<PageConversion, Vec<&mut PageRecord>> = HashMap::new();
        for (id, column) in columns.iter_mut().enumerate() {
            let from = schema.columns[id].ty;
            let to = self.copy.schema.columns[id].ty;
            let current = Compression::from_setting(column.compression);
            let target = self.recoding.compression.unwrap_or(current);
            let compression = (target != current || from != to).then_some(target);
            column.compression = compression.map_or(column.compression, Compression::setting);
            for page in &mut column.pages {
                let offset = page.locator.offset;
                let num_elements = page.num_elements;
                users
                    .entry(PageConversion { offset, num_elements, from, to, compression })
                    .or_default()
                    .push(page);
            }
        }
        let mut pages: Vec<_> = users.into_iter().collect();
        pages.sort_by_key(|(conversion, _)| {
            (conversion.offset, conversion.to.code, conversion.num_elements)
        });
        fetch.will_read(&mut pages.iter().filter_map(|(conversion, users)| {
            Some(conversion.offset..conversion.offset.checked_add(users[0].len_with_checksum()?)?)
        }));

        let mut output = ClusterOutput::default();
        let mut pages = &mut pages[..];
        while !pages.is_empty() {
            let mut stored = Vec::new();
            let mut num_bytes = 0;
            for (conversion, users) in pages.iter() {
                stored.push((
                    *conversion,
                    users[0].read(fetch).map_err(|error| conversion.name_page(error))?,
                ));
                num_bytes += conversion.from.page_len(conversion.num_elements);
                if num_bytes >= flush_bytes(self.recoding.threads) {
                    break;
                }
            }
            let apply = |(conversion, page): (PageConversion, _)| {
                conversion.apply(page).map_err(|error| conversion.name_page(error))
            };
            let sealed = parallel::map(self.recoding.threads, stored, apply);
            let sealed: Vec<_> = sealed.into_iter().collect::<Result<_>>()?;
            let written;
            (written, pages) = pages.split_at_mut(sealed.len());
            for ((_, users), locator) in
                written.iter_mut().zip(output.write(container, &sealed, true, true)?)
            {
                for page in users {
                    page.locator = locator;
                    page.has_checksum = true;
                }
            }
        }
        Ok(columns)
    }

    pub(crate) fn finish(
        self,
        container: &mut ContainerWriter<impl Sink>,
        path: &str,
    ) -> Result<Vec<&'static str>> {
        let StoredNTuple { authorship, title, schema, clusters, .. } = &self.copy;
        let compression = self.recoding.compression.unwrap_or_default();
        Contents { authorship, title, schema, clusters }.write(container, path, compression)?;
        Ok(self.copy.extras())
    }
}

impl PageConversion {
    fn apply(self, stored: Buffer<u8>) -> Result<Vec<u8>> {
        let Self { from, to, .. } = self;
        let Some(compression) = self.compression else { return Ok(stored.to_vec()) };
        let page = unpack(stored, from.page_len(self.num_elements))?;
        Ok(match (from == to, from.is_split()) {
            (true, _) => compress(&page, to, compression),
            (false, true) => seal(&from.unsplit_page(&page), to, compression),
            (false, false) => seal(&page, to, compression),
        })
    }

    fn name_page(self, error: Error) -> Error {
        error.within(format_args!("the page at byte {}", self.offset))
    }
}
