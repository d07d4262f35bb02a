//! Moves the sums of cells to other bins: to rebin, to slice and to project.

use std::ops::RangeInclusive;

use crate::{Axis, Bins, Histogram, Precision, Result, require};

/// Maps the bins of one axis to those of another histogram.
pub(crate) struct BinMap {
    /// The other histogram's axis. None if this one is summed over.
    to_axis: Option<usize>,
    /// The new bin for each old one, flows too. None leaves it out.
    bins: Vec<Option<usize>>,
}

impl BinMap {
    pub(crate) fn new(
        to_axis: usize,
        from: &Axis,
        new_bin: impl FnMut(usize) -> Option<usize>,
    ) -> Self {
        Self { to_axis: Some(to_axis), bins: (0..from.size()).map(new_bin).collect() }
    }

    /// Maps each bin to the one of `to` that holds its centre, and each flow to the same flow.
    pub(crate) fn by_centres(to_axis: usize, from: &Axis, to: &Axis) -> Self {
        Self::new(to_axis, from, |bin| match bin {
            0 => Some(0),
            _ if bin > from.bins => Some(to.bins + 1),
            _ => Some(to.bin_of(from.centre(bin as i64))),
        })
    }

    pub(crate) fn without_flows(mut self) -> Self {
        for flow in [0, self.bins.len() - 1] {
            self.bins[flow] = None;
        }
        self
    }

    fn within(mut self, range: &RangeInclusive<usize>) -> Self {
        let outside = self.bins.iter_mut().enumerate().filter(|(bin, _)| !range.contains(bin));
        outside.for_each(|(_, target)| *target = None);
        self
    }
}

impl Histogram {
    /// Adds a cell of `other`, with its weights times `factor`, to `cell`.
    #[inline]
    pub(crate) fn add_cell(&mut self, cell: usize, other: &Self, other_cell: usize, factor: f64) {
        // A profile is subtracted by changing the sign of its values, and not of its weights.
        let scale = if self.profile.is_some() { factor.abs() } else { factor };
        self.weights[cell] =
            self.precision.add(self.weights[cell], scale * other.weights[other_cell]);
        if let Some(squares) = &mut self.squares {
            squares[cell] += factor * factor * other.squares_or_weights()[other_cell];
        }
        if let (Some(profile), Some(other)) = (&mut self.profile, &other.profile) {
            profile.sums[cell] += factor * other.sums[other_cell];
            profile.squares[cell] += scale * other.squares[other_cell];
        }
    }

    /// Calls `add` for each non-empty cell of `from`, with `self`, the cell that it maps to, the
    /// cell itself and its bins.
    fn map_cells(
        &mut self,
        from: &Self,
        bin_maps: &[BinMap],
        mut add: impl FnMut(&mut Self, usize, usize, &[usize]),
    ) {
        let mut targets = Bins::from_elem(0, self.axes.len());
        from.visit_cells(&from.all_bins(), |other_cell, bins| {
            if from.sparse.is_none() && from.is_empty_cell(other_cell) {
                return;
            }
            for (bin_map, &bin) in bin_maps.iter().zip(bins) {
                let Some(target) = bin_map.bins[bin] else { return };
                bin_map.to_axis.into_iter().for_each(|idx| targets[idx] = target);
            }
            let cell = self.cell_for(&targets);
            add(self, cell, other_cell, bins);
        });
    }

    /// Adds the cells of `from`, through a map for each of its axes.
    pub(crate) fn add_mapped(&mut self, from: &Self, bin_maps: &[BinMap]) {
        self.map_cells(from, bin_maps, |to, cell, other_cell, _| {
            to.add_cell(cell, from, other_cell, 1.0)
        });
    }

    pub(crate) fn map_by_centres(&self, axis_idx: usize, to: &Axis) -> BinMap {
        BinMap::by_centres(axis_idx, &self.axes[axis_idx], to)
    }

    /// Replaces one axis. The entries and the statistics stay.
    pub(crate) fn move_bins(&mut self, axis_idx: usize, axis: Axis, bin_map: BinMap) -> Result<()> {
        let mut axes = self.axes.clone();
        let unmoved = axes.iter().enumerate().map(|(idx, axis)| BinMap::new(idx, axis, Some));
        let mut bin_maps: Vec<BinMap> = unmoved.collect();
        bin_maps[axis_idx] = bin_map;
        axes[axis_idx] = axis;
        self.move_to(axes, &bin_maps)
    }

    /// Replaces all axes. As in ROOT, sums are rounded to the precision only once they are
    /// complete.
    pub(crate) fn move_to(&mut self, axes: Vec<Axis>, bin_maps: &[BinMap]) -> Result<()> {
        let mut moved = Self { precision: Precision::Double, ..self.empty_on(axes)? };
        moved.add_mapped(self, bin_maps);
        moved.weights.iter_mut().for_each(|sum| *sum = self.precision.round(*sum));
        *self = Self {
            precision: self.precision,
            entries: self.entries,
            kept_statistics: std::mem::take(&mut self.kept_statistics),
            buffer: self.buffer.take(),
            ..moved
        };
        Ok(())
    }

