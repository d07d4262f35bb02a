//! Scales, adds, multiplies and divides histograms. Errors, entries and statistics follow ROOT 6.40.

use crate::{Histogram, Result, Statistics, require};

/// A histogram, and the factor that it is taken with.
pub type Term<'a> = (&'a Histogram, f64);

impl Histogram {
    /// Multiplies the histogram by `factor`. With `by_volume`, each cell is also divided by its
    /// size.
    pub fn scale(&mut self, factor: f64, by_volume: bool) -> Result<()> {
        require!(!by_volume || self.profile.is_none(), "\"width\" is not supported for a profile");
        let mut factors = vec![factor; self.num_cells()];
        if by_volume {
            self.visit_cells(&self.all_bins(), |cell, bins| factors[cell] /= self.volume(bins));
        }
        for (cell, factor) in factors.into_iter().enumerate() {
            if let Some(profile) = &mut self.profile {
                profile.sums[cell] *= factor;
                profile.squares[cell] *= factor * factor;
                continue;
            }
            self.set_content(cell, factor * self.weights[cell]);
            self.squares.iter_mut().for_each(|squares| squares[cell] *= factor * factor);
        }
        if self.profile.is_none() && self.sparse.is_none() {
            // As in ROOT, statistics that come from the cells have the factor twice.
            self.kept_statistics = self.statistics().scaled(factor);
        }
        self.unset_extremes();
        if by_volume {
            self.reset_statistics();
        }
        Ok(())
    }

    /// Forgets what `SetMaximum` and `SetMinimum` have set.
    pub fn unset_extremes(&mut self) {
        self.options.maximum = None;
        self.options.minimum = None;
    }

    pub(crate) fn require_kind_of(&self, other: &Self) -> Result<()> {
        require!(self.axes.len() == other.axes.len(), "their numbers of axes differ");
        require!(self.profile.is_some() == other.profile.is_some(), "only one is a profile");
        require!(self.sparse.is_some() == other.sparse.is_some(), "only one is a THn");
        Ok(())
    }

    /// Checks that the two have the same bins and no conflicting labels, so that their cells
    /// correspond.
    fn require_cells_of(&self, other: &Self) -> Result<()> {
        self.require_kind_of(other)?;
        for (axis, other_axis) in self.axes.iter().zip(&other.axes) {
            require!(axis.has_bins_of(other_axis), "their bins differ");
            require!(!axis.contradicts(other_axis), "their labels differ");
        }
        Ok(())
    }

    /// Adds `other` times `factor`. If their bins or labels differ, a plain sum is a
    /// [merge](Self::merge).
    pub fn add(&mut self, (other, factor): Term) -> Result<()> {
        let averages = self.options.is_average && other.options.is_average;
        let is_plain = factor == 1.0 && !self.options.is_average && !other.options.is_average;
        let mut pairs = self.axes.iter().zip(&other.axes);
        let are_alike = pairs.all(|(axis, other_axis)| {
            axis.has_bins_of(other_axis) && axis.labels == other_axis.labels
        });
        if is_plain && !are_alike {
            return self.merge(other);
        }
        self.require_cells_of(other)?;
        let entries = match self.profile {
            Some(_) => self.entries + factor.abs() * other.entries,
            None => self.entries + factor * other.entries,
        };
        self.keep_squares_for((other, factor));
        let mut statistics = self.statistics();
        let other_statistics = other.statistics();
        if averages {
            self.average((&self.clone(), &statistics), (other, &other_statistics));
        } else if other.options.norm_factor != 0.0 {
            let inside: Vec<_> = other.axes.iter().map(|axis| 1..=axis.bins).collect();
            let norm = other.options.norm_factor / other.integral(&inside, false).0;
            self.add_cells((other, factor * norm));
        } else {
            self.add_cells((other, factor));
        }
        statistics.add(&other_statistics, self.of_statistics(factor));
        self.end_sum(statistics, entries, factor < 0.0, factor == 1.0);
        Ok(())
    }

    /// Sets the histogram to the sum of two others.
    pub fn set_to_sum(&mut self, terms: [Term; 2]) -> Result<()> {
        let [(one, c1), (other, c2)] = terms;
        self.require_cells_of(one)
            .and(self.require_cells_of(other))
            .and(one.require_cells_of(other))?;
        terms.into_iter().for_each(|term| self.keep_squares_for(term));
        let [first, second] = terms.map(|(term, _)| term.statistics());
        let [f1, f2] = [c1, c2].map(|factor| self.of_statistics(factor));
        let precision = std::mem::take(&mut self.precision);
        self.clear_cells();
        if one.options.is_average && other.options.is_average {
            self.average((one, &first), (other, &second));
        } else {
            terms.into_iter().for_each(|term| self.add_cells(term));
        }
        self.precision = precision;
        self.weights.iter_mut().for_each(|sum| *sum = precision.round(*sum));
        let mut statistics = first.scaled(f1);
        statistics.add(&second, f2);
        let entries = (f1 * one.entries + f2 * other.entries).abs();
        self.end_sum(statistics, entries, c1 * c2 < 0.0, c1 == 1.0 && c2 == 1.0);
        Ok(())
    }

    /// Returns the factor for a term's statistics. A profile's weights keep their sign.
    fn of_statistics(&self, factor: f64) -> f64 {
        if self.profile.is_some() { factor.abs() } else { factor }
    }

    fn keep_squares_for(&mut self, (other, factor): Term) {
        let is_plain = self.profile.is_none() && self.sparse.is_none();
        if other.squares.is_some() || (factor != 1.0 && is_plain) {
            self.keep_squares();
        }
    }

