//! Connections for ureq. Its own cannot be interrupted, take no grid proxy as their certificate,
//! and ask an HTTP proxy for a tunnel even to port 80, which Squid denies.

use std::fmt::{self, Debug};
use std::io::{self, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustls::{ClientConfig, ClientConnection, StreamOwned};
use ureq::Error;
use ureq::config::Config;
use ureq::http::Uri;
use ureq::unversioned::resolver::{ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, LazyBuffers, NextTimeout, Transport, TransportAdapter,
};

use super::proxy::Proxy;
use crate::interruption::{self, POLL_INTERVAL};

/// A resolver that does nothing, and so leaves host names to the [`Dialer`] or the proxy.
#[derive(Debug)]
pub(super) struct NoResolver;

impl Resolver for NoResolver {
    fn resolve(&self, _: &Uri, _: &Config, _: NextTimeout) -> Result<ResolvedSocketAddrs, Error> {
        Ok(self.empty())
    }
}

/// Opens interruptible connections, with TLS or through a proxy as needed.
pub(super) struct Dialer {
    pub timeout: Duration,
    pub tls: Option<Arc<ClientConfig>>,
    /// A proxy that forwards the requests, as opposed to tunnelling them.
    pub forwarder: Option<Proxy>,
}

impl<Tunnel: Transport> Connector<Tunnel> for Dialer {
    type Out = Box<dyn Transport>;

    fn connect(
        &self,
        details: &ConnectionDetails,
        tunnel: Option<Tunnel>,
    ) -> Result<Option<Self::Out>, Error> {
        let target_host = details.uri.host().unwrap_or_default();
        let is_secure = details.needs_tls();
        let target_port = details.uri.port_u16().unwrap_or(if is_secure { 443 } else { 80 });
        let (host, port, is_secure) = match &self.forwarder {
            Some(proxy) => (&*proxy.host, proxy.port, proxy.is_secure),
            None => (target_host, target_port, is_secure),
        };
        let host = host.trim_matches(['[', ']']).to_owned();
        let buffers = || {
            LazyBuffers::new(
                details.config.input_buffer_size(),
                details.config.output_buffer_size(),
            )
        };
        let mut transport = match tunnel {
            Some(tunnel) => tunnel.boxed(),
            None => Socket(dial(host.clone(), port, self.timeout)?, buffers()).boxed(),
        };
        if is_secure {
            let config = self.tls.clone().ok_or(Error::TlsRequired)?;
            let name = host.try_into().map_err(|_| Error::Tls("the host's name is not valid"))?;
            let mut inner = TransportAdapter::new(transport, Arc::clone(&details.current_time));
            let mut connection = ClientConnection::new(config, name)?;
            inner.set_timeout(details.timeout);
            connection.complete_io(&mut inner)?;
            transport = Tls(StreamOwned::new(connection, inner), buffers()).boxed();
        }
        if self.forwarder.is_some() {
            let origin = format!("http://{target_host}:{target_port}");
            transport = Forwarded { inner: transport, origin, is_between_requests: true }.boxed();
        }
        Ok(Some(transport))
    }
}

fn dial(host: String, port: u16, timeout: Duration) -> io::Result<TcpStream> {
    let stream = interruption::abandonable(move || {
        let addresses: Vec<_> = (host, port).to_socket_addrs()?.collect();
        let mut outcome = Err(io::Error::other("the host is not known"));
        for address in &addresses {
            let share = timeout / addresses.len() as u32;
            outcome = outcome.or_else(|_| TcpStream::connect_timeout(address, share));
        }
        outcome
    })?;
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(POLL_INTERVAL))?;
    stream.set_write_timeout(Some(POLL_INTERVAL))?;
    Ok(stream)
}

/// A TCP connection whose waits end on Ctrl-C.
struct Socket(TcpStream, LazyBuffers);

/// Repeats a socket call until it does not block, checking for Ctrl-C and the timeout in between.
fn until_ready(
    timeout: NextTimeout,
    mut call: impl FnMut() -> io::Result<usize>,
) -> Result<usize, Error> {
    use io::ErrorKind::{Interrupted, WouldBlock};
    let start = Instant::now();
    loop {
        interruption::check()?;
        if start.elapsed() >= *timeout.after {
            return Err(Error::Timeout(timeout.reason));
        }
        match call() {
            Err(cause) if matches!(cause.kind(), Interrupted | WouldBlock) => {}
            outcome => return Ok(outcome?),
        }
    }
}

impl Transport for Socket {
    fn buffers(&mut self) -> &mut dyn Buffers {
        &mut self.1
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), Error> {
        let mut rest = &self.1.output()[..amount];
        while !rest.is_empty() {
            rest = &rest[until_ready(timeout.for_write(), || self.0.write(rest))?..];
        }
        Ok(())
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        let amount = until_ready(timeout.for_read(), || self.0.read(self.1.input_append_buf()))?;
        self.1.input_appended(amount);
        Ok(amount > 0)
    }

    /// An idle connection is open if a read would block: it has neither data nor an end of file.
    fn is_open(&mut self) -> bool {
        use rustix::net::{RecvFlags, recv};
        let peeked = recv(&self.0, &mut [0; 1], RecvFlags::PEEK | RecvFlags::DONTWAIT);
        peeked.is_err_and(|cause| cause == rustix::io::Errno::AGAIN)
    }
}

/// A TLS connection over another transport.
struct Tls(StreamOwned<ClientConnection, TransportAdapter>, LazyBuffers);

impl Transport for Tls {
    fn buffers(&mut self) -> &mut dyn Buffers {
        &mut self.1
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), Error> {
        self.0.sock.set_timeout(timeout);
        Ok(self.0.write_all(&self.1.output()[..amount])?)
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        self.0.sock.set_timeout(timeout);
        let amount = self.0.read(self.1.input_append_buf())?;
        self.1.input_appended(amount);
        Ok(amount > 0)
    }

    fn is_open(&mut self) -> bool {
        self.0.sock.get_mut().is_open()
    }

    fn is_tls(&self) -> bool {
        true
    }
}

/// A connection to a forwarding proxy. It rewrites each request line to name the whole URL.
struct Forwarded {
    inner: Box<dyn Transport>,
    origin: String,
    is_between_requests: bool,
}

impl Transport for Forwarded {
    fn buffers(&mut self) -> &mut dyn Buffers {
        self.inner.buffers()
    }

    fn transmit_output(&mut self, mut amount: usize, timeout: NextTimeout) -> Result<(), Error> {
        let output = self.inner.buffers().output();
        let len = self.origin.len();
        if std::mem::take(&mut self.is_between_requests) {
            let path = output[..amount].iter().position(|&byte| byte == b'/');
            let path = path.filter(|_| amount + len <= output.len());
            let path = path.ok_or_else(|| Error::BadUri("it is too long".into()))?;
            output.copy_within(path..amount, path + len);
            output[path..path + len].copy_from_slice(self.origin.as_bytes());
            amount += len;
        }
        self.inner.transmit_output(amount, timeout)
    }

    /// No request through a proxy waits for a `100 Continue`, so any input is its response.
    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        self.is_between_requests = true;
        self.inner.await_input(timeout)
    }

    fn is_open(&mut self) -> bool {
        self.inner.is_open()
    }
}

/// Implements `Debug`, which ureq needs for its log, as just the type's name.
macro_rules! debug_by_name {
    ($($name:ident),*) => {$(
        impl Debug for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str(stringify!($name))
            }
        }
    )*};
}

debug_by_name!(Dialer, Socket, Tls, Forwarded);
