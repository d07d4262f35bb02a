"""The LHCb selection on a Dask cluster, as in the caching paper."""
