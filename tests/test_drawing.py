"""What the figure of a canvas holds. `snippets/drawing.txt` has the layout against ROOT's."""

import io
import random
import re
import subprocess
import sys
from array import array
from itertools import pairwise

import matplotlib
import numpy as np
import pytest
import skirret
from matplotlib.colors import to_hex
from matplotlib.patches import StepPatch
from PIL import Image
from skirret import ROOT
from skirret._graphics import notation, style
from skirret._painting import ticks
from skirret._painting.label import Label
from support.checks import raises_error


@pytest.fixture(autouse=True)
def canvas(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield ROOT.TCanvas("c", "", 704, 528)
    ROOT.gStyle.SetPalette(ROOT.kBird)
    style.named("Modern").Reset()
    ROOT.gROOT.SetStyle("Modern")


def histogram(contents, title=""):
    made = ROOT.TH1D("", title, len(contents), 0, len(contents))
    made.SetContent([0, *contents, 0])
    made.SetStats(False)
    return made


def cells(contents):
    made = ROOT.TH2D("", "", len(contents), 0, 2, len(contents[0]), 0, 3)
    made[...] = np.array(contents, float)
    return made


def graph():
    return ROOT.TGraphAsymmErrors(2, [1, 2], [3, 5], [0.1, 0.1], [0.2, 0.2], [1, 1], [2, 2])


def labels(artist):
    return [it for it in artist.findobj(Label) if it.get_visible() and it.get_text()]


def texts(artist):
    return [label.get_text() for label in labels(artist)]


def in_order(artists):
    return sorted(artists, key=lambda artist: artist.get_zorder())


def test_a_pad_holds_references_and_is_painted_when_it_is_saved(canvas):
    drawn = histogram([1, 2], "Muons;p_{T};events")
    drawn.Draw()
    drawn.DrawCopy("same")
    drawn.SetBinContent(2, 10)
    drawn.SetLineColor(ROOT.kRed + 1)
    (axes,) = canvas.figure().axes
    live, copied = in_order(axes.patches)
    assert (live.get_data().values.tolist(), to_hex(live.get_edgecolor())) == ([1, 10], "#cc0000")
    assert copied.get_data().values.tolist() == [1, 2]
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("p_{T}", "events")
    assert axes.get_ylim() == pytest.approx((0.55, 10.4725))
    assert "Muons" in texts(axes.figure)


def test_each_sum_of_a_stack_lies_below_the_one_before(canvas):
    stack = ROOT.THStack("s", "")
    for colour, contents in ((2, [1, 2]), (4, [10, 20])):
        stack.Add(part := histogram(contents))
        part.SetFillColor(colour)
    for option, expected in (("hist", [[11, 22], [1, 2]]), ("nostack", [[1, 2], [10, 20]])):
        stack.Draw(option)
        fills = [it for it in in_order(canvas.figure().axes[0].patches) if it.get_facecolor()[3]]
        assert [fill.get_data().values.tolist() for fill in fills] == expected
    assert [to_hex(fill.get_facecolor()) for fill in fills] == ["#ff0000", "#0000ff"]


@pytest.mark.parametrize(
    ("option", "has_weights", "has_steps", "has_bars"),
    [
        ("", False, True, False),
        ("", True, False, True),
        ("HIST", True, True, False),
        ("E", False, False, True),
        ("hist E1", False, True, True),
        ("P", True, False, True),
        ("hist P", True, False, False),
    ],
)
def test_which_options_give_steps_and_error_bars(canvas, option, has_weights, has_steps, has_bars):
    drawn = histogram([4, 0, 9])
    drawn.Sumw2(has_weights)
    drawn.Draw(option)
    (axes,) = canvas.figure().axes
    assert any(isinstance(patch, StepPatch) for patch in axes.patches) == has_steps
    assert bool(axes.containers) == has_bars
    for _, _, (across, upright) in axes.containers:
        assert np.array(upright.get_segments()).tolist() == [
            [[0.5, 2], [0.5, 6]],
            [[2.5, 6], [2.5, 12]],
        ]
        assert np.array(across.get_segments())[:, :, 0].tolist() == [[0, 1], [2, 3]]


@pytest.mark.parametrize(
    ("option", "corners"), [("E2", {(0, 2), (2, 12)}), ("E3", {(0.5, 2), (1.5, 12)})]
)
def test_boxes_and_bands_of_errors(canvas, option, corners):
    drawn = histogram([4, 9])
    drawn.SetFillColor(1)
    drawn.SetFillStyle(3354)
    drawn.Draw(option)
    (filled,) = canvas.figure().axes[0].collections
    assert corners <= {tuple(point) for path in filled.get_paths() for point in path.vertices}
    assert set(filled.get_hatch()) == {"/"}


def test_a_graph_has_its_line_markers_and_errors(canvas):
    drawn = graph()
    drawn.SetMarkerStyle(ROOT.kOpenSquare)
    drawn.SetLineStyle(ROOT.kDashed)
    drawn.Draw("ALPZ")
    (axes,) = canvas.figure().axes
    line, markers = in_order(axes.lines)
    assert line.get_xydata().tolist() == markers.get_xydata().tolist() == [[1, 3], [2, 5]]
    assert line.is_dashed()
    assert (markers.get_marker(), markers.get_markerfacecolor()) == ("s", "none")
    assert np.array(axes.containers[0][2][1].get_segments())[:, :, 1].tolist() == [[2, 5], [4, 7]]


def test_a_band_goes_down_to_empty_bins(canvas):
    drawn = histogram([4, 0, 9])
    drawn.Draw("E3")
    assert [1.5, 0] in canvas.figure().axes[0].collections[0].get_paths()[0].vertices.tolist()


@pytest.mark.parametrize(("width", "ends"), [(1602, (5, 6)), (-1602, (4, 5))])
def test_the_side_that_a_graph_excludes(canvas, width, ends):
    canvas.DrawFrame(0, 0, 10, 10)
    limit = ROOT.TGraph(2, [1, 9], [5, 5])
    limit.SetLineWidth(width)
    limit.Draw("L")
    heights = canvas.figure().axes[0].patches[0].get_xy()[:, 1]
    assert (heights.min(), heights.max()) == pytest.approx(ends)


def test_a_title_in_pixels_is_as_far_from_the_axis_in_any_pad(canvas):
    for bottom, top in ((0, 0.3), (0.3, 1)):
        canvas.cd()
        (pad := ROOT.TPad("", "", 0, bottom, 1, top)).Draw()
        axis = pad.DrawFrame(0, 0, 1, 1, ";;y").GetYaxis()
        axis.SetTitleFont(43)
        axis.SetTitleSize(20)
        axis.SetTitleOffset(1.5)
    titles = [axes.yaxis.label for axes in canvas.figure().axes]
    assert [it.get_transform().transform(it.get_position())[0] for it in titles] == pytest.approx(
        [22, 22]
    )


def test_more_labels_of_a_logarithmic_axis_do_not_run_into_each_other(canvas):
    canvas.SetLogx()
    frame = canvas.DrawFrame(200, 0, 3000, 1)
    frame.GetYaxis().SetLabelSize(0)
    frame.GetXaxis().SetLabelSize(0.07)
    frame.GetXaxis().SetMoreLogLabels()
    frame.GetXaxis().SetNoExponent()
    shown = labels(canvas.figure())
    assert {"200", "1000", "2000"} <= {label.get_text() for label in shown}
    assert all(a.get_window_extent().x1 < b.get_window_extent().x0 for a, b in pairwise(shown))


def test_a_negative_box_is_crossed_out(canvas):
    cells([[0, -1], [0, 4]]).DrawCopy("BOX")
    (cross,) = canvas.figure().axes[0].lines
    assert np.nanmean(cross.get_xydata(), axis=0) == pytest.approx([0.5, 2.25])


def test_a_smooth_curve_passes_through_its_points(canvas):
    histogram([1, 5, 2, 4]).DrawCopy("C")
    points = canvas.figure().axes[0].lines[0].get_xydata()
    assert len(points) > 20
    assert {(0.5, 1), (1.5, 5), (2.5, 2), (3.5, 4)} <= set(map(tuple, points))


def test_colours_numbers_and_the_palette(canvas):
    ROOT.gStyle.SetPalette(2, array("i", [2, 4]))
    ROOT.gStyle.SetPaintTextFormat(".1f")
    drawn = cells([[0, 1], [3, 10]])
    drawn.SetStats(False)
    drawn.Draw("COLZ TEXT")
    axes, palette = canvas.figure().axes
    (mesh,) = axes.collections
    assert mesh.get_array().tolist() == [[None, 3], [1, 10]]
    assert [to_hex(colour) for colour in mesh.to_rgba(np.array([1, 10]))] == ["#ff0000", "#0000ff"]
    assert {"1.0", "3.0", "10.0"} <= set(texts(axes))
    assert palette.get_ylim() == (0, 10)


def test_the_area_of_a_box_follows_its_content(canvas):
    cells([[0, 1], [0, 4]]).DrawCopy("BOX")
    paths = canvas.figure().axes[0].collections[0].get_paths()
    assert [np.ptp(path.vertices, axis=0).prod() for path in paths] == [0.375, 1.5]


@pytest.mark.parametrize(
    "option", ["LEGO", "lego2 z", "surf1", "cont", "cont3", "scat", "col text e"]
)
def test_the_other_options_of_two_axes_paint_the_cells(canvas, option):
    cells([[1, 2], [3, 9]]).DrawCopy(option)
    axes = canvas.figure().axes[0]
    axes.figure.savefig(io.BytesIO())
    assert axes.collections or axes.lines
    assert (axes.name == "3d") == option.lower().startswith(("lego", "surf"))


@pytest.mark.parametrize(
    ("limits", "is_log", "expected"),
    [
        ((0, 1), False, "0 0.1 0.2 0.3 0.4 0.5 0.6 0.7 0.8 0.9 1"),
        ((-3, 11), False, "\N{MINUS SIGN}2 0 2 4 6 8 10"),
        ((0, 2.1e5), False, "0 20 40 60 80 100 120 140 160 180 200 #times10^{3}"),
        ((0.05, 2000), True, "10^{\N{MINUS SIGN}1} 1 10 10^{2} 10^{3}"),
        ((20, 45), True, "20 30 40"),
    ],
)
def test_the_labels_of_an_axis(canvas, limits, is_log, expected):
    canvas.SetLogy(is_log)
    canvas.DrawFrame(0, limits[0], 1, limits[1]).GetXaxis().SetLabelSize(0)
    assert " ".join(texts(canvas.figure())) == expected


def test_a_minimum_just_above_zero_hides_that_label():
    assert ticks._linear(histogram([1]).GetYaxis(), 1e-3, 8000).major[0] == 1000


def test_a_profile_with_two_axes_has_no_statistics_of_its_values(canvas):
    profile = ROOT.TProfile2D("p", "", 2, 0, 2, 2, 0, 2)
    profile.Fill(1, 1, 5)
    profile.Draw("colz")
    canvas.Update()
    names = [
        line.GetTitle().split(" =")[0] for line in profile.FindObject("stats").GetListOfLines()
    ]
    assert names == ["p", "Entries", "Mean x", "Mean y", "Std Dev x", "Std Dev y"]


def test_labels_of_bins_and_changed_labels(canvas):
    drawn = histogram([1, 2])
    drawn.GetXaxis().SetBinLabel(2, "#mu")
    drawn.GetYaxis().SetRangeUser(0, 3)
    drawn.GetYaxis().SetNdivisions(3, False)
    drawn.GetYaxis().ChangeLabel(1, -1, 0)
    drawn.GetYaxis().ChangeLabel(-1, -1, -1, -1, -1, -1, "top")
    drawn.Draw()
    assert sorted(texts(canvas.figure())) == ["#mu", "1", "2", "top"]


def test_pads_have_their_places_margins_and_grids(canvas):
    canvas.Divide(2, 1, 0, 0)
    pad = canvas.cd(2)
    pad.SetMargin(0.2, 0, 0.5, 0.1)
    pad.SetGridy()
    pad.SetLogx()
    pad.DrawFrame(1, 0, 100, 1)
    (axes,) = canvas.figure().axes
    assert axes.get_position().extents == pytest.approx([0.6, 0.5, 1, 0.9])
    assert (axes.get_xscale(), [it.get_label() for it in axes.collections]) == ("log", ["grid y"])


def test_a_legend_has_its_entries_in_rows_inside_its_box(canvas):
    legend = ROOT.TLegend(0.5, 0.5, 0.9, 0.9, "Header")
    legend.SetNColumns(2)
    entries = [histogram([1]) for _ in range(3)]
    for entry, name in zip(entries, ("first", "a far longer second text", "third"), strict=True):
        legend.AddEntry(entry, name, "f")
    legend.Draw()
    entries[2].SetFillColor(ROOT.kGreen)
    figure = canvas.figure()
    header, first, second, third = (label.get_window_extent() for label in labels(figure))
    assert header.y0 > first.y1 > first.y0 > third.y1
    assert first.x0 == third.x0 < first.x1 < second.x0 < second.x1 < 0.9 * canvas.GetWw()
    assert "#00ff00" in [
        to_hex(it.get_facecolor()) for it in figure.artists if hasattr(it, "get_facecolor")
    ]


def test_shapes_are_placed_on_the_axes_or_on_the_pad(canvas):
    canvas.SetLogx()
    canvas.DrawFrame(1, 0, 100, 10)
    ROOT.TLine(10, 5, 100, 10).Draw()
    ROOT.TLatex().DrawLatexNDC(0.25, 0.5, "here")
    *_, line, text = canvas.figure().artists
    assert line.get_transform().transform(line.get_xydata()) == pytest.approx(
        np.array([[350, 250], [630, 450]])
    )
    assert text.get_transform().transform(text.get_position()) == pytest.approx([175, 250])


def test_a_ratio_plot_shares_its_x_axis(canvas):
    top = histogram([2, 6, 1], ";mass")
    plot = ROOT.TRatioPlot(top, histogram([4, 3, 1]), "divsym")
    plot.Draw()
    top.GetXaxis().SetRange(1, 2)
    upper, lower = canvas.figure().axes
    assert upper.get_xlim() == lower.get_xlim() == (0, 2)
    assert (upper.get_xlabel(), lower.get_xlabel()) == ("", "mass")
    assert [0.5, 2] in [line.get_ydata().tolist() for line in lower.lines]


def test_a_fitted_function_is_drawn_over_its_range_unless_the_option_says_not(canvas):
    drawn = histogram([10, 20, 30, 90])
    drawn.Fit("pol1", "Q", "", 0, 3)
    (line,) = canvas.figure().axes[0].lines
    assert line.get_xydata()[[0, -1]] == pytest.approx(np.array([[0, 5], [3, 35]]))
    assert to_hex(line.get_color()) == "#ff0000"
    drawn.Draw("HIST")
    assert not canvas.figure().axes[0].lines


def test_the_pulls_of_a_fit_have_bands_of_its_errors(canvas):
    drawn = histogram([100, 100, 100, 100])
    drawn.Fit("pol0", "Q")
    ROOT.TRatioPlot(drawn).Draw()
    bands = [it for it in in_order(canvas.figure().axes[1].collections) if len(it.get_paths()) == 1]
    assert [band.get_paths()[0].vertices[:, 1].max() for band in bands] == pytest.approx([1, 0.5])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#sqrt{s} = 13 TeV, fb^{-1}", "s = 13 TeV, fb-1"),
        ("#mu^{#plus}#rightarrow#Lambda_{c}", "μ+→Λc"),
        ("#bf{A #it{b}}#color[2]{#left(c#right)}", "A b(c)"),
        ("$5 or 10% {x} a_b #unknown \\", "$5 or 10% {x} a_b #unknown \\"),
        ("x^{never closed", "xnever closed"),
    ],
)
def test_notation(text, expected):
    assert notation.plain(text) == expected


