"""Reads a slim answer as `docs/server.md` specifies it."""

import io
import struct


def chunks(storage, name, table, columns, **more):
    """Each as a list of its pages' offsets and bytes."""
    request = {"table": table, "columns": columns, **more}
    status, body, _ = storage.request(f"/{name}?slim=1", request)
    assert status == 200, body
    stream, found = io.BytesIO(body), []
    while count := struct.unpack("<Q", stream.read(8))[0]:
        places = list(struct.iter_unpack("<2Q", stream.read(16 * count)))
        found.append([(offset, stream.read(length)) for offset, length in places])
    assert stream.read() == b""
    return found


def pages(*arguments):
    """By their offsets, in order."""
    return dict(sorted(page for chunk in chunks(*arguments) for page in chunk))