    /// Adds the cells of a histogram with the same axes, but not its entries or statistics.
    pub fn add_cells(&mut self, (other, factor): Term) {
        match &other.sparse {
            // Merging spends its time here. These loops vectorise, and with a factor of one they do
            // the same additions as `add_cell`.
            None if factor == 1.0 && self.arrays().count() == other.arrays().count() => {
                let precision = self.precision;
                let weights = self.weights.iter_mut().zip(&other.weights);
                weights.for_each(|(sum, &term)| *sum = precision.add(*sum, term));
                for (sums, terms) in self.arrays_mut().zip(other.arrays()).skip(1) {
                    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
                }
            }
            None => {
                (0..other.num_cells()).for_each(|cell| self.add_cell(cell, other, cell, factor))
            }
            Some(sparse) => {
                for (other_cell, &place) in sparse.places().iter().enumerate() {
                    let cell = self.cell_at(place);
                    self.add_cell(cell, other, other_cell, factor);
                }
            }
        }
    }

    /// Sets the statistics and the entries after an addition, by ROOT's rules.
    fn end_sum(&mut self, statistics: Statistics, entries: f64, subtracts: bool, is_plain: bool) {
        self.unset_extremes();
        self.kept_statistics = statistics;
        if is_plain || self.profile.is_some() || self.sparse.is_some() {
            self.entries = entries;
        } else if subtracts {
            self.reset_statistics();
        } else {
            self.take_effective_entries();
        }
    }

    /// Sets each cell to the mean of the two, each weighted by one over its variance.
    fn average(&mut self, one: (&Self, &Statistics), other: (&Self, &Statistics)) {
        // The weight of a cell that has no error.
        const CERTAIN: f64 = 1e200;
        let weight = |(term, statistics): (&Self, &Statistics), cell: usize| match term
            .squares_or_weights()[cell]
        {
            0.0 if term.squares.is_none() => 1.0,
            0.0 if term.weights[cell] != 0.0 => CERTAIN,
            0.0 if statistics.weights == 0.0 => 1.0,
            0.0 => (statistics.weights / statistics.squared_weights).powi(2),
            variance => 1.0 / variance,
        };
        for cell in 0..self.num_cells() {
            let [w1, w2] = [one, other].map(|term| weight(term, cell));
            self.set_content(
                cell,
                (w1 * one.0.weights[cell] + w2 * other.0.weights[cell]) / (w1 + w2),
            );
            if let Some(squares) = &mut self.squares {
                squares[cell] = if w1 + w2 > CERTAIN { 0.0 } else { 1.0 / (w1 + w2) };
            }
        }
    }

    /// Sets the histogram to the product of two others.
    pub fn set_to_product(&mut self, factors: [Term; 2]) -> Result<()> {
        self.combine(factors, |[(a, a_variance), (b, b_variance)]| {
            (a * b, a_variance * b * b + b_variance * a * a)
        })?;
        self.unset_extremes();
        Ok(())
    }

    /// Sets the histogram to the ratio of two others, or to zero where the divisor is zero.
    ///
    /// With `is_binomial`, the errors are those of an efficiency, in which the factors have no
    /// part.
    pub fn set_to_ratio(&mut self, terms: [Term; 2], is_binomial: bool) -> Result<()> {
        let [(_, c1), (total, c2)] = terms;
        require!(c2 != 0.0, "the factor of the divisor is zero");
        self.require_cells_of(total)?;
        if is_binomial {
            self.keep_squares();
        }
        self.combine(terms.map(|(term, _)| (term, 1.0)), |[(a, a_variance), (b, b_variance)]| {
            let variance = match is_binomial {
                false => (c1 / c2).powi(2) * (a_variance * b * b + b_variance * a * a) / b.powi(4),
                true if a == b => 0.0,
                true => (((1.0 - 2.0 * a / b) * a_variance + a * a * b_variance / (b * b))
                    / (b * b))
                    .abs(),
            };
            if b == 0.0 { (0.0, 0.0) } else { (c1 * a / (c2 * b), variance) }
        })?;
        if is_binomial {
            self.entries = total.entries;
        }
        Ok(())
    }

    /// Sets each cell's content and variance to what `operation` makes of those of the terms.
    fn combine(
        &mut self,
        terms: [Term; 2],
        operation: impl Fn([(f64, f64); 2]) -> (f64, f64),
    ) -> Result<()> {
        require!(self.profile.is_none(), "that is not supported for a profile");
        let [(one, _), (other, _)] = terms;
        self.require_cells_of(one)
            .and(self.require_cells_of(other))
            .and(one.require_cells_of(other))?;
        if one.squares.is_some() || other.squares.is_some() {
            self.keep_squares();
        }
        // A cell that the first term lacks stays empty in any product or ratio.
        self.clear_cells();
        one.visit_cells(&one.all_bins(), |_, bins| {
            let (content, variance) =
                operation(terms.map(|(term, factor)| match term.cell_of(bins) {
                    Some(cell) => (
                        factor * term.weights[cell],
                        factor * factor * term.squares_or_weights()[cell],
                    ),
                    None => (0.0, 0.0),
                }));
            let cell = self.cell_for(bins);
            self.set_content(cell, content);
            self.squares.iter_mut().for_each(|squares| squares[cell] = variance);
        });
        if self.sparse.is_none() {
            self.reset_statistics();
        }
        Ok(())
    }
}
