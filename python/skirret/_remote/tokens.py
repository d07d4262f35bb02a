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
    """By the WLCG's rules for discovering a bearer token."""
    token, source = setting(options, "token", "BEARER_TOKEN"), "the token"
    if token is None and "token" not in options:
        named = [Path(name)] if (name := os.environ.get("BEARER_TOKEN_FILE")) else []
        usual = Path(os.environ.get("XDG_RUNTIME_DIR") or "/tmp", f"bt_u{os.geteuid()}")
        for path in [*named, *filter(is_own, [usual])]:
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


def listed_hosts(options: Options) -> list[str]:
    """The patterns of the hosts that the user trusts with the token."""
    given = options.get("token_hosts", os.environ.get("SKIRRET_TOKEN_HOSTS")) or ""
    items = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    text = " ".join(require_text(each, "an item of token_hosts") for each in items)
    return [_host_of(each) for each in text.replace(",", " ").split()]


def is_for(host: str, token: str, listed: list[str]) -> bool:
    host = host.strip("[]")
    return host in _audience(token) or any(fnmatchcase(host, pattern) for pattern in listed)


def _audience(token: str) -> list[str]:
    """The hosts that a JWT names. The WLCG's audience for any host names none that serves files."""
    try:
        audience = json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))["aud"]
        names = audience.split() if isinstance(audience, str) else audience
        return [_host_of(each) for each in names if not each.endswith("/jwt/v1/any")]
    except (ValueError, LookupError, TypeError, AttributeError):
        return []


def _host_of(name: str) -> str:
    """From a host, with or without a scheme and a port."""
    return urlsplit(name if "://" in name else f"//{name}").hostname or ""
