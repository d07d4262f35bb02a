"""Finds tokens, certificates and keys where the grid and AWS keep them."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from skirret._errors import (
    ArgumentTypeError,
    Error,
    MissingFileError,
    require_integer,
    require_text,
)
from skirret._files import read_text

_OPTIONS = (
    *("token", "cert", "key", "ca"),
    *("endpoint", "region", "access_key", "secret_key", "session_token", "instance_metadata"),
    *("timeout", "retries"),
)
_GRID_AUTHORITIES = Path("/etc/grid-security/certificates")
_METADATA_SERVICE = "http://169.254.169.254"

Keys = tuple[str, str, str | None]


@dataclass(frozen=True)
class Credentials:
    """The core reads these by name."""

    token: str | None = field(default=None, repr=False)
    # One that was found, and not given, is sent only over TLS.
    is_token_given: bool = False
    certificate_and_key: tuple[Path, Path] | None = None
    authorities: tuple[Path, ...] = ()
    s3_endpoint: str | None = None
    s3_region: str = "us-east-1"
    s3_keys: Keys | None = field(default=None, repr=False)
    timeout: float = 30.0
    retries: int = 4


def find(options: Mapping[str, Any] | None, schemes: set[str]) -> Credentials:
    """Those that URLs of these schemes need. `options` go before the environment."""
    if not isinstance(options := {} if options is None else options, Mapping):
        raise ArgumentTypeError(f"storage_options is a dict, not a {type(options).__name__}")
    if unknown := [name for name in options if name not in _OPTIONS]:
        raise Error(f"storage_options has no {unknown[0]!r}, only {', '.join(_OPTIONS)}")
    timeout, retries = (
        options.get("timeout", 30.0),
        require_integer(options.get("retries", 4), "retries"),
    )
    if not (isinstance(timeout, int | float) and 0 < timeout <= 1e6 and 0 <= retries <= 100):
        raise Error("the timeout is a positive number of seconds, and retries are from 0 to 100")
    found = Credentials(timeout=timeout, retries=retries)
    if schemes & {"http", "https", "s3"}:
        found = replace(found, authorities=_authorities(options))
    if schemes & {"http", "https"}:
        token, is_given = _token(options), "token" in options
        found = replace(
            found, token=token, is_token_given=is_given, certificate_and_key=_certificate(options)
        )
    if "s3" in schemes:
        endpoint = _first(options, "endpoint", "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL")
        region = _first(options, "region", "AWS_REGION", "AWS_DEFAULT_REGION") or found.s3_region
        found = replace(found, s3_endpoint=endpoint, s3_region=region, s3_keys=_s3_keys(options))
    return found


def _first(options: Mapping[str, Any], name: str, *variables: str) -> str | None:
    """An option that is None turns the search off."""
    if name not in options:
        return next(
            (text for each in variables if (text := os.environ.get(each, "").strip())), None
        )
    value = options[name]
    return (
        None
        if value is None
        else require_text(os.fspath(value) if isinstance(value, os.PathLike) else value, name)
    )


def _is_own(path: Path) -> bool:
    """Anyone can put a file in /tmp."""
    try:
        return path.is_file() and path.stat().st_uid == os.geteuid()
    except OSError:
        return False


def _token(options: Mapping[str, Any]) -> str | None:
    """By the WLCG's rules for discovering a bearer token."""
    token, source = _first(options, "token", "BEARER_TOKEN"), "the token"
    if token is None and "token" not in options:
        named = [Path(name)] if (name := os.environ.get("BEARER_TOKEN_FILE")) else []
        usual = Path(os.environ.get("XDG_RUNTIME_DIR") or "/tmp", f"bt_u{os.geteuid()}")
        for path in [*named, *filter(_is_own, [usual])]:
            try:
                token, source = read_token(path), str(path)
            except MissingFileError:
                continue
            if token:
                break
    return checked_token(token, source)


def read_token(path: Path) -> str:
    return read_text(path, f"cannot read the token in {path}").strip()


