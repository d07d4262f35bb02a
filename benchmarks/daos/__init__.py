"""A cache in DAOS."""