    /// Moves each bin to the one of `axes` that holds its centre.
    pub fn rebin(&mut self, axes: Vec<Axis>) -> Result<()> {
        require!(axes.len() == self.axes.len(), "it has {} axes", self.axes.len());
        let bin_maps = axes.iter().enumerate().map(|(idx, axis)| self.map_by_centres(idx, axis));
        let bin_maps: Vec<BinMap> = bin_maps.collect();
        self.move_to(axes, &bin_maps)
    }

    /// Takes the bins of other axes, as ROOT's `SetBins`. The arrays are only cut or padded.
    pub fn reshape(&mut self, axes: Vec<Axis>) -> Result<()> {
        require!(
            axes.len() == self.axes.len() && self.sparse.is_none(),
            "it has {} axes",
            self.axes.len()
        );
        let num_cells = Self::count_cells(&axes)?;
        for (axis, new) in self.axes.iter_mut().zip(axes) {
            let labels = std::mem::take(&mut axis.labels);
            *axis = axis.with_bins_of(new);
            labels
                .iter()
                .filter(|&(bin, _)| bin <= axis.bins)
                .for_each(|(bin, label)| axis.labels.set(bin, label));
        }
        self.arrays_mut().for_each(|array| array.resize(num_cells, 0.0));
        Ok(())
    }

    /// Keeps only these bins of each axis. The others go to its flows.
    pub fn crop(&mut self, ranges: &[RangeInclusive<usize>]) -> Result<()> {
        self.rebin(self.axes.iter().zip(ranges).map(|(axis, bins)| axis.cropped(bins)).collect())
    }

    /// Returns the new axes and the bin maps of a projection of the cells in `ranges` onto the axes
    /// `kept`.
    fn plan_projection(
        &self,
        kept: &[usize],
        ranges: &[RangeInclusive<usize>],
        crops: bool,
    ) -> Result<(Vec<Axis>, Vec<BinMap>)> {
        let count = self.axes.len();
        require!(ranges.len() == count, "it has {count} axes");
        for (place, idx) in kept.iter().enumerate() {
            require!(*idx < count, "it has the axes 0 to {}, and no axis {idx}", count - 1);
            require!(!kept[..place].contains(idx), "axis {idx} is given twice");
        }
        let new_axis = |&idx: &usize| {
            let bins = if crops { ranges[idx].clone() } else { 0..=usize::MAX };
            self.axes[idx].cropped(&bins)
        };
        let axes: Vec<Axis> = kept.iter().map(new_axis).collect();
        let bin_map = |(idx, (axis, range)): (usize, (&Axis, _))| {
            let bin_map = match kept.iter().position(|&kept_idx| kept_idx == idx) {
                Some(place) => BinMap::by_centres(place, axis, &axes[place]),
                None => BinMap { to_axis: None, ..BinMap::new(0, axis, Some) },
            };
            bin_map.within(range)
        };
        let bin_maps = self.axes.iter().zip(ranges).enumerate().map(bin_map).collect();
        Ok((axes, bin_maps))
    }

    /// Sums the cells in `ranges` over all axes but `kept`. With `crops`, the kept axes are cut to
    /// their ranges. The result holds doubles, and has neither entries nor statistics.
    pub fn project(
        &self,
        kept: &[usize],
        ranges: &[RangeInclusive<usize>],
        crops: bool,
        is_sparse: bool,
    ) -> Result<Self> {
        let (axes, bin_maps) = self.plan_projection(kept, ranges, crops)?;
        let mut projection = match is_sparse {
            true => Self::new_sparse(axes)?,
            false => Self::new(axes, self.profile.as_ref().map(|profile| profile.limits))?,
        };
        projection.squares = self.squares.as_ref().map(|_| projection.weights.clone());
        projection.add_mapped(self, &bin_maps);
        Ok(projection)
    }

    /// Like [`Self::project`], to a profile of the bin centres of the axis `averaged`.
    pub fn project_to_profile(
        &self,
        kept: &[usize],
        averaged: usize,
        ranges: &[RangeInclusive<usize>],
        crops: bool,
    ) -> Result<Self> {
        require!(averaged < self.axes.len(), "it has no axis {averaged}");
        let (axes, bin_maps) = self.plan_projection(kept, ranges, crops)?;
        let mut projection = Self::new(axes, Some([0.0; 2]))?;
        projection.squares = self.squares.as_ref().map(|_| projection.weights.clone());
        projection.options.is_unweighted = self.squares.is_none();
        projection.map_cells(self, &bin_maps, |to, cell, other_cell, bins| {
            let weight = self.weights[other_cell];
            let value = self.axes[averaged].centre(bins[averaged] as i64);
            if weight != 0.0 {
                to.add_cell(cell, self, other_cell, 1.0);
            }
            if let Some(profile) = &mut to.profile {
                profile.sums[cell] += weight * value;
                profile.squares[cell] += weight * value * value;
            }
        });
        Ok(projection)
    }
}
