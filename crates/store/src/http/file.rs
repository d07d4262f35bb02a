//! Reads a file on a web server, however well or badly that supports range requests.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use flate2::read::MultiGzDecoder;
use skirret_column::parallel;
use ureq::Body;
use ureq::http::Response;
use url::Url;

use super::digest::digest;
use super::multipart::{content_range, multipart};
use super::{Address, Client, Failure, Payload, Request};
use crate::remote::replaced;
use crate::{Operation, PROTOCOL_HEADER, PROTOCOL_VERSION, Remote, Server, Version, buffer_pool};

/// Servers refuse more ranges than this, or a header that long.
const RANGES_PER_REQUEST: usize = 100;
/// The most concurrent requests of one read. It matters where a server takes one range at a time.
const REQUESTS_AT_ONCE: usize = 12;

/// A [`Remote`] file on a web server or in S3.
pub(crate) struct HttpFile {
    pub(super) client: Arc<Client>,
    address: Address,
    /// Where the URL last redirected to. Later requests go straight there.
    redirect_target: Mutex<Option<Url>>,
    version: OnceLock<Version>,
    takes_several_ranges: AtomicBool,
    speaks_our_protocol: AtomicBool,
    /// A temporary copy of the whole file, if the server does not support ranges.
    download: Mutex<Option<Arc<File>>>,
}

/// An offset in the file, and the bytes from there.
type Extent = (u64, Vec<u8>);

fn header<'a>(response: &'a Response<Body>, name: &str) -> &'a str {
    response.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

fn is_gzipped(response: &Response<Body>) -> bool {
    header(response, "content-encoding").to_ascii_lowercase().contains("gzip")
}

fn validator(response: &Response<Body>) -> String {
    // A server that compresses makes its ETag weak, or adds a suffix.
    let tag = header(response, "etag")
        .trim_start_matches("W/")
        .trim_matches('"')
        .trim_end_matches("-gzip");
    if tag.is_empty() { header(response, "last-modified") } else { tag }.into()
}

impl HttpFile {
    pub(crate) fn new(client: Arc<Client>, address: Address) -> Self {
        Self {
            client,
            takes_several_ranges: AtomicBool::new(matches!(address, Address::Web(_))),
            address,
            speaks_our_protocol: AtomicBool::new(false),
            redirect_target: Mutex::default(),
            version: OnceLock::new(),
            download: Mutex::default(),
        }
    }

    /// Sends a GET for `ranges`, or for the whole file if there are none.
    fn get(&self, ranges: &[Range<u64>]) -> Result<Response<Body>, Failure> {
        let listed: Vec<_> =
            ranges.iter().map(|range| format!("{}-{}", range.start, range.end - 1)).collect();
        let range = [("range", &*format!("bytes={}", listed.join(",")))];
        let (headers, expected_len) =
            if ranges.is_empty() { (&[][..], u64::MAX) } else { (&range[..], total_len(ranges)) };
        let request = Request { method: "GET", headers, expected_len, ..Request::default() };
        // The redirect may have expired, or its server gone away: then start from the URL again.
        if let Some(Ok(response)) = self.send_to_redirect_target(&request)
            && response.status().is_success()
        {
            return Ok(response);
        }
        let (response, url) = self.client.send(&self.address, &request)?;
        let is_elsewhere =
            |url: &Url| !matches!(&self.address, Address::Web(user_url) if user_url == url);
        *self.redirect_target.lock().unwrap_or_else(PoisonError::into_inner) =
            url.filter(is_elsewhere);
        Ok(response)
    }

    fn send_to_redirect_target(
        &self,
        request: &Request,
    ) -> Option<Result<Response<Body>, Failure>> {
        let redirect_target =
            self.redirect_target.lock().unwrap_or_else(PoisonError::into_inner).clone()?;
        let Address::Web(user_url) = &self.address else { return None };
        Some(self.client.send_to(&redirect_target, user_url, request).map(|(response, _)| response))
    }

    /// Posts an operation on the version of the file that was read, to the server that had it.
    pub(super) fn post(
        &self,
        operation: Operation,
        body: &[u8],
    ) -> Result<Response<Body>, Failure> {
        let version = self.version.get().expect("it has been looked at");
        let request = Request {
            method: "POST",
            query: &[(operation.name(), PROTOCOL_VERSION)],
            headers: &[("if-match", &format!("\"{}\"", version.validator))],
            payload: Payload::Bytes(body),
            expected_len: version.size.min(1 << 40),
        };
        let by_address = || Ok(self.client.send(&self.address, &request)?.0);
        self.send_to_redirect_target(&request).unwrap_or_else(by_address)
    }

