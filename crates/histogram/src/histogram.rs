//! What a histogram holds, and the content and the error of each cell.

use serde::{Deserialize, Serialize};

use crate::{Axis, Buffer, MAX_CELLS, Precision, Result, Sparse, Statistics, require};

/// A histogram or a profile. A *cell* is one bin of each axis, flows included, and each array has a
/// number for each cell.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Histogram {
    pub axes: Vec<Axis>,
    /// The index of a `THn`, which has only the cells that were filled. None for a dense histogram,
    /// which has all, with the first axis running fastest.
    pub sparse: Option<Sparse>,
    pub precision: Precision,
    /// The sums of the weights. Unless it is a profile, these are the contents.
    pub weights: Vec<f64>,
    /// The sums of the squared weights. None if they are not kept, and the weights stand in.
    pub squares: Option<Vec<f64>>,
    pub profile: Option<Profile>,
    /// How many values were filled, whatever their weights and bins.
    pub entries: f64,
    /// The statistics as they were summed while filling. See [`Self::statistics`].
    pub kept_statistics: Statistics,
    pub options: Options,
    pub buffer: Option<Buffer>,
}

/// The extra sums of a profile, which takes one more value than it has axes, and has its mean in
/// each cell.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    /// The weighted sums of the values.
    pub sums: Vec<f64>,
    /// The weighted sums of the squared values.
    pub squares: Vec<f64>,
    /// The range of the values that it accepts. If the limits are equal, it accepts all.
    pub limits: [f64; 2],
    pub error_mode: ErrorMode,
}

/// What the error of a profile's cell is, in the order of ROOT's `EErrorType`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum ErrorMode {
    #[default]
    OfMean,
    Spread,
    /// The error of the mean of integers, whose spread is never taken to be zero.
    OfIntegers,
    /// The error of a mean whose weights are one over the values' variances.
    Gaussian,
}

impl ErrorMode {
    /// Converts ROOT's `EErrorType`. An unknown code is the default.
    pub fn of_code(code: i64) -> Self {
        let all = [Self::OfMean, Self::Spread, Self::OfIntegers, Self::Gaussian];
        all.into_iter().find(|&mode| mode as i64 == code).unwrap_or_default()
    }
}

/// The settings that change the results of a histogram's methods.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Options {
    /// What `GetMaximum` and `GetMinimum` return in place of a cell's content.
    pub maximum: Option<f64>,
    pub minimum: Option<f64>,
    /// The sum of weights that the histogram is drawn and added with, or zero for its own.
    pub norm_factor: f64,
    /// Whether adding two of them averages their cells.
    pub is_average: bool,
    /// Whether filling with a weight does not start to keep the squares: ROOT's `kIsNotW`.
    pub is_unweighted: bool,
    /// Whether the statistics include the flows.
    pub counts_flows: bool,
}

impl Histogram {
    /// Makes an empty dense histogram. With `limits` it is a profile.
    pub fn new(axes: Vec<Axis>, limits: Option<[f64; 2]>) -> Result<Self> {
        require!((1..=3).contains(&axes.len()), "a histogram has one to three dimensions");
        let zeros = vec![0.0; Self::count_cells(&axes)?];
        let profile = limits.map(|limits| Profile {
            sums: zeros.clone(),
            squares: zeros.clone(),
            limits,
            ..Profile::default()
        });
        let kept_statistics = Statistics::zero(axes.len() + usize::from(profile.is_some()));
        Ok(Self { axes, weights: zeros, profile, kept_statistics, ..Self::default() })
    }

    /// Makes an empty sparse histogram, as for a `THn`.
    pub fn new_sparse(axes: Vec<Axis>) -> Result<Self> {
        Sparse::check(&axes)?;
        Ok(Self {
            kept_statistics: Statistics::zero(axes.len()),
            axes,
            sparse: Some(Sparse::default()),
            options: Options { is_unweighted: true, counts_flows: true, ..Options::default() },
            ..Self::default()
        })
    }

    /// Makes an empty histogram of the same kind and settings, on other axes.
    pub(crate) fn empty_on(&self, axes: Vec<Axis>) -> Result<Self> {
        let mut empty = match self.sparse {
            Some(_) => Self::new_sparse(axes)?,
            None => Self::new(axes, self.profile.as_ref().map(|profile| profile.limits))?,
        };
        if let (Some(new), Some(old)) = (&mut empty.profile, &self.profile) {
            new.error_mode = old.error_mode;
        }
        empty.squares = self.squares.as_ref().map(|_| empty.weights.clone());
        Ok(Self { precision: self.precision, options: self.options.clone(), ..empty })
    }

    /// Counts the cells of a dense histogram with these axes. Fails above [`MAX_CELLS`].
    pub fn count_cells(axes: &[Axis]) -> Result<usize> {
        axes.iter().try_for_each(Axis::validate_sizes)?;
        let count = axes.iter().map(Axis::size).fold(1, usize::saturating_mul);
        require!(count <= MAX_CELLS, "a histogram cannot have more than {MAX_CELLS} bins");
        Ok(count)
    }

