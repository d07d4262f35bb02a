//! How files are reached: credentials, and a cache.

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use skirret_cache::{Cache, CacheOptions, Fetcher, Pushdown};
use skirret_scan::compare_with_origin;
use skirret_store::{
    Network, Options, Payload, Remote, Request, S3Options, interruption, without_secrets,
};

use crate::errors::{invalid, panicked};
use crate::monitor::waiting;
use crate::storage::{Keys, PythonRemote, PythonSecrets, in_python, s3_keys};

/// The expected size of the longest answer, a long listing.
/// It sets the time that a request is allowed.
const LONGEST_ANSWER: u64 = 64 << 20;

/// The attributes of Python's `CacheSettings`.
#[derive(FromPyObject)]
struct CacheSettings {
    location: PathBuf,
    max_size: Option<u64>,
    revalidates: bool,
    recoding: String,
    build: String,
}

/// The attributes of Python's `Credentials`.
#[derive(FromPyObject)]
struct Credentials {
    is_for_network: bool,
    given_token: Option<String>,
    certificate_and_key: Option<(PathBuf, PathBuf)>,
    grid_authorities: Vec<PathBuf>,
    other_authorities: Vec<PathBuf>,
    s3_endpoint: Option<String>,
    s3_region: String,
    s3_keys: Option<Keys>,
    timeout: f64,
    retries: u32,
}

/// A fetcher: the network's settings and any cache, shared by the files that are opened through it.
#[pyclass(frozen, module = "skirret._core")]
pub(crate) struct Access(pub Arc<Fetcher>);

impl Access {
    /// Runs a maintenance operation on the cache, and returns its outcome as JSON.
    fn on_cache<T: serde::Serialize>(
        &self,
        py: Python,
        work: impl FnOnce(&Cache) -> io::Result<T> + Send,
    ) -> PyResult<String> {
        let cache = self.0.cache().ok_or_else(|| invalid("there is no cache"))?;
        waiting(py, || {
            let outcome = work(cache)
                .map_err(|cause| invalid(format_args!("the cache {}: {cause}", cache.name())))?;
            serde_json::to_string(&outcome).map_err(invalid)
        })?
    }
}

/// Parses the name of an enum's variant.
fn named<T: serde::de::DeserializeOwned>(name: String) -> PyResult<T> {
    serde_json::from_value(name.into()).map_err(invalid)
}

/// The body of a request: bytes, or a file.
#[derive(FromPyObject)]
enum Content {
    Bytes(PyBackedBytes),
    File(PathBuf),
}

/// The answer to an HTTP request. The names of its headers are in lower case.
#[pyclass(frozen, get_all, module = "skirret._core")]
pub(crate) struct Response {
    headers: HashMap<String, String>,
    body: Vec<u8>,
}

type Pairs = Vec<(String, String)>;

fn borrowed(pairs: &Pairs) -> Vec<(&str, &str)> {
    pairs.iter().map(|(name, value)| (&**name, &**value)).collect()
}

#[pymethods]
impl Access {
    /// Sets up the network and the cache. `open_xrootd(url)` returns an object with the methods of
    /// a [`Remote`].
    #[new]
    fn new(
        credentials: Bound<PyAny>,
        cache: Option<CacheSettings>,
        open_xrootd: Py<PyAny>,
        pushdown: Option<bool>,
    ) -> PyResult<Self> {
        let open = move |url: &str| {
            let file = in_python(|py| open_xrootd.call1(py, (url,)))?;
            Ok(Box::new(PythonRemote(file)) as Box<dyn Remote>)
        };
        let settings: Credentials = credentials.extract()?;
        if settings.is_for_network {
            interruption::expect_waits();
        }
        let network = Network::new(Options {
            given_token: settings.given_token,
            secrets: Some(Arc::new(PythonSecrets(credentials.unbind()))),
            certificate_and_key: settings.certificate_and_key,
            grid_authorities: settings.grid_authorities,
            other_authorities: settings.other_authorities,
            s3: S3Options {
                endpoint: settings.s3_endpoint,
                region: settings.s3_region,
                keys: settings.s3_keys.map(s3_keys),
            },
            timeout: Duration::try_from_secs_f64(settings.timeout).map_err(invalid)?,
            retries: settings.retries,
            open_xrootd: Some(Arc::new(open)),
        });
        let open_cache = |settings: CacheSettings| {
            let CacheSettings { location, max_size, revalidates, recoding, build } = settings;
            let recoding = named(recoding)?;
            let name = without_secrets(&location);
            let store = network
                .store(&location)
                .map_err(|cause| invalid(format_args!("{name}: {cause}")))?;
            PyResult::Ok(Cache::new(
                store,
                CacheOptions { name, max_size, revalidates, recoding, build },
            ))
        };
        let cache = cache.map(open_cache).transpose()?;
        let pushdown = match pushdown {
            Some(false) => Pushdown::Never,
            None => Pushdown::WhereItPays,
            Some(true) => Pushdown::Always,
        };
        Ok(Self(Fetcher::new(network, cache, pushdown)))
    }

