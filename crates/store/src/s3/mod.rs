//! S3. Each request is a signed URL, which the HTTP client sends like any other.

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
use crate::http::{Client, Failure, Request, remark_on};

/// S3 allows a clock to be off by a quarter of an hour.
const SIGNATURE_SECONDS: u64 = 3600;
const LONGEST_ERROR: u64 = 64 << 10;
/// The first, one with another region, and one with other keys.
const MOST_TRIES: usize = 3;

#[derive(Clone, Default)]
pub struct S3Options {
    /// Nothing for Amazon's own.
    pub endpoint: Option<String>,
    pub region: String,
    /// Those to begin with. Nothing to ask anonymously.
    pub keys: Option<S3Keys>,
}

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
    !name.is_empty() && name.bytes().all(|it| it.is_ascii_alphanumeric() || b"-._".contains(&it))
}

/// What a client has learnt from refusals.
#[derive(Default)]
pub(crate) struct Signer(Mutex<Learnt>);

#[derive(Default)]
struct Learnt {
    renewed_keys: Option<S3Keys>,
    region_by_bucket: HashMap<String, String>,
}

impl Signer {
    fn learnt(&self) -> MutexGuard<'_, Learnt> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A refusal is tried again if it names another region, or if there are other keys by now.
pub(crate) fn send(
    client: &Client,
    object: &Object,
    request: &Request,
) -> Result<Response<Body>, Failure> {
    let (options, mut tries) = (&client.options.s3, 0);
    loop {
        let (keys, region) = {
            let learnt = client.signer.learnt();
            let region = learnt.region_by_bucket.get(&object.bucket).unwrap_or(&options.region);
            (learnt.renewed_keys.clone().or_else(|| options.keys.clone()), region.clone())
        };
        let url = object.url(options, &region).map_err(Failure::Final)?;
        let response = client.send_signed(signed(url, request, keys.as_ref(), &region), request)?;
        if !matches!(response.status().as_u16(), 301 | 400 | 403 | 404) {
            return Ok(response);
        }
        let (response, right_region) = explained(response)?;
        tries += 1;
        if tries == MOST_TRIES || response.status() == 404 {
            return Ok(response);
        }
        if let Some(right) = right_region.filter(|right| *right != region) {
            client.signer.learnt().region_by_bucket.insert(object.bucket.clone(), right);
            continue;
        }
        let found = client.options.secrets.as_ref().map(|secrets| secrets.s3_keys());
        match found.transpose().map_err(Failure::refusal)?.flatten() {
            None => return Ok(response),
            found if found == keys => return Ok(response),
            found => client.signer.learnt().renewed_keys = found,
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
    let (mut query, mut headers) = (request.query.to_vec(), request.headers.to_vec());
    headers.retain(|(name, _)| name.starts_with("x-amz-"));
    query.sort_unstable();
    headers.sort_unstable();
    let (now, token) = (jiff::Timestamp::now(), session_token.as_deref());
    let (query, headers) = (query.iter().copied(), headers.iter().copied());
    let life = SIGNATURE_SECONDS;
    rusty_s3::signing::sign(&now, method, url, key, secret, token, region, life, query, headers)
}

/// Puts the code of S3's error among a refusal's remarks. Also gives any region that it names.
fn explained(mut response: Response<Body>) -> Result<(Response<Body>, Option<String>), Failure> {
    let mut body = Vec::new();
    response.body_mut().as_reader().take(LONGEST_ERROR).read_to_end(&mut body)?;
    let text = String::from_utf8_lossy(&body);
    // The rest of the error may quote the request, with its secrets.
    let word_in = |tag: &str| Some(text.split_once(tag)?.1.split_once('<')?.0);
    if let Some(code) = word_in("<Code>").filter(|code| is_plain(code)) {
        remark_on(&mut response, &format!("S3 says {code}"));
    }
    let in_header = response.headers().get("x-amz-bucket-region").and_then(|it| it.to_str().ok());
    let region =
        in_header.or_else(|| word_in("<Region>")).filter(|it| is_plain(it)).map(Into::into);
    Ok((response, region))
}
