//! Arrays in memory, as a table like those in files.

use std::sync::Arc;

use skirret_column::{Array, Buffer, DType, Layout, ListKind, PartId, Type, Values};

use super::metadata::{Streams, Table};
use super::page_info::{PageInfo, PageSource};
use crate::columnar::{Column, PartKind, Parts, Role, Stored, StreamId};
use crate::{Error, Result};

/// The numbers in a page. A page is copied when it is read, so it should fit the processor's cache.
const PAGE_LEN: usize = 16 << 10;

/// The flat arrays of a table in memory, indexed by [`StreamId`].
#[derive(Default)]
struct Arrays(Vec<Values>);

impl Streams for Arrays {
    fn pages(&self, stream: StreamId) -> Result<Vec<PageInfo>> {
        let values = &self.0[stream.0];
        let page = |start: usize| PageInfo {
            section_idx: 0,
            range: start as u64..values.len().min(start + PAGE_LEN) as u64,
            source: PageSource::Memory(values.clone()),
        };
        Ok((0..values.len()).step_by(PAGE_LEN).map(page).collect())
    }

    fn name(&self, stream: StreamId) -> String {
        format!("array {}", stream.0)
    }
}

impl Arrays {
    fn add(&mut self, values: Values) -> Stored {
        let dtype = values.dtype();
        self.0.push(values);
        Stored { stream: StreamId(self.0.len() - 1), array_idx: 0, dtype, is_by_entry: false }
    }

    /// Adds the part for some list offsets. Lists of equal lengths share it, and so all that is
    /// computed from it.
    fn lists(&mut self, parts: &mut Parts, parent: Option<PartId>, offsets: &Values) -> PartId {
        let ends: &[u64] = &offsets.as_slice()[1..];
        let is_equal =
            |values: &Values| values.dtype() == DType::U64 && values.as_slice::<u64>() == ends;
        let stored = match self.0.iter().position(is_equal) {
            Some(idx) => Stored {
                stream: StreamId(idx),
                array_idx: 0,
                dtype: DType::U64,
                is_by_entry: false,
            },
            None => self.add(Buffer::from(ends).into()),
        };
        parts.add(parent, PartKind::IndexedLists(stored))
    }

    /// Adds the parts of an array, and returns its layout. None if it has optional values or
    /// variants.
    fn layout(
        &mut self,
        parts: &mut Parts,
        parent: Option<PartId>,
        array: &Array,
    ) -> Option<Layout> {
        Some(match array {
            Array::Numbers(values) => parts.numbers(parent, self.add(values.clone())),
            Array::Text { offsets, bytes } => {
                let lists = self.lists(parts, parent, offsets);
                Layout::list(
                    lists,
                    ListKind::Text,
                    parts.numbers(Some(lists), self.add(bytes.clone())),
                )
            }
            Array::List { offsets, items } => {
                let lists = self.lists(parts, parent, offsets);
                Layout::list(lists, ListKind::PLAIN, self.layout(parts, Some(lists), items)?)
            }
            Array::Regular { size, items, .. } => {
                let len = u32::try_from(*size).ok()?;
                let lists = parts.add(parent, PartKind::FixedLists { len });
                Layout::list(
                    lists,
                    ListKind::Fixed(vec![len]),
                    self.layout(parts, Some(lists), items)?,
                )
            }
            Array::Record { class, fields, .. } => {
                let field = |(name, field): &(String, _)| {
                    Some((name.clone(), self.layout(parts, parent, field)?))
                };
                Layout::Record {
                    class: class.clone(),
                    fields: fields.iter().map(field).collect::<Option<_>>()?,
                }
            }
            Array::Optional { .. } | Array::Union { .. } => return None,
        })
    }
}

impl Table {
    /// Wraps named arrays as a table. Each must have `num_entries` values, and no optional ones or
    /// variants.
    pub fn of_arrays(num_entries: u64, named: &[(String, Array)]) -> Result<Self> {
        let mut arrays = Arrays::default();
        let mut parts = Parts::default();
        let mut columns = Vec::new();
        for (name, array) in named {
            let type_name = Type::of(array).awkward_name();
            let layout = arrays
                .layout(&mut parts, None, array)
                .filter(|_| array.len() as u64 == num_entries);
            let layout = layout.ok_or_else(|| {
                Error::unsupported(format_args!("the column \"{name}\" of {type_name}"))
            })?;
            columns.push(Column {
                path: name.clone(),
                name: name.clone(),
                aliases: Vec::new(),
                role: Role::Data,
                type_name,
                description: String::new(),
                layout: Ok(layout),
                split_object: None,
                verbatim: None,
            });
        }
        let section_starts = if num_entries > 0 { vec![0, num_entries] } else { vec![0] };
        // A table without columns has no pages, and may have any number of entries.
        let paged_entries = if named.is_empty() { 0 } else { num_entries };
        Ok(Self {
            title: String::new(),
            columns: Arc::new(columns.into()),
            cluster_starts: (0..paged_entries).step_by(PAGE_LEN).collect(),
            is_rntuple: false,
            section_starts,
            links: Default::default(),
            parts: parts.finish(),
            streams: Box::new(arrays),
        })
    }
}
