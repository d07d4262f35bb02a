//! Writes a table from arrays, in either format, and checks what it is given.

use std::collections::HashSet;
use std::fmt::{self, Display};

use skirret_column::{Array, DType, Field, Type, TypeMismatch};

use super::stored::StoredTable;
use crate::columnar::Storage;
use crate::container::ContainerWriter;
use crate::rntuple::NTupleWriter;
use crate::ttree::TreeWriter;
use crate::{Error, ErrorKind, Result, Sink};

/// The format in which a table is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    TTree,
    RNTuple,
}

impl Format {
    /// Whether the name of a column may have this character.
    pub fn allows_in_name(self, character: char) -> bool {
        let reserved = match self {
            Self::TTree => "/[]",
            Self::RNTuple => "/\\. ",
        };
        !character.is_control() && !reserved.contains(character)
    }

    /// Checks that this format can hold the values of `field`. The error is a message for the user.
    pub fn check_type(self, field: &Field) -> std::result::Result<(), String> {
        let name = &field.name;
        let ty = field.ty.awkward_name();
        let advice = match (self.stored_type(field), Self::RNTuple.stored_type(field)) {
            (Some(stored), _) => {
                return check_members(&stored, self)
                    .map_err(|why| format!("column \"{name}\": {why}"));
            }
            (None, Some(_)) => "; an RNTuple can",
            (None, None) => "",
        };
        Err(format!("column \"{name}\" is {ty}, which we cannot write to {self}{advice}"))
    }

    fn stored_type(self, field: &Field) -> Option<Type> {
        match self {
            Self::TTree => TreeWriter::stored_type(&field.ty, field.counter_idx.is_some()),
            Self::RNTuple => NTupleWriter::stored_type(&field.ty),
        }
    }
}

impl Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(if *self == Self::TTree { "a TTree" } else { "an RNTuple" })
    }
}

/// Writes a new table from one array for each column, a batch at a time.
pub struct TableWriter {
    /// The columns, with their types as they are stored.
    fields: Vec<Field>,
    encoder: Encoder,
    num_entries: u64,
}

/// The writer for the chosen format.
enum Encoder {
    TTree(TreeWriter),
    RNTuple(NTupleWriter),
}

impl TableWriter {
    /// Checks the names and types of `fields`, and starts a table.
    ///
    /// `original` is the table that any objects come from, [verbatim](crate::Column::verbatim) or
    /// not.
    pub fn new(
        path: &str,
        title: &str,
        mut fields: Vec<Field>,
        format: Format,
        storage: Storage,
        original: Option<&StoredTable>,
    ) -> Result<Self> {
        check_names(fields.iter().map(|field| &*field.name), format, "column").map_err(refusal)?;
        if fields.is_empty() {
            return Err(refusal("it has no columns"));
        }
        for idx in 0..fields.len() {
            // ROOT fills the branches of an entry in order, so it needs a counter first.
            let counts = |&counter_idx: &usize| {
                (counter_idx < idx || format == Format::RNTuple)
                    && can_count(&fields[counter_idx], &fields[idx])
            };
            fields[idx].counter_idx = fields[idx].counter_idx.filter(counts);
            let field = &mut fields[idx];
            format.check_type(field).map_err(refusal)?;
            field.ty = format.stored_type(field).expect("it was checked");
        }
        let encoder = match format {
            Format::TTree => Encoder::TTree(TreeWriter::new(
                path,
                title,
                &fields,
                storage,
                original.and_then(StoredTable::tree),
            )?),
            Format::RNTuple => Encoder::RNTuple(NTupleWriter::new(
                path,
                title,
                &fields,
                storage,
                original.and_then(StoredTable::ntuple),
            )),
        };
        Ok(Self { fields, encoder, num_entries: 0 })
    }

    /// Counts the entries appended so far.
    pub fn num_entries(&self) -> u64 {
        self.num_entries
    }

