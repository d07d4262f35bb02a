//! The histogram that Python's `TH1` and `THn` wrap. Arrays cross as the bytes of their doubles.

use std::ops::RangeInclusive;

use bytemuck::{cast_slice, pod_collect_to_vec};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString, PyTuple};
use skirret_histogram::{Bins, Buffer, Coordinate, ErrorMode, Histogram as Core, Precision};

use crate::axis::{Axis, Binning};
use crate::errors::{OrRaise, invalid};

/// The bins and statistics of a histogram or profile, on any number of axes.
#[pyclass(module = "skirret._core")]
pub(crate) struct Histogram(pub Core);

/// The first and the last bin of each axis.
type Ranges = Vec<(usize, usize)>;

/// The sums behind a histogram's statistics. See [`skirret_histogram::Statistics`].
#[derive(Clone)]
#[pyclass(frozen, get_all, from_py_object, module = "skirret._core")]
pub(crate) struct Statistics {
    weights: f64,
    squared_weights: f64,
    moments: Vec<[f64; 2]>,
    products: [f64; 3],
}

#[pymethods]
impl Statistics {
    #[new]
    fn new(weights: f64, squared_weights: f64, moments: Vec<[f64; 2]>, products: [f64; 3]) -> Self {
        Self { weights, squared_weights, moments, products }
    }
}

/// The sum of some cells, and its error.
#[pyclass(frozen, get_all, module = "skirret._core")]
pub(crate) struct Integral {
    value: f64,
    error: f64,
}

fn inclusive(ranges: Ranges) -> Vec<RangeInclusive<usize>> {
    ranges.into_iter().map(|(first, last)| first..=last).collect()
}

fn packed(py: Python, doubles: impl Iterator<Item = f64>) -> Bound<PyBytes> {
    PyBytes::new(py, cast_slice(&doubles.collect::<Vec<_>>()))
}

impl Histogram {
    /// Returns the histogram for reading, with any buffered entries flushed into its cells.
    fn read(&mut self) -> PyResult<&Core> {
        self.0.flush().or_raise().map(|()| &self.0)
    }

    /// Returns the histogram for changing its cells, which ends buffering.
    fn edit(&mut self) -> PyResult<&mut Core> {
        self.0.end_buffer().or_raise().map(|()| &mut self.0)
    }

    /// Copies the other operand of an operation, since that may be this same histogram.
    fn operand(other: &Bound<Self>) -> PyResult<Core> {
        other.try_borrow_mut()?.read().cloned()
    }

    /// Clamps a bin number for each axis.
    /// As in ROOT, one beyond an underflow or overflow bin is that bin.
    fn nearest_bins(&self, bins: &[i64]) -> Bins {
        let padded = bins.iter().chain(std::iter::repeat(&0));
        self.0
            .axes
            .iter()
            .zip(padded)
            .map(|(axis, &bin)| (bin.max(0) as usize).min(axis.bins + 1))
            .collect()
    }

    fn nearest_cell(&mut self, cell: i64) -> PyResult<usize> {
        let last =
            self.read()?.num_cells().checked_sub(1).ok_or_else(|| invalid("it has no bins"))?;
        Ok((cell.max(0) as usize).min(last))
    }

    fn array_mut(&mut self, name: &str) -> PyResult<&mut Vec<f64>> {
        let Core { weights, squares, profile, .. } = &mut self.0;
        let array = match name {
            "weights" => Some(weights),
            "squares" => squares.as_mut(),
            "sums" => profile.as_mut().map(|profile| &mut profile.sums),
            _ => profile.as_mut().map(|profile| &mut profile.squares),
        };
        array.ok_or_else(|| invalid(format!("the histogram does not keep its {name}")))
    }
}

#[pymethods]
impl Histogram {
    /// Unpickles a histogram.
    #[new]
    fn new(pickled: &[u8]) -> PyResult<Self> {
        let histogram: Core = postcard::from_bytes(pickled).map_err(invalid)?;
        histogram.validate().or_raise().map(|()| Self(histogram))
    }

