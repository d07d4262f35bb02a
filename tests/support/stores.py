"""Each kind of store that a cache may be in."""

import uuid
from functools import partial

import pytest
import skirret
from pyarrow import fs
from remote_fixtures import QUICK, s3_files


def with_new_cut(frame):
    """The same entries behind a cut that no cache has seen, so that the columns must be read."""
    return frame.Filter(f"{uuid.uuid4().int % 10**15} >= 0")


class Store:
    """A cache, and a way to its objects that does not go through Skirret."""

    def __init__(self, url, options, files, root):
        self.url, self.options, self._files, self._root = url, QUICK | options, files, root

    def objects(self, kind=""):
        found = self._files.get_file_info(
            fs.FileSelector(self._root, allow_not_found=True, recursive=True)
        )
        return {each.path: each.size for each in found if each.is_file and kind in each.path}

    def read(self, path):
        with self._files.open_input_stream(path) as file:
            return file.read()

    def write(self, path, content):
        with self._files.open_output_stream(
            path if path.startswith(self._root) else f"{self._root}/{path}"
        ) as file:
            file.write(content)

    def delete(self, path):
        self._files.delete_file(path)

    def run(self, url, column="a", reads_pages=False, **settings):
        cache = skirret.Cache(self.url, **settings)
        frame = skirret.RDataFrame("t", url, cache=cache, storage_options=self.options)
        frame = with_new_cut(frame) if reads_pages else frame
        return frame.Sum(column).GetValue(), frame.RunStats()

    def read_pages(self, url, column="a", **settings):
        return self.run(url, column, reads_pages=True, **settings)


class DaosStore(Store):
    def __init__(self, url, call):
        super().__init__(url, {}, None, "")
        self._sizes, self.read, self.write, self.delete = (
            partial(call, name) for name in ("sizes", "read", "write", "delete")
        )

    def objects(self, kind=""):
        return {key: size for key, size in self._sizes().items() if kind in key}


def directory(path):
    return Store(str(path), {}, fs.LocalFileSystem(), str(path))


@pytest.fixture(params=["directory", "s3", "daos"])
def store(request, tmp_path, monkeypatch):
    if request.param == "directory":
        return directory(tmp_path / "cache")
    if request.param == "daos":
        return DaosStore(*request.getfixturevalue("daos_cache"))
    options, root = request.getfixturevalue("minio"), f"cache/{uuid.uuid4().hex}"
    for variable, name in {
        "ENDPOINT_URL": "endpoint",
        "ACCESS_KEY_ID": "access_key",
        "SECRET_ACCESS_KEY": "secret_key",
    }.items():
        monkeypatch.setenv(f"AWS_{variable}", options[name])
    return Store(f"s3://{root}", options, s3_files(options), root)
