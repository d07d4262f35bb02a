"""Whole jobs on files as the experiments write them: the first run, and those after an edit."""