    fn __getnewargs__(&self) -> PyResult<(Vec<u8>,)> {
        Ok((postcard::to_stdvec(&self.0).map_err(invalid)?,))
    }

    fn __deepcopy__(&self, _memo: Bound<PyAny>) -> Self {
        self.copy()
    }

    fn __eq__(&self, other: &Self) -> bool {
        self.0 == other.0
    }

    /// Makes an empty histogram, or with `limits` a profile.
    #[staticmethod]
    #[pyo3(signature = (axes, limits = None, is_sparse = false))]
    fn empty(axes: Vec<Binning>, limits: Option<[f64; 2]>, is_sparse: bool) -> PyResult<Self> {
        let axes = axes.into_iter().map(Into::into).collect();
        (if is_sparse { Core::new_sparse(axes) } else { Core::new(axes, limits) })
            .map(Self)
            .or_raise()
    }

    fn copy(&self) -> Self {
        Self(self.0.clone())
    }

    /// Copies `other` in place, so that the handles on this histogram's axes stay valid.
    fn assign(this: &Bound<Self>, other: &Bound<Self>) -> PyResult<()> {
        let other = other.try_borrow()?.0.clone();
        this.try_borrow_mut()?.0 = other;
        Ok(())
    }

    fn axis(this: Py<Self>, idx: usize) -> Axis {
        Axis { owner: this, idx }
    }

    #[getter]
    fn shape(&self) -> Vec<usize> {
        self.0.axes.iter().map(|axis| axis.size()).collect()
    }

    #[getter]
    fn num_cells(&self) -> usize {
        self.0.num_cells()
    }

    fn shown(&self) -> Ranges {
        self.0.shown().into_iter().map(RangeInclusive::into_inner).collect()
    }

    /// Rounds the contents to the precision of the class that ends in `letter`, from now on too.
    fn round_to(&mut self, letter: char) -> PyResult<()> {
        let precision = Precision::of_letter(letter).ok_or_else(|| invalid("no such precision"))?;
        self.0.precision = precision;
        self.0.weights.iter_mut().for_each(|sum| *sum = precision.round(*sum));
        Ok(())
    }

    /// The number of entries, including buffered ones, which stay in the buffer.
    #[getter]
    fn entries(&self) -> f64 {
        self.0.entries + self.0.num_buffered() as f64
    }

    #[setter]
    fn set_entries(&mut self, entries: f64) -> PyResult<()> {
        self.read()?;
        self.0.entries = entries;
        Ok(())
    }

    #[getter]
    fn keeps_squares(&self) -> bool {
        self.0.squares.is_some()
    }

    #[setter]
    fn set_keeps_squares(&mut self, keeps: bool) -> PyResult<()> {
        self.read()?;
        if keeps {
            self.0.keep_squares()
        } else {
            self.0.squares = None
        }
        Ok(())
    }

    #[getter]
    fn extremes(&self) -> (Option<f64>, Option<f64>) {
        (self.0.options.minimum, self.0.options.maximum)
    }

    #[setter]
    fn set_extremes(&mut self, extremes: (Option<f64>, Option<f64>)) {
        (self.0.options.minimum, self.0.options.maximum) = extremes;
    }

    #[getter]
    fn norm_factor(&self) -> f64 {
        self.0.options.norm_factor
    }

    #[setter]
    fn set_norm_factor(&mut self, factor: f64) {
        self.0.options.norm_factor = factor;
    }

    /// Returns a boolean option by its Rust name, after setting it to any `value`.
    #[pyo3(signature = (name, value = None))]
    fn flag(&mut self, name: &str, value: Option<bool>) -> bool {
        let flag = match name {
            "is_average" => &mut self.0.options.is_average,
            "is_unweighted" => &mut self.0.options.is_unweighted,
            _ => &mut self.0.options.counts_flows,
        };
        *flag = value.unwrap_or(*flag);
        *flag
    }

    #[getter]
    fn is_profile(&self) -> bool {
        self.0.profile.is_some()
    }

