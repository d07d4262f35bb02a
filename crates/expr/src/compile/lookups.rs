//! Look-ups in tables that come as data: the bins of a histogram, and luminosity masks.

use skirret_column::{DType, Values};

use super::compiler::Compiler;
use super::scope::Scope;
use super::term::{Term, Typed};
use super::value::Value;
use crate::Flattened;
use crate::program::{Op, Reg};

impl Compiler {
    /// Looks up the element of `contents` in whose cell the columns' values lie. Each axis is its
    /// ascending edges and a column, and has a flow bin at either end. The last axis runs fastest.
    pub fn bin_content(
        &mut self,
        axes: &[(&Values, &Value)],
        contents: &Values,
        scope: Scope,
    ) -> Typed<Value> {
        let num_cells =
            axes.iter().fold(1, |count, (edges, _)| (edges.len() + 1).saturating_mul(count));
        if contents.len() != num_cells {
            return Err(format!("a look-up has {} contents for {num_cells} bins", contents.len()));
        }
        let columns: Vec<_> = axes.iter().map(|(_, column)| *column).collect();
        self.for_each_number(&columns, scope, &|this, numbers| {
            let mut cell = this.asm.number(0, DType::U32);
            for (&(edges, _), &number) in axes.iter().zip(numbers) {
                let stride = this.asm.number(edges.len() as i64 + 1, DType::U32);
                let bin = this.search(edges, number);
                cell = this.formula_on(
                    "cell * stride + bin",
                    &[("cell", cell), ("stride", stride), ("bin", bin)],
                );
            }
            let table = this.asm.table(contents.clone());
            this.asm.emit(Op::Pick, &[table, cell], contents.dtype())
        })
    }

    /// Tests whether a run and a luminosity block are in a mask. They form the upper and the lower
    /// half of a 64-bit key, which is in the mask if an odd number of the ascending `bounds` are
    /// not above it.
    pub fn is_in_mask(
        &mut self,
        bounds: &Values,
        run_and_block: &[&Value],
        scope: Scope,
    ) -> Typed<Value> {
        self.for_each_number(run_and_block, scope, &|this, numbers| {
            let halves = [("run", numbers[0]), ("block", numbers[1])];
            let key = this.formula_on("size_t(run) << 32 | unsigned(block)", &halves);
            let count = this.search(bounds, key);
            let is_in = "count % 2 == 1 && (size_t(run) | size_t(block)) >> 32 == 0";
            this.formula_on(is_in, &[("count", count), halves[0], halves[1]])
        })
    }

    /// Applies `find` to the numbers of the columns, item by item if they hold lists.
    fn for_each_number(
        &mut self,
        columns: &[&Value],
        scope: Scope,
        find: &dyn Fn(&mut Self, &[Reg]) -> Reg,
    ) -> Typed<Value> {
        self.start(scope, "a look-up");
        if let Some(other) =
            columns.iter().map(|column| self.type_of(column)).find(|ty| !ty.holds_numbers())
        {
            return Err(format!("a look-up needs numbers, not {other}"));
        }
        let terms: Vec<Term> = columns.iter().map(|column| self.narrowed(column)).collect();
        let results = self.map(&terms, &mut |this, numbers| {
            let arrays = this.arrays(numbers);
            find(this, &arrays)
        });
        Ok(self.finished(results))
    }

    /// Counts the `bounds` that are not above each number.
    fn search(&mut self, bounds: &Values, numbers: Reg) -> Reg {
        let table = self.asm.table(bounds.clone());
        let numbers = self.asm.cast(numbers, bounds.dtype());
        self.asm.emit(Op::Search, &[table, numbers], DType::U32)
    }
}