def test_a_text_is_set_as_its_notation_says():
    runs = {run.text: run for run in Label(0, 0, "p_{T}^{2}#color[2]{#bf{x}}").box().runs}
    assert runs["T"].x == runs["2"].x < runs["x"].x
    assert runs["T"].y < runs["p"].y == 0 < runs["2"].y
    assert (runs["x"].pen.face.is_bold, to_hex(runs["x"].pen.colour)) == (True, "#ff0000")


def test_any_text_can_be_painted(canvas):
    rng = random.Random(1)
    parts = [
        *"{}^_#$%\\@[]\n\0a ",
        "#frac{",
        "#sqrt{",
        "#scale[",
        "#font[",
        "9",
        "#bar{",
        "^{" * 50,
    ]
    wanted = ["".join(rng.choices(parts, k=12)) for _ in range(40)]
    histogram([1], "$x_{%d$;$\\bad{;100%").DrawCopy()
    for text in wanted:
        ROOT.TLatex().DrawLatexNDC(0.1, 0.5, text)
    canvas.SaveAs("any.png")
    assert set(wanted) <= set(texts(canvas.figure()))


@pytest.mark.parametrize("contents", [[0], [np.nan, 1], [np.inf, -1], [1e300, -1e300], [1e-310]])
@pytest.mark.parametrize("is_log", [False, True])
def test_any_contents_can_be_painted(canvas, contents, is_log):
    canvas.SetLogy(is_log)
    histogram(contents).DrawCopy("hist e")
    low, high = canvas.figure().axes[0].get_ylim()
    assert np.isfinite([low, high]).all()
    assert low < high


