"""Collects the credentials for servers, from options and from where the grid and AWS keep them."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from skirret._common.errors import ArgumentTypeError, Error, require_integer
from skirret._remote import aws, tokens
from skirret._remote.settings import Options, is_own, setting

WEB_SCHEMES = {"http", "https", "dav", "davs"}

_OPTIONS = (
    *("token", "token_hosts", "cert", "key", "ca"),
    *("endpoint", "region", "access_key", "secret_key", "session_token", "instance_metadata"),
    *("timeout", "retries"),
)
_GRID_AUTHORITIES = "/etc/grid-security/certificates"


@dataclass
class Credentials:
    """Everything that is needed to reach a server. The core reads the fields by name.

    It calls the methods for fresh credentials when a server refuses a request.
    """

    options: Options = field(repr=False)
    is_for_network: bool
    timeout: float
    retries: int
    given_token: str | None = field(default=None, repr=False)
    token_hosts: list[str] = field(default_factory=list)
    certificate_and_key: tuple[Path, Path] | None = None
    grid_authorities: tuple[Path, ...] = ()
    other_authorities: tuple[Path, ...] = ()
    s3_endpoint: str | None = None
    s3_region: str = "us-east-1"
    s3_keys: aws.Keys | None = field(default=None, repr=False)

    def token_for(self, host: str) -> tuple[str, bool] | None:
        """Returns the current bearer token and whether it is meant for `host`, or None."""
        token = tokens.find(self.options)
        return (token, tokens.is_for(host, token, self.token_hosts)) if token else None

    def current_s3_keys(self) -> aws.Keys | None:
        return aws.keys(self.options)


def find(options: Options | None, schemes: set[str]) -> Credentials:
    """Finds the credentials for URLs of these schemes. `options` override the environment."""
    if not isinstance(options := {} if options is None else options, Mapping):
        raise ArgumentTypeError(f"storage_options is a dict, not a {type(options).__name__}")
    if unknown := [name for name in options if name not in _OPTIONS]:
        raise Error(f"storage_options has no {unknown[0]!r}, only {', '.join(_OPTIONS)}")
    timeout = options.get("timeout", 30.0)
    retries = require_integer(options.get("retries", 4), "retries")
    if not (isinstance(timeout, int | float) and 0 < timeout <= 1e6 and 0 <= retries <= 100):
        raise Error("the timeout is a positive number of seconds, and retries are from 0 to 100")
    credentials = Credentials(dict(options), bool(schemes), timeout, retries)
    if schemes & {*WEB_SCHEMES, "s3"}:
        ca_option = setting(options, "ca")
        grid_folder = os.environ.get("X509_CERT_DIR") or _GRID_AUTHORITIES
        credentials.grid_authorities = (Path(ca_option),) if ca_option else _existing(grid_folder)
        credentials.other_authorities = (
            () if ca_option else _existing(os.environ.get("AWS_CA_BUNDLE"))
        )
    if schemes & WEB_SCHEMES:
        credentials.given_token = tokens.find(options) if "token" in options else None
        credentials.token_hosts = tokens.listed_hosts(options)
        credentials.certificate_and_key = _certificate(options)
    if "s3" in schemes:
        credentials.s3_endpoint, credentials.s3_region = aws.endpoint_and_region(options)
        credentials.s3_keys = aws.keys(options)
    return credentials


def _existing(name: str | None) -> tuple[Path, ...]:
    return (Path(name),) if name and Path(name).exists() else ()


def _certificate(options: Options) -> tuple[Path, Path] | None:
    """Returns the paths of the X.509 certificate and its key. A grid proxy is both."""
    if "cert" in options:
        certificate = setting(options, "cert")
        return (
            (Path(certificate), Path(setting(options, "key") or certificate))
            if certificate
            else None
        )
    proxy = Path(os.environ.get("X509_USER_PROXY") or f"/tmp/x509up_u{os.geteuid()}")
    if is_own(proxy) or ("X509_USER_PROXY" in os.environ and proxy.is_file()):
        return proxy, proxy
    certificate = setting({}, "", "X509_USER_CERT")
    return (
        (Path(certificate), Path(setting({}, "", "X509_USER_KEY") or certificate))
        if certificate
        else None
    )
