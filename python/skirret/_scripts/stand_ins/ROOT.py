"""What `import ROOT` finds under `skirret run`."""

from _skirret_stand_in import give_way  # type: ignore[import-not-found]

give_way(__name__)
