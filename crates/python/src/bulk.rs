//! `read_bulk`, which writes into memory that Python owns.

use std::sync::Mutex;

use pyo3::prelude::*;
use skirret_column::DType;
use skirret_scan::{BulkReader, Destination};

use crate::errors::{OrRaise, lock};
use crate::monitor::waiting_if;

/// The address and size of a writable buffer. Python 3.10's stable ABI has no buffer protocol.
type Region = (usize, usize);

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
fn bytes_at<'a>((address, size): Region) -> &'a mut [u8] {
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

    /// Reads the page at `entry`, and returns its first entry and their number. `counts` comes with
    /// the size of one count.
    fn read(
        &self,
        py: Python,
        entry: u64,
        out: Region,
        counts: Option<(Region, usize)>,
        serialized: bool,
    ) -> PyResult<(u64, u64)> {
        let counts = counts.map(|(region, width)| {
            (bytes_at(region), if width == 8 { DType::U64 } else { DType::U32 })
        });
        let destination = Destination { out: bytes_at(out), counts, serialized };
        let entries =
            waiting_if(py, self.is_remote, || lock(&self.reader).read(entry, destination))?
                .or_raise()?;
        Ok((entries.start, entries.end - entries.start))
    }
}
