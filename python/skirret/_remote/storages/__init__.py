"""What each kind of storage can do beside reading. Failures are `OSError`s."""

from __future__ import annotations

from skirret._remote.settings import Options
from skirret._remote.storages.base import Storage

__all__ = ["Storage", "storage_of"]


def storage_of(url: str, options: Options | None) -> Storage:
    scheme = url.partition(":")[0]
    if scheme == "s3":
        from skirret._remote.storages.s3 import S3

        return S3(url, options)
    if "root" in scheme:
        from skirret._remote.storages.xrootd import XRootD

        return XRootD(url, options)
    from skirret._remote.storages.webdav import WebDav

    return WebDav(url, options)
