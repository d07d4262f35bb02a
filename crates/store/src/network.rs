//! Opens the remote file or the object store that a path or a URL names.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use ureq::http::Response;
use url::Url;

use crate::daos::DaosStore;
use crate::directory::Directory;
use crate::http::{Address, Client, HttpFile, Request};
use crate::local::Mounted;
use crate::remote::Counted;
use crate::s3::{self, S3Options, S3Store};
use crate::urls::{identifying_parameters, is_url, without_secrets};
use crate::{ObjectStore, Remote, Secrets};

/// The credentials, timeout and retries of a [`Network`].
#[derive(Clone)]
pub struct Options {
    /// A bearer token that the user passed explicitly. It may go to any host that the user names.
    pub given_token: Option<String>,
    pub secrets: Option<Arc<dyn Secrets>>,
    /// The PEM files of the client certificate and its key, which may be the same file.
    pub certificate_and_key: Option<(PathBuf, PathBuf)>,
    /// Files and directories with the grid's certificate authorities, or those that the user gave.
    pub grid_authorities: Vec<PathBuf>,
    /// Further authorities. Like the system's, these do not vouch for a host that wants a token.
    pub other_authorities: Vec<PathBuf>,
    pub s3: S3Options,
    /// How long a server may take to respond.
    pub timeout: Duration,
    pub retries: u32,
    /// Opens XRootD URLs. Rust has no client for them, so Python supplies one.
    pub open_xrootd: Option<Arc<Opener>>,
}

type Opener = dyn Fn(&str) -> io::Result<Box<dyn Remote>> + Send + Sync;

impl Default for Options {
    fn default() -> Self {
        Self {
            given_token: None,
            secrets: None,
            certificate_and_key: None,
            grid_authorities: Vec::new(),
            other_authorities: Vec::new(),
            s3: S3Options::default(),
            timeout: Duration::from_secs(30),
            retries: 4,
            open_xrootd: None,
        }
    }
}

/// Counts the requests that were sent, and the bytes of files that were received.
#[derive(Default)]
pub struct Traffic {
    pub requests: AtomicU64,
    pub bytes: AtomicU64,
}

/// Opens remote files and stores. Its files share connections, credentials and traffic counters.
pub struct Network {
    client: Arc<Client>,
}

impl Network {
    /// Creates a network, reading the proxy variables now. It connects only when a file is read.
    pub fn new(options: Options) -> Self {
        Self { client: Arc::new(Client::new(options)) }
    }

    /// The traffic of all its files so far.
    pub fn traffic(&self) -> &Arc<Traffic> {
        &self.client.traffic
    }

    /// Returns the file at a path or a URL, without sending a request yet.
    pub fn file(&self, location: &Path) -> io::Result<Box<dyn Remote>> {
        let client = Arc::clone(&self.client);
        let text = location.to_string_lossy();
        if !is_url(location) {
            let file = Box::new(Mounted::new(location));
            return Ok(Box::new(Counted(file, Arc::clone(self.traffic()))));
        }
        let is_xrootd =
            ["root:", "roots:", "xroot:", "xroots:"].iter().any(|scheme| text.starts_with(scheme));
        if let Some(open) = client.options.open_xrootd.as_ref().filter(|_| is_xrootd) {
            return Ok(Box::new(Counted(open(&text)?, Arc::clone(self.traffic()))));
        }
        match self.address(&text)? {
            Address::S3(object) if object.key.is_empty() => {
                Err(io::Error::other("it names a bucket, and no file in it"))
            }
            address => Ok(Box::new(HttpFile::new(client, address))),
        }
    }

    /// Sends any request to a web or S3 URL, with retries. An error status is an error.
    pub fn call(&self, url: &str, request: &Request) -> io::Result<Response<Vec<u8>>> {
        self.client.call(&self.address(url)?, request, true)
    }

    fn address(&self, url: &str) -> io::Result<Address> {
        let (scheme, rest) = url.split_once("://").unwrap_or_default();
        let scheme = match scheme {
            "s3" => return s3::Object::parse(rest, &self.client.options.s3).map(Address::S3),
            "http" | "dav" => "http",
            "https" | "davs" => "https",
            "daos" => return Err(io::Error::other("a daos:// URL names a cache, not a file")),
            other => return Err(io::Error::other(format!("{other}:// URLs are not supported"))),
        };
        let url = Url::parse(&format!("{scheme}://{rest}"));
        url.map(Address::Web).map_err(|cause| io::Error::other(format!("bad URL: {cause}")))
    }

    /// Returns a string that identifies the file at `location`. Use it only for hashing, since it
    /// may hold secrets.
    pub fn location_id(&self, location: &Path) -> String {
        let name = without_secrets(location);
        if name.starts_with("s3://") {
            let endpoint = self.client.options.s3.endpoint.as_deref().unwrap_or_default();
            return format!("{name} {endpoint}");
        }
        let text = location.to_string_lossy();
        let query = text.split_once('?').filter(|_| is_url(location)).unwrap_or_default().1;
        identifying_parameters(query).fold(name, |name, parameter| name + " " + parameter)
    }

    /// Returns the store at a directory, or an `s3://` or `daos://` URL, without touching it yet.
    pub fn store(&self, location: &Path) -> io::Result<Box<dyn ObjectStore>> {
        let options = &self.client.options;
        match location.to_str().and_then(|text| text.split_once("://")).filter(|_| is_url(location))
        {
            Some(("s3", rest)) => Ok(Box::new(S3Store::new(Client::new(options.clone()), rest)?)),
            Some(("daos", rest)) => Ok(Box::new(DaosStore::new(rest, options.timeout)?)),
            Some(_) => Err(io::Error::other("a cache is a directory or an s3:// or daos:// URL")),
            None => Ok(Box::new(Directory::new(location))),
        }
    }
}
