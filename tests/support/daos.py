"""A client of a real DAOS container that knows only the layout in docs/cache-format.md."""

import ctypes
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from ctypes import byref, c_uint32, c_uint64
from functools import cache

import xxhash

_SIGNPOST, _NUM_SHELVES = int.from_bytes(b"skirret\0", "big"), 64
_WRITE, _KV_HASHED, _ONE_SHARD, _LAST_PAGE = 2, 8, 1 << 5, 3
_NONE = c_uint64(0)


class _ObjectId(ctypes.Structure):
    _fields_ = (("number", c_uint64), ("kind", c_uint64))


def _call(name, *arguments):
    code = getattr(ctypes.CDLL("libdaos.so.2"), f"daos_{name}")(*arguments, None)
    assert code == 0, f"daos_{name} gave {code}"


def _get(handle, key):
    size = c_uint64()
    _call("kv_get", handle, _NONE, _NONE, key.encode(), byref(size), None)
    value = ctypes.create_string_buffer(size.value)
    if size:
        _call("kv_get", handle, _NONE, _NONE, key.encode(), byref(size), value)
    return value.raw


def _keys(handle):
    cursor, text = (ctypes.c_uint16 * 60)(), ctypes.create_string_buffer(1 << 16)
    while cursor[0] != _LAST_PAGE:
        count, lengths = c_uint32(256), (c_uint64 * 2 * 256)()
        buffer = (c_uint64 * 3)(ctypes.addressof(text), len(text), 0)
        buffers = (c_uint64 * 2)(1, ctypes.addressof(buffer))
        _call("kv_list", handle, _NONE, byref(count), lengths, buffers, cursor)
        start = 0
        for length, _ in lengths[: count.value]:
            yield text.raw[start : (start := start + length)].decode()


class _Container:
    def __init__(self, url):
        pool_name, name = url.removeprefix("daos://").encode().split(b"/")
        pool, self._handle = c_uint64(), c_uint64()
        self._infos = [ctypes.create_string_buffer(1024) for _ in range(2)]
        _call("init")
        _call("pool_connect2", pool_name, None, _WRITE, byref(pool), self._infos[0])
        _call("cont_open2", pool, name, _WRITE, byref(self._handle), self._infos[1])
        signpost = _ObjectId(_SIGNPOST, 0)
        _call("obj_generate_oid2", self._handle, byref(signpost), _KV_HASHED, 0, _ONE_SHARD)
        kind = int.from_bytes(_get(self._open(signpost), "skirret-v1"), "little")
        numbers = range(_SIGNPOST + 1, _SIGNPOST + 1 + _NUM_SHELVES)
        self._shelves = [self._open(_ObjectId(number, kind)) for number in numbers]

    def _open(self, object_id):
        handle = c_uint64()
        _call("kv_open", self._handle, object_id, _WRITE << 1, byref(handle))
        return handle

    def _at(self, key):
        return self._shelves[
            xxhash.xxh3_64_intdigest(key.rpartition("/")[0].encode()) % _NUM_SHELVES
        ]

    def uuids(self):
        return [info.raw[:16] for info in self._infos]

    def sizes(self):
        return {key: len(_get(shelf, key)) for shelf in self._shelves for key in _keys(shelf)}

    def read(self, key):
        return _get(self._at(key), key)

    def write(self, key, value):
        _call("kv_put", self._at(key), _NONE, _NONE, key.encode(), c_uint64(len(value)), value)

    def delete(self, key):
        _call("kv_remove", self._at(key), _NONE, _NONE, key.encode())

    def empty(self):
        for shelf in self._shelves:
            for key in list(_keys(shelf)):
                self.delete(key)


_opened = cache(_Container)


def _in_child(url, method, *arguments):
    return getattr(_opened(url), method)(*arguments)


@contextmanager
def client(url):
    """Gives `call(method, ...)`. It has its own process, so Skirret starts the library in ours."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
        yield lambda *arguments: child.submit(_in_child, url, *arguments).result(timeout=120)
