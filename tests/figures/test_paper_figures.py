"""A study's own figures: their layout, choice, formats and data, and its claims."""

import re

import pandas as pd
import pytest
import yaml
from matplotlib.legend import Legend
from matplotlib.text import Text
from PIL import Image

import climweigh as cw
from climweigh.core.analysis import Published
from climweigh.core.presentation import Figures, SavedFigure
from climweigh.figures.kinds import offers_of, offers_of_study, with_caveats
from climweigh.figures.paper import compose
from climweigh.figures.saving import require_font, save
from climweigh.figures.style import Drawing, panels, styled
from climweigh.report.claims import check
from climweigh.report.page import Picture, Report
from climweigh.study.shipped import ROOT

PAGE = (ROOT / "docs" / "how-to" / "figures.md").read_text(encoding="utf-8")
FORMAT, CONTENT = map(yaml.safe_load, re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL))
STUDY = cw.Study(CONTENT)


@pytest.fixture(scope="module")
def result():
    return STUDY.run().result


def composed(result, **changes):
    layout = STUDY.settings.figures.paper["1"]
    first = layout.panels[0].model_copy(update=changes)
    with styled():
        layout = layout.model_copy(update={"panels": [first, layout.panels[1]]})
        return compose(layout, {"warming": offers_of(result)})


def test_panels_are_lettered_in_order_and_take_their_own_labels(result):
    first, second = (part.axes for part in composed(result).figure.subfigs)
    assert [one[0].get_title("left") for one in (first, second)] == ["(a) The relationship", "(b)"]
    assert (second[-1].get_xlim(), second[-1].get_xlabel()) == ((0, 4), "Warming (K)")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"figure": "constrant"}, "has no figure 'constrant'. Did you mean 'constraint'"),
        ({"options": {"tint": 1}}, "The figure 'constraint' has no option 'tint'"),
    ],
)
def test_a_wrong_panel_is_named(result, changes, message):
    with pytest.raises(cw.ClimweighError, match=f"Panel 1.*{message}"):
        composed(result, **changes)


@pytest.mark.parametrize("name", ["figure-2", "warmin-series", "series"])
def test_a_leading_figure_that_cannot_exist_is_refused_before_anything_runs(name):
    with pytest.raises(cw.ClimweighError, match=f"'{name}'.*one of: figure-1, warming-NAME"):
        cw.Study(CONTENT | {"lead": {"figure": name}})


@pytest.mark.parametrize(("columns", "legends"), [(1, [1, 0]), (2, [2, 2])])
def test_a_legend_is_not_repeated_down_the_page(result, columns, legends):
    """Side by side, each part keeps its legend, and its list of models is a second one."""
    layout = STUDY.settings.figures.paper["1"]
    layout = layout.model_copy(update={"panels": [layout.panels[0]] * 2, "columns": columns})
    with styled():
        figure = compose(layout, {"warming": offers_of(result)}).figure
    assert [len(part.legends) for part in figure.subfigs] == legends


@pytest.mark.parametrize("names", [("constraint", "distributions"), ("skill", "series")])
def test_side_by_side_every_legend_title_and_label_stays_in_its_part(result, names):
    def entries(figure):
        texts = (text for one in figure.findobj(Legend) for text in one.findobj(Text))
        return sorted(filter(None, (text.get_text().split() for text in texts)))

    layout = STUDY.settings.figures.paper["1"]
    title = "A title that is a good deal longer than half of a page is wide"
    own = [layout.panels[0].model_copy(update={"figure": one, "title": title}) for one in names]
    layout = layout.model_copy(update={"panels": own})
    with styled():
        figure = compose(layout, {"warming": offers_of(result)}).figure
        before = entries(figure)
        figure.draw_without_rendering()
        for part in figure.subfigs:
            assert part.bbox.width == pytest.approx(figure.bbox.width / 2, rel=0.02)
            (title,) = (one for one in part.findobj(Text) if "longer" in one.get_text())
            labels = [one.xaxis.label for one in part.axes if one.get_xlabel()]
            for one in (*part.findobj(Legend), *part.texts, title, *labels):
                box = one.get_window_extent()
                assert part.bbox.x0 <= box.x0 < box.x1 <= part.bbox.x1, one
    assert entries(figure) == before


def test_a_name_that_is_no_analysis_or_no_font_is_refused():
    with pytest.raises(cw.ClimweighError, match="`lead` names 'warmin', which is no analysis"):
        cw.Study(CONTENT | {"lead": {"analysis": "warmin"}})
    with pytest.raises(cw.ClimweighError, match="The font 'No Such Sans' is not installed"):
        require_font("No Such Sans")


def test_which_figures_are_wanted():
    def wanted(which):
        every = [("a", "series", True), ("a", "skill", False), ("b", "skill", False)]
        return [Figures(which=which).wants(*names, is_main=main) for *names, main in every]

    assert wanted("main") == [True, False, False]
    assert wanted("all") == [True, True, True]
    assert wanted("skill") == [False, True, True]
    assert wanted(["main", "b-*"]) == [True, False, True]


def report_with(result, which):
    """The report, given the figures that the workflow would draw for `which`."""
    settings = Figures(which=which)
    drawn = [
        Picture(SavedFigure(name, "", one.is_main), f"warming-{name}", ["csv"], b"")
        for name, one in offers_of(result).items()
        if settings.wants("warming", name, is_main=one.is_main)
    ]
    return Report({"figures": settings.model_dump()}, [result], {"warming": drawn})


