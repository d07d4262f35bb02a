"""Writing ROOT files."""
