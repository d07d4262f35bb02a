//! An expression as a function of points and parameters, such as the formula of a `TF1`.

use std::convert::Infallible;
use std::ops::Range;

use skirret_column::{Buffer, DType, Layout, PartId, Selection, Type, Values};

use crate::{Compiler, Error, Expression, Inputs, Output, Program, Scope, Stop};

/// How many points are computed at a time, so that their arrays stay in cache.
const BATCH_LEN: usize = 4096;

/// A compiled expression from doubles to a double.
pub struct Function {
    text: String,
    program: Program,
    num_arguments: usize,
}

impl Function {
    /// Compiles `text`. `names` are its arguments, in the order in which [`Self::values`] takes
    /// them.
    pub fn compile(text: &str, names: &[String]) -> Result<Self, Error> {
        let expression = Expression::parse(text)?;
        let mut compiler = Compiler::new(false);
        let read = |idx| {
            let layout = Layout::Numbers { part: PartId(idx), dtype: DType::F64 };
            compiler.column(&layout, Scope::ALL, &|_| Scope::ALL)
        };
        let arguments: Vec<_> = (0..names.len()).map(read).collect();
        let named =
            |name: &str| Some(&arguments[names.iter().position(|argument| argument == name)?]);
        let result = compiler.expression(&expression, Scope::ALL, &named)?;
        let result = compiler
            .converted_value(&result, &Type::Number(DType::F64))
            .map_err(|message| expression.error(message))?;
        compiler.output_nested(&result, Scope::ALL, "a function");
        Ok(Self { text: text.into(), program: compiler.finish(), num_arguments: names.len() })
    }

    /// Evaluates the function at `len` points. Each argument has `len` numbers, or one for all
    /// points.
    pub fn values(&self, arguments: &[&[f64]], len: usize) -> Result<Vec<f64>, Error> {
        let fits = |argument: &&[f64]| [1, len].contains(&argument.len());
        if arguments.len() != self.num_arguments || !arguments.iter().all(fits) {
            return Err(Error::about(&self.text, "the arguments do not suit the function"));
        }
        let mut batch = Batch { arguments, points: 0..0, results: Vec::with_capacity(len) };
        for start in (0..len).step_by(BATCH_LEN) {
            batch.points = start..len.min(start + BATCH_LEN);
            self.program.run(&mut batch).map_err(|stop| match stop {
                Stop::Fault(fault) => Error::about(&self.text, fault),
                Stop::TooManyItems => Error::about(&self.text, "its lists are too long"),
            })?;
        }
        Ok(batch.results)
    }
}

/// Gives the program the arguments at some of the points, and collects its results.
struct Batch<'a> {
    arguments: &'a [&'a [f64]],
    points: Range<usize>,
    results: Vec<f64>,
}

impl Inputs for Batch<'_> {
    type Error = Infallible;

    fn num_entries(&self) -> usize {
        self.points.len()
    }

    fn check_cancelled(&self) -> Result<(), Infallible> {
        Ok(())
    }

    fn numbers(&mut self, part: PartId, positions: &Selection) -> Result<Values, Infallible> {
        Ok(match self.arguments[part.0] {
            &[shared] => Buffer::filled(positions.len(), shared).into(),
            numbers => positions.gather(&numbers[self.points.clone()].into()),
        })
    }

    fn offsets(&mut self, _: PartId) -> Result<Values, Infallible> {
        unreachable!("no argument is a list")
    }

    fn count(&mut self, _: usize, _: usize) -> u64 {
        unreachable!("only a frame has ranges")
    }

    fn call(&mut self, _: usize, _: &Selection, _: &[Values]) -> Result<Vec<Values>, Infallible> {
        unreachable!("only a frame calls users' code")
    }

    fn deliver(&mut self, output: Output) -> Result<(), Infallible> {
        self.results.extend(output.arrays[0].as_slice::<f64>());
        Ok(())
    }
}
