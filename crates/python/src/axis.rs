//! An axis of a histogram, which Python's `TAxis` wraps.

use pyo3::prelude::*;
use skirret_histogram::Axis as Core;

use crate::errors::{OrRaise, invalid};
use crate::histogram::Histogram;

/// Python's `Binning`: the bins, the limits and any edges of an axis.
/// It is read by position, which is faster, since every new histogram passes through here.
#[derive(FromPyObject)]
pub(crate) struct Binning(usize, f64, f64, Vec<f64>);

impl From<Binning> for Core {
    fn from(Binning(bins, low, high, edges): Binning) -> Self {
        Self { edges, ..Self::even(bins, low, high) }
    }
}

/// A handle on one axis of a histogram, which it keeps alive.
#[pyclass(frozen, module = "skirret._core")]
pub(crate) struct Axis {
    pub owner: Py<Histogram>,
    pub idx: usize,
}

impl Axis {
    fn read<T>(&self, py: Python, read: impl FnOnce(&Core) -> T) -> PyResult<T> {
        self.owner.try_borrow(py)?.0.axes.get(self.idx).map(read).ok_or_else(gone)
    }

    fn edit<T>(&self, py: Python, edit: impl FnOnce(&mut Core) -> T) -> PyResult<T> {
        self.owner.try_borrow_mut(py)?.0.axes.get_mut(self.idx).map(edit).ok_or_else(gone)
    }

    /// Applies a change that moves the histogram's cells, if the axis still exists.
    fn regroup<T>(
        &self,
        py: Python,
        change: impl FnOnce(&mut skirret_histogram::Histogram) -> skirret_histogram::Result<T>,
    ) -> PyResult<T> {
        self.read(py, |_| ())?;
        change(&mut self.owner.try_borrow_mut(py)?.0).or_raise()
    }
}

fn gone() -> PyErr {
    invalid("the histogram no longer has this axis")
}

#[pymethods]
impl Axis {
    #[getter]
    fn bins(&self, py: Python) -> PyResult<usize> {
        self.read(py, |axis| axis.bins)
    }

    #[getter]
    fn limits(&self, py: Python) -> PyResult<(f64, f64)> {
        self.read(py, |axis| (axis.low, axis.high))
    }

    #[setter]
    fn set_limits(&self, py: Python, limits: (f64, f64)) -> PyResult<()> {
        self.edit(py, |axis| (axis.low, axis.high) = limits)
    }

    /// The bins' edges. Empty if the bins are equal.
    #[getter]
    fn uneven_edges(&self, py: Python) -> PyResult<Vec<f64>> {
        self.read(py, |axis| axis.edges.clone())
    }

    #[setter]
    fn set_uneven_edges(&self, py: Python, edges: Vec<f64>) -> PyResult<()> {
        if !edges.is_empty() && edges.len() != self.bins(py)? + 1 {
            return Err(invalid("an axis needs one more edge than it has bins"));
        }
        self.edit(py, |axis| axis.edges = edges)
    }

    fn edges(&self, py: Python) -> PyResult<Vec<f64>> {
        self.read(py, |axis| {
            (1..=axis.bins as i64).map(|bin| axis.low_edge(bin)).chain([axis.high]).collect()
        })
    }

    #[getter]
    fn range(&self, py: Python) -> PyResult<Option<(usize, usize)>> {
        self.read(py, |axis| axis.range)
    }

    #[setter]
    fn set_range(&self, py: Python, range: Option<(usize, usize)>) -> PyResult<()> {
        self.edit(py, |axis| axis.range = range)
    }

    /// Returns a boolean field by its Rust name, after setting it to any `value`.
    #[pyo3(signature = (name, value = None))]
    fn flag(&self, py: Python, name: &str, value: Option<bool>) -> PyResult<bool> {
        self.edit(py, |axis| {
            let flag = match name {
                "can_extend" => &mut axis.can_extend,
                "is_alphanumeric" => &mut axis.is_alphanumeric,
                "stays_numeric" => &mut axis.stays_numeric,
                _ => &mut axis.is_integer,
            };
            *flag = value.unwrap_or(*flag);
            *flag
        })
    }

    fn low_edge(&self, py: Python, bin: i64) -> PyResult<f64> {
        self.read(py, |axis| axis.low_edge(bin))
    }

    fn up_edge(&self, py: Python, bin: i64) -> PyResult<f64> {
        self.read(py, |axis| axis.up_edge(bin))
    }

    fn centre(&self, py: Python, bin: i64) -> PyResult<f64> {
        self.read(py, |axis| axis.centre(bin))
    }

    fn width(&self, py: Python, bin: i64) -> PyResult<f64> {
        self.read(py, |axis| axis.width(bin))
    }

    fn bin_of(&self, py: Python, value: f64) -> PyResult<usize> {
        self.read(py, |axis| axis.bin_of(value))
    }

    /// Returns the bin of a value, after extending the axis if that is allowed.
    fn bin_for(&self, py: Python, value: f64) -> PyResult<usize> {
        self.regroup(py, |owner| owner.flush().and_then(|()| owner.bin_for_value(self.idx, value)))
    }

    fn extend_to(&self, py: Python, value: f64) -> PyResult<()> {
        self.regroup(py, |owner| {
            owner.end_buffer().and_then(|()| owner.extend_axis(self.idx, value))
        })
    }

    fn has_bins_of(&self, py: Python, other: &Self) -> PyResult<bool> {
        self.read(py, |axis| other.read(py, |other| axis.has_bins_of(other)))?
    }

    fn labels(&self, py: Python) -> PyResult<Vec<(usize, String)>> {
        self.read(py, |axis| axis.labels.iter().map(|(bin, label)| (bin, label.into())).collect())
    }

    fn label(&self, py: Python, bin: i64) -> PyResult<String> {
        self.read(py, |axis| axis.labels.of(bin as usize).unwrap_or_default().into())
    }

    fn set_label(&self, py: Python, bin: i64, label: &str) -> PyResult<()> {
        let bins = self.bins(py)?;
        if !(1..=bins as i64).contains(&bin) {
            return Err(invalid(format!("the axis has the bins 1 to {bins}, and no bin {bin}")));
        }
        self.edit(py, |axis| axis.set_label(bin as usize, label))
    }

    fn bin_of_label(&self, py: Python, label: &str) -> PyResult<Option<usize>> {
        self.read(py, |axis| axis.labels.bin_of(label))
    }

    /// Returns the bin of a label, after giving a new label a bin if that is allowed.
    fn bin_for_label(&self, py: Python, label: &str) -> PyResult<Option<usize>> {
        self.regroup(py, |owner| owner.bin_for_label(self.idx, label))
    }

    fn inflate(&self, py: Python) -> PyResult<()> {
        self.regroup(py, |owner| owner.inflate(self.idx))
    }

    fn deflate(&self, py: Python) -> PyResult<()> {
        self.regroup(py, |owner| owner.deflate(self.idx))
    }

    fn reorder(&self, py: Python, order: Vec<usize>) -> PyResult<()> {
        self.regroup(py, |owner| owner.reorder(self.idx, &order))
    }
}
