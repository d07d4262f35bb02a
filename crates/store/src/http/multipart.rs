//! Parses the responses to range requests.

use std::ops::Range;

/// Where a part lies in the file, and the file's size if that is stated.
type ContentRange = (Range<u64>, Option<u64>);

/// Parses a `Content-Range` header. None if it is malformed or empty.
pub(super) fn content_range(value: &str) -> Option<ContentRange> {
    let (range, total) =
        value.trim().strip_prefix("bytes")?.trim_start_matches([' ', '=']).split_once('/')?;
    let (first, last) = range.split_once('-')?;
    let range = first.parse().ok()?..last.parse::<u64>().ok()?.checked_add(1)?;
    (!range.is_empty()).then(|| (range, total.parse().ok()))
}

/// Splits a `multipart/byteranges` body into its parts, up to the first damaged one. The headers
/// state each part's length, so the boundary is not needed, and may occur in the data.
pub(super) fn multipart(mut body: &[u8]) -> Vec<(ContentRange, &[u8])> {
    let mut parts = Vec::new();
    let mut range = None;
    while let Some(line_len) = body.iter().position(|&byte| byte == b'\n') {
        let line = String::from_utf8_lossy(&body[..line_len]).trim().to_ascii_lowercase();
        body = &body[line_len + 1..];
        if let Some(value) = line.strip_prefix("content-range:") {
            range = content_range(value);
        } else if let Some((range, total)) = range.take_if(|_| line.is_empty()) {
            let Some((data, rest)) = body.split_at_checked((range.end - range.start) as usize)
            else {
                break;
            };
            // If no boundary follows, the part was not as long as it said.
            if !rest.trim_ascii_start().starts_with(b"--") {
                break;
            }
            parts.push(((range, total), data));
            body = rest;
        }
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::multipart;

    #[test]
    fn data_may_look_like_headers_and_a_cut_part_is_left_out() {
        let body = b"\r\n--b\r\nCONTENT-RANGE: bytes 7-13/*\r\n\r\n\r\n--b\r\n\r\n--b\r\nContent-Range: bytes 0-8/20\r\n\r\nabc";
        assert_eq!(multipart(body), [((7..14, None), &b"\r\n--b\r\n"[..])]);
    }
}