    /// The file's version as a response's headers state it, without the size.
    fn version_in(&self, response: &Response<Body>) -> Version {
        let is_s3 = matches!(self.address, Address::S3(_));
        let digest = digest(response.headers(), is_s3).filter(|_| !is_gzipped(response));
        Version { validator: validator(response), digest, ..Version::default() }
    }

    /// Records the first version seen, and fails if a later response contradicts it.
    fn check_version(&self, stated: &Version, size: Option<u64>) -> Result<(), Failure> {
        let current = Version { size: size.unwrap_or(u64::MAX), ..stated.clone() };
        let first = self.version.get_or_init(|| current.clone());
        let has_other_size = size.is_some() && first.size != u64::MAX && first.size != current.size;
        let has_other_validator = first.validator != current.validator
            && !first.validator.is_empty()
            && !current.validator.is_empty();
        if has_other_size || has_other_validator {
            Err(Failure::Permanent(replaced()))
        } else {
            Ok(())
        }
    }

    /// Requests `ranges`, and returns the extents that the server sends. None if it does not serve
    /// these ranges.
    fn extents(&self, ranges: &[Range<u64>]) -> Result<Option<Vec<Extent>>, Failure> {
        let response = self.get(ranges)?;
        match response.status().as_u16() {
            206 if !is_gzipped(&response) => {}
            200 | 206 => return Ok(None),
            400 | 413 | 416 | 431 | 501 if ranges.len() > 1 => return Ok(None),
            416 => return Ok(Some(Vec::new())),
            _ => return Err(Failure::of(&response)),
        }
        let single = content_range(header(&response, "content-range"));
        let stated = self.version_in(&response);
        self.check_version(&stated, single.as_ref().and_then(|(_, total)| *total))?;
        let mut versions = header(&response, PROTOCOL_HEADER).split(',');
        let speaks_ours = versions.any(|version| version.trim() == PROTOCOL_VERSION);
        self.speaks_our_protocol.store(speaks_ours, Relaxed);
        // A server may also send what lies between the ranges, but it could be gigabytes.
        let limit = 2 * total_len(ranges) + (1 << 20);
        if single.as_ref().is_some_and(|(range, _)| range.end - range.start > limit) {
            return Ok(None);
        }
        let mut body = buffer_pool::take(total_len(ranges) as usize + 128 * ranges.len());
        let read = response.into_body().into_reader().take(limit).read_to_end(&mut body);
        self.client.traffic.bytes.fetch_add(body.len() as u64, Relaxed);
        read?;
        Ok(Some(match single {
            Some((range, _)) if range.end - range.start == body.len() as u64 => {
                vec![(range.start, body)]
            }
            Some(_) => return Err(Failure::transient("the answer is not as long as it says")),
            None => {
                let extent = |((range, total), data): ((Range<u64>, _), &[u8])| {
                    self.check_version(&stated, total).map(|()| (range.start, data.to_vec()))
                };
                let extents = multipart(&body).into_iter().map(extent).collect::<Result<_, _>>();
                buffer_pool::recycle(body);
                extents?
            }
        }))
    }

