//! The numbering of cells, in dense and in sparse histograms.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::{Axis, Histogram, Result, require};

/// A bin of each axis.
pub type Bins = SmallVec<[usize; 4]>;

/// The index of the cells that a sparse histogram has, in the order in which they were first
/// filled.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Vec<u128>", into = "Vec<u128>")]
pub struct Sparse {
    /// Each cell's place: its number among all possible cells, with the last axis running fastest.
    places: Vec<u128>,
    cells: HashMap<u128, usize>,
}

impl Sparse {
    /// Checks that there is an axis, and that every possible cell has a place below 2¹²⁸.
    pub fn check(axes: &[Axis]) -> Result<()> {
        axes.iter().try_for_each(Axis::validate_sizes)?;
        let count = axes.iter().map(|axis| axis.size() as u128).try_fold(1, u128::checked_mul);
        require!(matches!(count, Some(2..)), "a histogram needs an axis, and under 2^128 bins");
        Ok(())
    }

    pub(crate) fn validated_len(&self, axes: &[Axis]) -> Result<usize> {
        Self::check(axes).map(|()| self.places.len())
    }

    /// Returns each cell's number among all possible cells, with the last axis running fastest.
    pub fn places(&self) -> &[u128] {
        &self.places
    }
}

impl From<Vec<u128>> for Sparse {
    fn from(places: Vec<u128>) -> Self {
        Self { cells: places.iter().copied().zip(0..).collect(), places }
    }
}

impl From<Sparse> for Vec<u128> {
    fn from(sparse: Sparse) -> Self {
        sparse.places
    }
}

impl Histogram {
    /// Counts the stored cells: all with the flows, or in a sparse histogram the filled ones.
    pub fn num_cells(&self) -> usize {
        self.weights.len()
    }

    /// Returns the cell of a bin on each axis. None if the histogram is sparse, and lacks it.
    #[inline]
    pub fn cell_of(&self, bins: &[usize]) -> Option<usize> {
        match &self.sparse {
            None => {
                let from_last = self.axes.iter().zip(bins).rev();
                Some(from_last.fold(0, |cell, (axis, bin)| cell * axis.size() + bin))
            }
            Some(sparse) => sparse.cells.get(&self.place_of(bins)).copied(),
        }
    }

    /// Like [`Self::cell_of`], but adds the cell to a sparse histogram that lacks it.
    #[inline]
    pub fn cell_for(&mut self, bins: &[usize]) -> usize {
        self.cell_of(bins).unwrap_or_else(|| self.cell_at(self.place_of(bins)))
    }

    /// Returns the cell at one of a sparse histogram's [places](Sparse::places), and adds it if
    /// need be.
    pub fn cell_at(&mut self, place: u128) -> usize {
        let sparse = self.sparse.as_mut().expect("only a sparse histogram has places");
        let cell = *sparse.cells.entry(place).or_insert(sparse.places.len());
        if cell == sparse.places.len() {
            sparse.places.push(place);
            self.arrays_mut().for_each(|array| array.push(0.0));
        }
        cell
    }

    fn place_of(&self, bins: &[usize]) -> u128 {
        let pairs = self.axes.iter().zip(bins);
        pairs.fold(0, |place, (axis, &bin)| place * axis.size() as u128 + bin as u128)
    }

    /// Returns a cell's bin on each axis: the inverse of [`Self::cell_of`].
    pub fn bins_of(&self, cell: usize) -> Bins {
        let mut bins = Bins::from_elem(0, self.axes.len());
        let pairs = bins.iter_mut().zip(self.axes.iter().map(Axis::size));
        match &self.sparse {
            None => drop(pairs.fold(cell, |rest, (bin, size)| {
                *bin = rest % size;
                rest / size
            })),
            Some(sparse) => drop(pairs.rev().fold(sparse.places[cell], |rest, (bin, size)| {
                *bin = (rest % size as u128) as usize;
                rest / size as u128
            })),
        }
        bins
    }

    /// Calls `visit` with the cells whose bins lie in these ranges, in the order of the cells.
    pub fn visit_cells(
        &self,
        ranges: &[RangeInclusive<usize>],
        mut visit: impl FnMut(usize, &[usize]),
    ) {
        if self.sparse.is_some() {
            for cell in 0..self.num_cells() {
                let bins = self.bins_of(cell);
                if ranges.iter().zip(&bins).all(|(range, bin)| range.contains(bin)) {
                    visit(cell, &bins);
                }
            }
            return;
        }
        let size = |idx: usize| self.axes.get(idx).map_or(1, Axis::size);
        let along = |idx: usize| match ranges.get(idx) {
            Some(range) => *range.start()..range.end().saturating_add(1).min(size(idx)),
            None => 0..1,
        };
        for z in along(2) {
            for y in along(1) {
                let row = (z * size(1) + y) * size(0);
                along(0).for_each(|x| visit(row + x, &[x, y, z][..self.axes.len()]));
            }
        }
    }

    /// Returns the [shown](Axis::shown) bins of each axis.
    pub fn shown(&self) -> Vec<RangeInclusive<usize>> {
        self.axes.iter().map(Axis::shown).collect()
    }

    /// Returns all the bins of each axis, with the flows.
    pub(crate) fn all_bins(&self) -> Vec<RangeInclusive<usize>> {
        self.axes.iter().map(|axis| 0..=axis.bins + 1).collect()
    }
}
