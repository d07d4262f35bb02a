//! Decides which servers get the bearer token.

use std::io::ErrorKind::PermissionDenied;
use std::sync::PoisonError;

use ureq::Body;
use ureq::http::Response;
use url::Url;

use super::{Client, Failure, Request, add_hint, is_refusal};
use crate::Token;
use crate::urls::is_signed;

const REFUSED: &str = "the token may have expired, or lack the scope";

impl Client {
    /// Sends one request with the right token. A token that the user gave goes straight to the
    /// server of `user_url`. A discovered one goes only over TLS, to a trusted host that has asked.
    pub(super) fn exchange_authorised(
        &self,
        url: &Url,
        user_url: &Url,
        request: &Request,
    ) -> Result<Response<Body>, Failure> {
        let origin = url.origin();
        if let Some(value) =
            self.options.given_token.clone().filter(|_| origin == user_url.origin())
        {
            return self.exchange(url, request, Some(&Token { value, is_for_host: true }));
        }
        // A server refuses a request that has two kinds of credentials.
        let Some(secrets) = self.options.secrets.as_ref().filter(|_| !is_signed(url)) else {
            return self.exchange(url, request, None);
        };
        let tokens = || self.tokens.lock().unwrap_or_else(PoisonError::into_inner);
        let sent = tokens().get(&origin).cloned();
        let mut response = self.exchange(url, request, sent.as_ref())?;
        if !is_refusal(&response) {
            return Ok(response);
        }
        let host = url.host_str().unwrap_or_default();
        let hint = match secrets.token(host).map_err(Failure::refusal)? {
            None => "no token was found".into(),
            token if token == sent => REFUSED.into(),
            Some(_) if url.scheme() != "https" => format!("{host} gets no token without TLS"),
            Some(token) => match self.exchange(url, request, Some(&token)) {
                // The first request connected, so only the narrower set of authorities can have
                // failed.
                Err(Failure::Permanent(cause))
                    if !token.is_for_host && cause.kind() == PermissionDenied =>
                {
                    format!(
                        "{host} is not trusted with the token; to send it there, \
                     add the host to SKIRRET_TOKEN_HOSTS"
                    )
                }
                outcome => {
                    response = outcome?;
                    tokens().insert(origin, token);
                    REFUSED.into()
                }
            },
        };
        if is_refusal(&response) {
            add_hint(&mut response, &hint);
        }
        Ok(response)
    }
}
