"""Lets `skirret run` give a script our `ROOT` and `cppyy` under those names.

Read `imports.py` first. The modules in `stand_ins` install it when the script imports either.
"""

from pathlib import Path

# The folder that comes first on `PYTHONPATH`, where `import ROOT` and `import cppyy` find ours.
STAND_INS = str(Path(__file__).absolute().with_name("stand_ins"))
