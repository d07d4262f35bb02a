"""Reading from a distant server, with and without caches."""
