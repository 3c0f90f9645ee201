"""What axes, legends and captions say, and that added text takes no room from the plots."""

from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import climweigh as cw
from climweigh.core.presentation import Figures, PaperFigure
from climweigh.figures.axes import estimate_name
from climweigh.figures.kinds import offers_of, offers_of_study
from climweigh.figures.paper import compose
from climweigh.figures.saving import save
from climweigh.figures.style import Drawing, Offer, axis_label, panels, stamp, styled

CHANGE = {"statistic": "mean", "period": [2081, 2100], "baseline": [1995, 2014], "label": "Warming"}


def projection(scenario, variants=None, **target):
    analysis = {"ensemble": "models", "predictors": ["trend"], "target": "change"}
    analysis |= {"observed": {"trend": {"value": 0.2, "sd": 0.02}}, "methods": ["ols"]}
    content = {
        "ensembles": {
            "models": {"synthetic": {"seed": 1, "families": 5, "members": 1}, "scenario": scenario}
        },
        "diagnostics": {
            "trend": {"statistic": "trend", "period": [1981, 2014]},
            "change": CHANGE | target,
        },
        "analyses": {scenario: analysis | {"variants": variants or {}}},
    }
    return cw.Study(content).run().result


@pytest.fixture(scope="module")
def middle():
    return projection("ssp245", {"early": {"diagnostics.change.period": [2041, 2060]}})


def drawn(offer):
    with styled():
        return offer.draw()


def flat(text):
    return " ".join(text.split())


@given(st.lists(st.text("abc-", min_size=1, max_size=9), min_size=1), st.integers(20, 60))
def test_a_label_keeps_its_words_and_its_width_and_no_line_is_units_alone(words, width):
    lines = axis_label(" ".join(words), "million km2", width + 4).splitlines()
    assert " ".join(lines) == " ".join(words) + " (million km²)"
    assert max(map(len, lines)) <= width + 4
    assert lines[-1].endswith(f"{words[-1]} (million km²)")


def test_the_main_setting_is_named_by_what_its_variants_change(middle):
    (axes,) = drawn(offers_of(middle)["variants"]).figure.axes
    assert [one.get_text() for one in axes.get_yticklabels()] == ["2081–2100 (main)", "early"]
    assert flat(axes.get_xlabel()) == "Warming relative to 1995–2014 under SSP2-4.5 (K)"


def test_a_series_marks_the_target_with_and_without_the_constraint(middle):
    (axes,) = drawn(offers_of(middle)["series"]).figure.axes
    markers = [one.get_xydata()[0] for one in axes.lines if one.get_marker() == "o"]
    assert [y for _, y in markers] == [middle.main.estimate(m).mean for m in ("equal", "ols")]
    assert all(2081 < x < 2100 for x, _ in markers)


def test_the_figure_of_skill_names_its_target(middle):
    drawing = drawn(offers_of(middle)["skill"])
    name = "Warming in 2081–2100 relative to 1995–2014 under SSP2-4.5"
    assert drawing.figure.get_suptitle() == name
    assert drawing.caption.startswith(name)


def test_answers_from_two_baselines_share_no_axis(middle):
    offers = offers_of_study([middle, projection("ssp585", baseline=[1961, 1990])])
    assert "scenarios" not in offers
    assert [flat(one.get_xlabel()) for one in drawn(offers["estimates"]).figure.axes] == [
        "Warming in 2081–2100 relative to 1995–2014 under SSP2-4.5 (K)",
        "Warming in 2081–2100 relative to 1961–1990 under SSP5-8.5 (K)",
    ]


def test_subscripts_are_set_in_the_image_and_stay_plain_in_the_data(tmp_path):
    with styled():
        figure, (axes,) = panels()
        axes.plot([0, 1])
        axes.set_yticks([0, 1], ["σ_S = 1", "$x$"])
        axes.set_xlabel("σ_D")
        save(Drawing(figure, ""), "a", tmp_path, Figures(formats=["png"], dpi=50))
    labels = [axes.xaxis.label, *axes.get_yticklabels()]
    lowered = [r"σ$_\mathregular{D}$", r"σ$_\mathregular{S}$ = 1", r"\$x\$"]
    assert [one.get_text() for one in labels] == lowered
    assert all(one.get_parse_math() for one in labels)
    assert ",σ_D," in (tmp_path / "a.csv").read_text("utf-8")


def test_a_long_caveat_takes_no_height_from_the_plot():
    heights = []
    for caveat in "", "a long caveat " * 20:
        with styled():
            figure, (axes,) = panels()
            stamp(figure, caveat)
            figure.draw_without_rendering()
        heights.append(axes.bbox.height)
    assert heights[1] == pytest.approx(heights[0], rel=0.03)


