//! Computes the major and the minor key of an index for the rows of a source.

use std::collections::HashMap;
use std::ops::Range;

use skirret_column::{DType, Layout, PartId, Selection, Type, Values};
use skirret_expr::{Compiler, Expression, Inputs, Output, Program, Scope, Stop};
use skirret_scan::{Error, Reader, Result, Source};

use super::misuse;
use crate::tree_formula::{self, NumberColumns};

const BATCH_ROWS: u64 = 16 << 10;

pub(super) type Key = [i64; 2];

/// A program that computes an index's two keys.
pub(super) struct Keys {
    program: Program,
    /// The source's columns that it reads.
    pub columns: Vec<String>,
}

impl Keys {
    /// Compiles the formulas. Each is a column of numbers, or arithmetic on such columns.
    pub(super) fn new(formulas: &[String; 2], source: &dyn Source) -> Result<Self> {
        let mut compiler = Compiler::new(false);
        let is_number = |name: &str| matches!(source.layout_of(name), Ok(Layout::Numbers { .. }));
        let mut keys = Vec::new();
        let mut names = Vec::new();
        let mut scope = Scope::ALL;
        for formula in formulas.each_ref().map(|formula| formula.trim()) {
            let unfit = || {
                let problem = "a key must be one of the table's columns of single numbers, or arithmetic on those";
                misuse(source, formula, problem)
            };
            // A formula computes in doubles, which would round a large event number.
            let text = match is_number(formula) {
                true => Some(formula.into()),
                false => tree_formula::as_expression(formula, &NumberColumns(source)),
            };
            let expression = text.and_then(|text| Expression::parse(&text).ok());
            let expression = expression.ok_or_else(unfit)?;
            let mut columns = HashMap::new();
            for (name, _) in expression.names() {
                names.push(name.to_owned());
                let mut read = |layout| compiler.column(&layout, Scope::ALL, &|_| Scope::ALL);
                columns.insert(name, read(source.layout_of(name)?));
                if let Some(validity) = source.validity_of(name)? {
                    let masks = read(validity.masks);
                    let is_valid = compiler.has_bit(&masks, validity.bit);
                    scope = compiler.filter(&is_valid, scope).expect("it is a truth value");
                }
            }
            let key = compiler.expression(&expression, Scope::ALL, &|name| columns.get(name));
            let key =
                compiler.converted_value(&key.map_err(|_| unfit())?, &Type::Number(DType::I64));
            keys.push(key.map_err(|_| unfit())?);
        }
        let positions = compiler.entries_value(scope);
        compiler.output_flat(&[&keys[0], &keys[1], &positions], scope, "an index");
        Ok(Self { program: compiler.finish(), columns: names })
    }

    /// Appends the key of each of the `rows` that has one, with that row plus `shift`.
    pub(super) fn read(
        &self,
        reader: &mut dyn Reader,
        rows: Range<u64>,
        shift: u64,
        keyed: &mut Vec<(Key, u64)>,
    ) -> Result<()> {
        reader.expect_until(rows.end);
        let mut next = rows.start;
        while next < rows.end {
            let len = reader.start_batch(next..rows.end.min(next + BATCH_ROWS));
            let mut batch = Batch { reader, len, first_row: next.wrapping_add(shift), keyed };
            match self.program.run(&mut batch) {
                Ok(_) => next += len as u64,
                Err(Stop::Input(cause)) => return Err(cause),
                Err(_) => unreachable!("arithmetic on doubles has no faults and no lists"),
            }
        }
        Ok(())
    }
}

/// Connects the program of [`Keys`] to a reader, for one batch.
struct Batch<'a> {
    reader: &'a mut dyn Reader,
    len: usize,
    first_row: u64,
    keyed: &'a mut Vec<(Key, u64)>,
}

impl Inputs for Batch<'_> {
    type Error = Error;

    fn num_entries(&self) -> usize {
        self.len
    }

    fn check_cancelled(&self) -> Result<()> {
        Ok(())
    }

    fn numbers(&mut self, part: PartId, selection: &Selection) -> Result<Values> {
        self.reader.numbers(part, selection)
    }

    fn offsets(&mut self, part: PartId) -> Result<Values> {
        self.reader.offsets(part)
    }

    fn count(&mut self, _: usize, _: usize) -> u64 {
        unreachable!("a key has no Range")
    }

    fn call(&mut self, _: usize, _: &Selection, _: &[Values]) -> Result<Vec<Values>> {
        unreachable!("a key has none of users' code")
    }

    fn deliver(&mut self, Output { arrays, .. }: Output) -> Result<()> {
        let keys = arrays[0].as_slice().iter().zip(arrays[1].as_slice());
        let rows = arrays[2].as_slice::<u32>().iter().map(|&row| self.first_row + u64::from(row));
        self.keyed.extend(keys.map(|(&major, &minor)| [major, minor]).zip(rows));
        Ok(())
    }
}
