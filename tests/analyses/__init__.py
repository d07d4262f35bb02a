"""Analyses that run unchanged on ROOT and on Skirret.

Each is a function of the `ROOT` module and a file, and returns its booked results by name. ROOT's
answers on the fixtures are in `recorded.json`. To renew them, run `python -m analyses.record` from
`tests/`, with the peers' `bin/` first on the PATH.
"""
