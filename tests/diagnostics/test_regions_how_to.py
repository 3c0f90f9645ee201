"""The examples of the page on regions run, and give what was planted."""

import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose

import climweigh as cw
from climweigh.sources.selection import Selection

REAL = {"seed": 1, "real_world": 3.0}
CHANGE = {"statistic": "mean", "period": (1995, 2024), "baseline": (1851, 1900)}


def test_mediterranean_and_spanish_summers(examples, mirror):
    study = cw.Study(yaml.safe_load(examples("regions.md", "yaml")[0]))
    median = {
        name: study.run(name).distribution("ols").quantile([0.5]).item() for name in study.variants
    }
    for place in ("", "spain-"):
        assert 0 < median[f"{place}warming-at-2"] < 2
        # About -8% is planted for each K of global warming, and the region warms like the globe.
        for when in ("", "-at-2"):
            assert -14 < median[f"{place}rain{when}"] / median[f"{place}warming{when}"] < -4


def test_the_atlas_example(examples, mirror):
    names = {}
    exec("".join(examples("regions.md", "python")), names)
    spain = names["spain"].dropna("run")
    assert_allclose(spain, names["warming"].sel(run=spain.run))
    assert (names["warming"].dropna("run") > 1).values.tolist() == [True, True]


@pytest.mark.parametrize(("season", "planted"), [("JJA", -0.08), ("DJF", 0.02)])
def test_the_planted_change_of_rain(season, planted):
    warming = cw.diagnose(cw.source(synthetic=REAL), **CHANGE).item()
    box = {"lat": (30, 45), "lon": (-10, 40), "season": season}
    rain = cw.diagnose(
        cw.source(synthetic_archive=REAL), variable="pr", change="percent", **box, **CHANGE
    )
    # The weather leaves a standard error of about 0.6% in the difference of these means.
    assert rain.item() == pytest.approx(100 * np.expm1(planted * warming), abs=1.5)


def test_earlier_years_and_rain_change_nothing_and_are_written_only_when_asked_for():
    source = cw.source(synthetic_archive=REAL)
    longer = cw.source(synthetic_archive=REAL | {"first_year": 1850, "variables": ["tas", "pr"]})
    assert {entry.variable for entry in source.files()} == {"tas", "siconc"}
    assert source.holding([Selection()], [(1950, 2000)]) is source
    series = source.series(Selection(lat=(60, 90)))
    assert_allclose(
        longer.series(Selection(lat=(60, 90))).sel(year=series.year), series, rtol=1e-12
    )
