"""Finds S3's keys, region and endpoint: in options and variables, or else through botocore."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from skirret._common.errors import Error, MissingPackageError
from skirret._remote.settings import Options, setting

Keys = tuple[str, str, str | None]

_VARIABLES = {
    "access_key": "AWS_ACCESS_KEY_ID",
    "secret_key": "AWS_SECRET_ACCESS_KEY",
    "session_token": "AWS_SESSION_TOKEN",
}
_FILES = {"AWS_SHARED_CREDENTIALS_FILE": "~/.aws/credentials", "AWS_CONFIG_FILE": "~/.aws/config"}
_SIGNS_OF_KEYS = (
    *("AWS_PROFILE", "AWS_WEB_IDENTITY_TOKEN_FILE"),
    *("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI"),
)


def keys(options: Options) -> Keys | None:
    """Returns the access key, its secret and any session token. None means anonymous access."""
    # Keys from two sources would not match, so any key among the options hides all the variables.
    is_given = any(name in options for name in _VARIABLES)
    key, secret, token = (
        setting(options, name, *[variable] * (not is_given))
        for name, variable in _VARIABLES.items()
    )
    if key and secret:
        return key, secret, token
    if key or secret:
        raise Error("S3 needs both an access key and its secret")
    asks_instance = options.get("instance_metadata")
    if is_given or not (asks_instance or _has_files() or any(map(os.getenv, _SIGNS_OF_KEYS))):
        return None
    with _session() as session:
        if not asks_instance:
            session.get_component("credential_provider").remove("iam-role")
        credentials = session.get_credentials()
        if credentials is None and asks_instance:
            raise Error("the instance's metadata service gave no keys")
        frozen = credentials and credentials.get_frozen_credentials()
        return frozen and (frozen.access_key, frozen.secret_key, frozen.token or None)


def endpoint_and_region(options: Options) -> tuple[str | None, str]:
    """Returns the endpoint, which is None for AWS itself, and the region."""
    endpoint = setting(options, "endpoint", "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL")
    region = setting(options, "region", "AWS_REGION", "AWS_DEFAULT_REGION")
    has_keys = "access_key" in options or os.getenv("AWS_ACCESS_KEY_ID")
    # A server corrects a wrong region, so with keys and an endpoint no profile is needed.
    if not (endpoint and (region or has_keys)) and _has_files() and find_spec("botocore"):
        with _session() as session:
            profile = session.get_scoped_config()
        endpoint = endpoint if endpoint or "endpoint" in options else profile.get("endpoint_url")
        region = region or profile.get("region")
    return endpoint, region or "us-east-1"


def _has_files() -> bool:
    return any(
        Path(os.getenv(name) or default).expanduser().is_file() for name, default in _FILES.items()
    )


@contextmanager
def _session() -> Iterator[Any]:
    """Yields a new botocore session, which rereads AWS's files, and translates its errors."""
    try:
        from botocore.exceptions import BotoCoreError, ClientError
        from botocore.session import Session
    except ImportError as error:
        raise MissingPackageError(
            "AWS's profiles and roles need botocore: pip install botocore, or give the keys"
        ) from error
    try:
        yield Session()
    except (BotoCoreError, ClientError) as error:
        # The cause may quote a line of a file, with its secret.
        raise Error(f"AWS's settings cannot be used: {error}") from None
