//! The fuzz target for expressions: parses, compiles and runs any text on a small fixed batch.

use std::collections::HashMap;

use skirret_column::{DType, Layout, ListKind, PartId, Selection, Values};
use skirret_expr::{Compiler, Expression, Inputs, Output, Scope};

const ENTRIES: usize = 5;
/// Each column's name and type, and the part of its offsets if it holds lists.
const COLUMNS: [(&str, DType, Option<usize>); 7] = [
    ("x", DType::F32, None),
    ("i", DType::I32, None),
    ("u", DType::U64, None),
    ("b", DType::Bool, None),
    ("v", DType::F32, Some(0)),
    ("k", DType::I32, Some(0)),
    ("w", DType::F64, Some(1)),
];
const OFFSETS: [[u32; ENTRIES + 1]; 2] = [[0, 3, 3, 4, 6, 17], [0, 3, 3, 3, 5, 6]];
const NUMBERS: [f64; 7] = [2.0, 0.0, -1.5, 1.0, 40.0, 3.0, -7.0];

/// Compiles and runs `text` on a few entries, and returns the bytes of the result's arrays.
pub fn evaluate(text: &str) -> Result<Vec<Vec<u8>>, String> {
    let mut compiler = Compiler::new(false);
    let mut columns = HashMap::new();
    for (column_idx, (name, dtype, offsets)) in COLUMNS.into_iter().enumerate() {
        let numbers = Layout::Numbers { part: PartId(OFFSETS.len() + column_idx), dtype };
        let layout = offsets
            .into_iter()
            .fold(numbers, |items, part| Layout::list(PartId(part), ListKind::PLAIN, items));
        columns.insert(name, compiler.column(&layout, Scope::ALL, &|_| Scope::ALL));
    }
    let value = Expression::parse(text)
        .and_then(|expression| {
            compiler.expression(&expression, Scope::ALL, &|name| columns.get(name))
        })
        .map_err(|error| error.to_string())?;
    compiler.output_nested(&value, Scope::ALL, "it");

    let mut sample = Sample(Vec::new());
    compiler.finish().run(&mut sample).map_err(|stop| format!("{stop:?}"))?;
    Ok(sample.0)
}

/// The fixed batch, which also collects the bytes of the outputs.
struct Sample(Vec<Vec<u8>>);

impl Inputs for Sample {
    type Error = ();

    fn num_entries(&self) -> usize {
        ENTRIES
    }

    fn check_cancelled(&self) -> Result<(), ()> {
        Ok(())
    }

    fn numbers(&mut self, part: PartId, positions: &Selection) -> Result<Values, ()> {
        let (_, dtype, offsets) = COLUMNS[part.0 - OFFSETS.len()];
        let len = offsets.map_or(ENTRIES, |offsets| OFFSETS[offsets][ENTRIES] as usize);
        let numbers: Vec<f64> = NUMBERS.into_iter().cycle().skip(part.0).take(len).collect();
        Ok(positions.gather(&Values::from(&numbers[..]).cast(dtype)))
    }

    fn count(&mut self, _: usize, _: usize) -> u64 {
        0
    }

    fn call(&mut self, _: usize, _: &Selection, _: &[Values]) -> Result<Vec<Values>, ()> {
        Err(())
    }

    fn deliver(&mut self, output: Output) -> Result<(), ()> {
        self.0.extend(output.arrays.iter().map(|array| array.bytes().to_vec()));
        Ok(())
    }

    fn offsets(&mut self, part: PartId) -> Result<Values, ()> {
        Ok(OFFSETS[part.0][..].into())
    }
}