def test_plots_in_one_column_line_up_whatever_their_labels(tmp_path):
    def plot(*, top: float):
        figure, (axes,) = panels(height=2)
        axes.set_ylim(0, top)
        return Drawing(figure, "")

    parts = [{"figure": "plot", "options": {"top": top}} for top in (5, 50_000)]
    with styled():
        drawing = compose(
            PaperFigure(caption="Two", panels=parts), {"": {"plot": Offer("plot", plot)}}
        )
        save(drawing, "a", tmp_path, Figures(formats=["png"], dpi=50))
    upper, lower = (one.bbox.intervalx for one in drawing.figure.axes)
    assert upper == pytest.approx(lower)


def saved_data(drawing, folder):
    with styled():
        save(drawing, "a", folder, Figures(formats=["png"], dpi=50))
    return pd.read_csv(folder / "a.csv")


def test_the_data_of_a_figure_name_every_range(middle, tmp_path):
    data = saved_data(drawn(offers_of(middle)["distributions"]), tmp_path)
    assert data.label.notna().all()
    ols, points = middle.main.estimate("ols"), data.groupby("label").x.agg(list)
    assert points["least squares, 5–95%"] == pytest.approx([ols.p05, ols.p95], rel=1e-5)
    assert points["least squares, median"] == pytest.approx([ols.p50], rel=1e-5)
    assert saved_data(drawn(offers_of(middle)["series"]), tmp_path).label.notna().all()
    scenarios = offers_of_study([middle, projection("ssp585")])["scenarios"]
    points = saved_data(drawn(scenarios), tmp_path).groupby("label", dropna=False).y.agg(list)
    assert points.index.notna().all()
    assert points["Warming, SSP2-4.5, least squares, median"] == pytest.approx([ols.p50], rel=1e-5)


def test_the_text_in_a_figures_own_table_is_no_formula(tmp_path):
    table = pd.DataFrame({"region": ["=1+1", None], "=mean": [-1.5, 2.0]})
    saved_data(Drawing(panels()[0], "", table), tmp_path)
    assert (tmp_path / "a.csv").read_text("utf-8").split() == ["region,'=mean", "'=1+1,-1.5", ",2"]


@pytest.mark.parametrize(("low", "bold"), [(0.1, "least squares"), (-0.1, "equal weights")])
def test_the_method_in_bold_is_the_one_that_the_report_recommends(middle, low, bold):
    validation = middle.main.validation
    skill = validation.skill | {"ols": replace(validation.skill["ols"], crpss=0.12, crpss_p05=low)}
    outcome = replace(middle.main, validation=replace(validation, skill=skill))
    result = replace(middle, variants=[replace(middle.variants[0], outcome=outcome)])
    drawing = drawn(offers_of(result)["distributions"])
    names = drawing.figure.axes[1].get_yticklabels()
    assert [one.get_text() for one in names if one.get_fontweight() == "bold"] == [bold]
    assert ("no proven skill" in drawing.caption) == (low < 0)


def test_the_histogram_shows_a_model_far_beyond_the_ranges():
    rows = [{"model": f"m{n}", "x": n % 7, "y": n / 10} for n in range(40)]
    runs = pd.DataFrame([*rows, {"model": "far", "x": 3, "y": 7.0}])
    out = cw.constrain(runs, target="y", observed={"x": (3, 1)}, methods=["knutti"])
    assert out.plot("distributions").axes[0].get_xlim()[1] > 7


def test_an_axis_names_the_region_that_its_label_leaves_out(middle):
    inputs = middle.main.inputs
    inputs = replace(inputs, question=replace(inputs.question, region="MED"))
    outcome = replace(middle.main, inputs=inputs)
    assert estimate_name([outcome], outcome.headlines[0]) == (
        "Warming over the Mediterranean in 2081–2100 relative to 1995–2014 under SSP2-4.5"
    )


def test_the_mean_of_a_series_names_its_years():
    result = projection("ssp245", statistic="series", period=[2050, 2060])
    assert result.main.headlines[0].name == "Warming, years 2050–2060, on average"


def test_the_data_of_a_scatter_hold_the_observed_value_and_its_error(middle, tmp_path):
    data = saved_data(drawn(offers_of(middle)["constraint"]), tmp_path).set_index("label")
    assert data.index.notna().all()
    assert data.x["observed"] == 0.2
    assert data.x["its error (±1 SD)"].tolist() == [0.18, 0.22]
    assert data.y[["observed", "its error (±1 SD)"]].isna().all()


def test_a_panel_keeps_its_own_table_beside_one_that_has_none(tmp_path):
    def plot(*, has_table: bool):
        figure, (axes,) = panels(height=2)
        axes.plot(2, 0, "o")
        return Drawing(figure, "", pd.DataFrame({"factor": [100.0]}) if has_table else None)

    parts = [{"figure": "plot", "options": {"has_table": one}} for one in (True, False)]
    with styled():
        layout = PaperFigure(caption="Two", panels=parts)
        drawing = compose(layout, {"": {"plot": Offer("plot", plot)}})
    data = saved_data(drawing, tmp_path).set_index("panel")
    assert (data.factor[1], data.x[2], len(data)) == (100, 2, 2)


def test_a_label_breaks_no_word_beside_units_that_hold_together():
    assert axis_label("1990 aerosol forcing", "W\xa0m-2", 26).splitlines()[0] == "1990 aerosol"
