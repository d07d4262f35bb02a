//! Fills one entry at a time: by label too, on axes that grow, and through ROOT's buffer.

use smallvec::SmallVec;

use crate::{Bins, Histogram, Result, require};

/// Where an entry lies on one axis.
#[derive(Clone, Copy)]
pub enum Coordinate<'a> {
    Value(f64),
    Label(&'a str),
}

impl Histogram {
    /// Fills one entry. Returns what ROOT's `Fill` does: the cell, -1 outside the axes, or -2 if
    /// buffered.
    pub fn fill(&mut self, values: &[f64], weight: f64) -> Result<i64> {
        let num_values = self.num_values();
        require!(values.len() == num_values, "it takes {num_values} values, and a weight");
        if self.buffer.as_ref().is_some_and(|buffer| buffer.is_flushed) {
            self.clear();
        }
        if let Some(buffer) = &mut self.buffer {
            buffer.is_flushed = false;
            if buffer.values.len() / (1 + num_values) < buffer.capacity {
                buffer.values.extend([weight].iter().chain(values));
                return Ok(-2);
            }
            self.end_buffer()?;
        }
        if !self.takes(values) {
            return Ok(-1);
        }
        let bins = (0..self.axes.len()).map(|idx| self.bin_for_value(idx, values[idx]));
        let bins: Bins = bins.collect::<Result<_>>()?;
        Ok(self.fill_bins(&bins, values, weight))
    }

    /// Like [`Self::fill`], where a coordinate may be a label. Returns -1 if its axis has no bin
    /// for it.
    pub fn fill_labelled(&mut self, coordinates: &[Coordinate], weight: f64) -> Result<i64> {
        let num_values = self.num_values();
        require!(coordinates.len() == num_values, "it takes {num_values} values, and a weight");
        if self.num_buffered() > 0 {
            self.flush()?;
        }
        self.buffer = None;
        let mut bins = Bins::new();
        let mut values = SmallVec::<[f64; 4]>::new();
        for (idx, &coordinate) in coordinates.iter().enumerate() {
            match coordinate {
                Coordinate::Value(value) => values.push(value),
                Coordinate::Label(_) => {
                    require!(idx < self.axes.len(), "a profile takes the mean of numbers");
                    values.push(0.0);
                }
            }
        }
        if !self.takes(&values) {
            return Ok(-1);
        }
        for (idx, &coordinate) in coordinates.iter().enumerate().take(self.axes.len()) {
            let Coordinate::Label(label) = coordinate else {
                bins.push(self.bin_for_value(idx, values[idx])?);
                continue;
            };
            let Some(bin) = self.bin_for_label(idx, label)? else {
                self.entries += 1.0;
                return Ok(-1);
            };
            if !self.axes[idx].is_of_categories() {
                values[idx] = self.axes[idx].centre(bin as i64);
            }
            bins.push(bin.min(self.axes[idx].bins + 1));
        }
        Ok(self.fill_bins(&bins, &values, weight))
    }

    /// Whether a profile's limits let an entry in.
    fn takes(&self, values: &[f64]) -> bool {
        self.profile.as_ref().is_none_or(|profile| {
            let [low, high] = profile.limits;
            low == high || (low..=high).contains(&values[self.axes.len()])
        })
    }

    /// Returns the bin of a value, after extending the axis to hold it if that is allowed.
    #[inline]
    pub fn bin_for_value(&mut self, axis_idx: usize, value: f64) -> Result<usize> {
        let axis = &self.axes[axis_idx];
        if axis.can_extend && !axis.is_alphanumeric && self.sparse.is_none() {
            self.extend_axis(axis_idx, value)?;
        }
        Ok(self.axes[axis_idx].bin_of(value))
    }

    /// Doubles an axis until it holds `value`. Its bins are joined, and its flows emptied.
    pub fn extend_axis(&mut self, axis_idx: usize, value: f64) -> Result<()> {
        let old = &self.axes[axis_idx];
        if value.is_nan() {
            self.axes.iter_mut().for_each(|axis| axis.can_extend = false);
        } else if let Some(wider) = old.extended_to(value).filter(|_| old.has_limits()) {
            require!(old.edges.is_empty(), "an axis of uneven bins cannot grow to hold {value}");
            let bin_map = self.map_by_centres(axis_idx, &wider).without_flows();
            self.move_bins(axis_idx, wider, bin_map)?;
        }
        Ok(())
    }

    fn fill_bins(&mut self, bins: &[usize], values: &[f64], weight: f64) -> i64 {
        let cell = self.cell_for(bins);
        self.entries += 1.0;
        if weight != 1.0 && !self.options.is_unweighted {
            self.keep_squares();
        }
        self.weights[cell] = self.precision.add(self.weights[cell], weight);
        if let Some(squares) = &mut self.squares {
            squares[cell] += weight * weight;
        }
        if let Some(profile) = &mut self.profile {
            let value = values[bins.len()];
            profile.sums[cell] += weight * value;
            profile.squares[cell] += weight * value * value;
        }
        let is_flow = self.axes.iter().zip(bins).any(|(axis, &bin)| axis.is_flow(bin));
        if is_flow && !self.options.counts_flows {
            return -1;
        }
        // A `THn` keeps statistics only along with the squares.
        if self.sparse.is_none() || self.squares.is_some() {
            self.kept_statistics.add_entry(values, bins.len(), weight, weight * weight);
        }
        cell as i64
    }

    /// Counts the entries that are only in the buffer.
    pub fn num_buffered(&self) -> usize {
        let waiting = self.buffer.as_ref().filter(|buffer| !buffer.is_flushed);
        waiting.map_or(0, |buffer| buffer.values.len() / (1 + self.num_values()))
    }

    /// Puts the buffer's entries into the cells, as ROOT does before it reads them.
    pub fn flush(&mut self) -> Result<()> {
        if self.num_buffered() == 0 {
            return Ok(());
        }
        let Some(mut buffer) = self.buffer.take() else { return Ok(()) };
        let entries = buffer.values.chunks_exact(1 + self.num_values());
        for idx in 0..self.axes.len() {
            let finite = entries.clone().map(|entry| entry[1 + idx]).filter(|x| x.is_finite());
            let extremes = finite.clone().reduce(f64::min).zip(finite.reduce(f64::max));
            self.cover(idx, extremes.unwrap_or_default())?;
        }
        entries.into_iter().try_for_each(|entry| self.fill(&entry[1..], entry[0]).map(drop))?;
        buffer.is_flushed = true;
        self.buffer = Some(buffer);
        Ok(())
    }

    /// Flushes the buffer for good, as ROOT does before a change to the cells.
    pub fn end_buffer(&mut self) -> Result<()> {
        self.flush()?;
        self.buffer = None;
        Ok(())
    }

    /// Fits an axis to the values from `min` to `max`, as far as it may change.
    fn cover(&mut self, axis_idx: usize, (min, max): (f64, f64)) -> Result<()> {
        let axis = &self.axes[axis_idx];
        if !axis.has_limits() {
            let fitted = axis.fitted(min, max);
            let bin_map = self.map_by_centres(axis_idx, &fitted);
            self.move_bins(axis_idx, fitted, bin_map)?;
        }
        [min, max].into_iter().try_for_each(|value| self.bin_for_value(axis_idx, value).map(drop))
    }
}