    /// Appends one array to each field. If their types or lengths do not fit, appends nothing.
    pub fn extend(
        &mut self,
        container: &mut ContainerWriter<impl Sink>,
        arrays: &[Array],
    ) -> Result<()> {
        assert_eq!(arrays.len(), self.fields.len());
        let len = arrays[0].len();
        let conform = |(array, field): (&Array, &Field)| {
            if array.len() != len {
                let array_len = array.len();
                let first = &self.fields[0].name;
                return Err(misfit(
                    field,
                    format_args!("{array_len} entries, but \"{first}\" has {len}"),
                ));
            }
            array.conform(&field.ty, false).map_err(|_: TypeMismatch| {
                let [actual, expected] = [&Type::of(array), &field.ty].map(Type::awkward_name);
                misfit(field, format_args!("the type {actual}, but had {expected}"))
            })
        };
        let arrays: Vec<_> = arrays.iter().zip(&self.fields).map(conform).collect::<Result<_>>()?;
        self.check_counters(&arrays)?;
        self.num_entries += len as u64;
        match &mut self.encoder {
            Encoder::TTree(tree) => tree.extend(container, &arrays),
            Encoder::RNTuple(ntuple) => ntuple.extend(container, &arrays),
        }
    }

    /// Checks that each counted list has the lengths that its counter says.
    fn check_counters(&self, arrays: &[Array]) -> Result<()> {
        let mut checked = HashSet::new();
        for (field, array) in self.fields.iter().zip(arrays) {
            let counter = field.counter_idx.map(|idx| (idx, &arrays[idx]));
            let (Array::List { offsets, .. }, Some((idx, Array::Numbers(counts)))) =
                (array, counter)
            else {
                continue;
            };
            // Lists that share a counter and their offsets need only one check.
            if !checked.insert((idx, offsets.bytes().as_ptr())) {
                continue;
            }
            let offsets = offsets.as_slice::<i64>();
            let counts = counts.cast(DType::I64);
            let lengths = offsets.iter().zip(&offsets[1..]).map(|(start, end)| end - start);
            if !lengths.eq(counts.as_slice::<i64>().iter().copied()) {
                let counter = &self.fields[idx].name;
                return Err(misfit(field, format_args!("other lengths than \"{counter}\" says")));
            }
        }
        Ok(())
    }

    /// Writes the remaining pages and the metadata, and lists the table in its directory.
    pub fn finish(self, container: &mut ContainerWriter<impl Sink>) -> Result<()> {
        match self.encoder {
            Encoder::TTree(tree) => tree.finish(container),
            Encoder::RNTuple(ntuple) => ntuple.finish(container),
        }
    }
}

fn can_count(counter: &Field, lists: &Field) -> bool {
    let is_integer = |dtype: DType| !dtype.is_float() && dtype != DType::Bool;
    matches!((&counter.ty, &lists.ty), (&Type::Number(dtype), Type::List(_)) if is_integer(dtype))
}

fn check_names<'a>(
    names: impl Iterator<Item = &'a str>,
    format: Format,
    what: &str,
) -> std::result::Result<(), String> {
    let mut taken = HashSet::new();
    for name in names {
        let problem = match name.chars().find(|&character| !format.allows_in_name(character)) {
            Some(character) => format!("a name in {format} cannot have {character:?}"),
            None if name.is_empty() => "it needs a name".into(),
            None if !taken.insert(name) => "another has the same name".into(),
            None => continue,
        };
        return Err(format!("{what} {name:?}: {problem}"));
    }
    Ok(())
}

fn check_members(ty: &Type, format: Format) -> std::result::Result<(), String> {
    match ty {
        Type::List(inner) => check_members(inner, format),
        Type::Record(record) => {
            let members = &record.fields;
            check_names(members.iter().map(|(name, _)| &**name), format, "member")?;
            members.iter().try_for_each(|(_, member)| check_members(member, format))
        }
        _ => Ok(()),
    }
}

fn refusal(problem: impl Display) -> Error {
    Error::new(ErrorKind::InvalidInput, problem)
}

fn misfit(field: &Field, what: impl Display) -> Error {
    refusal(format_args!("column \"{}\" has {what}", field.name))
}
