"""The guard against counting data twice is the same in every kind of analysis."""

import numpy as np
import pytest

from climweigh.core.errors import ClimweighError
from climweigh.sensitivity.bayesian import HEAT, ICE, SURFACE, named

PRIOR = {"distribution": "uniform", "lower": 0, "upper": 10}
TAS = {"observations": "world", "diagnostic": "tas"}
TREND = {"of": "surface", "statistic": "trend", "period": [1981, 2014], "years": 34, "sd": 0.1}
OCEAN = {
    "simulator": {"forcing": {"data": "forcing", "add": "f"}},
    "parameters": {"S": {"range": [0.5, 9]}, "k": {"value": 1}},
}
HISTORICAL = {
    "type": "historical",
    "record": "my thermometers",
    "years": [1981, 2014],
    "warming": {"loc": 1, "scale": 0.1},
    "co2_doublings": 0.5,
    "other_forcing": {"loc": 0, "scale": 0.3},
    "uptake": 0.5,
}
EMERGENT = {"ensemble": "models", "predictor": "trend", "target": "ecs", "observed": 0.2, "sd": 0.1}
#: Each uses global temperature from 1981 to 2014, and none says so by name.
ANALYSES = {
    "synthesis": {"prior": PRIOR, "lines": {"h": HISTORICAL}},
    "energy-budget": {
        "changes": {"t": TAS},
        "base": [1981, 1990],
        "final": [2005, 2014],
        "warming": "t + normal(0, 0.1)",
        "forcing": 1,
    },
    "variability-psi": {"period": [1981, 2014], "observed": TAS, "prior": PRIOR, "runs": 500}
    | {"models": {"m": {"noise": 0.12}}},
    "combined": {
        "target": "ecs",
        "constraints": {
            "c": {
                "ensemble": "models",
                "predictors": "trend",
                "record": "my thermometers",
                "observed": {"trend": {"value": 0.2, "sd": 0.1}},
            }
        },
    },
    "calibration": OCEAN | {"observables": {"t": TREND | {"values": [0.6]}}},
    "confirmation": {
        "models": {"m": OCEAN},
        "observables": {"t": TREND | {"values": [0.6]}},
        "errors": {"a": {"kind": "gaussian"}, "b": {"kind": "gaussian", "sd": 0.2}},
    },
}


@pytest.fixture
def run(outcome_of, tmp_path):
    years, path = np.arange(1900, 2015), tmp_path / "forcing.csv"
    np.savetxt(path, np.c_[years, (years - 1900) / 30], "%d,%.4f", header="year,f", comments="")
    content = {
        "ensembles": {"models": {"synthetic": {"seed": 1}}},
        "observations": {
            "world": {"synthetic": {"seed": 1, "real_world": 3.0}},
            "forcing": {"path": str(path), "variable": "f", "units": "W m-2"},
        },
        "diagnostics": {
            "tas": {"statistic": "series"},
            "f": {"statistic": "series", "variable": "f"},
            "trend": {"statistic": "trend", "period": [1981, 2014]},
            "ecs": {"statistic": "value", "variable": "ecs"},
        },
    }

    def of(kind, **more):
        return outcome_of(
            content | {"analyses": {"a": {"kind": kind} | ANALYSES[kind] | more}}, "a"
        )

    return of


@pytest.mark.parametrize("kind", ANALYSES)
def test_another_product_in_the_prior_is_refused_unless_it_ends_first(run, kind, notes):
    with pytest.raises(ClimweighError, match=r"twice.*1880-1981\) in the prior, as GISTEMP"):
        run(kind, prior_holds=[{"record": "GISTEMP", "years": [1880, 1981]}])
    result = run(kind, prior_holds=[{"record": "GISTEMP", "years": [1880, 1980]}])
    assert any("'GISTEMP' (1880-1980)" in text for text in notes(result))


@pytest.mark.parametrize(
    "line",
    [
        HISTORICAL | {"record": "other thermometers", "years": [2000, 2020]},
        {"type": "direct", "record": "hadcrut5", "estimate": "normal(3, 1)"},
        {"type": "direct", "record": "ar6-heat", "estimate": "normal(3, 1)"},
        {"type": "emergent", "record": "my trend", **EMERGENT},
    ],
)
def test_a_line_cannot_use_the_historical_record_under_another_name(run, line):
    with pytest.raises(ClimweighError, match=r"the line 'again'.* counted twice.* the line 'h'"):
        run("synthesis", lines={"h": HISTORICAL, "again": line})


@pytest.mark.parametrize(
    ("name", "quantity"),
    [
        ("HadCRUT4.6", SURFACE),
        ("hadcrut3", SURFACE),
        ("GISTEMP v4", SURFACE),
        ("Berkeley Earth", SURFACE),
        ("igcc-heat", HEAT),
        ("nsidc-index", ICE),
        ("igcc-forcing", None),
        ("1998", None),
    ],
)
def test_a_product_counts_as_its_quantity(name, quantity):
    records = [datum.record for datum in named([name], None, "")]
    assert records == ([name, quantity] if quantity else [name])
