"""Lets tasks in different threads or processes meet, through files."""

import time


def wait_for(path):
    """Whether the file comes to exist within a minute."""
    deadline = time.monotonic() + 60
    while not path.exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    return path.exists()
