"""Lists, uploads, renames and deletes remote files. Failures are `OSError`s.

Read `base.py` first. Each other file is one protocol.
"""

from __future__ import annotations

from skirret._remote.settings import Options
from skirret._remote.storages.base import Storage

__all__ = ["Storage", "storage_of"]


def storage_of(url: str, options: Options | None) -> Storage:
    """Returns the storage for a URL's scheme, importing only that protocol."""
    scheme = url.partition(":")[0]
    if scheme == "s3":
        from skirret._remote.storages.s3 import S3

        return S3(url, options)
    if "root" in scheme:
        from skirret._remote.storages.xrootd import XRootD

        return XRootD(url, options)
    from skirret._remote.storages.webdav import WebDav

    return WebDav(url, options)