@pytest.mark.parametrize("entry", ["skil", "warmin-skill", "weights", "maps-*", "all-analyses-*"])
@pytest.mark.parametrize("others", [[], ["main"], ["all"]])
def test_a_wanted_figure_that_does_not_exist_is_refused(result, entry, others):
    message = rf"`figures.which` has '{re.escape(entry)}'.*'warming' has series, .*perfect-model"
    with pytest.raises(cw.ClimweighError, match=message):
        report_with(result, [*others, entry])


@pytest.mark.parametrize("which", [FORMAT["figures"]["which"], "all", "skill", "w*-sk*"])
def test_a_wanted_figure_that_exists_is_in_the_report(result, which):
    report = report_with(result, which)
    assert "warming-skill" in [one.stem for one in (report.figure, *report.lead.pictures)]


def test_a_figure_is_saved_in_the_studys_formats_size_and_font_with_its_data(tmp_path):
    settings = Figures(**FORMAT["figures"])
    with styled(settings.font):
        figure, (axes,) = panels(width=4, height=2)
        axes.plot([1, 2], [3, 5], label="=SUM(A1)")
        axes.set_xlabel("Year")
        save(Drawing(figure, ""), "one", tmp_path, settings)
        assert axes.xaxis.label.get_fontname() == "DejaVu Serif"
    assert {path.suffix for path in tmp_path.iterdir()} == {".pdf", ".tiff", ".csv", ".webp"}
    with Image.open(tmp_path / "one.tiff") as image:
        assert image.size == pytest.approx((170 / 25.4 * 300, 85 / 25.4 * 300), abs=1)
    assert axes.xaxis.label.get_fontsize() == pytest.approx(8)
    data = pd.read_csv(tmp_path / "one.csv")[["label", "x_label", "x", "y"]]
    assert data.values.tolist() == [["'=SUM(A1)", "Year", 1, 3], ["'=SUM(A1)", "Year", 2, 5]]


def test_percent_signs_commas_and_gaps_do_not_disturb_a_figures_data(tmp_path):
    figure, (axes,) = panels(width=4, height=2)
    axes.plot([1, 2, 3], [0.1234567, float("nan"), 5], label='5%s, or "95%"')
    axes.set(xlabel="%d", ylabel="Change (%)")
    save(Drawing(figure, ""), "one", tmp_path, Figures(formats=["png"]))
    assert pd.read_csv(tmp_path / "one.csv").values.tolist() == [
        [1, 1, '5%s, or "95%"', "%d", x, "Change (%)", y] for x, y in [(1, 0.123457), (3, 5)]
    ]


def test_a_caveat_stands_in_the_image_or_else_in_the_caption(result):
    stamped, plain = (with_caveats(composed(result), [result], one) for one in ("image", "caption"))
    assert ("SYNTHETIC" in stamped.figure.get_supxlabel(), "synthetic" in stamped.caption) == (
        True,
        False,
    )
    assert (plain.figure.get_supxlabel(), "synthetic" in plain.caption) == ("", True)


def test_a_claim_can_fail(result):
    (claim,), median = STUDY.settings.claims, result.main.headlines[0].p50
    higher = claim.check.model_copy(update={"column": "p95", "label": "its upper end"})
    claims = [claim, *(claim.model_copy(update={"above": one}) for one in (median + 0.01, higher))]
    checked = check(claims, [result])
    assert [one.recurs for one in checked] == [True, False, False]
    assert "needs it above its upper end" in checked[2].grounds


@pytest.mark.parametrize(
    ("keys", "difference", "has_caveat", "status"),
    [
        ({"tolerance": 0.1}, -0.1, False, "reproduced"),
        ({"tolerance": 0.1}, 0.05, True, "unchecked input"),
        ({"tolerance": 0.1, "status": "fitted"}, 0, False, "fitted"),
        ({"tolerance": 0.1, "status": "fitted"}, -0.14, True, "differs"),
        ({"tolerance": 0.1}, float("nan"), False, "differs"),
        ({}, 0, False, "other data"),
    ],
)
def test_a_miss_always_shows_and_a_caveat_is_no_reproduction(keys, difference, has_caveat, status):
    entry = Published(source="a paper", values={"p95": 5.7}, **keys)
    assert entry.status_of(difference, has_caveat=has_caveat) == status


def test_scenarios_stand_side_by_side_with_their_own_ranges(result):
    high = CONTENT["ensembles"]["models"] | {"scenario": "ssp585"}
    other = cw.Study(CONTENT | {"ensembles": {"models": high}}).run().result
    offers = offers_of_study([other, result])
    with styled():
        _, bars = offers["scenarios"].draw().figure.axes
        skill = offers["skill"].draw().figure.axes[0]
    assert [label.get_text() for label in bars.get_xticklabels()] == ["SSP2-4.5", "SSP5-8.5"]
    for line, one in zip(bars.lines[::6], (result, other), strict=True):
        assert list(line.get_ydata()) == [one.main.headlines[0].p05, one.main.headlines[0].p95]
    expected = [one.main.validation.skill["ols"].crpss for one in (other, result)]
    dots = next(line for line in skill.lines if line.get_label() == "least squares")
    assert list(dots.get_xdata()) == expected
