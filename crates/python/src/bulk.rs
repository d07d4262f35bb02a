//! `read_bulk`, which writes into memory that Python owns.

use std::sync::Mutex;

use pyo3::prelude::*;
use skirret_column::DType;
use skirret_scan::{BulkReader, Destination};

use crate::errors::{OrRaise, lock};
use crate::monitor::waiting_if;

/// Reads one column, page by page, into the caller's buffers.
#[pyclass(frozen, module = "skirret._core")]
pub(crate) struct Bulk {
    reader: Mutex<BulkReader>,
    is_remote: bool,
}

impl Bulk {
    pub(crate) fn new(reader: BulkReader, is_remote: bool) -> Self {
        Self { reader: Mutex::new(reader), is_remote }
    }
}

#[allow(unsafe_code)]
fn bytes_at<'a>(address: usize, size: usize) -> &'a mut [u8] {
    if size == 0 {
        return &mut [];
    }
    // SAFETY: the one caller, in `skirret._read.bulk`, holds an export of each buffer throughout the
    // call, which keeps it alive and in place, and has checked that the two do not overlap.
    unsafe { std::slice::from_raw_parts_mut(std::ptr::with_exposed_provenance_mut(address), size) }
}

#[pymethods]
impl Bulk {
    #[getter]
    fn dtype(&self, py: Python) -> Option<&'static str> {
        py.detach(|| lock(&self.reader).dtype().map(DType::numpy_name))
    }

    /// Reads the page at `entry`, and returns its first entry and its number of entries.
    ///
    /// Buffers come as addresses and sizes, since Python 3.10's stable ABI has no buffer protocol.
    /// `count_width` is the size of one count. None means that there is no buffer for counts.
    #[pyo3(signature = (entry, serialized, out_address, out_size, counts_address = 0, counts_size = 0, count_width = None))]
    #[allow(clippy::too_many_arguments, reason = "an object for each buffer would slow every page")]
    fn read(
        &self,
        py: Python,
        entry: u64,
        serialized: bool,
        out_address: usize,
        out_size: usize,
        counts_address: usize,
        counts_size: usize,
        count_width: Option<usize>,
    ) -> PyResult<(u64, u64)> {
        let counts = count_width.map(|width| {
            let dtype = if width == 8 { DType::U64 } else { DType::U32 };
            (bytes_at(counts_address, counts_size), dtype)
        });
        let destination = Destination { out: bytes_at(out_address, out_size), counts, serialized };
        let entries =
            waiting_if(py, self.is_remote, || lock(&self.reader).read(entry, destination))?
                .or_raise()?;
        Ok((entries.start, entries.end - entries.start))
    }
}
