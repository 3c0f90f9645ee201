"""The maps of winter temperature, against an independent calculation from the same file."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import climweigh as cw
from climweigh.core.errors import ClimweighError
from climweigh.core.names import model_key

pytestmark = pytest.mark.usefixtures("mirror")

TODAY = {"statistic": "mean", "season": "DJF", "period": (1970, 1999), "lat": (40, 90)}
LATER = TODAY | {"period": (2069, 2098)}
REANALYSES = ["era-interim-winter", "jra-25-winter", "merra-winter", "cfsr-winter"]


@pytest.fixture(scope="module")
def models():
    return cw.source(collection="cmip5-winter", scenario="rcp45")


def test_each_models_mean_and_change(models, reference):
    past = cw.diagnose(models, **TODAY, experiment="historical")
    future = cw.diagnose(models, **LATER, experiment="rcp45")
    assert (past.size, future.size) == (50, 39)
    past, future = (one.groupby("model").mean() for one in (past, future))
    table = reference("winter_models.csv").replace("INM-CM4", "inmcm4")
    table = table.set_index(table.model.map(model_key)).loc[map(model_key, past.model.values)]
    assert_allclose(past - 273.15, table.mean_historical, atol=1e-3)
    assert_allclose(future - past, table.mean_change, atol=1e-3)


def test_a_cell_has_its_own_place_and_the_reanalyses_values(reference):
    sources = [cw.source(collection=name) for name in REANALYSES]
    maps = [cw.diagnose(source, **TODAY, cells=True) for source in sources]
    for row in reference("winter_cells.csv").itertuples():
        here = (maps[0].lat.values == row.lat) & (maps[0].lon.values == row.lon)
        values = [one.values[0, here].item() - 273.15 for one in maps]
        assert_allclose([np.mean(values), np.std(values, ddof=1)], [row.obs, row.obs_sd], atol=1e-3)


def test_a_change_pairs_each_run_with_its_own_past(models):
    box = {"lat": (70, 80), "lon": (170, -170)}
    change = cw.diagnose(models, **LATER | box, baseline=TODAY["period"], cells=True)
    assert change.sizes["cell"] == 4 * 8
    past, future = (cw.diagnose(models, **one | box) for one in (TODAY, LATER))
    assert_allclose(change.weighted(change.area).mean("cell"), future - past, atol=1e-9)
    assert list(change.fault.values[change.model == "FGOALS-g2"]) == [""] + 4 * [
        "no rcp45 run of this member"
    ]
    assert "from a language model's memory, unchecked" in change.attrs["inputs"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"period": (1980, 1999)}, r"\[1970, 1999\] or \[2069, 2098\]"),
        ({"statistic": "trend"}, "statistic: mean"),
        ({"statistic": "sd"}, "statistic: mean"),
        ({"season": "SEP"}, "season: DJF"),
        ({"lat": None}, "lacks the globe"),
        ({"lat": (30, 90)}, "begins at 40°N"),
        ({"surface": "land"}, "Remove `surface`"),
        ({"resolution": 5}, "Remove `resolution`"),
    ],
)
def test_what_a_periods_mean_cannot_give_is_refused(models, change, words):
    with pytest.raises(ClimweighError, match=words):
        cw.diagnose(models, **TODAY | change)
