"""Comparing the distributions of diagnostics."""

import numpy as np
import pytest

from climweigh.core.errors import ClimweighError
from climweigh.figures.comparison import draw

RUNS = [("a", "r1", 1, 5), ("a", "r2", 2, 6), ("a", "r3", 3, 7), ("b", "r1", 10, 8)]


def study(**diagnostics):
    rows = [dict(zip(("model", "member", "x", "y"), run, strict=True)) for run in RUNS]
    samples = {
        "one": {"ensemble": "runs", "diagnostics": "x", "observations": "record"},
        "pooled": {"ensemble": "runs", "diagnostics": ["x", "y"]},
    }
    return {
        "ensembles": {"runs": {"table": rows}},
        "observations": {"record": {"table": [{"model": "gauge", "x": 2.5}]}},
        "diagnostics": diagnostics,
        "analyses": {"it": {"kind": "comparison", "quantity": "size", "samples": samples}},
    }


def test_each_model_has_one_vote(analyse):
    result = analyse(study(), "it")
    assert [row["mean"] for row in result.rows("estimates")] == pytest.approx([6, 6.5])
    (above,) = result.rows("evidence", quantity="P(x > gauge)")
    assert above["value"] == pytest.approx(1 / 6 + 1 / 2)


def test_the_figure_shows_every_value(analyse):
    (drawing,) = draw(analyse(study(), "it"))
    lines = drawing.figure.axes[0].lines
    ticks = [sorted(line.get_xdata()) for line in lines if line.get_marker() == "|"]
    assert ticks == [[1, 2, 3, 10], [1, 2, 3, 5, 6, 7, 8, 10]]
    assert [list(line.get_xdata()) for line in lines if line.get_label() == "gauge"] == [[2.5]]


def test_different_units_are_refused(analyse):
    units = {k: {"statistic": "value", "variable": k, "units": u} for k, u in ("xK", "ym")}
    with pytest.raises(ClimweighError, match="'m' cannot be converted to 'K'"):
        analyse(study(**units), "it")


def test_a_series_is_refused(analyse):
    content = study(x={"statistic": "series"}, y={"statistic": "series"})
    content["ensembles"]["runs"] = content["observations"]["record"] = {
        "synthetic": {"families": 2}
    }
    with pytest.raises(ClimweighError, match="'x' is a series or a field"):
        analyse(content, "it")


@pytest.mark.parametrize(("variant", "sizes"), [("", [30, 30, 7]), ("MIROC6", [50, 50, 5])])
def test_removing_the_ensemble_mean_recovers_the_control_run(mirror, analyse, variant, sizes):
    samples = [
        row["values"] for row in analyse("cox2018", "autocorrelation", variant).rows("samples")
    ]
    assert [len(one) for one in samples] == sizes
    _, unforced, control = samples
    error = unforced.std(ddof=1) * np.sqrt(1 / len(unforced) + 1 / len(control))
    assert abs(unforced.mean() - control.mean()) < 2 * error
