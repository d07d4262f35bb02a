"""Selecting data where it is stored: by `skirret serve`, and in the drive."""
