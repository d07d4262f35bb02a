//! An object store in S3.

use std::io;

use chrono::DateTime;
use rusty_s3::actions::ListObjectsV2;

use super::Object;
use crate::http::{Address, Client, Payload, Request};
use crate::{ObjectInfo, ObjectStore, Speed};

const USUAL_OBJECT_LEN: u64 = 2 << 20;

/// An [`ObjectStore`] under a prefix in a bucket.
pub(crate) struct S3Store {
    /// A separate client, so that the store's traffic does not count as the origin's.
    client: Client,
    bucket: String,
    /// Empty, or else it ends with `/`.
    prefix: String,
}

impl S3Store {
    pub(crate) fn new(client: Client, bucket_and_prefix: &str) -> io::Result<Self> {
        let Object { bucket, key } = Object::parse(bucket_and_prefix, &client.options.s3)?;
        let names = key.split('/').filter(|name| !name.is_empty());
        Ok(Self { client, bucket, prefix: names.flat_map(|name| [name, "/"]).collect() })
    }

    /// Sends a request with at most one retry, since a run can do without its cache.
    fn call(&self, key: String, request: Request) -> io::Result<Vec<u8>> {
        let address = Address::S3(Object { bucket: self.bucket.clone(), key });
        let request = Request { expected_len: USUAL_OBJECT_LEN, ..request };
        Ok(self.client.call(&address, &request, false)?.into_body())
    }

    fn path(&self, key: &str) -> String {
        format!("{}{key}", self.prefix)
    }
}

impl ObjectStore for S3Store {
    fn get(&self, key: &str, _: usize) -> io::Result<Option<Vec<u8>>> {
        match self.call(self.path(key), Request { method: "GET", ..Request::default() }) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            other => other.map(Some),
        }
    }

    fn put(&self, key: &str, bytes: &[u8]) -> io::Result<()> {
        let request =
            Request { method: "PUT", payload: Payload::Bytes(bytes), ..Request::default() };
        self.call(self.path(key), request).map(drop)
    }

    fn speed(&self) -> Speed {
        Speed { seconds_per_object: 2e-3, bytes_per_second: 1e8 }
    }

    fn delete(&self, key: &str) -> io::Result<()> {
        self.call(self.path(key), Request { method: "DELETE", ..Request::default() }).map(drop)
    }

    fn list(&self, folder: &str) -> io::Result<Vec<ObjectInfo>> {
        let prefix = format!("{}/", self.path(folder));
        let mut listed = Vec::new();
        let mut token = None::<String>;
        loop {
            let mut query = vec![("list-type", "2"), ("encoding-type", "url"), ("prefix", &prefix)];
            query.extend(token.as_deref().map(|token| ("continuation-token", token)));
            let request = Request { method: "GET", query: &query, ..Request::default() };
            let body = self.call(String::new(), request)?;
            let page = ListObjectsV2::parse_response(&String::from_utf8_lossy(&body));
            let page =
                page.map_err(|_| io::Error::other("the server's list of objects is not S3's"))?;
            listed.extend(page.contents.into_iter().filter_map(|object| {
                let written =
                    DateTime::parse_from_rfc3339(&object.last_modified?).ok()?.timestamp();
                let key = object.key.strip_prefix(&self.prefix)?.into();
                Some(ObjectInfo { key, size: object.size?, written: Some(written.max(0) as u64) })
            }));
            token = page.next_continuation_token;
            if token.is_none() {
                return Ok(listed);
            }
        }
    }
}
