"""Loads every class that an object in a file may have."""