    /// ROOT's number for a profile's error option. A plain histogram has 0, and ignores a new one.
    #[getter]
    fn error_mode(&self) -> i64 {
        self.0.profile.as_ref().map_or(0, |profile| profile.error_mode as i64)
    }

    #[setter]
    fn set_error_mode(&mut self, code: i64) {
        if let Some(profile) = &mut self.0.profile {
            profile.error_mode = ErrorMode::of_code(code);
        }
    }

    /// The limits of a profile's values. A plain histogram has zeros, and ignores new ones.
    #[getter]
    fn value_limits(&self) -> [f64; 2] {
        self.0.profile.as_ref().map_or([0.0; 2], |profile| profile.limits)
    }

    #[setter]
    fn set_value_limits(&mut self, limits: [f64; 2]) {
        if let Some(profile) = &mut self.0.profile {
            profile.limits = limits;
        }
    }

    /// The number of entries that the buffer can hold. 0 without a buffer.
    #[getter]
    fn buffer_capacity(&self) -> usize {
        self.0.buffer.as_ref().map_or(0, |buffer| buffer.capacity)
    }

    /// The number of entries that are only in the buffer.
    #[getter]
    fn num_buffered(&self) -> usize {
        self.0.num_buffered()
    }

    /// Ends any buffer, and starts one of this capacity unless that is zero.
    fn start_buffer(&mut self, capacity: usize) -> PyResult<()> {
        self.edit()?.buffer = (capacity > 0).then(|| Buffer { capacity, ..Buffer::default() });
        Ok(())
    }

    fn flush(&mut self) -> PyResult<()> {
        self.read().map(drop)
    }

    /// Fills one entry, given its values or labels and perhaps its weight. Up to four values stay
    /// on the stack, since scripts call this once for each event.
    fn fill(&mut self, given: &Bound<PyTuple>) -> PyResult<i64> {
        let count = self.0.num_values();
        let mut numbers = [1.0; 5];
        if !(count..=count + 1).contains(&given.len()) || count >= numbers.len() {
            let values: Vec<f64> = given.extract()?;
            let (values, weight) = values.split_at(count.min(values.len()));
            return match weight {
                [] | [_] => self.0.fill(values, *weight.first().unwrap_or(&1.0)).or_raise(),
                _ => Err(invalid(format!("it takes {count} values, and a weight"))),
            };
        }
        let mut labels: [Option<String>; 5] = Default::default();
        for (idx, value) in given.iter().enumerate() {
            match idx < count && value.is_instance_of::<PyString>() {
                true => labels[idx] = Some(value.extract()?),
                false => numbers[idx] = value.extract()?,
            }
        }
        if labels.iter().all(Option::is_none) {
            return self.0.fill(&numbers[..count], numbers[count]).or_raise();
        }
        let coordinate = |idx: usize| {
            labels[idx].as_deref().map_or(Coordinate::Value(numbers[idx]), Coordinate::Label)
        };
        self.0
            .fill_labelled(&(0..count).map(coordinate).collect::<Vec<_>>(), numbers[count])
            .or_raise()
    }

    /// Fills entry by entry from a column for each value, and one of weights.
    fn fill_columns(&mut self, columns: Vec<Bound<PyBytes>>) -> PyResult<()> {
        let columns: Vec<Vec<f64>> =
            columns.iter().map(|column| pod_collect_to_vec(column.as_bytes())).collect();
        let Some((weights, columns)) = columns.split_last() else { return Ok(()) };
        if columns.iter().any(|column| column.len() != weights.len()) {
            return Err(invalid("the arrays differ in length"));
        }
        let mut values = vec![0.0; columns.len()];
        for (idx, &weight) in weights.iter().enumerate() {
            values.iter_mut().zip(columns).for_each(|(value, column)| *value = column[idx]);
            self.0.fill(&values, weight).or_raise()?;
        }
        Ok(())
    }

    /// Returns the cell of some bins. None if a sparse histogram lacks it, unless `adds` is set.
    #[pyo3(signature = (bins, adds = false))]
    fn cell(&mut self, bins: Vec<i64>, adds: bool) -> Option<usize> {
        let bins = self.nearest_bins(&bins);
        if adds { Some(self.0.cell_for(&bins)) } else { self.0.cell_of(&bins) }
    }

