"""Runs a frame on a Dask cluster, or on any executor."""
