"""Skirret against ROOT and uproot, on seeded data. Run it with `python -m benchmarks`."""
