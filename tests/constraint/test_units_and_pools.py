"""Users' own series, in other units and in several ensembles, give one answer or a refusal."""

import numpy as np
import pandas as pd
import pytest

import climweigh as cw
from climweigh.core.errors import ClimweighError

YEARS = np.arange(1981, 2031)
RNG = np.random.default_rng(0)
RUNS = pd.concat(
    pd.DataFrame({"model": f"M{number}", "year": YEARS, "tas": values})
    for number, values in enumerate(
        RNG.normal(287, 0.5, (8, 1)) + RNG.normal(0.02, 0.005, (8, 1)) * (YEARS - 1981)
    )
)
RECORD = pd.DataFrame({"year": YEARS, "tas": 287.2 + 0.022 * (YEARS - 1981)})


@pytest.fixture
def medians(tmp_path):
    def run(*ensembles, record=RECORD, source=(), **settings):
        for number, table in enumerate([record, *ensembles]):
            table.to_csv(tmp_path / f"{number}.csv", index=False)
        tables = {f"e{n + 1}": {"table": tmp_path / f"{n + 1}.csv"} for n in range(len(ensembles))}
        analysis = {
            "ensemble": list(tables),
            "observations": "o",
            "predictors": ["trend", "level"],
            "observed": {"trend": {"sd": 0.01}, "level": {"sd": 0.1}},
            "target": "later",
            "methods": ["ols"],
        }
        content = {
            "ensembles": tables,
            "observations": {"o": {"path": tmp_path / "0.csv", **dict(source)}},
            "diagnostics": {
                "trend": {"statistic": "trend", "period": [1981, 2000]},
                "level": {"statistic": "mean", "period": [1981, 2000]},
                "later": {"statistic": "mean", "period": [2021, 2030]},
            },
            "analyses": {"a": analysis | settings},
        }
        return cw.Study(content).run().estimates.query("method == 'ols'").p50.tolist()

    return run


def converted(table, header, values):
    return table.drop(columns="tas").assign(**{header: values(table.tas)})


TRUTH = pytest.approx([287.2 + 0.022 * 44.5], abs=0.002)


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("tas", lambda kelvin: kelvin),
        ("tas (°C)", lambda kelvin: kelvin - 273.15),
        ("tas [degF]", lambda kelvin: 1.8 * kelvin - 459.67),
    ],
)
def test_a_temperature_scale_in_the_header_is_followed(medians, header, values):
    assert medians(RUNS, record=converted(RECORD, header, values)) == TRUTH
    assert medians(converted(RUNS, header, values)) == TRUTH


def test_anomalies_in_celsius_are_not_taken_for_absolute_values(medians):
    with pytest.raises(ClimweighError, match="compares anomalies"):
        medians(RUNS, record=RECORD.assign(tas=RECORD.tas - 287), source={"units": "degC"})


def test_celsius_is_not_taken_for_kelvin(medians):
    with pytest.raises(ClimweighError, match="in the models' units"):
        medians(RUNS, record=RECORD.assign(tas=RECORD.tas - 273.15), source={"anomaly": False})
    with pytest.raises(ClimweighError, match="in the models' units"):
        medians(RUNS, observed={"trend": {"sd": 0.01}, "level": {"value": 14.2, "sd": 0.1}})


def test_a_name_given_twice_counts_once(medians):
    assert medians(RUNS, predictors=["trend", "level", "trend"], also=["later"]) == TRUTH


def test_pooled_ensembles_must_be_alike_and_apart(medians):
    first, second = RUNS[RUNS.model < "M4"], RUNS[RUNS.model >= "M4"]
    assert medians(first, second) == TRUTH
    with pytest.raises(ClimweighError, match="cannot be pooled"):
        medians(first, second.assign(tas=second.tas - 287))
    with pytest.raises(ClimweighError, match="M0 is in two"):
        medians(RUNS, first.assign(model=first.model.str.lower()))