    /// Checks a histogram that comes from outside, such as from a file. No method panics after
    /// that.
    pub fn validate(&self) -> Result<()> {
        let num_cells = match &self.sparse {
            Some(sparse) => sparse.validated_len(&self.axes)?,
            None => Self::count_cells(&self.axes)?,
        };
        let has_kind = self.sparse.is_some() || (1..=3).contains(&self.axes.len());
        let is_whole = |buffer: &Buffer| buffer.values.len().is_multiple_of(1 + self.num_values());
        require!(
            has_kind
                && self.arrays().all(|array| array.len() == num_cells)
                && self.kept_statistics.moments.len() == self.num_values()
                && self.buffer.as_ref().is_none_or(is_whole),
            "its contents do not fit its axes"
        );
        Ok(())
    }

    /// Counts the values of an entry: one for each axis, and a profile's.
    pub fn num_values(&self) -> usize {
        self.axes.len() + usize::from(self.profile.is_some())
    }

    /// Lists the arrays that have a number for each cell, starting with the weights.
    pub(crate) fn arrays(&self) -> impl Iterator<Item = &Vec<f64>> {
        let of_profile = self.profile.iter().flat_map(|profile| [&profile.sums, &profile.squares]);
        [&self.weights].into_iter().chain(&self.squares).chain(of_profile)
    }

    pub(crate) fn arrays_mut(&mut self) -> impl Iterator<Item = &mut Vec<f64>> {
        let of_profile =
            self.profile.iter_mut().flat_map(|profile| [&mut profile.sums, &mut profile.squares]);
        [&mut self.weights].into_iter().chain(&mut self.squares).chain(of_profile)
    }

    /// Returns the squared weights, or the weights if those are not kept. They keep their signs, as
    /// in ROOT.
    pub fn squares_or_weights(&self) -> &[f64] {
        self.squares.as_deref().unwrap_or(&self.weights)
    }

    /// Starts to keep the squared weights, as if each weight so far had been one.
    pub fn keep_squares(&mut self) {
        if self.squares.is_none() {
            let square = |&weight: &f64| match self.profile {
                None if self.sparse.is_none() && self.entries <= 0.0 => 0.0,
                None if self.sparse.is_none() => weight.abs(),
                _ => weight,
            };
            self.squares = Some(self.weights.iter().map(square).collect());
        }
    }

    /// Returns a cell's sum of weights, or a profile's mean, which is zero in an empty cell.
    pub fn content(&self, cell: usize) -> f64 {
        match (&self.profile, self.weights[cell]) {
            (None, weight) | (_, weight @ 0.0) => weight,
            (Some(profile), weight) => profile.sums[cell] / weight,
        }
    }

    /// Returns a cell's error: the root of its squared weights, or what a profile's [`ErrorMode`]
    /// says.
    pub fn error(&self, cell: usize) -> f64 {
        let weight = self.weights[cell];
        let Some(profile) = &self.profile else {
            return self.squares.as_ref().map_or(weight.abs(), |squares| squares[cell]).sqrt();
        };
        if weight == 0.0 {
            return 0.0;
        }
        let spread = (profile.squares[cell] / weight - self.content(cell).powi(2)).abs().sqrt();
        let of_mean = |spread| spread * self.squares_or_weights()[cell].abs().sqrt() / weight.abs();
        match profile.error_mode {
            ErrorMode::Gaussian => 1.0 / weight.sqrt(),
            ErrorMode::Spread => spread,
            ErrorMode::OfIntegers if spread == 0.0 => of_mean(1.0 / 12f64.sqrt()),
            _ => of_mean(spread),
        }
    }

    /// Sets a cell's content, but not the entries or statistics. As in ROOT, for a profile it sets
    /// the sum and not the mean.
    pub fn set_content(&mut self, cell: usize, content: f64) {
        match &mut self.profile {
            Some(profile) => profile.sums[cell] = content,
            None => self.weights[cell] = self.precision.round(content),
        }
    }

    /// Sets the square of a cell's error, or for a profile its sum of squares.
    pub fn set_variance(&mut self, cell: usize, variance: f64) {
        match &mut self.profile {
            Some(profile) => profile.squares[cell] = variance,
            None => {
                self.keep_squares();
                self.squares.iter_mut().for_each(|squares| squares[cell] = variance);
            }
        }
    }

    /// Empties the cells, and leaves the entries and the statistics.
    pub fn clear_cells(&mut self) {
        self.arrays_mut().for_each(|array| array.fill(0.0));
        if let Some(sparse) = &mut self.sparse {
            *sparse = Sparse::default();
            self.arrays_mut().for_each(Vec::clear);
        }
    }

    /// Empties the cells, the entries and the statistics. The buffer stays.
    pub fn clear(&mut self) {
        self.clear_cells();
        self.entries = 0.0;
        self.kept_statistics = Statistics::zero(self.num_values());
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.entries == 0.0
            && self.kept_statistics.weights == 0.0
            && self.weights.iter().all(|&weight| weight == 0.0)
    }

    pub(crate) fn is_empty_cell(&self, cell: usize) -> bool {
        self.arrays().all(|array| array[cell] == 0.0)
    }
}
