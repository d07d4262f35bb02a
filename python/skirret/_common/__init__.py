"""Helpers that every folder uses: errors, settings, file locations, units and the progress bar.

Read `errors.py` first, and then `public.py`, which has the bases of all public classes.
"""
