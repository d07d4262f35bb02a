//! The index of the cells of a sparse histogram.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::{Axis, Result, require};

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

    /// Returns the cell at `place`, if it has been filled.
    #[inline]
    pub(crate) fn get(&self, place: u128) -> Option<usize> {
        self.cells.get(&place).copied()
    }

    /// Returns the cell at `place`, and whether it had to be added.
    #[inline]
    pub(crate) fn get_or_add(&mut self, place: u128) -> (usize, bool) {
        let cell = *self.cells.entry(place).or_insert(self.places.len());
        let is_new = cell == self.places.len();
        if is_new {
            self.places.push(place);
        }
        (cell, is_new)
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
