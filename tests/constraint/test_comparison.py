"""Comparing the distributions of diagnostics."""

import numpy as np
import pytest

import climweigh as cw
from climweigh.core.errors import ClimweighError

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


def test_each_model_has_one_vote():
    result = cw.Study(study()).run()
    assert result.estimates["mean"].tolist() == pytest.approx([6, 6.5])
    above = result.evidence.set_index("quantity").value["P(x > gauge)"]
    assert above == pytest.approx(1 / 6 + 1 / 2)


def test_the_figure_shows_every_value():
    lines = cw.Study(study()).run().plot().axes[0].lines
    ticks = [sorted(line.get_xdata()) for line in lines if line.get_marker() == "|"]
    assert ticks == [[1, 2, 3, 10], [1, 2, 3, 5, 6, 7, 8, 10]]
    assert [list(line.get_xdata()) for line in lines if line.get_label() == "gauge"] == [[2.5]]


def test_different_units_are_refused():
    units = {k: {"statistic": "value", "variable": k, "units": u} for k, u in ("xK", "ym")}
    with pytest.raises(ClimweighError, match="'m' cannot be converted to 'K'"):
        cw.Study(study(**units)).run()


def test_a_series_is_refused():
    content = study(x={"statistic": "series"}, y={"statistic": "series"})
    content["ensembles"]["runs"] = content["observations"]["record"] = {
        "synthetic": {"families": 2}
    }
    with pytest.raises(ClimweighError, match="'x' is a series or a field"):
        cw.Study(content).run()


@pytest.mark.parametrize(("variant", "sizes"), [("", [30, 30, 7]), ("MIROC6", [50, 50, 5])])
def test_removing_the_ensemble_mean_recovers_the_control_run(mirror, variant, sizes):
    study = cw.Study.load("cox2018")
    (chosen,) = (one for one in study.variants["autocorrelation"] if one.label == variant)
    samples = list(chosen.analysis.estimate(study.data(chosen)).values.values())
    assert [len(one) for one in samples] == sizes
    _, unforced, control = samples
    error = unforced.std(ddof=1) * np.sqrt(1 / len(unforced) + 1 / len(control))
    assert abs(unforced.mean() - control.mean()) < 2 * error