    /// Finishes writing to the cache, and returns any warnings.
    fn flush(&self, py: Python) -> PyResult<Vec<String>> {
        let warnings = waiting(py, || self.0.flush())?;
        self.0.take_panic().map_or(Ok(warnings), |message| Err(panicked(message)))
    }

    /// Waits until nothing is being fetched.
    fn wait(&self, py: Python) -> PyResult<()> {
        waiting(py, || self.0.wait())
    }

    /// Sends an HTTP request. A failure is an `OSError`.
    fn request(
        &self,
        py: Python,
        method: &str,
        url: &str,
        query: Pairs,
        headers: Pairs,
        content: Option<Content>,
    ) -> PyResult<Response> {
        let payload = match &content {
            None => Payload::None,
            Some(Content::Bytes(bytes)) => Payload::Bytes(bytes),
            Some(Content::File(path)) => Payload::File(path),
        };
        let query = &borrowed(&query);
        let headers = &borrowed(&headers);
        let request = Request { method, query, headers, payload, expected_len: LONGEST_ANSWER };
        let (head, body) = waiting(py, || self.0.network().call(url, &request))??.into_parts();
        let headers = head.headers.iter().map(|(name, value)| {
            (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into())
        });
        Ok(Response { headers: headers.collect(), body })
    }

    fn is_cached(&self, py: Python, location: PathBuf) -> PyResult<bool> {
        waiting(py, || self.0.is_cached(&location))
    }

    /// Returns the fetcher's counters as JSON. The next four methods return JSON too.
    fn totals(&self) -> PyResult<String> {
        serde_json::to_string(&self.0.totals()).map_err(invalid)
    }

    fn inventory(&self, py: Python) -> PyResult<String> {
        self.on_cache(py, Cache::inventory)
    }

    fn verify(&self, py: Python) -> PyResult<String> {
        self.on_cache(py, Cache::verify)
    }

    /// Revalidates cached files.
    /// Returns what was removed, and the error of each that could not be compared.
    fn compare_with_origins(&self, py: Python, locations: Vec<PathBuf>) -> PyResult<String> {
        self.on_cache(py, |cache| {
            let mut failures = Vec::new();
            let removed = cache.removed_by(|| {
                let compare = |location: &PathBuf| compare_with_origin(location, &self.0).err();
                failures
                    .extend(locations.iter().filter_map(compare).map(|error| error.to_string()));
                self.0.flush();
            });
            Ok((removed?, failures))
        })
    }

    fn prune(&self, py: Python, max_size: u64, layer: Option<String>) -> PyResult<String> {
        let layer = layer.map(named).transpose()?;
        self.on_cache(py, |cache| cache.prune(max_size, layer))
    }
}

/// Returns a location without its credentials, for messages.
#[pyfunction]
pub(crate) fn public_name(location: PathBuf) -> String {
    without_secrets(&location)
}

/// Returns how long all the threads of this process have spent on decompressing LZMA.
#[pyfunction]
pub(crate) fn seconds_in_lzma() -> f64 {
    skirret_codec::time_in_lzma().as_secs_f64()
}

/// Identifies this build: its sources, its compiler, and FMA, which changes `libm`'s rounding.
pub(crate) fn build() -> String {
    #[cfg(target_arch = "x86_64")]
    let has_fma = std::arch::is_x86_feature_detected!("fma");
    #[cfg(not(target_arch = "x86_64"))]
    let has_fma = true;
    format!("{} {}", env!("SKIRRET_BUILD"), if has_fma { "with FMA" } else { "without FMA" })
}
