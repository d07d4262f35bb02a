"""Runs a frame on Dask, on Spark, or on any `concurrent.futures.Executor`.

Read `run.py` first, the client's side, and then `worker.py`. `job.py` has what they exchange.
"""
