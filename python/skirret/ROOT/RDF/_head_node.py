"""`frame._headnode`, which is private in ROOT, but is how its scripts have long sent files."""

from skirret._common.public import Public
from skirret.ROOT.RDF import Distributed


class Backend(Public):
    distribute_unique_paths = distribute_files = staticmethod(Distributed.DistributeFiles)
    distribute_headers = staticmethod(Distributed.DistributeHeaders)
    distribute_shared_libraries = staticmethod(Distributed.DistributeSharedLibs)


class HeadNode(Public):
    backend = Backend()
