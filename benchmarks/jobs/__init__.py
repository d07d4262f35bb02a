"""Whole jobs on a NanoAOD as CMS writes it: the first run, and the runs after an edit."""
