//! Writes the columns of other tables into a new one, beside any that were computed.

use std::sync::Arc;

use skirret_column::{Array, Type, TypeMismatch};
use skirret_format::{Format, Storage};
use skirret_scan::{Table, VERBATIM};

use crate::backlog::Backlog;
use crate::plan::{FieldSource, Plan};
use crate::{Error, Output, OutputColumn, Result};

/// Writes one table, from the stored columns of input tables and from computed ones.
pub struct Rewriter {
    path: String,
    first: Arc<Table>,
    plan: Plan,
    backlog: Backlog,
}

impl Rewriter {
    /// Plans a table at `path`, with the types that the columns have in `first`.
    pub fn new(
        first: &Arc<Table>,
        columns: Vec<OutputColumn>,
        path: &str,
        format: Format,
    ) -> Result<Self> {
        Ok(Self {
            path: path.into(),
            first: Arc::clone(first),
            plan: Plan::new(first, columns, format)?,
            backlog: Backlog::default(),
        })
    }

    /// A message for each column that it leaves out, with the cause.
    pub fn losses(&self) -> &[String] {
        &self.plan.losses
    }

    /// A message for each column that it renames.
    pub fn notes(&self) -> &[String] {
        &self.plan.notes
    }

    /// The input columns to read, in the order that [`Self::fields`] takes them.
    pub fn stored_columns(&self) -> impl Iterator<Item = &String> {
        self.plan.stored.iter().map(|(name, _)| name)
    }

    /// Whether the new table would have no fields.
    pub fn is_empty(&self) -> bool {
        self.plan.fields.is_empty()
    }

    /// Opens the table in `output`, with the streamers and process ids that copied objects need.
    pub fn start(&self, output: &mut Output, storage: Storage) -> Result<()> {
        let is_verbatim = self.stored_columns().any(|name| name.ends_with(VERBATIM));
        let keeps_classes = self.plan.format == Format::RNTuple
            && self.first.is_rntuple()
            && self.plan.fields.iter().any(|field| field.ty.holds_records());
        let original = if is_verbatim || keeps_classes { self.first.original()? } else { None };
        original.iter().for_each(|(_, classes)| output.container.describe(classes));
        if is_verbatim {
            // References stay within an entry, so the first file's process ids serve for all files.
            for (name, record) in self.first.process_ids()? {
                if !output.contains(&name) {
                    let added = output.container.add(&name, record);
                    output.check(added)?;
                }
            }
        }
        let original = original.as_ref().map(|(table, _)| table);
        let fields = self.plan.fields.clone();
        output.start_table(
            &self.path,
            self.first.title(),
            fields,
            self.plan.format,
            storage,
            original,
        )
    }

    /// Builds each field's array from those of the [stored](Self::stored_columns) and the computed
    /// columns. The error says why they do not fit.
    pub fn fields(
        &self,
        stored: &[Array],
        computed: &[Array],
    ) -> std::result::Result<Vec<Array>, String> {
        let stored =
            stored.iter().zip(&self.plan.stored).map(|(array, column)| conformed(array, column));
        let stored: Vec<_> = stored.collect::<std::result::Result<_, _>>()?;
        let array_of = |source: &FieldSource| match source.is_stored {
            true => member(&stored[source.column_idx], &source.members),
            false => member(&computed[source.column_idx], &source.members),
        };
        Ok(self.plan.sources.iter().map(array_of).collect())
    }

    /// Writes rows, given the arrays that [`Self::fields`] has returned.
    pub fn append(&self, output: &mut Output, fields: &[Array]) -> Result<()> {
        output.extend_table(&self.path, fields)
    }

    /// Keeps rows back until they are [released](Self::release).
    pub fn hold(&mut self, output: &Output, fields: Vec<Array>) -> Result<()> {
        self.backlog.push(fields, &output.folder).map_err(|cause| output.failed(cause))
    }

    /// Appends the rows that were held if they `are_good`, and else drops them.
    pub fn release(
        &mut self,
        output: &mut Output,
        are_good: bool,
        keep_going: &dyn Fn() -> bool,
    ) -> Result<()> {
        let backlog = std::mem::take(&mut self.backlog);
        if !are_good {
            return Ok(());
        }
        for fields in backlog.into_batches().map_err(|cause| output.failed(cause))? {
            let fields = fields.map_err(|cause| output.failed(cause))?;
            if !keep_going() {
                return Err(Error::Cancelled);
            }
            self.append(output, &fields)?;
        }
        Ok(())
    }
}

/// Converts a column's array to the type that it has in the first file.
fn conformed(array: &Array, (name, ty): &(String, Type)) -> std::result::Result<Array, String> {
    if let Some(name) = name.strip_suffix(VERBATIM).filter(|_| Type::of(array) != *ty) {
        return Err(format!(
            "the objects of \"{name}\" are of another version of their class than in the first file, or split in another way; list the members to write"
        ));
    }
    array.conform(ty, true).map_err(|misfit| {
        let [actual, ty] = [&Type::of(array), ty].map(Type::awkward_name);
        match misfit {
            TypeMismatch::Structure => {
                format!("column \"{name}\" is {actual} here, but {ty} in the first file")
            }
            TypeMismatch::Values => format!(
                "column \"{name}\" has values of {actual} that do not fit the first file's {ty}"
            ),
        }
    })
}

/// Extracts one member of the records in an array, inside the same lists.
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
            let field =
                fields.iter().find(|(field_name, _)| field_name == name).expect("it was conformed");
            member(&field.1, inner_names)
        }
        _ => unreachable!("members are looked for only in lists and records"),
    }
}
