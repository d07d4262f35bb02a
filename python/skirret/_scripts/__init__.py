"""What `skirret run` needs, to give a script our `ROOT` under that name."""

from pathlib import Path

# The folder that comes first on `PYTHONPATH`, where `import ROOT` and `import cppyy` find ours.
STAND_INS = str(Path(__file__).absolute().with_name("stand_ins"))
