"""A frame reads the numbers and lists of real files as uproot does, and with the same types."""

import awkward as ak
import pytest
import uproot
from skirret import RDataFrame
from support.checks import assert_column, naming

CARDINALITY = "ROOT::RNTupleCardinality<std::uint32_t>"

TABLES = [
    ("uproot-HZZ.root", "events"),
    ("uproot-HZZ-[luz]*.root", "events"),
    ("uproot-Zmumu*.root", "events"),
    ("uproot-sample-5.*.root", "sample"),
    ("uproot-sample-6.*.root", "sample"),
    ("nanoAOD_2015_CMS_Open_Data_ttbar.root", "Events"),
    ("cmsopendata2015_ttbar_19980_NANOAOD_RNTupleImporter_rntuple_v1-0-0-1.root", "Events"),
    ("Run2012BC_DoubleMuParked_Muons_1000evts_rntuple_v1-0-0-0.root", "Events"),
    ("ntpl001_staff_rntuple_*.root", "Staff"),
    ("rntviewer-testfile-multiple-rntuples-v1-0-0-0.root", "A"),
    ("rntviewer-testfile-multiple-rntuples-v1-0-0-0.root", "B"),
    ("test_1jag_int_float_rntuple_*.root", "ntuple"),
    ("test_bit_rntuple_*.root", "ntuple"),
    ("test_index_multicluster_rntuple_*.root", "ntuple"),
    ("test_int_5e4_rntuple_*.root", "ntuple"),
    ("test_int_float_rntuple_*.root", "ntuple"),
    ("test_int_vfloat_tlv_vtlv_rntuple_*.root", "ntuple"),
    ("test_multiple_cluster_groups_rntuple_*.root", "ntuple"),
    ("test_split_3e4_rntuple_*.root", "ntuple"),
    ("test_splitint_rntuple_*.root", "ntuple"),
    ("test_stl_containers_rntuple_*.root", "ntuple"),
]


def type_name(kind):
    """The name of an Awkward type that is a number or a list of numbers, or else None."""
    is_list = isinstance(kind, ak.types.ListType | ak.types.RegularType)
    element = kind.content if is_list else kind
    if not isinstance(element, ak.types.NumpyType) or element.parameter("__array__") == "char":
        return None
    return f"list<{element.primitive}>" if is_list else element.primitive


def numbers_by_uproot(path, table):
    with uproot.open(path) as file:
        arrays, stored_types = file[table].arrays(), file[table].typenames()
    types = dict(zip(arrays.fields, map(type_name, arrays.type.content.contents), strict=True))
    # Uproot widens cardinalities, where ROOT keeps the field's type.
    types |= {name: "uint32" for name in types if stored_types.get(name) == CARDINALITY}
    return {name: (kind, arrays[name].tolist()) for name, kind in types.items() if kind}


@pytest.mark.parametrize(("pattern", "table"), TABLES)
def test_numbers_and_lists_match_uproot(corpus, pattern, table):
    paths = sorted(corpus.glob(pattern))
    assert paths
    for path in paths:
        expected = numbers_by_uproot(path, table)
        assert expected
        actual = RDataFrame(table, path).AsNumpy(list(expected))
        for name, (kind, values) in expected.items():
            with naming(f"{name} of {path.name}"):
                assert_column(actual[name], kind, values)
        # So few that they are picked before they are decoded.
        few = RDataFrame(table, path).Filter("rdfentry_ % 19 == 2").AsNumpy(list(expected))
        for name, (kind, values) in expected.items():
            with naming(f"a few {name} of {path.name}"):
                assert_column(few[name], kind, values[2::19])
