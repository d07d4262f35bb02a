//! Configures TLS: the trusted authorities, and the client certificate.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rustls::client::ResolvesClientCert;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;
use rustls::{ClientConfig, RootCertStore, SignatureScheme};

/// The cryptography provider for TLS, in clients and in the server.
pub fn crypto_provider() -> Arc<rustls::crypto::CryptoProvider> {
    #[allow(deprecated, reason = "it lacks only post-quantum keys, and builds minutes sooner")]
    Arc::new(rustls::crypto::ring::default_provider())
}

/// Builds a client configuration. `authorities` are PEM files, and directories of them.
pub(super) fn config<'a>(
    trusts_system: bool,
    authorities: impl Iterator<Item = &'a Path>,
    identity: Arc<Identity>,
) -> Result<ClientConfig, String> {
    let mut roots = RootCertStore::empty();
    if trusts_system {
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    }
    for path in authorities {
        roots.add_parsable_certificates(match path.read_dir() {
            // A grid's directory also has policies and revocation lists, and dangling links.
            Ok(entries) => {
                entries.flatten().flat_map(|entry| certificates(&entry.path())).flatten().collect()
            }
            Err(_) => certificates(path)?,
        });
    }
    let builder = ClientConfig::builder_with_provider(crypto_provider())
        .with_safe_default_protocol_versions()
        .map_err(|cause| cause.to_string())?;
    Ok(builder.with_root_certificates(roots).with_client_cert_resolver(identity))
}

fn read(path: &Path) -> Result<Vec<u8>, String> {
    std::fs::read(path).map_err(|cause| format!("cannot read {}: {cause}", path.display()))
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    Ok(CertificateDer::pem_slice_iter(&read(path)?).map_while(Result::ok).collect())
}

/// The user's certificate. It is reread whenever a server asks for one, since grid proxies get
/// renewed.
#[derive(Debug)]
pub(super) struct Identity {
    certificate_and_key: Option<(PathBuf, PathBuf)>,
    problem: Mutex<Option<String>>,
}

impl Identity {
    pub(super) fn new(certificate_and_key: Option<(PathBuf, PathBuf)>) -> Self {
        Self { certificate_and_key, problem: Mutex::default() }
    }

    /// Why the last server that asked for a certificate got none.
    pub(super) fn problem(&self) -> Option<String> {
        self.problem.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

/// Loads a certificate chain and its key. Checks that they match by itself, since rustls's check
/// refuses the proxy certificates of RFC 3820.
fn load(certificate: &Path, key: &Path) -> Result<CertifiedKey, String> {
    let chain = certificates(certificate)?;
    let name = key.display();
    let Some(leaf) = chain.first() else {
        return Err(format!("{} has no certificate in PEM form", certificate.display()));
    };
    let private = PrivateKeyDer::from_pem_slice(&read(key)?).map_err(|_| {
        format!("{name} has no private key without a passphrase; voms-proxy-init makes a proxy")
    })?;
    let signer = crypto_provider().key_provider.load_private_key(private).map_err(|_| {
        format!("the key in {name} is locked, or is RSA of under 2048 bits, or of an unknown kind")
    })?;
    match signer.public_key() {
        Some(public) if !leaf.windows(public.len()).any(|bytes| *bytes == *public) => {
            Err(format!("the key in {name} does not fit {}", certificate.display()))
        }
        _ => Ok(CertifiedKey::new(chain, Arc::clone(&signer))),
    }
}

impl ResolvesClientCert for Identity {
    /// Goes on without a certificate if it cannot be loaded: most servers that ask for one serve
    /// their public files anyway.
    fn resolve(&self, _: &[&[u8]], _: &[SignatureScheme]) -> Option<Arc<CertifiedKey>> {
        let loaded = match &self.certificate_and_key {
            Some((certificate, key)) => load(certificate, key),
            None => Err("none was found".into()),
        };
        let problem = |cause| format!("the server asks for a certificate, but {cause}");
        *self.problem.lock().unwrap_or_else(PoisonError::into_inner) =
            loaded.as_ref().err().map(problem);
        loaded.ok().map(Arc::new)
    }

    fn has_certs(&self) -> bool {
        self.certificate_and_key.is_some()
    }
}
