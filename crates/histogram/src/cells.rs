//! The numbering of cells, in dense and in sparse histograms.

use std::ops::RangeInclusive;

use smallvec::SmallVec;

use crate::{Axis, Histogram};

/// A bin of each axis.
pub type Bins = SmallVec<[usize; 4]>;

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
            Some(sparse) => sparse.get(self.place_of(bins)),
        }
    }

    /// Like [`Self::cell_of`], but adds the cell to a sparse histogram that lacks it.
    #[inline]
    pub fn cell_for(&mut self, bins: &[usize]) -> usize {
        self.cell_of(bins).unwrap_or_else(|| self.cell_at(self.place_of(bins)))
    }

    /// Returns the cell at one of a sparse histogram's [places](crate::Sparse::places), and adds it
    /// if need be.
    pub fn cell_at(&mut self, place: u128) -> usize {
        let sparse = self.sparse.as_mut().expect("only a sparse histogram has places");
        let (cell, is_new) = sparse.get_or_add(place);
        if is_new {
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
            Some(sparse) => drop(pairs.rev().fold(sparse.places()[cell], |rest, (bin, size)| {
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