def test_pictures_of_each_format(canvas, tmp_path):
    histogram([1, 2]).DrawCopy()
    with matplotlib.rc_context({"savefig.bbox": "tight", "savefig.dpi": 300}):
        for name in ("a.png", "a.svg", tmp_path / "a.pdf", ".png"):
            canvas.SaveAs(name)
    assert Image.open("a.png").size == Image.open("c.png").size == (700, 500)
    assert b"<svg" in (tmp_path / "a.svg").read_bytes()
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")


def pages_of(path):
    return len(re.findall(rb"/Type /Page\b", path.read_bytes()))


@pytest.mark.parametrize(("first", "last", "count"), [("(", ")", 3), ("[", "]", 1)])
def test_a_pdf_of_many_pages_appears_with_its_last(canvas, tmp_path, first, last, count):
    canvas.Print(f"book.pdf{first}")
    canvas.Print("book.pdf", "Title:Muons")
    assert not (tmp_path / "book.pdf").exists()
    canvas.Print(f"book.pdf{last}")
    assert pages_of(tmp_path / "book.pdf") == count


def test_a_pdf_that_is_left_open_is_finished_and_matplotlib_is_loaded_only_for_it(tmp_path):
    code = """
import sys
from skirret import ROOT
ROOT.TH1D("h", "", 1, 0, 1).Draw()
ROOT.gPad.Update()
assert "matplotlib" not in sys.modules
ROOT.gPad.Print("open.pdf(")
assert "matplotlib.pyplot" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)
    assert pages_of(tmp_path / "open.pdf") == 1


def test_a_notebook_shows_a_canvas(canvas):
    data, metadata = canvas._repr_mimebundle_()
    assert Image.open(io.BytesIO(data["image/png"])).size == (1400, 1000)
    assert metadata["image/png"] == {"width": 700, "height": 500}


@pytest.mark.parametrize("name", ["canvas.root", "canvas.C"])
def test_root_draws_a_canvas_that_we_have_written(canvas, call_in_root, tmp_path, name):
    ROOT.gStyle.SetOptStat(110)
    canvas.Divide(1, 2)
    canvas.cd(2).SetLogy()
    drawn = histogram([1, 20], "title")
    drawn.SetStats(True)
    drawn.SetFillColor(ROOT.TColor.GetColor("#123456"))
    drawn.GetXaxis().ChangeLabel(1, -1, 0)
    drawn.Draw("hist")
    shapes = [ROOT.TLine(0, 1, 2, 3), ROOT.TArrow(), ROOT.TBox(), ROOT.TEllipse(), ROOT.TMarker()]
    shapes += [
        ROOT.TLatex(1, 2, "#mu"),
        ROOT.TPaveText(),
        ROOT.TPaveLabel(),
        ROOT.TPolyLine(2, [0, 1], [1, 2]),
    ]
    shapes += [ROOT.TGaxis(2, 1, 2, 9, 0, 1), ROOT.TLegend(0.1, 0.2, 0.3, 0.4)]
    shapes[-1].AddEntry(drawn, "entry", "f")
    for shape in shapes:
        shape.Draw()
    canvas.SaveAs(name)
    found = call_in_root("support.root_reader", "canvas", str(tmp_path / name))
    assert found["classes"] == ["TH1D", *(shape.ClassName() for shape in shapes)]
    assert found["statistics"] == 110
    assert found["top"] == pytest.approx(canvas.GetPad(2).GetUymax())
    assert (found["fill"], found["label"], found["changed labels"]) == ("#123456", "entry", 1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda c: histogram([1]).Draw("hsit"), "no option"),
        (lambda c: ROOT.TNamed("a", "").Draw(), "cannot draw a TNamed"),
        (lambda c: c.SaveAs("a.tex"), "name ends in one of"),
        (lambda c: c.SaveAs("gone/a.png"), "No such file or directory"),
        (lambda c: c.SaveAs("a.png("), "only a PDF"),
        (lambda c: c.cd(3), "has no pad 3"),
        (lambda c: c.Divide(1000, 1000), "at most"),
        (lambda c: ROOT.TCanvas("big", "", 10**6, 10**6), "pixels"),
        (lambda c: ROOT.TPad("p", "", 0, 0, 0, 1), "corners"),
        (lambda c: ROOT.gROOT.SetStyle("CMS"), "no style"),
        (lambda c: ROOT.gStyle.SetStatFormat("s%n"), "format of numbers"),
        (lambda c: histogram([1]).SetLineColor("mauve"), "no colour"),
        (lambda c: ROOT.TRatioPlot(histogram([1])), "fitted"),
    ],
)
def test_what_cannot_be_drawn_says_why(canvas, call, message, tmp_path):
    with raises_error(message):
        call(canvas)
    assert not list(tmp_path.iterdir())


def test_a_pad_cannot_contain_itself(canvas):
    canvas.Divide(1, 1)
    outer = canvas.cd(1)
    outer.Divide(1, 1)
    outer.cd(1)
    with pytest.raises(skirret.Error, match="that it contains"):
        outer.Draw()
