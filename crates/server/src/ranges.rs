//! Serves a file, or ranges of it, as any web server does.

use std::time::SystemTime;

use http_range::HttpRange;
use hyper::header::{self, HeaderMap};
use hyper::{Response, StatusCode};
use skirret_store::Source;

use crate::body::{Body, Segment};
use crate::folder::OpenFile;
use crate::routes::{HttpResult, header_text, refusal};

const BINARY: &str = "application/octet-stream";

/// Whether a header's list of ETags covers the file's.
pub(crate) fn is_listed(file: &OpenFile, tags: &str) -> bool {
    tags.split(',').any(|tag| [&*file.tag, "*"].contains(&tag.trim()))
}

/// Responds to a GET, honouring `Range`, `If-Range` and `If-None-Match`.
pub(crate) fn respond(file: OpenFile, headers: &HeaderMap) -> HttpResult {
    // HTTP dates cannot lie before 1970, and `Last-Modified` must not lie in the future.
    let modified = file.modified.clamp(SystemTime::UNIX_EPOCH, SystemTime::now());
    let size = file.size();
    let modified = httpdate::fmt_http_date(modified);
    let response = Response::builder()
        .header(header::ACCEPT_RANGES, "bytes")
        .header(header::ETAG, &file.tag)
        .header(header::LAST_MODIFIED, &modified);
    if header_text(headers, header::IF_NONE_MATCH).is_some_and(|tags| is_listed(&file, tags)) {
        return response.status(StatusCode::NOT_MODIFIED).body(Body::default());
    }
    let is_current = header_text(headers, header::IF_RANGE)
        .is_none_or(|validator| validator == file.tag || validator == modified);
    let range_header =
        header_text(headers, header::RANGE).filter(|text| is_current && text.starts_with("bytes="));
    let Some(range_header) = range_header else {
        let body = Body::of_file(file, [Segment::OfFile(0..size)]);
        return response.header(header::CONTENT_TYPE, BINARY).body(body);
    };
    let ranges = HttpRange::parse(range_header, size)
        .unwrap_or_default()
        .into_iter()
        .filter(|range| range.length > 0);
    let ranges: Vec<_> = ranges.map(|range| range.start..range.start + range.length).collect();
    let content_range =
        |range: &std::ops::Range<u64>| format!("bytes {}-{}/{size}", range.start, range.end - 1);
    let response = response.status(StatusCode::PARTIAL_CONTENT);
    match &ranges[..] {
        [] => {
            let mut refused =
                refusal(StatusCode::RANGE_NOT_SATISFIABLE, "the file has no such bytes")?;
            refused
                .headers_mut()
                .insert(header::CONTENT_RANGE, format!("bytes */{size}").try_into()?);
            Ok(refused)
        }
        [only] => response
            .header(header::CONTENT_TYPE, BINARY)
            .header(header::CONTENT_RANGE, content_range(only))
            .body(Body::of_file(file, [Segment::OfFile(only.clone())])),
        _ => {
            let boundary = uuid::Uuid::new_v4().simple();
            let part = |range| {
                let head = format!(
                    "\r\n--{boundary}\r\nContent-Type: {BINARY}\r\nContent-Range: {}\r\n\r\n",
                    content_range(&range)
                );
                [Segment::Literal(head.into()), Segment::OfFile(range)]
            };
            let end = Segment::Literal(format!("\r\n--{boundary}--\r\n").into());
            let body = Body::of_file(file, ranges.into_iter().flat_map(part).chain([end]));
            response
                .header(header::CONTENT_TYPE, format!("multipart/byteranges; boundary={boundary}"))
                .body(body)
        }
    }
}
