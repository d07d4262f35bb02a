"""Reads files and tables into arrays, without a frame.

Read `files.py` first, which has `skirret.open`, and then `table.py`.
"""
