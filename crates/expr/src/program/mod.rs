//! Straight-line programs over flat arrays.

mod assembler;
mod chain;
mod instruction;
mod memo;
mod rewrites;
mod run;
mod schedule;
mod slot;

pub(crate) use assembler::Assembler;
pub use instruction::OutputId;
pub(crate) use instruction::{
    Arithmetic, Comparison, Constant, Elementwise, FaultOp, ListOp, Op, Reg,
};
pub use run::{Inputs, Output, Program, Stop};
pub(crate) use slot::Slot;
