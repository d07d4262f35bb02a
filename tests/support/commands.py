"""Run the `skirret` command."""

import contextlib
import io
import json
import sys
import warnings
from unittest import mock

import pytest
from skirret._cli import main


def run(*arguments):
    """In this process, which is much quicker than a new one. It gives both streams."""
    out, err = io.StringIO(), io.StringIO()
    with (
        mock.patch.object(sys, "argv", ["skirret", *map(str, arguments)]),
        mock.patch("skirret._common.config._threads", 0),
        warnings.catch_warnings(),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        pytest.raises(SystemExit) as ended,
    ):
        main()
    if ended.value.code:
        raise Failure(ended.value.code if isinstance(ended.value.code, str) else err.getvalue())
    return out.getvalue(), err.getvalue()


def run_json(*arguments):
    return json.loads(run(*arguments, "--json")[0])


class Failure(Exception):
    pass
