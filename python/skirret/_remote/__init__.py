"""Reaches remote files: credentials, cache settings, listing, uploads and the XRootD client.

Read `access.py` first. The HTTP and S3 clients and the cache itself are in the core.
"""
