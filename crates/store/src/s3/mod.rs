//! The S3 client. Each request is a presigned URL, which the HTTP client sends like any other.

mod store;

use std::collections::HashMap;
use std::io::{self, Read};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rusty_s3::{Bucket, Method, UrlStyle};
pub(crate) use store::S3Store;
use ureq::Body;
use ureq::http::Response;
use url::Url;

use crate::S3Keys;
use crate::http::{Client, Failure, Request, add_hint};

/// The lifetime of a signature. S3 allows a clock to be off by a quarter of an hour.
const SIGNATURE_SECONDS: u64 = 3600;
const MAX_ERROR_LEN: u64 = 64 << 10;
/// The first try, one with another region, and one with renewed keys.
const MAX_TRIES: usize = 3;

/// Where S3 is, and the keys to sign with.
#[derive(Clone, Default)]
pub struct S3Options {
    /// The URL of the service. None for Amazon's own.
    pub endpoint: Option<String>,
    pub region: String,
    /// The initial keys. None for anonymous requests.
    pub keys: Option<S3Keys>,
}

/// The address of an object in S3.
#[derive(Clone)]
pub(crate) struct Object {
    pub bucket: String,
    /// Empty for the bucket itself.
    pub key: String,
}

impl Object {
    pub(crate) fn parse(bucket_and_key: &str, options: &S3Options) -> io::Result<Self> {
        let (bucket, key) = bucket_and_key.split_once('/').unwrap_or((bucket_and_key, ""));
        let object = Self { bucket: bucket.into(), key: key.into() };
        object.url(options, &options.region).map(|_| object)
    }

    fn url(&self, options: &S3Options, region: &str) -> io::Result<Url> {
        if !is_plain(&self.bucket) || !is_plain(region) {
            return Err(io::Error::other("the name of its bucket or of the region is not valid"));
        }
        let of_amazon = format!("https://s3.{region}.amazonaws.com");
        // Amazon's certificates do not cover a host named after a bucket with a dot.
        let is_in_path = options.endpoint.is_some() || self.bucket.contains('.');
        let style = if is_in_path { UrlStyle::Path } else { UrlStyle::VirtualHost };
        let endpoint = Url::parse(options.endpoint.as_ref().unwrap_or(&of_amazon)).ok();
        let bucket = endpoint
            .and_then(|url| Bucket::new(url, style, self.bucket.clone(), region.to_owned()).ok());
        let problem = || io::Error::other("S3's endpoint is no http:// or https:// URL");
        Ok(bucket.ok_or_else(problem)?.object_url(&self.key))
    }
}

fn is_plain(name: &str) -> bool {
    !name.is_empty()
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte))
}

/// The regions and the keys that a client signs with, as corrected by refusals.
#[derive(Default)]
pub(crate) struct Signer(Mutex<Corrections>);

/// What refusals have shown to differ from the [`S3Options`].
#[derive(Default)]
struct Corrections {
    renewed_keys: Option<S3Keys>,
    region_by_bucket: HashMap<String, String>,
}

impl Signer {
    fn corrections(&self) -> MutexGuard<'_, Corrections> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Signs and sends a request. Retries a refusal that names another region, or if the keys have
/// since been renewed.
pub(crate) fn send(
    client: &Client,
    object: &Object,
    request: &Request,
) -> Result<Response<Body>, Failure> {
    let options = &client.options.s3;
    let mut tries = 0;
    loop {
        let (keys, region) = {
            let corrections = client.signer.corrections();
            let region =
                corrections.region_by_bucket.get(&object.bucket).unwrap_or(&options.region);
            (corrections.renewed_keys.clone().or_else(|| options.keys.clone()), region.clone())
        };
        let url = object.url(options, &region).map_err(Failure::Permanent)?;
        let response = client.send_signed(signed(url, request, keys.as_ref(), &region), request)?;
        if !matches!(response.status().as_u16(), 301 | 400 | 403 | 404) {
            return Ok(response);
        }
        let (response, right_region) = explained(response)?;
        tries += 1;
        if tries == MAX_TRIES || response.status() == 404 {
            return Ok(response);
        }
        if let Some(right) = right_region.filter(|right| *right != region) {
            client.signer.corrections().region_by_bucket.insert(object.bucket.clone(), right);
            continue;
        }
        let current_keys = client.options.secrets.as_ref().map(|secrets| secrets.s3_keys());
        match current_keys.transpose().map_err(Failure::refusal)?.flatten() {
            None => return Ok(response),
            current_keys if current_keys == keys => return Ok(response),
            current_keys => client.signer.corrections().renewed_keys = current_keys,
        }
    }
}

fn signed(mut url: Url, request: &Request, keys: Option<&S3Keys>, region: &str) -> Url {
    let Some(S3Keys { key, secret, session_token }) = keys else {
        if !request.query.is_empty() {
            url.query_pairs_mut().extend_pairs(request.query);
        }
        return url;
    };
    let method = match request.method {
        "HEAD" => Method::Head,
        "POST" => Method::Post,
        "PUT" => Method::Put,
        "DELETE" => Method::Delete,
        _ => Method::Get,
    };
    let mut query = request.query.to_vec();
    let mut headers = request.headers.to_vec();
    headers.retain(|(name, _)| name.starts_with("x-amz-"));
    query.sort_unstable();
    headers.sort_unstable();
    let now = jiff::Timestamp::now();
    let token = session_token.as_deref();
    let query = query.iter().copied();
    let headers = headers.iter().copied();
    let lifetime = SIGNATURE_SECONDS;
    rusty_s3::signing::sign(&now, method, url, key, secret, token, region, lifetime, query, headers)
}

/// Adds the code of S3's error to a response's hints. Also returns any region that it names.
fn explained(mut response: Response<Body>) -> Result<(Response<Body>, Option<String>), Failure> {
    let mut body = Vec::new();
    response.body_mut().as_reader().take(MAX_ERROR_LEN).read_to_end(&mut body)?;
    let text = String::from_utf8_lossy(&body);
    // The rest of the error may quote the request, with its secrets.
    let word_in = |tag: &str| Some(text.split_once(tag)?.1.split_once('<')?.0);
    if let Some(code) = word_in("<Code>").filter(|code| is_plain(code)) {
        add_hint(&mut response, &format!("S3 says {code}"));
    }
    let in_header =
        response.headers().get("x-amz-bucket-region").and_then(|value| value.to_str().ok());
    let region =
        in_header.or_else(|| word_in("<Region>")).filter(|region| is_plain(region)).map(Into::into);
    Ok((response, region))
}
