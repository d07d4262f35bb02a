//! Fuses element-wise instructions into chains, which run on one tile of their arrays at a time.
//!
//! It is fast because the intermediate results stay in the first-level cache. It is right because
//! each element depends only on the same element of the inputs, or on a gather from a whole array.

use std::mem;

use bytemuck::cast_slice;
use skirret_column::{Buffer, DType, Values, gather_into};
use smallvec::SmallVec;

use super::{Constant, Op, Reg, Slot};
use crate::kernels;

const TILE_LEN: usize = 1024;
const WIDEST: usize = size_of::<f64>();

/// Element-wise instructions and gathers whose intermediate results nothing else needs.
pub(super) struct Chain {
    /// The instructions in order. The last computes the chain's result.
    links: Vec<Link>,
    /// For each input, whether a gather needs all of it. The others are read tile by tile.
    is_whole: Vec<bool>,
    num_temporaries: usize,
}

/// One instruction of a chain.
pub(super) struct Link {
    op: Op,
    /// The types of the first argument and of the result.
    from: DType,
    to: DType,
    args: SmallVec<[Source; 3]>,
    /// The index of the temporary that takes the result.
    temporary: usize,
}

/// Where a link reads an argument.
#[derive(Clone, Copy)]
enum Source {
    Input(usize),
    Temporary { idx: usize, width: usize },
}

impl Link {
    pub(super) fn new(op: Op, from: DType, to: DType) -> Self {
        Self { op, from, to, args: SmallVec::new(), temporary: 0 }
    }
}

impl Chain {
    /// Builds a chain from each link's result register and arguments, and returns its inputs too. A
    /// temporary is reused once its last reader has run.
    pub(super) fn new(instructions: Vec<(Reg, &[Reg], Link)>) -> (Self, Vec<Reg>) {
        let mut pending_reads: Vec<Reg> =
            instructions.iter().flat_map(|(_, args, _)| *args).rev().copied().collect();
        let mut links = Vec::new();
        let mut inputs = Vec::new();
        // The register that each temporary holds, and its width.
        let mut held: Vec<(Reg, usize)> = Vec::new();
        for (reg, args, mut link) in instructions {
            let free = held.iter().position(|(old, _)| !pending_reads.contains(old));
            for (arg_idx, &arg) in args.iter().enumerate() {
                let input = (arg, link.op == Op::Gather && arg_idx == 0);
                link.args.push(match held.iter().position(|&(held, _)| held == arg) {
                    Some(idx) => Source::Temporary { idx, width: held[idx].1 },
                    None => Source::Input(
                        inputs.iter().position(|&other| other == input).unwrap_or_else(|| {
                            inputs.push(input);
                            inputs.len() - 1
                        }),
                    ),
                });
                pending_reads.pop();
            }
            link.temporary = free.unwrap_or(held.len());
            match free {
                Some(idx) => held[idx] = (reg, link.to.width()),
                None => held.push((reg, link.to.width())),
            }
            links.push(link);
        }
        let (inputs, is_whole) = inputs.into_iter().unzip();
        (Self { links, is_whole, num_temporaries: held.len() }, inputs)
    }

    pub(super) fn run(&self, args: &[&Slot]) -> Slot {
        let (last, others) = self.links.split_last().expect("it has a link");
        let tiled = args.iter().zip(&self.is_whole).filter(|(_, is_whole)| !**is_whole);
        let array_len = tiled.filter_map(|(arg, _)| arg.len()).next();
        let len = array_len.unwrap_or(1);
        let array = |(arg, &is_whole): (&&Slot, &bool)| match is_whole {
            true => arg.values(),
            false => arg.values_of_len(len.min(TILE_LEN)),
        };
        let arrays: SmallVec<[Values; 8]> = args.iter().zip(&self.is_whole).map(array).collect();
        let inputs: SmallVec<[Input; 8]> = (arrays.iter().zip(args))
            .map(|(array, arg)| {
                let width = array.dtype().width();
                Input { bytes: array.bytes(), width, stride: arg.len().map_or(0, |_| width) }
            })
            .collect();
        let mut scratch = Buffer::<u8>::scratch(self.num_temporaries * TILE_LEN * WIDEST);
        let mut temporaries: SmallVec<[&mut [u8]; 8]> =
            scratch.chunks_mut(TILE_LEN * WIDEST).collect();
        let inputs = &inputs[..];
        let temporaries = &mut temporaries[..];

        let mut result = Buffer::<u8>::scratch(len * last.to.width());
        for (tile_idx, out) in result.chunks_mut(TILE_LEN * last.to.width()).enumerate() {
            let tile =
                Tile { start: tile_idx * TILE_LEN, len: out.len() / last.to.width(), inputs };
            for link in others {
                let target = mem::take(&mut temporaries[link.temporary]);
                tile.compute(link, temporaries, &mut target[..tile.len * link.to.width()]);
                temporaries[link.temporary] = target;
            }
            tile.compute(last, temporaries, out);
        }
        match array_len {
            Some(_) => Slot::Values(Values::new(last.to, result)),
            // All inputs are constants. That happens to a mask of faults in a batch without any.
            None => Slot::Constant(Constant::from_bytes(last.to, &result)),
        }
    }
}

/// An input array of a running chain.
struct Input<'a> {
    bytes: &'a [u8],
    width: usize,
    /// The bytes from one element to the next. Zero for a constant, whose one tile serves for all.
    stride: usize,
}

/// The elements that a chain is computing: at most [`TILE_LEN`], from `start` on.
struct Tile<'a> {
    start: usize,
    len: usize,
    inputs: &'a [Input<'a>],
}

impl Tile<'_> {
    #[inline(always)]
    fn bytes<'a>(&'a self, source: Source, temporaries: &'a [&mut [u8]]) -> &'a [u8] {
        match source {
            Source::Temporary { idx, width } => &temporaries[idx][..self.len * width],
            Source::Input(idx) => {
                let Input { bytes, width, stride } = self.inputs[idx];
                &bytes[self.start * stride..][..self.len * width]
            }
        }
    }

    fn compute(&self, link: &Link, temporaries: &[&mut [u8]], out: &mut [u8]) {
        match (link.op, &link.args[..]) {
            (Op::Elementwise(op), sources) => {
                let mut args: [&[u8]; 3] = [&[]; 3];
                for (arg, &source) in args.iter_mut().zip(sources) {
                    *arg = self.bytes(source, temporaries);
                }
                kernels::elementwise(op, link.from, &args[..sources.len()], link.to, out);
            }
            (_, &[Source::Input(values), positions]) => {
                let positions = cast_slice(self.bytes(positions, temporaries));
                gather_into(link.to, self.inputs[values].bytes, positions, out);
            }
            _ => unreachable!("a gather picks from an input"),
        }
    }
}
