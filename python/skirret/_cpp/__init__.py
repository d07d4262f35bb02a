"""Compiles and runs users' own C++, with the system's compiler in place of ROOT's interpreter.

Read `interpreter.py` first: it holds what a script has declared. The other modules:

- Building: `source.py` lays out a file, `sharing.py` rewrites it, `compiler.py` compiles it,
  `artifacts.py` caches the result, and `libraries.py` loads it.
- Expressions of frames: `steps.py`, `purity.py` and `entry_loop.py`.
- Python calling C++: `proxies.py`, `calls.py` and `thunks.py`.
- C++ calling Python: `requests.py` and `links.py`.

`include/skirret` has our versions of ROOT's classes, and `runtime.cpp` guards all calls.
"""
