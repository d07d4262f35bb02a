//! Separates the parts of a URL that identify a file from those that are secrets.

use std::path::Path;

/// For each URL signing scheme, the parameter that marks it, and its other parameters.
const SIGNATURES: [(&str, &[&str]); 7] = [
    ("authz", &[]),
    ("access_token", &[]),
    (
        "x-amz-signature",
        &[
            "x-amz-algorithm",
            "x-amz-credential",
            "x-amz-date",
            "x-amz-expires",
            "x-amz-signedheaders",
            "x-amz-security-token",
        ],
    ),
    (
        "x-goog-signature",
        &[
            "x-goog-algorithm",
            "x-goog-credential",
            "x-goog-date",
            "x-goog-expires",
            "x-goog-signedheaders",
        ],
    ),
    ("awsaccesskeyid", &["signature", "expires", "x-amz-security-token"]),
    ("key-pair-id", &["signature", "expires", "policy"]),
    // Azure's `sig` is too common a word, but comes with the version of its service.
    ("sv", &["sig", "se", "st"]),
];

/// The query parameters that may identify the file: all but those of a known signature.
pub(crate) fn identifying_parameters(query: &str) -> impl Iterator<Item = &str> {
    let key_of =
        |parameter: &str| parameter.split('=').next().unwrap_or_default().to_ascii_lowercase();
    let keys: Vec<String> = query.split('&').map(key_of).collect();
    let has = move |key: &str| keys.iter().any(|other| other == key);
    let is_signing = move |key: &str| {
        SIGNATURES.iter().any(|&(mark, others)| {
            let is_signed = has(mark) && (mark != "sv" || has("sig"));
            is_signed && (key == mark || others.contains(&key))
        })
    };
    query
        .split('&')
        .filter(move |parameter| !parameter.is_empty() && !is_signing(&key_of(parameter)))
}

pub(crate) fn is_signed(url: &url::Url) -> bool {
    let query = url.query().unwrap_or_default();
    identifying_parameters(query).count()
        < query.split('&').filter(|parameter| !parameter.is_empty()).count()
}

/// Whether `location` starts with `scheme://`.
pub fn is_url(location: &Path) -> bool {
    let scheme =
        location.to_str().and_then(|text| text.split_once("://")).map(|(scheme, _)| scheme);
    scheme.is_some_and(|scheme| {
        !scheme.is_empty() && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric())
    })
}

/// Formats a location for a message or a cache: a URL loses its credentials and its query.
pub fn without_secrets(location: &Path) -> String {
    let text = location.display().to_string();
    match text.split_once("://").filter(|_| is_url(location)) {
        None | Some(("s3", _)) => text,
        Some((scheme, rest)) => {
            let rest = rest.split(['?', '#']).next().unwrap_or_default();
            let user_len =
                rest.split('/').next().and_then(|host| host.rfind('@')).map_or(0, |at| at + 1);
            format!("{scheme}://{}", &rest[user_len..])
        }
    }
}

#[cfg(test)]
mod tests {
    use super::identifying_parameters;

    #[test]
    fn only_the_parameters_of_a_signature_leave_the_name() {
        let kept = |query| identifying_parameters(query).collect::<Vec<_>>().join("&");
        assert_eq!(kept("X-Amz-Date=1&X-Amz-Signature=2&versionId=3&authz=4"), "versionId=3");
        assert_eq!(kept("Policy=1&Signature=2&Key-Pair-Id=3"), "");
        assert_eq!(kept("sv=1&sig=2&se=3&snapshot=4"), "snapshot=4");
        for query in ["token=A", "policy=A&signature=B", "authzone=A", "se=CERN&sig=ttH", "sv=1"] {
            assert_eq!(kept(query), query);
        }
    }
}
