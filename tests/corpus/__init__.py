"""Compare real files with what uproot reads from them. From `tests/`, `python -m corpus` lists
every column that differs or is refused.
"""
