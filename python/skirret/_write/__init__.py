"""Writes ROOT files: from arrays, from a frame's `Snapshot`, and by converting or merging others.

Read `file.py` first, which has `skirret.write`. All writers go through `destination.py`.
"""
