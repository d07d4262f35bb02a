//! Decodes entries of tables, and writes them into a new one, beside any columns that were computed.

use std::ops::Range;
use std::sync::Arc;

use skirret_column::{Array, Misfit, Type};
use skirret_format::{Format, Storage};
use skirret_scan::{RowReader, Slice, Table};

use crate::plan::{Feed, Plan};
use crate::{Error, Monitor, Output, Result, Wanted};

/// Some entries of one table, in order.
pub struct Rows {
    pub entries: Vec<Range<u64>>,
    /// An array for each computed column that was wanted.
    pub computed: Vec<Array>,
    /// The values of [`Rewriter::stored_columns`], unless they are still to be read.
    pub stored: Option<Vec<Slice>>,
}

pub struct Rewriter {
    path: String,
    title: String,
    plan: Plan,
    reader: Option<RowReader>,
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
            threads: 1,
        })
    }

    /// The columns that it leaves out, each with the cause.
    pub fn losses(&self) -> &[String] {
        &self.plan.losses
    }

    /// The columns that it renames.
    pub fn notes(&self) -> &[String] {
        &self.plan.notes
    }

    pub fn stored_columns(&self) -> impl Iterator<Item = &String> {
        self.plan.stored.iter().map(|(name, _)| name)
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
        rows: Rows,
        monitor: Monitor,
    ) -> Result<()> {
        self.append_slices(output, table, rows, monitor).inspect_err(|_| output.spoil())
    }

    fn append_slices(
        &mut self,
        output: &mut Output,
        table: &Arc<Table>,
        rows: Rows,
        monitor: Monitor,
    ) -> Result<()> {
        let reader = self.reader.take();
        let (Self { plan, path, threads, .. }, mut num_done) = (&*self, 0);
        let append = |Slice { len, arrays }| {
            let positions = num_done..num_done + len;
            num_done += len;
            if rows.computed.iter().any(|array| array.len() < num_done) {
                return Err(Error::invalid(table.file_name(), "a computed column lacks entries"));
            }
            let conform = |(array, column)| conformed(array, column, table);
            let stored: Vec<_> =
                arrays.iter().zip(&plan.stored).map(conform).collect::<Result<_>>()?;
            let array_of = |feed: &Feed| match feed.is_stored {
                true => member(&stored[feed.column_idx], &feed.members),
                false => rows.computed[feed.column_idx].select(std::slice::from_ref(&positions)),
            };
            output.extend_table(path, &plan.feeds.iter().map(array_of).collect::<Vec<_>>())
        };
        if let Some(slices) = rows.stored {
            return slices.into_iter().try_for_each(append);
        }
        let mut reader = match reader {
            Some(reader) if std::ptr::eq(reader.table(), &**table) => reader,
            _ => RowReader::new(table, self.stored_columns())?,
        };
        reader.read(&rows.entries, *threads, monitor, append)?;
        self.reader = Some(reader);
        Ok(())
    }
}

fn conformed(array: &Array, (name, ty): &(String, Type), table: &Table) -> Result<Array> {
    array.conform(ty, true).map_err(|misfit| {
        let [found, ty] = [&Type::of(array), ty].map(Type::awkward_name);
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
