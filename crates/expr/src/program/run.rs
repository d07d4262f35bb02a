//! Runs a program on one batch.

use skirret_column::{Buffer, DType, PartId, Selection, Values, max_items};
use smallvec::SmallVec;

use super::chain::Chain;
use super::memo::Memo;
use super::{Op, Slot};
use crate::fault::Site;
use crate::{Fault, kernels};

/// Supplies a batch's columns, as the flat arrays that their layouts name, and takes its outputs.
pub trait Inputs {
    type Error;

    fn num_entries(&self) -> usize;
    /// Asked between any two steps, since one huge entry can take seconds.
    fn check_cancelled(&self) -> Result<(), Self::Error>;
    /// The numbers at the `wanted` positions, which are sorted.
    fn numbers(&mut self, part: PartId, wanted: &Selection) -> Result<Values, Self::Error>;
    fn offsets(&mut self, part: PartId) -> Result<Values, Self::Error>;
    /// How many rows a counter has seen before the batch, in which it sees `num_rows` more.
    fn count(&mut self, counter: usize, num_rows: usize) -> u64;
    /// Makes a [`Call`](crate::Call) for these of the batch's entries. It gives the result's arrays,
    /// and then a mask of the entries for which no index was out of range.
    fn call(
        &mut self,
        number: usize,
        entries: &Selection,
        arrays: &[Values],
    ) -> Result<Vec<Values>, Self::Error>;
    /// Takes each output once, in a fixed order.
    fn deliver(&mut self, output: Output) -> Result<(), Self::Error>;
}

/// Outputs are numbered from zero, in the order in which they were asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OutputId(pub usize);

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

pub(super) enum Work {
    /// With the type of its result.
    One(Op, DType),
    Chain(Chain),
}

/// Work whose arguments are earlier steps.
pub(crate) struct Step {
    pub(super) work: Work,
    pub(super) args: Vec<usize>,
    /// The steps whose results nothing needs after this one.
    pub(super) frees: Vec<usize>,
}

pub struct Program {
    pub(crate) steps: Vec<Step>,
    pub(crate) tables: Vec<Values>,
    pub(crate) sites: Vec<Site>,
    /// What to call each filter and result in a message.
    pub(crate) consumers: Vec<String>,
}

impl Program {
    /// The parts that it reads.
    pub fn parts(&self) -> impl Iterator<Item = PartId> {
        self.steps.iter().filter_map(|step| match step.work {
            Work::One(Op::ReadNumbers(part) | Op::ReadOffsets(part), _) => Some(part),
            _ => None,
        })
    }

    /// Gives the length of the longest array that it took.
    pub fn run<I: Inputs>(&self, inputs: &mut I) -> Result<usize, Stop<I::Error>> {
        let (mut slots, mut longest) = (Vec::<Slot>::with_capacity(self.steps.len()), 0);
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
            step.frees.iter().for_each(|&freed| slots[freed] = Slot::Nothing);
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
                None => Slot::Nothing,
            },
            Op::Call(number) => Slot::Returned(
                inputs.call(number, &args[0].selection(), &arrays()).map_err(Stop::Input)?,
            ),
            Op::Output(id) => {
                let output = Output { id, num_rows: args[0].selection().len(), arrays: &arrays() };
                inputs.deliver(output).map_err(Stop::Input)?;
                Slot::Nothing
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
