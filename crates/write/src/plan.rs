//! Plans the fields of a table that is written from the columns of another.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use skirret_column::{Field, Type};
use skirret_format::{ErrorKind, Format};
use skirret_scan::{ArrayReader, Error as ScanError, Table, VERBATIM};

use crate::{Error, Result};

/// A column that the new table should have.
pub struct OutputColumn {
    pub name: String,
    pub origin: ColumnSource,
    /// Whether failing to write the column is an error, and not just a reported loss.
    pub is_required: bool,
}

/// Where a column of the new table comes from.
pub enum ColumnSource {
    /// A column of the table. `counter` names one that holds its lists' lengths, though the table
    /// does not say so.
    Stored { column: String, counter: Option<String> },
    /// A tree's branch of objects, whose entries are copied as they are.
    Verbatim(String),
    /// A column that the caller computes.
    Computed(Type),
}

/// Where the values of a field come from.
pub(crate) struct FieldSource {
    /// The index among the stored columns if `is_stored`, or else among the computed ones.
    pub column_idx: usize,
    pub is_stored: bool,
    /// The path of member names from the column to the field.
    pub members: Vec<String>,
}

/// The fields of a new table, and where each gets its values.
pub(crate) struct Plan {
    pub format: Format,
    pub fields: Vec<Field>,
    /// One for each field.
    pub sources: Vec<FieldSource>,
    /// The paths of the columns to read, and their types in the first table.
    pub stored: Vec<(String, Type)>,
    /// A message for each column that is renamed.
    pub notes: Vec<String>,
    /// A message for each column that cannot be written, with the cause.
    pub losses: Vec<String>,
}

impl Plan {
    pub(crate) fn new(
        table: &Arc<Table>,
        columns: Vec<OutputColumn>,
        format: Format,
    ) -> Result<Self> {
        let plan = Self {
            format,
            fields: Vec::new(),
            sources: Vec::new(),
            stored: Vec::new(),
            notes: Vec::new(),
            losses: Vec::new(),
        };
        let mut planner = Planner {
            plan,
            table,
            field_idxs: HashMap::new(),
            taken: HashSet::new(),
            num_computed: 0,
        };
        planner.add_all(columns).map(|()| planner.plan)
    }
}

/// Builds a [`Plan`], one column at a time.
struct Planner<'a> {
    plan: Plan,
    table: &'a Arc<Table>,
    /// For each column of the table that has been added, its first field.
    field_idxs: HashMap<usize, usize>,
    /// The field names that are in use.
    taken: HashSet<String>,
    num_computed: usize,
}

