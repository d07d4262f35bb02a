"""The reading suite: from a file to values in memory, with no analysis."""
