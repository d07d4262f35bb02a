//! Connection pools. Clients share them, so that a thousand frames do not hold a thousand idle
//! sockets.

use std::path::PathBuf;
use std::process;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use ureq::Agent;
use ureq::unversioned::transport::{ConnectProxyConnector, Connector};

use super::Failure;
use super::proxy::Proxy;
use super::tls::{self, Identity};
use super::transport::{Dialer, NoResolver};

const MAX_CONNECTIONS: usize = 128;
const MAX_POOLS: usize = 8;

/// The key of a pool: everything that a connection depends on.
#[derive(Clone, PartialEq)]
pub(super) struct Route {
    pub timeout: Duration,
    pub is_secure: bool,
    pub proxy: Option<Proxy>,
    pub trusts_system: bool,
    /// The certificate authorities, each with its modification time.
    pub authorities: Arc<[(PathBuf, Option<SystemTime>)]>,
    pub certificate_and_key: Option<(PathBuf, PathBuf)>,
}

/// A pool of connections, and the client certificate that they present.
#[derive(Clone)]
pub(super) struct Pool {
    pub agent: Agent,
    pub identity: Arc<Identity>,
}

/// The pools, oldest first. Each has its process id, since a forked child must not use its parent's
/// connections.
static POOLS: Mutex<Vec<(u32, Route, Pool)>> = Mutex::new(Vec::new());

impl Route {
    /// The proxy that forwards plain HTTP requests. None for HTTPS, which is tunnelled.
    pub(super) fn forwarder(&self) -> Option<&Proxy> {
        self.proxy.as_ref().filter(|_| !self.is_secure)
    }

    pub(super) fn pool(&self) -> Result<Pool, Failure> {
        let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
        let process_id = process::id();
        let existing =
            pools.iter().find(|(process, route, _)| *process == process_id && route == self);
        if let Some((.., pool)) = existing {
            return Ok(pool.clone());
        }
        let pool = self.new_pool()?;
        if pools.len() == MAX_POOLS {
            pools.remove(0);
        }
        pools.push((process_id, self.clone(), pool.clone()));
        Ok(pool)
    }

    fn new_pool(&self) -> Result<Pool, Failure> {
        let identity = Arc::new(Identity::new(self.certificate_and_key.clone()));
        // Loading the authorities is slow, so plain HTTP skips it.
        let needs_tls = self.is_secure || self.proxy.as_ref().is_some_and(|proxy| proxy.is_secure);
        let authorities = self.authorities.iter().map(|(path, _)| &**path);
        let tls = needs_tls.then(|| tls::config(self.trusts_system, authorities, identity.clone()));
        let dialer = Dialer {
            timeout: self.timeout,
            tls: tls.transpose().map_err(Failure::refusal)?.map(Arc::new),
            forwarder: self.forwarder().cloned(),
        };
        let tunnel = self.proxy.as_ref().filter(|_| self.is_secure).map(Proxy::as_tunnel);
        let timeout = Some(self.timeout);
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .allow_non_standard_methods(true)
            .max_redirects(0)
            .proxy(tunnel.transpose()?)
            .max_idle_connections(MAX_CONNECTIONS)
            .max_idle_connections_per_host(MAX_CONNECTIONS)
            .timeout_connect(timeout)
            .timeout_await_100(timeout)
            .timeout_recv_response(timeout)
            .timeout_per_read(timeout)
            .timeout_per_write(timeout)
            .user_agent(concat!("skirret/", env!("CARGO_PKG_VERSION")));
        let connector = ().chain(ConnectProxyConnector::default()).chain(dialer);
        Ok(Pool { agent: Agent::with_parts(config.build(), connector, NoResolver), identity })
    }
}
