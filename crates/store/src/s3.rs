//! S3. Each request is a signed URL, which the HTTP client sends like any other.

use std::io::{self, Read};
use std::time::Duration;

use chrono::DateTime;
use rusty_s3::actions::ListObjectsV2;
use rusty_s3::{Bucket, Credentials, S3Action, UrlStyle};
use url::Url;

use crate::http::{Client, Failure, Request};
use crate::{Listed, ObjectStore, spare};

/// The longest that S3 allows. A file may be open for that long.
const SIGNATURE_LIFE: Duration = Duration::from_secs(7 * 24 * 3600);
const USUAL_OBJECT_LEN: u64 = 2 << 20;

#[derive(Clone, Default)]
pub struct S3Options {
    /// Nothing for Amazon's own.
    pub endpoint: Option<String>,
    pub region: String,
    /// The key, its secret and any session token. Nothing to ask anonymously.
    pub credentials: Option<(String, String, Option<String>)>,
}

impl S3Options {
    /// Also gives what follows the bucket's name.
    fn bucket<'a>(&self, location: &'a str) -> io::Result<(Bucket, &'a str)> {
        let (name, key) = location.split_once('/').unwrap_or((location, ""));
        let is_plain = |name: &str| {
            !name.is_empty()
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte))
        };
        if !is_plain(name) || !is_plain(&self.region) {
            return Err(io::Error::other("the name of its bucket or of the region is not valid"));
        }
        let of_amazon = format!("https://s3.{}.amazonaws.com", self.region);
        // Amazon's certificates do not cover a host named after a bucket with a dot.
        let style = if self.endpoint.is_some() || name.contains('.') {
            UrlStyle::Path
        } else {
            UrlStyle::VirtualHost
        };
        let endpoint = Url::parse(self.endpoint.as_ref().unwrap_or(&of_amazon)).ok();
        let bucket = endpoint
            .and_then(|url| Bucket::new(url, style, name.to_owned(), self.region.clone()).ok());
        Ok((
            bucket
                .ok_or_else(|| io::Error::other("S3's endpoint is no http:// or https:// URL"))?,
            key,
        ))
    }

    fn credentials(&self) -> Option<Credentials> {
        self.credentials.as_ref().map(|(key, secret, token)| match token {
            Some(token) => Credentials::new_with_token(key, secret, token),
            None => Credentials::new(key, secret),
        })
    }
}

pub(crate) struct S3Store {
    /// Its own, since what it moves is not the origin's traffic.
    client: Client,
    bucket: Bucket,
    credentials: Option<Credentials>,
    /// Empty, or else it ends with `/`.
    prefix: String,
}

impl S3Store {
    pub(crate) fn url_of(options: &S3Options, bucket_and_key: &str) -> io::Result<Url> {
        let ((bucket, key), credentials) = (options.bucket(bucket_and_key)?, options.credentials());
        if key.is_empty() {
            return Err(io::Error::other("it names a bucket, and no file in it"));
        }
        Ok(bucket.get_object(credentials.as_ref(), key).sign(SIGNATURE_LIFE))
    }

    pub(crate) fn new(client: Client, bucket_and_prefix: &str) -> io::Result<Self> {
        let (bucket, prefix) = client.options.s3.bucket(bucket_and_prefix)?;
        let prefix = prefix
            .split('/')
            .filter(|name| !name.is_empty())
            .flat_map(|name| [name, "/"])
            .collect();
        Ok(Self { credentials: client.options.s3.credentials(), client, bucket, prefix })
    }

    /// A store can be done without, so it gets few tries.
    fn call(&self, method: &str, url: Url, body: &[u8]) -> io::Result<Vec<u8>> {
        let request = Request {
            method,
            url: &url,
            header: None,
            body,
            expected_len: USUAL_OBJECT_LEN,
            trusted: None,
        };
        self.client.persist(false, || {
            let (response, _) = self.client.send(&request)?;
            let refusal = (!response.status().is_success()).then(|| Failure::of(&response));
            let len = response.body().content_length().unwrap_or(0);
            let mut answer = spare::take(len.min(64 << 20) as usize);
            // Reading even a refusal to its end keeps the connection.
            response.into_body().into_reader().read_to_end(&mut answer)?;
            refusal.map_or(Ok(answer), Err)
        })
    }

    fn path(&self, key: &str) -> String {
        format!("{}{key}", self.prefix)
    }
}

impl ObjectStore for S3Store {
    fn get(&self, key: &str, _: usize) -> io::Result<Option<Vec<u8>>> {
        let url =
            self.bucket.get_object(self.credentials.as_ref(), &self.path(key)).sign(SIGNATURE_LIFE);
        match self.call("GET", url, &[]) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            other => other.map(Some),
        }
    }

    fn put(&self, key: &str, bytes: &[u8]) -> io::Result<()> {
        let url =
            self.bucket.put_object(self.credentials.as_ref(), &self.path(key)).sign(SIGNATURE_LIFE);
        self.call("PUT", url, bytes).map(drop)
    }

    fn delete(&self, key: &str) -> io::Result<()> {
        let url = self
            .bucket
            .delete_object(self.credentials.as_ref(), &self.path(key))
            .sign(SIGNATURE_LIFE);
        self.call("DELETE", url, &[]).map(drop)
    }

    fn list(&self, folder: &str) -> io::Result<Vec<Listed>> {
        let (mut action, mut listed) =
            (self.bucket.list_objects_v2(self.credentials.as_ref()), Vec::new());
        action.with_prefix(format!("{}/", self.path(folder)));
        loop {
            let answer = self.call("GET", action.sign(SIGNATURE_LIFE), &[])?;
            let page = ListObjectsV2::parse_response(&String::from_utf8_lossy(&answer));
            let page =
                page.map_err(|_| io::Error::other("the server's list of objects is not S3's"))?;
            listed.extend(page.contents.into_iter().filter_map(|object| {
                let written =
                    DateTime::parse_from_rfc3339(&object.last_modified?).ok()?.timestamp();
                let key = object.key.strip_prefix(&self.prefix)?.into();
                Some(Listed { key, size: object.size?, written: Some(written.max(0) as u64) })
            }));
            let Some(token) = page.next_continuation_token else { return Ok(listed) };
            action.with_continuation_token(token);
        }
    }
}
