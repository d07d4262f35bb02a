//! What the core asks of Python to reach storage: credentials, and XRootD's client.

use std::io;
use std::ops::Range;

use pyo3::exceptions::{
    PyConnectionAbortedError, PyConnectionError, PyEOFError, PyFileNotFoundError, PyMemoryError,
    PyOSError, PyPermissionError,
};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use skirret_store::{Remote, S3Keys, Secrets, Token, Version, interruption};

/// The key, its secret and any session token.
pub(crate) type Keys = (String, String, Option<String>);

pub(crate) fn s3_keys((key, secret, session_token): Keys) -> S3Keys {
    S3Keys { key, secret, session_token }
}

/// Calls Python from any thread, with exceptions as I/O errors.
/// It fails if Python is shutting down.
pub(crate) fn in_python<T>(call: impl FnOnce(Python) -> PyResult<T>) -> io::Result<T> {
    let outcome = Python::try_attach(|py| call(py).map_err(|error| as_io(py, error)));
    outcome.unwrap_or_else(|| Err(io::ErrorKind::ConnectionAborted.into()))
}

fn as_io(py: Python, error: PyErr) -> io::Error {
    let kind = match error {
        _ if error.is_instance_of::<PyConnectionAbortedError>(py) => {
            io::ErrorKind::ConnectionAborted
        }
        _ if error.is_instance_of::<PyConnectionError>(py) => io::ErrorKind::HostUnreachable,
        _ if error.is_instance_of::<PyFileNotFoundError>(py) => io::ErrorKind::NotFound,
        _ if error.is_instance_of::<PyEOFError>(py) => io::ErrorKind::UnexpectedEof,
        _ if error.is_instance_of::<PyPermissionError>(py) => io::ErrorKind::PermissionDenied,
        _ if error.is_instance_of::<PyMemoryError>(py) => io::ErrorKind::OutOfMemory,
        _ if error.is_instance_of::<PyOSError>(py) => io::ErrorKind::Other,
        // Such as the lack of the client's package.
        _ => io::ErrorKind::Unsupported,
    };
    io::Error::new(kind, error.value(py).to_string())
}

/// Raises once Ctrl-C has been pressed, for code that waits on other threads than the main one.
#[pyfunction]
pub(crate) fn check_interruption() -> PyResult<()> {
    Ok(interruption::check()?)
}

/// Gets current tokens and keys from Python's `Credentials`.
pub(crate) struct PythonSecrets(pub Py<PyAny>);

impl Secrets for PythonSecrets {
    fn token(&self, host: &str) -> io::Result<Option<Token>> {
        let token: Option<(String, bool)> =
            in_python(|py| self.0.bind(py).call_method1("token_for", (host,))?.extract())?;
        Ok(token.map(|(value, is_for_host)| Token { value, is_for_host }))
    }

    fn s3_keys(&self) -> io::Result<Option<S3Keys>> {
        let keys: Option<Keys> =
            in_python(|py| self.0.bind(py).call_method0("current_s3_keys")?.extract())?;
        Ok(keys.map(s3_keys))
    }
}

/// A remote file that is read through Python's `XRootDFile`.
pub(crate) struct PythonRemote(pub Py<PyAny>);

impl Remote for PythonRemote {
    fn probe(&self, len: u64, _: bool) -> io::Result<(Version, Vec<u8>)> {
        let (size, validator, replica, head) =
            in_python(|py| self.0.bind(py).call_method1("probe", (len,))?.extract())?;
        Ok((Version { size, validator, replica, ..Version::default() }, head))
    }

    fn read(&self, ranges: &[Range<u64>]) -> io::Result<Vec<Vec<u8>>> {
        let ranges: Vec<_> =
            ranges.iter().map(|range| (range.start, range.end - range.start)).collect();
        in_python(|py| {
            let buffers: Vec<Bound<PyBytes>> =
                self.0.bind(py).call_method1("read", (ranges,))?.extract()?;
            Ok(buffers.iter().map(|buffer| buffer.as_bytes().to_vec()).collect())
        })
    }
}
