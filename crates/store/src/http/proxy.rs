//! Parses the proxy environment variables as curl does.

use std::env;
use std::net::IpAddr;

use base64::Engine;
use ipnet::IpNet;
use percent_encoding::percent_decode_str;
use ureq::ProxyProtocol;
use url::{Host, Url};

const DEFAULT_PORT: u16 = 1080;

/// An HTTP proxy, and the environment variable that named it.
#[derive(Clone, PartialEq)]
pub(super) struct Proxy {
    variable: String,
    pub is_secure: bool,
    pub host: String,
    pub port: u16,
    user_and_password: Option<(String, String)>,
}

/// A variable's name and its value.
type Setting = Option<(String, String)>;

/// The environment's proxy settings.
pub(super) struct Proxies {
    for_http: Setting,
    for_https: Setting,
    exceptions: String,
}

fn first_set(names: &[&str]) -> Setting {
    let setting = |name: &&str| Some((name.to_string(), env::var(name).ok()?.trim().to_owned()));
    names.iter().filter_map(setting).find(|(_, value)| !value.is_empty())
}

impl Proxies {
    pub(super) fn from_environment() -> Self {
        Self {
            // `HTTP_PROXY` does not count, since a web server sets it from a request's header.
            for_http: first_set(&["http_proxy", "all_proxy", "ALL_PROXY"]),
            for_https: first_set(&["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"]),
            exceptions: first_set(&["no_proxy", "NO_PROXY"]).unwrap_or_default().1.to_lowercase(),
        }
    }

    pub(super) fn for_url(&self, url: &Url) -> Result<Option<Proxy>, String> {
        let setting = if url.scheme() == "https" { &self.for_https } else { &self.for_http };
        let is_excepted = |host: Host<&str>| {
            self.exceptions == "*"
                || self.exceptions.split([',', ' ']).any(|pattern| covers(pattern, &host))
        };
        let setting = setting.as_ref().filter(|_| !url.host().is_some_and(is_excepted));
        let parse = |(variable, value): &(String, String)| {
            Proxy::parse(variable, value)
                .ok_or_else(|| format!("{variable} names no http:// or https:// proxy"))
        };
        setting.map(parse).transpose()
    }
}

/// Whether a `no_proxy` pattern matches `host`. It is a domain, an address or a network.
fn covers(pattern: &str, host: &Host<&str>) -> bool {
    let address = match *host {
        Host::Ipv4(address) => IpAddr::from(address),
        Host::Ipv6(address) => IpAddr::from(address),
        Host::Domain(name) => {
            let name = name.trim_end_matches('.');
            let domain = pattern.trim_matches('.');
            let rest = name.strip_suffix(domain).filter(|_| !domain.is_empty());
            return rest.is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
        }
    };
    pattern.trim_matches(['[', ']']).parse() == Ok(address)
        || pattern.parse::<IpNet>().is_ok_and(|network| network.contains(&address))
}

impl Proxy {
    fn parse(variable: &str, value: &str) -> Option<Self> {
        let (scheme, rest) = value.split_once("://").unwrap_or(("http", value));
        let is_secure = scheme.eq_ignore_ascii_case("https");
        // A made-up scheme stops the parser from dropping a default port such as 80.
        let url = Url::parse(&format!("proxy://{rest}")).ok()?;
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        (is_secure || scheme.eq_ignore_ascii_case("http")).then_some(Self {
            variable: variable.into(),
            is_secure,
            host: url.host_str()?.into(),
            port: url.port().unwrap_or(if is_secure { 443 } else { DEFAULT_PORT }),
            user_and_password: Some(url.username())
                .filter(|user| !user.is_empty())
                .map(|user| (decoded(user), decoded(url.password().unwrap_or_default()))),
        })
    }

    pub(super) fn hint(&self) -> String {
        format!("{} has the request go through {}:{}", self.variable, self.host, self.port)
    }

    /// The value of `Proxy-Authorization`.
    pub(super) fn authorization(&self) -> Option<String> {
        let (user, password) = self.user_and_password.as_ref()?;
        let encoded = base64::prelude::BASE64_STANDARD.encode(format!("{user}:{password}"));
        Some(format!("Basic {encoded}"))
    }

    pub(super) fn as_tunnel(&self) -> Result<ureq::Proxy, ureq::Error> {
        let protocol = if self.is_secure { ProxyProtocol::Https } else { ProxyProtocol::Http };
        let builder = ureq::Proxy::builder(protocol).host(&self.host).port(self.port);
        match &self.user_and_password {
            Some((user, password)) => builder.username(user).password(password).build(),
            None => builder.build(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exceptions_are_domains_addresses_and_networks() {
        let proxies = Proxies {
            for_http: Some(("http_proxy".into(), "me:p%40ss@squid:80".into())),
            for_https: None,
            exceptions: ".cern.ch, desy.de,10.0.0.0/8 ::1".into(),
        };
        let proxy = |url| proxies.for_url(&Url::parse(url).unwrap()).unwrap();
        for url in ["http://cern.ch", "http://a.DESY.de.", "http://10.1.2.3", "http://[::1]:8"] {
            assert!(proxy(url).is_none(), "{url}");
        }
        assert!(proxy("https://example.org").is_none() && proxy("http://11.0.0.1").is_some());
        let squid = proxy("http://notcern.ch").unwrap();
        assert_eq!((squid.port, squid.authorization().unwrap()), (80, "Basic bWU6cEBzcw==".into()));
    }
}
