//! The one place where Rust's errors become Python's.

use pyo3::{PyErr, PyResult, import_exception};
use skirret_frame::Error as FrameError;
use skirret_scan::Error as ScanError;

import_exception!(skirret._errors, Error);
import_exception!(skirret._errors, MissingFileError);

pub(crate) trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T, E: Into<FrameError>> OrRaise<T> for Result<T, E> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|error| exception(&error.into()))
    }
}

fn exception(error: &FrameError) -> PyErr {
    match error {
        FrameError::Scan(ScanError::Missing { .. }) => MissingFileError::new_err(error.to_string()),
        _ => Error::new_err(error.to_string()),
    }
}