def checked_token(token: str | None, source: str) -> str | None:
    if token and not re.fullmatch(r"[!-~]+", token.strip()):
        raise Error(f"{source} has characters that no bearer token has")
    return token.strip() if token else None


def _certificate(options: Mapping[str, Any]) -> tuple[Path, Path] | None:
    if "cert" in options:
        certificate = _first(options, "cert")
        return (
            (Path(certificate), Path(_first(options, "key") or certificate))
            if certificate
            else None
        )
    proxy = Path(os.environ.get("X509_USER_PROXY") or f"/tmp/x509up_u{os.geteuid()}")
    if _is_own(proxy) or ("X509_USER_PROXY" in os.environ and proxy.is_file()):
        return proxy, proxy
    certificate = _first({}, "", "X509_USER_CERT")
    return (
        (Path(certificate), Path(_first({}, "", "X509_USER_KEY") or certificate))
        if certificate
        else None
    )


def _authorities(options: Mapping[str, Any]) -> tuple[Path, ...]:
    if given := _first(options, "ca"):
        return (Path(given),)
    usual = [os.environ.get("X509_CERT_DIR") or _GRID_AUTHORITIES, os.environ.get("AWS_CA_BUNDLE")]
    return tuple(Path(each) for each in usual if each and Path(each).exists())


def _s3_keys(options: Mapping[str, Any]) -> Keys | None:
    names = {
        "access_key": "AWS_ACCESS_KEY_ID",
        "secret_key": "AWS_SECRET_ACCESS_KEY",
        "session_token": "AWS_SESSION_TOKEN",
    }
    # Those of two sources do not fit together.
    is_given = any(name in options for name in names)
    key, secret, token = (
        _first(options, name, *([] if is_given else [variable])) for name, variable in names.items()
    )
    if key and secret:
        return key, secret, token
    if key or secret:
        raise Error("S3 needs both an access key and its secret")
    if is_given:
        return None
    return _instance_keys() if options.get("instance_metadata") else _profile_keys()


def _profile_keys() -> Keys | None:
    from configparser import ConfigParser
    from configparser import Error as ParseError

    path = Path(os.environ.get("AWS_SHARED_CREDENTIALS_FILE") or "~/.aws/credentials").expanduser()
    parser, name = (
        ConfigParser(interpolation=None, strict=False, inline_comment_prefixes="#;"),
        os.environ.get("AWS_PROFILE"),
    )
    try:
        parser.read(path, "utf-8-sig")
    except (ParseError, UnicodeError):
        # The parser's message quotes the line.
        raise Error(f"{path} is no AWS credentials file") from None
    found = parser.items(name or "default") if parser.has_section(name or "default") else []
    profile = {key: value.strip("\"'") for key, value in found}
    if "aws_access_key_id" in profile and "aws_secret_access_key" in profile:
        return (
            profile["aws_access_key_id"],
            profile["aws_secret_access_key"],
            profile.get("aws_session_token"),
        )
    if name:
        raise Error(f"{path} has no keys for the profile {name!r}")
    return None


def _instance_keys() -> Keys:
    from urllib import request

    service = (os.environ.get("AWS_EC2_METADATA_SERVICE_ENDPOINT") or _METADATA_SERVICE).rstrip("/")

    def ask(path: str, method: str, headers: dict[str, str]) -> str:
        message = request.Request(f"{service}/latest/{path}", headers=headers, method=method)
        with request.build_opener(request.ProxyHandler({})).open(message, timeout=5) as answer:
            return str(answer.read().decode())

    try:
        session = {
            "X-aws-ec2-metadata-token": ask(
                "api/token", "PUT", {"X-aws-ec2-metadata-token-ttl-seconds": "60"}
            )
        }
        roles = "meta-data/iam/security-credentials/"
        keys = json.loads(ask(roles + ask(roles, "GET", session).split()[0], "GET", session))
        return keys["AccessKeyId"], keys["SecretAccessKey"], keys["Token"]
    except (OSError, ValueError, LookupError) as error:
        raise Error(f"the instance's metadata service gave no keys: {error}") from None
