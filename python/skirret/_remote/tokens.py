"""Finds a bearer token, and says which hosts it is meant for."""

from __future__ import annotations

import base64
import json
import os
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import urlsplit

from skirret._common.errors import Error, MissingFileError, require_text
from skirret._common.locations import read_text
from skirret._remote.settings import Options, is_own, setting


def find(options: Options) -> str | None:
    """Finds the bearer token by the WLCG's discovery rules. None if there is none."""
    token = setting(options, "token", "BEARER_TOKEN")
    source = "the token"
    if token is None and "token" not in options:
        named_files = [Path(name)] if (name := os.environ.get("BEARER_TOKEN_FILE")) else []
        default_file = Path(os.environ.get("XDG_RUNTIME_DIR") or "/tmp", f"bt_u{os.geteuid()}")
        for path in [*named_files, *filter(is_own, [default_file])]:
            try:
                token = read_token(path)
                source = str(path)
            except MissingFileError:
                continue
            if token:
                break
    return checked_token(token, source)


def read_token(path: Path) -> str:
    """Reads a token from a file, without the whitespace around it."""
    return read_text(path, f"cannot read the token in {path}").strip()


def checked_token(token: str | None, source: str) -> str | None:
    """Returns the token stripped, or None if empty. An error names `source`, never the token."""
    if token and not re.fullmatch(r"[!-~]+", token.strip()):
        raise Error(f"{source} has characters that no bearer token has")
    return token.strip() if token else None


def listed_hosts(options: Options) -> list[str]:
    """Returns the patterns of the hosts that the user trusts with the token."""
    hosts = options.get("token_hosts", os.environ.get("SKIRRET_TOKEN_HOSTS")) or ""
    items = hosts if isinstance(hosts, Iterable) and not isinstance(hosts, str) else [hosts]
    text = " ".join(require_text(item, "an item of token_hosts") for item in items)
    return [_host_of(pattern) for pattern in text.replace(",", " ").split()]


def is_for(host: str, token: str, listed: list[str]) -> bool:
    """Returns whether `host` is in the token's audience, or matches a `listed` pattern."""
    host = host.strip("[]")
    return host in _audience(token) or any(fnmatchcase(host, pattern) for pattern in listed)


def _audience(token: str) -> list[str]:
    """Returns the hosts in a JWT's audience. The WLCG's audience for any host does not count."""
    try:
        audience = json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))["aud"]
        names = audience.split() if isinstance(audience, str) else audience
        return [_host_of(name) for name in names if not name.endswith("/jwt/v1/any")]
    except (ValueError, LookupError, TypeError, AttributeError):
        return []


def _host_of(name: str) -> str:
    """Returns the host in a name that may have a scheme and a port."""
    return urlsplit(name if "://" in name else f"//{name}").hostname or ""
