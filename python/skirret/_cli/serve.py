"""`skirret serve`: starts the storage server, which the core implements."""

import os
import signal
import sys
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import typer

from skirret import _core
from skirret._common.errors import Error
from skirret._remote.cache import size_in_bytes
from skirret._remote.tokens import checked_token, read_token

_TOKEN_VARIABLE = "SKIRRET_SERVER_TOKEN"
_MIN_MEMORY = 200_000_000
_MAX_JOBS = 1024
_MAX_SECONDS = 1e6


@dataclass(frozen=True)
class Settings:
    """The server's settings. The core reads the fields by name."""

    folder: Path
    host: str
    port: int
    is_public: bool
    token: str | None = field(repr=False)
    certificate_and_key: tuple[Path, Path] | None
    jobs: int
    memory_bytes: int
    seconds: float
    worker_command: list[str]


def serve(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="What to serve, read-only.")],
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Beyond loopback it needs a token or --public.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 is any.")] = 8080,
    token_file: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help=f"The bearer token; by default {_TOKEN_VARIABLE}."),
    ] = None,
    public: Annotated[bool, typer.Option("--public", help="Let anyone in.")] = False,
    cert: Annotated[Path | None, typer.Option(metavar="PEM", help="Turns TLS on.")] = None,
    key: Annotated[
        Path | None, typer.Option(metavar="PEM", help="Unless it is in the certificate's file.")
    ] = None,
    jobs: Annotated[
        int,
        typer.Option(metavar="N", min=0, max=_MAX_JOBS, help="So many at once; 0 is one per core."),
    ] = 0,
    job_memory: Annotated[str, typer.Option(metavar="SIZE", help="For each job.")] = "2 GB",
    job_seconds: Annotated[float, typer.Option(metavar="S", help="For each job.")] = 20,
) -> None:
    """Serve a folder, and select columns and events next to its files."""
    token = _token(token_file)
    if token and public:
        raise Error("--public lets anyone in, but there is a token too; choose one")
    if key and not cert:
        raise Error("--key needs --cert")
    if (memory_bytes := size_in_bytes(job_memory)) < _MIN_MEMORY:
        raise Error(f"--job-memory is at least {_MIN_MEMORY // 10**6} MB, not {job_memory}")
    if not 0 < job_seconds <= _MAX_SECONDS:
        raise Error(f"--job-seconds is above 0, and at most {_MAX_SECONDS:.0f}")

    def announce(url: str, is_loopback: bool) -> None:
        if token and not (cert or is_loopback):
            warnings.warn("without --cert, the token travels in the clear", stacklevel=1)
        print(url, flush=True)

    settings = Settings(
        folder.absolute(),
        host.strip(),
        port,
        public,
        token,
        (cert, key or cert) if cert else None,
        jobs or _core.available_threads(),
        memory_bytes,
        job_seconds,
        [sys.executable, "-c", "from skirret import _core; _core.work_for_server()"],
    )
    # The core handles SIGINT as a request to stop, so Python must not raise on it.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    _core.serve(settings, announce)


def _token(file: Path | None) -> str | None:
    # The variable is removed so that worker processes do not inherit the token.
    inherited = os.environ.pop(_TOKEN_VARIABLE, None)
    token, source = (read_token(file), str(file)) if file else (inherited, _TOKEN_VARIABLE)
    if token is not None and not token.strip():
        raise Error(f"{source} holds no token")
    return checked_token(token, source)
