"""The queries, written once for each kind of contestant."""
