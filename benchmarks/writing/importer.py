"""A worker, in ROOT's Python: `importer.py SOURCE TABLE OUTPUT SETTING`."""

import sys
from pathlib import Path

import ROOT

from ..protocol import serve, timed


def import_tree(source: str, table: str, output: str, setting: str) -> None:
    """Converts a TTree with ROOT's `RNTupleImporter`, at the compression `setting`."""
    Path(output).unlink(missing_ok=True)  # The importer would add to an existing file.
    importer = ROOT.Experimental.RNTupleImporter.Create(source, table, output)
    options = importer.GetWriteOptions()
    options.SetCompression(int(setting))
    importer.SetWriteOptions(options)
    importer.SetIsQuiet(True)
    importer.Import()


if __name__ == "__main__":
    serve(lambda: timed(lambda: import_tree(*sys.argv[1:]), lambda _: []))
