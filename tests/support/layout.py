"""Where things lie in a file, according to uproot, so that a test can damage exactly one."""

import uproot


def basket(path, branch):
    """The byte range of a branch's first basket, without its key."""
    with uproot.open(path) as file:
        key = file["t"][branch].basket_key(0)
        return range(key.fSeekKey + key.fKeylen, key.fSeekKey + key.fNbytes)


def record(path):
    """The byte range of a TTree's own record or an RNTuple's anchor, without its key."""
    with uproot.open(path) as file:
        key = file.key("t")
        return range(key.fSeekKey + key.fKeylen, key.fSeekKey + key.fNbytes)


def page(path, column_index):
    """The byte range of the first page of one of an RNTuple's columns."""
    with uproot.open(path) as file:
        return _located(file["t"].page_link_list[0][column_index].pages[0].locator)


def envelope(path, name):
    """The byte range of an RNTuple's `Header`, `Footer` or first `PageList`."""
    with uproot.open(path) as file:
        ntuple = file["t"]
        if name == "PageList":
            return _located(ntuple.footer.cluster_group_records[0].page_list_link.locator)
        start = ntuple.member(f"fSeek{name}")
        return range(start, start + ntuple.member(f"fNBytes{name}"))


def _located(locator):
    return range(locator.offset, locator.offset + locator.num_bytes)
