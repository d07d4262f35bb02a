//! The one place where Rust's errors become Python's.

use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::import_exception;
use pyo3::prelude::*;
use serde::de::DeserializeOwned;
use skirret_frame::Error as FrameError;
use skirret_scan::Error as ScanError;
use skirret_write::Error as WriteError;

import_exception!(skirret._common.errors, Error);
import_exception!(skirret._common.errors, MissingFileError);
import_exception!(skirret._common.errors, TransientError);
import_exception!(skirret._common.errors, ProcessError);
import_exception!(skirret._common.errors, UnknownKeyError);

/// Converts the error of a `Result` into a Python exception.
pub(crate) trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T, E: Raise> OrRaise<T> for Result<T, E> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|error| error.exception())
    }
}

/// An error that has a Python exception.
pub(crate) trait Raise {
    fn exception(&self) -> PyErr;
}

impl Raise for ScanError {
    fn exception(&self) -> PyErr {
        match self {
            Self::Missing { .. } => MissingFileError::new_err(self.to_string()),
            Self::UnknownObject { .. } | Self::UnknownColumn { .. } => {
                UnknownKeyError::new_err(self.to_string())
            }
            _ if self.is_fault_of_process() => ProcessError::new_err(self.to_string()),
            _ if self.is_transient() => TransientError::new_err(self.to_string()),
            _ => invalid(self),
        }
    }
}

impl Raise for FrameError {
    fn exception(&self) -> PyErr {
        let cause = match self {
            Self::Scan(cause) => return cause.exception(),
            Self::Host(cause) | Self::Raised { cause, .. } => cause,
            _ => return invalid(self),
        };
        let Some(original) = cause.downcast_ref::<PyErr>() else { return invalid(cause) };
        Python::attach(|py| {
            if let Self::Raised { .. } = self {
                // Python 3.10 has no notes.
                let _ = original.value(py).call_method1("add_note", (format!("in {self}"),));
            }
            original.clone_ref(py)
        })
    }
}

impl Raise for skirret_histogram::Error {
    fn exception(&self) -> PyErr {
        invalid(self)
    }
}

impl Raise for WriteError {
    fn exception(&self) -> PyErr {
        if let Self::Scan(cause) = self { cause.exception() } else { invalid(self) }
    }
}

/// Makes a plain `skirret.Error`.
pub(crate) fn invalid(problem: impl ToString) -> PyErr {
    Error::new_err(problem.to_string())
}

pub(crate) fn panicked(message: String) -> PyErr {
    FrameError::Panic(message).exception()
}

pub(crate) fn parsed<T: DeserializeOwned>(json: &str) -> PyResult<T> {
    serde_json::from_str(json).map_err(invalid)
}

/// Locks a mutex, ignoring poison: the panic has been raised in Python already.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
