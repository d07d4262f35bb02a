//! Merges histograms as `hadd` does: by label, and on a common axis where their limits differ.

use crate::regroup::BinMap;
use crate::{Axis, Error, Histogram, Result, require};

impl Axis {
    /// Whether a bin has one label here and another there, or a label has two places.
    pub(crate) fn contradicts(&self, other: &Self) -> bool {
        self.labels != other.labels
            && other.labels.iter().any(|(bin, label)| match self.labels.of(bin) {
                Some(existing) => existing != label,
                None => self.labels.bin_of(label).is_some(),
            })
    }

    /// Returns the axis that covers both, with the wider bins. None if that would split a bin.
    fn spanning(&self, other: &Self) -> Option<Self> {
        let is_whole = |number: f64| (number - number.round()).abs() < 1e-8;
        let is_even = |axis: &Self| axis.has_bins_of(&Self::even(axis.bins, axis.low, axis.high));
        let (wide, narrow) = match self.mean_width() >= other.mean_width() {
            true => (self, other),
            false => (other, self),
        };
        let width = wide.mean_width();
        let fits = is_whole(width / narrow.mean_width())
            && is_whole((narrow.low - wide.low) / narrow.mean_width());
        let bins_for = |distance: f64| (distance / width - 1e-8).ceil().max(0.0);
        let below = bins_for(wide.low - narrow.low);
        let above = bins_for(narrow.high - wide.high);
        let bins = (below + above + wide.bins as f64) as usize;
        let spanning = Self::even(bins, wide.low - below * width, wide.high + above * width);
        (fits && is_even(wide) && is_even(narrow)).then(|| self.with_bins_of(spanning))
    }
}

impl Histogram {
    /// Adds the cells, the entries and the statistics of another.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.require_kind_of(other)?;
        if other.lacks_limits() {
            return self.take_buffer_of(other);
        }
        if other.num_buffered() > 0 {
            let mut flushed = other.clone();
            return flushed.end_buffer().and_then(|()| self.merge(&flushed));
        }
        if self.lacks_limits() {
            let limited = self.empty_on(other.axes.clone())?;
            let waiting = std::mem::replace(self, limited);
            self.take_buffer_of(&waiting)?;
        }
        self.end_buffer()?;
        let mut pairs = self.axes.iter().zip(&other.axes);
        if pairs.all(|(axis, other_axis)| {
            axis.has_bins_of(other_axis) && axis.labels == other_axis.labels
        }) {
            return self.merge_with(other, |target| {
                // As in ROOT, the errors of a histogram without contents do not count.
                if !other.is_empty() {
                    target.add_cells((other, 1.0));
                }
                Ok(())
            });
        }
        // An error may come halfway, when some of the axes have changed.
        let mut merged = self.clone();
        merged.merge_with(other, |target| {
            let bin_maps = (0..target.axes.len()).map(|idx| target.make_room(idx, other));
            let bin_maps: Vec<BinMap> = bin_maps.collect::<Result<_>>()?;
            target.add_mapped(other, &bin_maps);
            Ok(())
        })?;
        *self = merged;
        Ok(())
    }

    /// Adds the entries and the statistics of `other`, and leaves its cells to `add_cells`.
    fn merge_with(
        &mut self,
        other: &Self,
        add_cells: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if other.squares.is_some() {
            self.keep_squares();
        }
        let mut statistics = self.statistics();
        statistics.add(&other.statistics(), 1.0);
        add_cells(self)?;
        self.kept_statistics = statistics;
        self.entries += other.entries;
        Ok(())
    }

    /// Whether the limits are yet to be fitted, so that any entries are still in the buffer.
    fn lacks_limits(&self) -> bool {
        !self.axes.iter().all(Axis::has_limits) && self.weights.iter().all(|&sum| sum == 0.0)
    }

    fn take_buffer_of(&mut self, other: &Self) -> Result<()> {
        let values = other.buffer.as_ref().map_or(&[][..], |buffer| &buffer.values);
        let mut entries = values.chunks_exact(1 + self.num_values());
        entries.try_for_each(|entry| self.fill(&entry[1..], entry[0]).map(drop))
    }

    /// Returns, for each bin of an axis, whether any of its cells is filled.
    fn filled_bins(&self, axis_idx: usize) -> Vec<bool> {
        let mut filled = vec![false; self.axes[axis_idx].size()];
        self.visit_cells(&self.all_bins(), |cell, bins| {
            filled[bins[axis_idx]] |= !self.is_empty_cell(cell);
        });
        filled
    }

    /// Changes an axis until it has a bin for each of `other`'s, and returns the map from those to
    /// it.
    fn make_room(&mut self, axis_idx: usize, other: &Self) -> Result<BinMap> {
        let ours = &self.axes[axis_idx];
        let incoming = &other.axes[axis_idx];
        let takes_labels = ours.is_of_categories() || (ours.labels.is_empty() && self.is_empty());
        if incoming.is_of_categories() && takes_labels && ours.labels != incoming.labels {
            return self.make_room_for_labels(axis_idx, other);
        }
        require!(
            !ours.contradicts(incoming) || other.is_empty(),
            "their labels differ, on axes that cannot extend"
        );
        if !ours.has_bins_of(incoming) {
            let differ = || Error("their bins differ".into());
            let spanning =
                ours.spanning(incoming).filter(|_| self.sparse.is_none()).ok_or_else(differ)?;
            for histogram in [&*self, other] {
                let axis = &histogram.axes[axis_idx];
                let filled = histogram.filled_bins(axis_idx);
                let is_lost = |flow: usize| {
                    let is_inside = !spanning.is_flow(spanning.bin_of(axis.centre(flow as i64)));
                    filled[flow] && (is_inside || spanning.can_extend)
                };
                require!(
                    !is_lost(0) && !is_lost(axis.bins + 1),
                    "their bins differ, and the flows of one would lie inside the common axis"
                );
            }
            let bin_map = self.map_by_centres(axis_idx, &spanning);
            self.move_bins(axis_idx, spanning, bin_map)?;
        }
        Ok(BinMap::by_centres(axis_idx, incoming, &self.axes[axis_idx]))
    }

    fn make_room_for_labels(&mut self, axis_idx: usize, other: &Self) -> Result<BinMap> {
        let incoming = &other.axes[axis_idx];
        let ours = &self.axes[axis_idx];
        // As in ROOT, the axis first grows to the longer of the two, and only then by doubling.
        if let Some(longer) = ours.spanning(incoming)
            && longer.low == ours.low
            && longer.bins > ours.bins
            && self.sparse.is_none()
        {
            let longer = Axis { labels: ours.labels.clone(), ..longer };
            let bin_map = self.map_by_centres(axis_idx, &longer);
            self.move_bins(axis_idx, longer, bin_map)?;
        }
        let filled = other.filled_bins(axis_idx);
        let mut targets = vec![None; incoming.size()];
        for bin in (1..=incoming.bins).filter(|&bin| filled[bin]) {
            let unlabelled = || Error(format!("they go by labels, and bin {bin} of one has none"));
            let label = incoming.labels.of(bin).ok_or_else(unlabelled)?;
            targets[bin] = self.bin_for_label(axis_idx, label)?;
            require!(targets[bin].is_some(), "one has no bin for the label \"{label}\"");
        }
        let overflow = self.axes[axis_idx].bins + 1;
        Ok(BinMap::new(axis_idx, incoming, |bin| match bin {
            0 => Some(0),
            _ if bin > incoming.bins => Some(overflow),
            _ => targets[bin].map(|target| target.min(overflow)),
        }))
    }
}
