//! Runs a program on one batch.

use skirret_column::{Buffer, DType, PartId, Selection, Values, max_items};
use smallvec::SmallVec;

use super::chain::Chain;
use super::memo::Memo;
use super::{Op, OutputId, Slot};
use crate::fault::Site;
use crate::{Fault, kernels};

/// The caller's side of a run: supplies one batch's parts, and takes the program's outputs.
pub trait Inputs {
    type Error;

    /// Counts the batch's entries.
    fn num_entries(&self) -> usize;
    /// Returns an error to stop the run. It is called before each step, since one huge entry can
    /// take seconds.
    fn check_cancelled(&self) -> Result<(), Self::Error>;
    /// Reads a part's numbers at `positions`, which are sorted.
    fn numbers(&mut self, part: PartId, positions: &Selection) -> Result<Values, Self::Error>;
    /// Reads a part's offsets for the whole batch.
    fn offsets(&mut self, part: PartId) -> Result<Values, Self::Error>;
    /// Advances a counter by `num_rows`, and returns its value from before.
    fn count(&mut self, counter: usize, num_rows: usize) -> u64;
    /// Makes a [`Call`](crate::Call) for some of the batch's entries. Returns the result's arrays,
    /// and then a mask of the entries for which no index was out of range.
    fn call(
        &mut self,
        number: usize,
        entries: &Selection,
        arrays: &[Values],
    ) -> Result<Vec<Values>, Self::Error>;
    /// Takes one output. Each is delivered once for a batch, in a fixed order.
    fn deliver(&mut self, output: Output) -> Result<(), Self::Error>;
}

/// The arrays of one output, for one batch.
pub struct Output<'a> {
    pub id: OutputId,
    /// How many of the batch's entries passed the filters.
    pub num_rows: usize,
    pub arrays: &'a [Values],
}

/// Why a batch was not finished. Some of its outputs may have been delivered.
#[derive(Debug)]
pub enum Stop<E> {
    Input(E),
    Fault(Fault),
    /// A list operation would make more items than [`max_items`] allows.
    TooManyItems,
}

/// What a step computes.
pub(super) enum Work {
    /// A single operation, and the type of its result.
    One(Op, DType),
    Chain(Chain),
}

/// One step of a program. `args` are the indices of earlier steps.
pub(crate) struct Step {
    pub(super) work: Work,
    pub(super) args: Vec<usize>,
    /// The steps whose results nothing needs after this one.
    pub(super) frees: Vec<usize>,
}

/// A compiled, straight-line program. It has no state, so threads may share it.
pub struct Program {
    pub(crate) steps: Vec<Step>,
    pub(crate) tables: Vec<Values>,
    pub(crate) sites: Vec<Site>,
    /// The name of each filter and result, for the messages of faults.
    pub(crate) consumers: Vec<String>,
}

impl Program {
    /// Lists the parts that the program reads.
    pub fn parts(&self) -> impl Iterator<Item = PartId> {
        self.steps.iter().filter_map(|step| match step.work {
            Work::One(Op::ReadNumbers(part) | Op::ReadOffsets(part), _) => Some(part),
            _ => None,
        })
    }

    /// Runs the program on one batch. Returns the length of the longest array that it read or
    /// computed.
    pub fn run<I: Inputs>(&self, inputs: &mut I) -> Result<usize, Stop<I::Error>> {
        let mut slots = Vec::<Slot>::with_capacity(self.steps.len());
        let mut longest = 0;
        let mut memo = Memo::default();
        for step in &self.steps {
            inputs.check_cancelled().map_err(Stop::Input)?;
            let args: SmallVec<[&Slot; 8]> = step.args.iter().map(|&arg| &slots[arg]).collect();
            let result = match step.work {
                Work::Chain(ref chain) => chain.run(&args),
                Work::One(Op::List(op), dtype) if Memo::is_for(op) => {
                    memo.result_of(op, &args, || self.run_one(Op::List(op), dtype, &args, inputs))?
                }
                Work::One(op, dtype) => self.run_one(op, dtype, &args, inputs)?,
            };
            drop(args);
            if !matches!(step.work, Work::One(Op::Table(_), _)) {
                longest = longest.max(result.len().unwrap_or(0));
            }
            slots.push(result);
            step.frees.iter().for_each(|&freed| slots[freed] = Slot::Empty);
        }
        Ok(longest)
    }

    fn run_one<I: Inputs>(
        &self,
        op: Op,
        dtype: DType,
        args: &[&Slot],
        inputs: &mut I,
    ) -> Result<Slot, Stop<I::Error>> {
        let arrays = || args[1..].iter().map(|arg| arg.values()).collect::<Vec<_>>();
        Ok(match op {
            Op::Entries => Slot::Identity(inputs.num_entries()),
            Op::Table(idx) => Slot::Values(self.tables[idx].clone()),
            Op::Ranks(counter) => {
                let num_rows = args[0].selection().len();
                let first = inputs.count(counter, num_rows);
                Slot::Values(Buffer::collect((0..num_rows).map(|row| first + row as u64)).into())
            }
            Op::ReadNumbers(part) => {
                Slot::Values(inputs.numbers(part, &args[0].selection()).map_err(Stop::Input)?)
            }
            Op::ReadOffsets(_) if args[0].len() == Some(0) => Slot::Values([0u32][..].into()),
            Op::ReadOffsets(part) => Slot::Values(inputs.offsets(part).map_err(Stop::Input)?),
            Op::Check(consumer_idx) => match self.first_fault(args[0], args[1], consumer_idx) {
                Some(fault) => return Err(Stop::Fault(fault)),
                None => Slot::Empty,
            },
            Op::Call(number) => Slot::Returned(
                inputs.call(number, &args[0].selection(), &arrays()).map_err(Stop::Input)?,
            ),
            Op::Output(id) => {
                let output = Output { id, num_rows: args[0].selection().len(), arrays: &arrays() };
                inputs.deliver(output).map_err(Stop::Input)?;
                Slot::Empty
            }
            op => {
                let limit = max_items(inputs.num_entries());
                kernels::compute(op, args, dtype, limit).ok_or(Stop::TooManyItems)?
            }
        })
    }

    fn first_fault(&self, faults: &Slot, entries: &Slot, consumer_idx: usize) -> Option<Fault> {
        let (idx, code) = kernels::first_fault(faults)?;
        Some(Fault {
            row: entries.selection().position(idx),
            site: self.sites[Site::idx_of(code)].clone(),
            consumer: self.consumers[consumer_idx].clone(),
        })
    }
}
