"""`frame._headnode`, which is private in ROOT, but which scripts use to send files to workers."""

from skirret._common.public import Public
from skirret.ROOT.RDF import Distributed


class Backend(Public):
    """The methods of ROOT's distributed backend that send files, headers and libraries."""

    distribute_unique_paths = distribute_files = staticmethod(Distributed.DistributeFiles)
    distribute_headers = staticmethod(Distributed.DistributeHeaders)
    distribute_shared_libraries = staticmethod(Distributed.DistributeSharedLibs)


class HeadNode(Public):
    """The head node of a distributed frame, of which scripts need only the `backend`."""

    backend = Backend()