    fn bins_of(&mut self, cell: i64) -> PyResult<Vec<usize>> {
        self.nearest_cell(cell).map(|cell| self.0.bins_of(cell).to_vec())
    }

    fn content(&mut self, cell: i64) -> PyResult<f64> {
        self.nearest_cell(cell).map(|cell| self.0.content(cell))
    }

    fn error(&mut self, cell: i64) -> PyResult<f64> {
        self.nearest_cell(cell).map(|cell| self.0.error(cell))
    }

    /// Sets a cell, without touching the statistics. As in ROOT, a cell out of range is ignored.
    fn set_content(&mut self, cell: i64, content: f64) -> PyResult<()> {
        if (0..self.edit()?.num_cells() as i64).contains(&cell) {
            self.0.set_content(cell as usize, content);
        }
        Ok(())
    }

    fn add_content(&mut self, cell: i64, term: f64) -> PyResult<()> {
        if (0..self.edit()?.num_cells() as i64).contains(&cell) {
            let Core { profile, weights, precision, .. } = &mut self.0;
            let sum =
                &mut profile.as_mut().map_or(weights, |profile| &mut profile.sums)[cell as usize];
            *sum = precision.add(*sum, term);
        }
        Ok(())
    }

    fn set_variance(&mut self, cell: i64, variance: f64) -> PyResult<()> {
        if (0..self.edit()?.num_cells() as i64).contains(&cell) {
            self.0.set_variance(cell as usize, variance);
        }
        Ok(())
    }

    /// Counts one more entry, and marks the statistics to be recomputed from the cells.
    fn note_set_by_hand(&mut self) {
        self.0.entries += 1.0;
        self.0.kept_statistics.weights = 0.0;
    }

