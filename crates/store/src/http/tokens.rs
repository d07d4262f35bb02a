//! Who gets the bearer token.

use std::io::ErrorKind::PermissionDenied;
use std::sync::PoisonError;

use ureq::Body;
use ureq::http::Response;
use url::Url;

use super::{Client, Failure, Request, is_refusal, remark_on};
use crate::Token;
use crate::naming::is_signed;

const REFUSED: &str = "the token may have expired, or lack the scope";

impl Client {
    /// A token that was given goes straight to the server of `home`, the URL that the user named.
    /// Otherwise a token goes only over TLS, to a host that has asked for it and is trusted.
    pub(super) fn exchange_authorised(
        &self,
        url: &Url,
        home: &Url,
        request: &Request,
    ) -> Result<Response<Body>, Failure> {
        let origin = url.origin();
        if let Some(value) = self.options.given_token.clone().filter(|_| origin == home.origin()) {
            return self.exchange(url, request, Some(&Token { value, is_for_host: true }));
        }
        // A server refuses a request that has two kinds of credentials.
        let Some(secrets) = self.options.secrets.as_ref().filter(|_| !is_signed(url)) else {
            return self.exchange(url, request, None);
        };
        let tokens = || self.tokens.lock().unwrap_or_else(PoisonError::into_inner);
        let sent = tokens().get(&origin).cloned();
        let mut answer = self.exchange(url, request, sent.as_ref())?;
        if !is_refusal(&answer) {
            return Ok(answer);
        }
        let host = url.host_str().unwrap_or_default();
        let remark = match secrets.token(host).map_err(Failure::refusal)? {
            None => "no token was found".into(),
            found if found == sent => REFUSED.into(),
            Some(_) if url.scheme() != "https" => format!("{host} gets no token without TLS"),
            Some(token) => match self.exchange(url, request, Some(&token)) {
                // The first request has shown that only the narrower trust can have failed.
                Err(Failure::Final(cause))
                    if !token.is_for_host && cause.kind() == PermissionDenied =>
                {
                    format!(
                        "{host} is not trusted with the token; to send it there, \
                     add the host to SKIRRET_TOKEN_HOSTS"
                    )
                }
                outcome => {
                    answer = outcome?;
                    tokens().insert(origin, token);
                    REFUSED.into()
                }
            },
        };
        if is_refusal(&answer) {
            remark_on(&mut answer, &remark);
        }
        Ok(answer)
    }
}
