"""A study sets an observed area mean only beside the same area and years of the models."""

import numpy as np
import pytest
import xarray as xr

import climweigh as cw

MODELS = ["CESM2", "CanESM5", "GFDL-CM4", "INM-CM5-0", "MIROC6", "MRI-ESM2-0"]
YEARS = np.arange(1951, 2061)
TREND = {"statistic": "trend", "period": [1971, 2020]}
CHANGE = {"statistic": "mean", "period": [2041, 2060], "baseline": [1995, 2014]}
DIAGNOSTICS = {
    "x": TREND,
    "y": CHANGE,
    "early": TREND | {"period": [1951, 1990]},
    "later": CHANGE | {"period": [2011, 2020], "baseline": [1961, 1990]},
}
ANALYSIS = {"ensemble": "models", "observations": ["product"], "target": "y", "methods": ["ols"]}
BY_TREND = ANALYSIS | {"predictors": ["x"], "observed": {"x": {"sd": 1e-4}}}


def world(number):
    """It warms ever faster, in proportion to `number`, and four times as much north of 60°N."""
    lat = xr.DataArray(np.arange(-85.0, 90, 10), dims="lat")
    lon = xr.DataArray(np.arange(45.0, 360, 90), dims="lon")
    year = xr.DataArray(YEARS, dims="year")
    warming = 1e-4 * number * (year - 1951) ** 2 * (1 + 3 * (lat > 60))
    field = 240 + 55 * np.cos(np.radians(lat)) + warming + 0 * lon
    field = field.assign_coords(year=year, lat=lat, lon=lon).transpose("year", "lat", "lon")
    return field.rename("tas").assign_attrs(units="K")


def global_mean(field):
    return field.weighted(np.cos(np.radians(field.lat))).mean(["lat", "lon"])


def change(series, period, baseline):
    return float(series.sel(year=slice(*period)).mean() - series.sel(year=slice(*baseline)).mean())


REAL = world(4).sel(year=slice(2020))
TRUTH = change(global_mean(world(4)), CHANGE["period"], CHANGE["baseline"])
NO_ARCTIC = REAL.where(REAL.lat < 60)


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    for number, model in enumerate(MODELS, 1):
        world(number).to_netcdf(folder / f"tas_Amon_{model}_historical_r1i1p1f1_gn.nc")
    return {"archive": str(folder)}


@pytest.fixture
def run(archive, tmp_path):
    def outcome(product, analysis, *, models=archive, observations=(), **diagnostics):
        product.to_netcdf(tmp_path / "product.nc")
        content = {
            "ensembles": {"models": models},
            "observations": {"product": {"path": str(tmp_path / "product.nc")}}
            | dict(observations),
            "diagnostics": DIAGNOSTICS | diagnostics,
            "analyses": {"a": analysis},
        }
        return cw.Study(content).run().result.main

    return outcome


def test_a_hindcast_masks_its_predictors_and_its_target(run):
    growing = REAL.where((REAL.lat > -60) | (REAL.year >= 1995))
    early = {"predictors": ["early"], "target": "later", "observed": {"early": {"sd": 1e-4}}}
    hindcast = run(growing, BY_TREND | {"hindcast": early}).validation.hindcast
    always = change(global_mean(REAL.sel(lat=slice(-60, 90))), (2011, 2020), (1961, 1990))
    assert hindcast.truth == pytest.approx(always, rel=1e-3)
    (predicted,) = (one.estimate.p50 for one in hindcast.scores if one.estimate.method == "ols")
    assert predicted == pytest.approx(always, rel=1e-3)


def test_combined_constraints_take_the_mask(run):
    alone = {key: BY_TREND[key] for key in ("ensemble", "observations", "predictors", "observed")}
    alone["observed"] = {"x": {"sd": 0.002}}
    analysis = {"kind": "combined", "target": "y", "constraints": {"trend": alone}}
    assert run(NO_ARCTIC, analysis).headlines[0].p50 == pytest.approx(TRUTH, rel=0.02)
    assert run(NO_ARCTIC, analysis | {"mask": "own"}).headlines[0].p50 < 0.9 * TRUTH


@pytest.mark.parametrize(
    ("product", "keys"),
    [
        (NO_ARCTIC, {"experiment": "historical"}),
        (REAL.sel(year=slice(1985, None)), {"coverage": 0.7}),
    ],
    ids=["a named experiment", "a record that starts late"],
)
def test_the_models_lose_what_the_product_lacks(run, product, keys):
    assert run(product, BY_TREND, x=TREND | keys).headlines[0].p50 == pytest.approx(TRUTH, rel=1e-3)


def test_a_record_that_gains_a_few_cold_cells_is_refused(run):
    growing = REAL.where((REAL.lat > -80) | (REAL.year >= 1995))  # 0.8% of the globe
    with pytest.raises(cw.ClimweighError, match="The whole record cannot be masked"):
        run(growing, ANALYSIS | {"methods": ["trajectory"]})


def test_data_without_a_grid_are_refused_beside_gaps(run, tmp_path):
    global_mean(REAL).to_series().to_csv(tmp_path / "whole.csv")
    text = {"text": {"path": str(tmp_path / "whole.csv")}}
    both = BY_TREND | {"observations": ["product", "text"]}
    with pytest.raises(cw.ClimweighError, match="same area in 'product' and in 'text'"):
        run(NO_ARCTIC, both, observations=text)
    assert run(REAL, both, observations=text).headlines[0].p50 == pytest.approx(TRUTH, rel=1e-3)
    series = {"synthetic": {"families": 3, "members": 1}, "scenario": "ssp245"}
    with pytest.raises(cw.ClimweighError, match="same area in 'product' and in 'models'"):
        run(NO_ARCTIC, BY_TREND, models=series)
