"""ECS and TCR have a lower bound of 0 unless `bounds` is stated."""

import numpy as np
import pandas as pd
import pytest

import climweigh as cw
from climweigh.cli import main
from climweigh.diagnostics.settings import TCR, GregoryECS

X = np.linspace(1, 5, 9)
RUNS = pd.DataFrame({"model": [f"m{i}" for i in range(9)], "x": X})
RUNS = RUNS.assign(**dict.fromkeys(["ecs", "TCR", "y"], X + 0.4 * np.sin(5 * X)))


@pytest.mark.parametrize(
    ("target", "bounds", "positive"),
    [("ecs", None, True), ("TCR", None, True), ("y", None, False), ("ecs", (None, None), False)],
)
def test_in_python(target, bounds, positive):
    for runs in RUNS, RUNS.set_index("model").to_xarray():
        out = cw.constrain(
            runs,
            target=target,
            observed={"x": (0, 0.1)},
            methods="ols",
            bounds=bounds,
            detailed=False,
        )
        assert (out.distribution().quantile(0.05) == 0) == positive


@pytest.mark.parametrize(
    ("options", "positive"), [([], True), (["--upper", "9"], True), (["--lower=-inf"], False)]
)
def test_on_the_command_line(tmp_path, capsys, options, positive):
    RUNS.to_csv(path := tmp_path / "runs.csv", index=False)
    asked = ["--target", "ecs", "--observed", "x=0:0.1", "--method", "ols", "--csv"]
    main(["constrain", str(path), *asked, *options])
    header, _, row = (line.split(",") for line in capsys.readouterr().out.splitlines())
    assert (float(row[header.index("p05")]) == 0) == positive


@pytest.mark.parametrize("stated", [{}, {"bounds": [None, None]}])
def test_variants_keep_the_bound_or_its_absence(stated):
    analysis = {"ensemble": "runs", "predictors": "x", "target": "s", "methods": ["ols"]}
    analysis |= {"observed": {"x": {"value": 0, "sd": 0.1}}, "vary": {"diagnostics.s.label": ["S"]}}
    study = {
        "ensembles": {"runs": {"table": RUNS.to_dict("records")}},
        "diagnostics": {"s": {"statistic": "value", "variable": "ecs", **stated}},
        "analyses": {"a": analysis},
    }
    lowest = cw.Study(study).run().estimates.query("method == 'ols'").p05
    assert (lowest == 0).tolist() == [not stated] * 2


def test_the_statistics():
    assert GregoryECS().limits == TCR().limits == (0, None)
    assert TCR(bounds=(1, 4)).limits == (1, 4)
