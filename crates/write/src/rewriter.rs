//! Decodes entries of tables, and writes them into a new one, beside any columns that were computed.

use std::ops::Range;
use std::sync::Arc;

use skirret_column::{Array, Misfit, Type};
use skirret_format::{Format, Storage};
use skirret_scan::{ArrayReader, Table};

use crate::plan::{Feed, Plan};
use crate::{Error, Monitor, Output, Result, Wanted};

/// About so much is decoded at a time.
const SLICE_BYTES: usize = 24 << 20;
const FIRST_SLICE_ENTRIES: u64 = 64;

/// Some entries of one table, in order.
pub struct Rows {
    pub entries: Vec<Range<u64>>,
    /// An array for each computed column that was wanted.
    pub computed: Vec<Array>,
}

pub struct Rewriter {
    path: String,
    title: String,
    plan: Plan,
    reader: Option<ArrayReader>,
    slice_entries: u64,
    threads: usize,
}

impl Rewriter {
    /// Plans a table at `path`, after the types that the columns have in `first`.
    pub fn new(
        first: &Arc<Table>,
        wanted: Vec<Wanted>,
        path: &str,
        format: Format,
    ) -> Result<Self> {
        Ok(Self {
            path: path.into(),
            title: first.title().into(),
            plan: Plan::new(first, wanted, format)?,
            reader: None,
            slice_entries: FIRST_SLICE_ENTRIES,
            threads: 1,
        })
    }

    /// What is renamed or left out.
    pub fn notes(&self) -> &[String] {
        &self.plan.notes
    }

    pub fn is_empty(&self) -> bool {
        self.plan.fields.is_empty()
    }

    pub fn start(&mut self, output: &mut Output, storage: Storage) -> Result<()> {
        self.threads = storage.threads;
        output.start_table(
            &self.path,
            &self.title,
            self.plan.fields.clone(),
            self.plan.format,
            storage,
        )
    }

    /// Appends `rows` of `table`. After an error the output cannot be committed.
    pub fn append(
        &mut self,
        output: &mut Output,
        table: &Arc<Table>,
        rows: &Rows,
        monitor: Monitor,
    ) -> Result<()> {
        self.append_slices(output, table, rows, monitor).inspect_err(|_| output.spoil())
    }

    fn append_slices(
        &mut self,
        output: &mut Output,
        table: &Arc<Table>,
        rows: &Rows,
        monitor: Monitor,
    ) -> Result<()> {
        let mut reader = match self.reader.take() {
            Some(reader) if std::ptr::eq(reader.table(), &**table) => reader,
            _ => {
                let idxs = self.plan.stored.iter().map(|(name, _)| table.column_idx(name));
                ArrayReader::new(
                    Arc::clone(table),
                    &idxs.collect::<skirret_scan::Result<Vec<_>>>()?,
                )?
            }
        };
        let (mut runs, mut start, mut num_done) = (&rows.entries[..], 0, 0);
        while let Some(first_run) = runs.first() {
            start = first_run.start.max(start);
            let limit = start.saturating_add(self.slice_entries);
            let touched = &runs[..runs.partition_point(|run| run.start < limit)];
            let end = touched[touched.len() - 1].end.min(limit);
            let done = start as f64 / table.num_entries() as f64;
            if !monitor(done) {
                return Err(Error::Cancelled);
            }
            let within = |run: &Range<u64>| {
                (run.start.max(start) - start) as usize..(run.end.min(end) - start) as usize
            };
            let within: Vec<_> = touched.iter().map(within).collect();
            let positions = num_done..num_done + within.iter().map(Range::len).sum::<usize>();

            let stored = reader.read(start..end, self.threads, &mut || monitor(done))?;
            let bytes_per_entry =
                stored.iter().map(Array::num_bytes).sum::<usize>() as f64 / (end - start) as f64;
            // Early entries may be unusually small, so the slices grow by steps.
            self.slice_entries = ((SLICE_BYTES as f64 / bytes_per_entry) as u64)
                .clamp(1, self.slice_entries.saturating_mul(4).min(1 << 24));
            let conform =
                |(array, column): (Array, _)| conformed(&array.select(&within), column, table);
            let stored: Vec<_> =
                stored.into_iter().zip(&self.plan.stored).map(conform).collect::<Result<_>>()?;
            let array_of = |feed: &Feed| match feed.is_stored {
                true => member(&stored[feed.column_idx], &feed.members),
                false => rows.computed[feed.column_idx].select(std::slice::from_ref(&positions)),
            };
            output.extend_table(
                &self.path,
                &self.plan.feeds.iter().map(array_of).collect::<Vec<_>>(),
            )?;
            (runs, start, num_done) =
                (&runs[runs.partition_point(|run| run.end <= end)..], end, positions.end);
        }
        self.reader = Some(reader);
        Ok(())
    }
}

fn conformed(array: &Array, (name, ty): &(String, Type), table: &Table) -> Result<Array> {
    array.conform(ty, true).map_err(|misfit| {
        let found = Type::of(array);
        let problem = match misfit {
            Misfit::Structure => {
                format!("column \"{name}\" is {found} here, but {ty} in the first file")
            }
            Misfit::Values => format!(
                "column \"{name}\" has values of {found} that do not fit the first file's {ty}"
            ),
        };
        Error::invalid(table.file_name(), problem)
    })
}

/// One member of the records in an array, inside the same lists.
fn member(array: &Array, names: &[String]) -> Array {
    let Some((name, inner_names)) = names.split_first() else { return array.clone() };
    let inner = |items| Box::new(member(items, names));
    match array {
        Array::List { offsets, items } => {
            Array::List { offsets: offsets.clone(), items: inner(items) }
        }
        &Array::Regular { len, size, ref items } => {
            Array::Regular { len, size, items: inner(items) }
        }
        Array::Record { fields, .. } => {
            let field = fields.iter().find(|(own, _)| own == name).expect("it was conformed");
            member(&field.1, inner_names)
        }
        _ => unreachable!("members are looked for only in lists and records"),
    }
}
