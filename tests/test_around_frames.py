"""CSV files, ROOT's keywords, and how a frame shows itself. See also `snippets/results.txt`."""

import pytest
from skirret import ROOT
from support.checks import raises_error
from support.paths import fixture


@pytest.fixture
def events():
    return ROOT.RDataFrame("Events", fixture("events-ttree"))


@pytest.fixture
def from_csv(path):
    def read(content, **options):
        path.write_bytes(content)
        arrays = ROOT.RDF.FromCSV(path, **options).AsNumpy()
        return {name: each.tolist() for name, each in arrays.items()}

    return read


@pytest.mark.parametrize(
    "content",
    [
        b"a,b\n1,x\n2,y",
        b"\xef\xbb\xbfa,b\r\n1,x\r\n2,y\r\n\r\n",
        b'"a","b"\r"1","x"\r"2","y"\r',
    ],
)
def test_csv_as_people_save_it(from_csv, content):
    assert from_csv(content) == {"a": [1, 2], "b": ["x", "y"]}


def test_csv_with_given_types(from_csv):
    found = from_csv(b"a,b\n1,007\n2,1\n", colTypes={"a": "D", "b": "T"})
    assert (found, type(found["a"][0])) == ({"a": [1, 2], "b": ["007", "1"]}, float)


@pytest.mark.parametrize(
    ("content", "options", "problem"),
    [
        (b"", {}, "input.root"),
        ("a\n1\n".encode("utf-16"), {}, "UTF-8"),
        (b"a,b\n1,2\n3\n", {}, "Expected 2 columns"),
        (b"a\n1.5\nNA\n", {}, "'NA' in its row 2"),
        (b'a,b\n1,"x\n2,y\n3,z"\n', {}, "quote is still open at the end of its row 2"),
        (b'a,b\n1,"x#1"\n2,y\n', {"comment": "#"}, "quote is still open"),
        (b"a\n99999999999999999999\n", {}, '"a"'),
        (b"a;b\n1;2\n", {}, "';' in it; give that as the delimiter"),
        (b"a,a\n1,2\n", {}, 'two columns are named "a"'),
        (b"a\n1\n", {"colTypes": {"b": "D"}}, '"b", which is no column'),
        (b"a\n1\n", {"colTypes": {"a": "F"}}, "one of L, D, O, T"),
        (b"a\n1\n", {"delimiter": ", "}, "one character"),
        (b"a\n1\n", {"skipRows": 1}, "no option skipRows"),
    ],
)
def test_bad_csv(from_csv, content, options, problem):
    with raises_error(problem):
        from_csv(content, **options)


def test_the_keywords_of_roots_headers(events, path):
    model = ("h", "", 4, 0, 100)
    frame = events.Define(name="a", expression="MET_pt * 2").Alias(alias="b", columnName="a")
    frame = frame.Filter(expression="b > 20", name="cut").Range(end=9)
    named = frame.Histo1D(model=model, vName="b", wName="MET_pt")
    plain = frame.Histo1D(model, "a", "MET_pt")
    assert named.values().tolist() == plain.values().tolist()
    written = frame.Snapshot(treename="t", filename=path, columnList=["b"])
    assert written.Cache(columnNameRegexp="b").Count().GetValue() == 9
    with raises_error("names for the same"):
        frame.Sum(column="a", columnName="b")
    with raises_error("no argument xName"):
        frame.Histo1D(model, xName="a")


def test_a_frame_shows_itself_without_running(events):
    page = events.Define("z", "nJet + 1").Filter("z > 1", "<b>")._repr_html_()
    assert "<tr><td>z</td><td>unsigned int</td><td>Define</td></tr>" in page
    assert "filters: &lt;b&gt;" in page
    assert events.GetNRuns() == 0


def test_a_report_shows_itself():
    page = ROOT.RDataFrame(4000).Filter("rdfentry_ < 1000", "<i>").Report()._repr_html_()
    assert "<td>&lt;i&gt;</td><td>1,000</td><td>4,000</td><td>25.00 %</td>" in page


def test_a_drawing_has_the_booked_results_and_keeps_text_as_text(events):
    cut = events.Filter("nJet > 1", 'a "b" \\')
    kept = [cut.Count(), events.Sum("MET_pt")]
    labels = [
        line.partition("label=")[2].partition(", style")[0]
        for line in ROOT.RDF.SaveGraph(events).splitlines()
    ]
    assert {r'"a \"b\" \\"', '"Count"', '"Sum"'} < set(labels)
    assert "Sum" not in ROOT.RDF.SaveGraph(kept[0])


def test_a_graph_draws_its_errors():
    from matplotlib.figure import Figure

    frame = ROOT.RDataFrame(2).Define("x", "1. + rdfentry_").Define("e", "0.5")
    axes = frame.GraphAsymmErrors("x", "x", "e", "e", "x", "e").plot(Figure().subplots())
    _, _, (_, vertical) = axes.containers[0]
    assert [each.tolist() for each in vertical.get_segments()] == [
        [[1, 0], [1, 1.5]],
        [[2, 0], [2, 2.5]],
    ]
    assert axes.get_title() == "x vs x"