    /// Returns the array "contents", "errors", "weights" or "squares",
    /// or a profile's "sums" or "squared values".
    fn array<'py>(&mut self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyBytes>> {
        let cells = 0..self.read()?.num_cells();
        Ok(match name {
            "contents" => packed(py, cells.map(|cell| self.0.content(cell))),
            "errors" => packed(py, cells.map(|cell| self.0.error(cell))),
            "squares" => PyBytes::new(py, cast_slice(self.0.squares_or_weights())),
            _ => PyBytes::new(py, cast_slice(self.array_mut(name)?)),
        })
    }

    fn item(&mut self, name: &str, cell: i64) -> PyResult<f64> {
        let cell = self.nearest_cell(cell)?;
        Ok(if name == "squares" {
            self.0.squares_or_weights()[cell]
        } else {
            self.array_mut(name)?[cell]
        })
    }

    /// Overwrites one of the arrays that it keeps, from the cell `first` on.
    #[pyo3(signature = (name, doubles, first = 0))]
    fn put(&mut self, name: &str, doubles: &[u8], first: usize) -> PyResult<()> {
        let precision = if name == "weights" { self.edit()?.precision } else { Precision::Double };
        let doubles: Vec<f64> = pod_collect_to_vec(doubles);
        let cells = self.array_mut(name)?.get_mut(first..first.saturating_add(doubles.len()));
        let cells = cells.ok_or_else(|| invalid("the histogram has fewer bins"))?;
        cells.iter_mut().zip(doubles).for_each(|(sum, new)| *sum = precision.round(new));
        Ok(())
    }

    /// Returns the statistics that ROOT reports, or with `source` the "kept" or the "binned" ones.
    #[pyo3(signature = (source = ""))]
    fn statistics(&mut self, source: &str) -> PyResult<Statistics> {
        let histogram = self.read()?;
        let skirret_histogram::Statistics { weights, squared_weights, moments, products } =
            match source {
                "kept" => histogram.kept_statistics.clone(),
                "binned" => histogram.binned_statistics(),
                _ => histogram.statistics(),
            };
        Ok(Statistics { weights, squared_weights, moments, products })
    }

    fn put_statistics(&mut self, statistics: Statistics) {
        let Statistics { weights, squared_weights, mut moments, products } = statistics;
        moments.resize(self.0.num_values(), [0.0; 2]);
        self.0.kept_statistics =
            skirret_histogram::Statistics { weights, squared_weights, moments, products };
    }

    fn reset_statistics(&mut self) -> PyResult<()> {
        self.edit().map(Core::reset_statistics)
    }

    fn integral(&mut self, ranges: Ranges, by_volume: bool) -> PyResult<Integral> {
        let (value, error) = self.read()?.integral(&inclusive(ranges), by_volume);
        Ok(Integral { value, error })
    }

    fn extreme_cell(&mut self, sign: f64, limit: f64) -> PyResult<Option<usize>> {
        Ok(self.read()?.extreme_cell(sign, limit))
    }

    /// Empties the cells, and also the statistics and the entries unless `keeps_statistics` is set.
    fn clear(&mut self, keeps_statistics: bool) -> PyResult<()> {
        if keeps_statistics {
            self.read()?;
            self.0.clear_cells();
        } else {
            self.0.buffer.iter_mut().for_each(|buffer| buffer.values.clear());
            self.0.clear();
        }
        Ok(())
    }

    fn scale(&mut self, factor: f64, by_volume: bool) -> PyResult<()> {
        self.edit()?.scale(factor, by_volume).or_raise()
    }

    fn add(this: &Bound<Self>, other: &Bound<Self>, factor: f64) -> PyResult<()> {
        let other = Self::operand(other)?;
        this.try_borrow_mut()?.edit()?.add((&other, factor)).or_raise()
    }

    /// Becomes the "sum", the "product", the "ratio" or the "efficiency" of two others.
    /// As in ROOT, `c1` and `c2` are their factors.
    fn combine(
        this: &Bound<Self>,
        kind: &str,
        one: &Bound<Self>,
        c1: f64,
        other: &Bound<Self>,
        c2: f64,
    ) -> PyResult<()> {
        let terms = [(&Self::operand(one)?, c1), (&Self::operand(other)?, c2)];
        let mut target = this.try_borrow_mut()?;
        let combined = match kind {
            "sum" => target.edit()?.set_to_sum(terms),
            "product" => target.edit()?.set_to_product(terms),
            _ => target.edit()?.set_to_ratio(terms, kind == "efficiency"),
        };
        combined.or_raise()
    }

    /// Merges bins into those of new axes. None keeps an axis as it is.
    fn rebin(&mut self, axes: Vec<Option<Binning>>) -> PyResult<()> {
        let histogram = self.edit()?;
        let new_axis = |(old, new): (&skirret_histogram::Axis, Option<Binning>)| match new {
            Some(binning) => old.with_bins_of(binning.into()),
            None => skirret_histogram::Axis { range: None, ..old.clone() },
        };
        let axes = histogram.axes.iter().zip(axes).map(new_axis).collect();
        histogram.rebin(axes).or_raise()
    }

    fn crop(&mut self, ranges: Ranges) -> PyResult<()> {
        self.edit()?.crop(&inclusive(ranges)).or_raise()
    }

    /// Replaces the axes. As in ROOT, the cells keep their numbers, and not their places.
    fn reshape(&mut self, axes: Vec<Binning>) -> PyResult<()> {
        self.edit()?.reshape(axes.into_iter().map(Into::into).collect()).or_raise()
    }

    #[pyo3(signature = (kept, ranges, crops, is_sparse = false))]
    fn project(
        &mut self,
        kept: Vec<usize>,
        ranges: Ranges,
        crops: bool,
        is_sparse: bool,
    ) -> PyResult<Self> {
        self.read()?.project(&kept, &inclusive(ranges), crops, is_sparse).map(Self).or_raise()
    }

    fn project_to_profile(
        &mut self,
        kept: Vec<usize>,
        averaged: usize,
        ranges: Ranges,
        crops: bool,
    ) -> PyResult<Self> {
        self.read()?
            .project_to_profile(&kept, averaged, &inclusive(ranges), crops)
            .map(Self)
            .or_raise()
    }
}
