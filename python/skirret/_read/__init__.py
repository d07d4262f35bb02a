"""Reads files and tables into arrays, without a frame."""
