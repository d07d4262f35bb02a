"""ROOT's classes other than histograms, trees and graphics: files, lists, graphs and their bases.

Read `base.py` first: it has `TObject`, and how an object goes to and from the core. Then
`directory.py` says who owns an object, and `files.py`, `keys.py` and `writer.py` how it reaches a
file.
"""
