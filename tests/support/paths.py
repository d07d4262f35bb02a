"""Where the tests' inputs are."""

import os
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
CHECKOUT = TESTS.parent
CORPUS = CHECKOUT.parent / "shared" / "corpus"
RECORDED = TESTS / "fixtures" / "recorded.json"

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "skirret"
PEERS = Path(os.environ.get("SKIRRET_PEERS") or CACHE / "peers")

FORMATS = ["ttree", "rntuple"]


def fixture(stem):
    return str(TESTS / "fixtures" / f"{stem}.root")
