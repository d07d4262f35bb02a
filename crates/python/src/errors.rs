//! The one place where Rust's errors become Python's.

use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::{PyErr, PyResult, import_exception};
use skirret_frame::Error as FrameError;
use skirret_scan::Error as ScanError;

import_exception!(skirret._errors, Error);
import_exception!(skirret._errors, MissingFileError);
import_exception!(skirret._errors, UnknownKeyError);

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
        FrameError::Scan(ScanError::UnknownObject { .. } | ScanError::UnknownColumn { .. }) => {
            UnknownKeyError::new_err(error.to_string())
        }
        _ => Error::new_err(error.to_string()),
    }
}

/// A panic has been raised in Python already, and need not be raised again by each later call.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
