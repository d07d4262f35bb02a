//! How files are reached: credentials, and a cache.

use std::io;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use pyo3::exceptions::{
    PyConnectionError, PyEOFError, PyFileNotFoundError, PyMemoryError, PyOSError, PyPermissionError,
};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use skirret_cache::{Cache, CacheOptions, Fetcher, Pushdown};
use skirret_scan::compare_with_origin;
use skirret_store::{Network, Options, Remote, S3Options, Version, without_secrets};

use crate::errors::{invalid, panicked};

/// Its location, its limit, whether to revalidate, and any recoding.
type CacheSettings = (PathBuf, Option<u64>, bool, Option<String>);

/// The attributes of Python's `Credentials`.
#[derive(FromPyObject)]
struct Credentials {
    token: Option<String>,
    is_token_given: bool,
    certificate_and_key: Option<(PathBuf, PathBuf)>,
    authorities: Vec<PathBuf>,
    s3_endpoint: Option<String>,
    s3_region: String,
    s3_keys: Option<(String, String, Option<String>)>,
    timeout: f64,
    retries: u32,
}

#[pyclass(frozen, module = "skirret._core")]
pub(crate) struct Access(pub Arc<Fetcher>);

impl Access {
    fn upkeep<T: serde::Serialize>(
        &self,
        py: Python,
        work: impl FnOnce(&Cache) -> io::Result<T> + Send,
    ) -> PyResult<String> {
        let cache = self.0.cache().ok_or_else(|| invalid("there is no cache"))?;
        py.detach(|| {
            let outcome = work(cache)
                .map_err(|cause| invalid(format_args!("the cache {}: {cause}", cache.name())))?;
            serde_json::to_string(&outcome).map_err(invalid)
        })
    }
}

#[pymethods]
impl Access {
    /// `open_xrootd(url)` gives an object with the methods of a [`Remote`].
    #[new]
    fn new(
        credentials: Credentials,
        cache: Option<CacheSettings>,
        open_xrootd: Py<PyAny>,
        pushdown: Option<bool>,
    ) -> PyResult<Self> {
        let open = move |url: &str| {
            let file = Python::attach(|py| {
                open_xrootd.call1(py, (url,)).map_err(|error| as_io(py, error))
            })?;
            Ok(Box::new(PythonRemote(file)) as Box<dyn Remote>)
        };
        let network = Network::new(Options {
            token: credentials.token,
            token_may_go_in_clear: credentials.is_token_given,
            certificate_and_key: credentials.certificate_and_key,
            authorities: credentials.authorities,
            s3: S3Options {
                endpoint: credentials.s3_endpoint,
                region: credentials.s3_region,
                credentials: credentials.s3_keys,
            },
            timeout: Duration::try_from_secs_f64(credentials.timeout).map_err(invalid)?,
            retries: credentials.retries,
            open_xrootd: Some(Arc::new(open)),
        });
        let open_cache = |(location, max_size, revalidates, recoding): CacheSettings| {
            let name = without_secrets(&location);
            let store = network
                .store(&location)
                .map_err(|cause| invalid(format_args!("{name}: {cause}")))?;
            PyResult::Ok(Cache::new(store, CacheOptions { name, max_size, revalidates, recoding }))
        };
        let cache = cache.map(open_cache).transpose()?;
        let pushdown = match pushdown {
            Some(false) => Pushdown::Never,
            None => Pushdown::WhereItPays,
            Some(true) => Pushdown::Always,
        };
        Ok(Self(Fetcher::new(network, cache, pushdown)))
    }

    /// Finishes writing to the cache, and gives any warnings.
    fn settle(&self, py: Python) -> PyResult<Vec<String>> {
        let warnings = py.detach(|| self.0.settle());
        self.0.take_panic().map_or(Ok(warnings), |message| Err(panicked(message)))
    }

    /// Until nothing is being fetched.
    fn wait(&self, py: Python) {
        py.detach(|| self.0.wait());
    }

    fn is_cached(&self, py: Python, location: PathBuf) -> bool {
        py.detach(|| self.0.is_cached(&location))
    }

    /// JSON, as are the next four.
    fn totals(&self) -> PyResult<String> {
        serde_json::to_string(&self.0.totals()).map_err(invalid)
    }

    fn inventory(&self, py: Python) -> PyResult<String> {
        self.upkeep(py, Cache::inventory)
    }

    fn verify(&self, py: Python) -> PyResult<String> {
        self.upkeep(py, Cache::verify)
    }

    /// What was removed, and the error of each file that could not be compared.
    fn compare_with_origins(&self, py: Python, locations: Vec<PathBuf>) -> PyResult<String> {
        self.upkeep(py, |cache| {
            let mut failures = Vec::new();
            let removed = cache.removed_by(|| {
                let compare = |location: &PathBuf| compare_with_origin(location, &self.0).err();
                failures
                    .extend(locations.iter().filter_map(compare).map(|error| error.to_string()));
                self.0.settle();
            });
            Ok((removed?, failures))
        })
    }

    fn prune(&self, py: Python, max_size: u64) -> PyResult<String> {
        self.upkeep(py, |cache| cache.prune(max_size))
    }
}

#[pyfunction]
pub(crate) fn public_name(location: PathBuf) -> String {
    without_secrets(&location)
}

struct PythonRemote(Py<PyAny>);

fn as_io(py: Python, error: PyErr) -> io::Error {
    let kind = match error {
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

impl Remote for PythonRemote {
    fn look(&self, len: u64, _: bool) -> io::Result<(Version, Vec<u8>)> {
        Python::attach(|py| {
            let answer =
                self.0.call_method1(py, "look", (len,)).and_then(|answer| answer.extract(py));
            let (size, validator, head) = answer.map_err(|error| as_io(py, error))?;
            Ok((Version { size, validator, ..Version::default() }, head))
        })
    }

    fn read(&self, ranges: &[Range<u64>]) -> io::Result<Vec<Vec<u8>>> {
        let ranges: Vec<_> =
            ranges.iter().map(|range| (range.start, range.end - range.start)).collect();
        Python::attach(|py| {
            let pieces =
                self.0.bind(py).call_method1("read", (ranges,)).and_then(|pieces| pieces.extract());
            let pieces: Vec<Bound<PyBytes>> = pieces.map_err(|error| as_io(py, error))?;
            Ok(pieces.iter().map(|piece| piece.as_bytes().to_vec()).collect())
        })
    }
}
