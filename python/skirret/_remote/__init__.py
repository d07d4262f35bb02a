"""Reaching remote files, and caching them."""