impl Planner<'_> {
    fn add_all(&mut self, columns: Vec<OutputColumn>) -> Result<()> {
        let mut counters = Vec::new();
        let computed =
            columns.iter().filter(|column| matches!(column.origin, ColumnSource::Computed(_)));
        let computed: HashSet<_> = computed.map(|column| column.name.clone()).collect();
        for OutputColumn { name, origin, is_required } in columns {
            let added = match origin {
                ColumnSource::Computed(ty) => {
                    self.num_computed += 1;
                    self.add_members(Field::new(name, ty), self.num_computed - 1, false)
                }
                ColumnSource::Verbatim(column) => {
                    let path = column + VERBATIM;
                    let ty = Type::of_layout(self.table.copied_layout(&path)?);
                    let source = FieldSource {
                        column_idx: self.plan.stored.len(),
                        is_stored: true,
                        members: Vec::new(),
                    };
                    self.plan.stored.push((path, ty.clone()));
                    self.add_field(Field::new(name, ty), source)
                }
                ColumnSource::Stored { column, counter } => {
                    let idx = self.table.column_idx(&column)?;
                    let hinted = counter.map(|name| self.table.column_idx(&name)).transpose()?;
                    let counter = hinted.or_else(|| self.table.counter_of(idx));
                    // A counter that was redefined counts nothing any more.
                    let counter =
                        counter.filter(|&idx| !computed.contains(&self.table.columns()[idx].name));
                    // As in ROOT, a tree's list brings its counter along, in front of it.
                    if let Some(counter) = counter.filter(|_| self.plan.format == Format::TTree) {
                        let _ = self.add_stored(
                            counter,
                            self.table.columns()[counter].name.clone(),
                            None,
                        );
                    }
                    counters.extend(counter.map(|counter| (idx, counter)));
                    self.add_stored(idx, name, counter)
                }
            };
            match added {
                Err(problem) if is_required => {
                    return Err(Error::invalid(self.table.file_name(), problem));
                }
                Err(problem) => self.plan.losses.push(problem),
                Ok(()) => {}
            }
        }
        // In an RNTuple a counter may also follow its lists.
        for (lists, counter) in counters {
            if let (Some(&lists), Some(&counter)) =
                (self.field_idxs.get(&lists), self.field_idxs.get(&counter))
            {
                self.plan.fields[lists].counter_idx = Some(counter);
            }
        }
        Ok(())
    }

    fn add_stored(
        &mut self,
        idx: usize,
        name: String,
        counter: Option<usize>,
    ) -> std::result::Result<(), String> {
        if self.field_idxs.contains_key(&idx) {
            return Ok(());
        }
        let column = &self.table.columns()[idx];
        let unreadable = |why: &String| {
            format!("column \"{}\" ({}) cannot be read: {why}", column.name, column.type_name)
        };
        let ty = Type::of_layout(column.layout.as_ref().map_err(unreadable)?);
        if ty.holds_records() {
            self.try_reading(idx).map_err(|why| unreadable(&why))?;
        }
        let first_field = self.plan.fields.len();
        let field = Field {
            description: column.description.clone(),
            counter_idx: counter.and_then(|counter| self.field_idxs.get(&counter).copied()),
            ..Field::new(name, ty.clone())
        };
        let added = self.add_members(field, self.plan.stored.len(), true);
        if self.plan.fields.len() > first_field {
            self.field_idxs.insert(idx, first_field);
            self.plan.stored.push((column.path.clone(), ty));
        }
        added
    }

    /// Adds a column as one field, or in a tree as one for each member of its records.
    fn add_members(
        &mut self,
        whole: Field,
        column_idx: usize,
        is_stored: bool,
    ) -> std::result::Result<(), String> {
        let parts = match self.plan.format {
            Format::TTree => members(&whole.ty),
            Format::RNTuple => vec![(Vec::new(), whole.ty.clone())],
        };
        let mut problems = Vec::new();
        for (members, ty) in parts {
            let name =
                members.iter().fold(whole.name.clone(), |name, member| format!("{name}_{member}"));
            let source = FieldSource { column_idx, is_stored, members };
            problems.extend(self.add_field(Field { name, ty, ..whole.clone() }, source).err());
        }
        if problems.is_empty() { Ok(()) } else { Err(problems.join("; ")) }
    }

    /// Reads one entry of a column, since some classes prove unsupported only once an object is
    /// decoded.
    fn try_reading(&self, idx: usize) -> std::result::Result<(), String> {
        let reader = ArrayReader::new(Arc::clone(self.table), &[idx]);
        match reader.and_then(|mut reader| reader.read(0..1, 1, &|| true)) {
            Err(ScanError::Format { cause, .. }) if cause.kind == ErrorKind::Unsupported => {
                Err(cause.to_string())
            }
            _ => Ok(()),
        }
    }

    fn add_field(
        &mut self,
        mut field: Field,
        source: FieldSource,
    ) -> std::result::Result<(), String> {
        let Plan { format, fields, sources, notes, .. } = &mut self.plan;
        format.check_type(&field)?;
        let mut name = field.name.replace(|character| !format.allows_in_name(character), "_");
        while name.is_empty() || !self.taken.insert(name.clone()) {
            name.push('_');
        }
        if name != field.name {
            notes.push(format!("column \"{}\" is now \"{name}\"", field.name));
            field.name = name;
        }
        fields.push(field);
        sources.push(source);
        Ok(())
    }
}

/// Flattens the records in a type into their leaf members, each with its path of names. ROOT's
/// vectors count as leaves.
fn members(ty: &Type) -> Vec<(Vec<String>, Type)> {
    let wrapped = |items, wrap: &dyn Fn(Box<Type>) -> Type| {
        members(items).into_iter().map(|(names, ty)| (names, wrap(Box::new(ty)))).collect()
    };
    match ty {
        Type::List(items) => wrapped(items, &Type::List),
        Type::Regular(size, items) => wrapped(items, &|items| Type::Regular(*size, items)),
        Type::Record(record) if !record.fields.is_empty() && !ty.is_vector() => {
            let of_field = |(name, ty): &(String, Type)| {
                let name = name.clone();
                members(ty)
                    .into_iter()
                    .map(move |(names, ty)| ([vec![name.clone()], names].concat(), ty))
            };
            record.fields.iter().flat_map(of_field).collect()
        }
        _ => vec![(Vec::new(), ty.clone())],
    }
}