    fn downloaded(&self) -> Option<Arc<File>> {
        self.download.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Downloads the whole file into an anonymous temporary file, unless that has been done.
    fn download(&self) -> io::Result<Arc<File>> {
        let mut download = self.download.lock().unwrap_or_else(PoisonError::into_inner);
        let fetch = || {
            let response = self.get(&[])?;
            let mut file = tempfile::tempfile().map_err(Failure::Permanent)?;
            if response.status() != 200 {
                return Err(Failure::of(&response));
            }
            let stated = self.version_in(&response);
            let is_gzipped = is_gzipped(&response);
            let mut body = response.into_body().into_reader();
            let len = match is_gzipped {
                true => io::copy(&mut MultiGzDecoder::new(body), &mut file)?,
                false => io::copy(&mut body, &mut file)?,
            };
            self.client.traffic.bytes.fetch_add(len, Relaxed);
            self.check_version(&stated, Some(len)).map(|()| Arc::new(file))
        };
        let file = download.clone().map_or_else(|| self.client.retry(true, fetch), Ok)?;
        Ok(Arc::clone(download.insert(file)))
    }

    /// Reads one range. Returns fewer bytes if the file ends within it.
    fn read_up_to(&self, range: &Range<u64>, retries_fully: bool) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut rest = range.clone();
        while !rest.is_empty() {
            let ask =
                || self.client.retry(retries_fully, || self.extents(std::slice::from_ref(&rest)));
            let Some(extents) = self.downloaded().map_or_else(ask, |_| Ok(None))? else {
                let file = self.download()?;
                let mut bytes = vec![
                    0;
                    range.end.min(file.metadata()?.len()).saturating_sub(range.start)
                        as usize
                ];
                return file.read_exact_at(&mut bytes, range.start).map(|()| bytes);
            };
            let holds_start =
                |(start, data): &Extent| (*start..start + data.len() as u64).contains(&rest.start);
            let Some((start, mut data)) = extents.into_iter().find(holds_start) else { break };
            data.truncate((rest.end - start) as usize);
            data.drain(..(rest.start - start) as usize);
            rest.start += data.len() as u64;
            if bytes.is_empty() {
                bytes = data
            } else {
                bytes.extend(data)
            }
            // Some servers cap each response, so a short one ends the read only at the end of the
            // file.
            if self.version.get().is_some_and(|version| version.size == rest.start) {
                break;
            }
        }
        Ok(bytes)
    }

    /// Reads several ranges in one request. None for each that the response lacks.
    fn read_together(&self, ranges: &[Range<u64>]) -> io::Result<Vec<Option<Vec<u8>>>> {
        let may_try = ranges.len() > 1
            && self.takes_several_ranges.load(Relaxed)
            && self.downloaded().is_none();
        let extents = may_try
            .then(|| self.client.retry(true, || self.extents(ranges)))
            .transpose()?
            .flatten()
            .unwrap_or_default();
        let bytes_of = |range: &Range<u64>| {
            extents.iter().find_map(|(start, data)| {
                let first = range.start.checked_sub(*start)? as usize;
                Some(data.get(first..)?.get(..(range.end - range.start) as usize)?.to_vec())
            })
        };
        let contents: Vec<_> = ranges.iter().map(bytes_of).collect();
        if may_try && contents.iter().any(Option::is_none) {
            self.takes_several_ranges.store(false, Relaxed);
        }
        Ok(contents)
    }
}

fn total_len(ranges: &[Range<u64>]) -> u64 {
    ranges.iter().map(|range| range.end - range.start).sum()
}

impl Remote for HttpFile {
    fn probe(&self, len: u64, retries_fully: bool) -> io::Result<(Version, Vec<u8>)> {
        let head = self.read_up_to(&(0..len), retries_fully)?;
        // An empty file has no range to request, so no response has set its version.
        Ok((self.version.get_or_init(Version::default).clone(), head))
    }

    fn read(&self, ranges: &[Range<u64>]) -> io::Result<Vec<Vec<u8>>> {
        let groups = ranges.chunks(RANGES_PER_REQUEST).collect();
        let fetched = parallel::map(REQUESTS_AT_ONCE, groups, |group| self.read_together(group));
        let fetched = fetched.into_iter().collect::<io::Result<Vec<_>>>()?.into_iter().flatten();
        let work: Vec<_> = ranges.iter().zip(fetched).collect();
        let num_missing = work.iter().filter(|(_, fetched)| fetched.is_none()).count();
        let has_failed = AtomicBool::new(false);
        let complete = |(range, fetched): (&Range<u64>, Option<Vec<u8>>)| {
            // Once one range has used up its retries, the others give up early.
            let read =
                fetched.map_or_else(|| self.read_up_to(range, !has_failed.load(Relaxed)), Ok);
            match read.inspect_err(|_| has_failed.store(true, Relaxed))? {
                bytes if bytes.len() as u64 == range.end - range.start => Ok(bytes),
                _ => Err(io::ErrorKind::UnexpectedEof.into()),
            }
        };
        parallel::map(REQUESTS_AT_ONCE.min(num_missing), work, complete).into_iter().collect()
    }

    fn server(&self) -> Option<&dyn Server> {
        self.speaks_our_protocol.load(Relaxed).then_some(self)
    }
}
