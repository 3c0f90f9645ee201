"""A climatology serves its own statistic over its own years, and nothing else."""

import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import climweigh as cw
from climweigh.core.errors import ClimweighError

GRID = {"lat": [-45.0, 45.0], "lon": [45.0, 135.0, 225.0, 315.0]}
NORMAL = {"statistic": "mean", "period": (1991, 2020)}


def cycle(dim="month_number"):
    """281 K in January, rising by 1 K a month."""
    values = np.broadcast_to(280.0 + np.arange(1, 13)[:, None, None], (12, 2, 4))
    coords = {dim: np.arange(1, 13), **GRID}
    return xr.DataArray(values, coords, name="tas", attrs={"units": "K"})


def timeless(value, method, units="K"):
    attrs = {"units": units, "cell_methods": f"time: mean year: mean time: {method}"}
    return xr.DataArray(np.full((2, 4), value), GRID, name="tas", attrs=attrs)


def refusal(source, **asked):
    with pytest.raises(ClimweighError, match="Every run is excluded") as refused:
        cw.diagnose(source, **asked)
    return str(refused.value)


def normal(data, **settings):
    return cw.source(data, climatology=(1991, 2020), **settings)


@pytest.mark.parametrize("cells", [{}, {"cells": True, "resolution": 90}])
def test_a_winter_takes_the_climatologys_own_december(cells):
    winter = cw.diagnose(normal(cycle()), **NORMAL, season="DJF", **cells)
    assert_allclose(winter, (292 * 31 + 281 * 31 + 282 * 28) / 90, rtol=1e-7)


@pytest.mark.parametrize(
    "asked",
    [
        {"statistic": "mean", "period": (1995, 2014)},
        {"statistic": "mean", "period": (1981, 2020), "coverage": 0.5},
        {"statistic": "mean", "period": {"last": 30}},
        NORMAL | {"baseline": (1991, 2000)},
        NORMAL | {"statistic": "trend"},
        NORMAL | {"statistic": "sd"},
        NORMAL | {"statistic": "series"},
        {"statistic": "series"},
    ],
)
def test_anything_else_is_refused_with_what_it_does_serve(asked):
    why = refusal(normal(cycle("month")), **asked)
    assert "`statistic: mean` with `period: [1991, 2020]`" in why


def test_the_years_come_from_the_name_or_must_be_stated(tmp_path):
    for name in ("tas.1991-2020.nc", "tas.nc"):
        cycle().to_netcdf(tmp_path / name)
    named, bare = (cw.source(path=tmp_path / name) for name in ("tas.1991-2020.nc", "tas.nc"))
    assert cw.diagnose(named, **NORMAL, season="MAR").item() == pytest.approx(283)
    assert "`climatology: [" in refusal(bare, **NORMAL)


def test_a_mean_without_a_time_axis_has_no_seasons():
    with pytest.raises(ClimweighError, match="`climatology`"):
        cw.diagnose(cw.source(timeless(288.0, "mean")), **NORMAL)
    source = normal(timeless(288.0, "mean"))
    assert cw.diagnose(source, **NORMAL).item() == pytest.approx(288)
    assert "no season JJA" in refusal(source, **NORMAL, season="JJA")


@settings(max_examples=8)
@given(st.floats(0.1, 5), st.integers(3, 60), st.booleans(), st.integers(0, 1))
def test_a_stored_standard_deviation_comes_out_as_it_is(value, count, detrend, ddof):
    period = (1900, 1899 + count)
    source = cw.source(timeless(value, "standard_deviation"), climatology=period)
    asked = {"statistic": "sd", "period": period, "detrend": detrend, "ddof": ddof}
    result = cw.diagnose(source, **asked, cells=True, resolution=90, units="degC")
    assert_allclose(result, value, rtol=1e-6)


def test_a_standard_deviation_is_no_mean_and_is_not_averaged():
    source = normal(timeless(0.5, "standard_deviation"))
    assert "statistic: sd" in refusal(source, **NORMAL, cells=True)
    assert "`cells: true`" in refusal(source, **NORMAL | {"statistic": "sd"})
    by_region = refusal(source, **NORMAL | {"statistic": "sd"}, cells=True, regions=["MED"])
    assert "without `regions`" in by_region


@pytest.mark.parametrize(
    ("value", "units"), [(0.02, "K year-1"), (0.02 / 365.25, "1.15740740740741e-05 s-1.K")]
)
def test_a_stored_trend_is_converted(value, units):
    trend = cw.diagnose(normal(timeless(value, "trend", units)), **NORMAL | {"statistic": "trend"})
    assert (trend.item(), trend.units) == (pytest.approx(0.2), "K/decade")


def test_the_real_climatologies_of_gpcp_and_ncep(mirror):
    (gpcp,), (ncep,) = (mirror.glob(f"KNR8070/*/*/data/{v}.*ltm*") for v in ("precip", "air"))
    rain = cw.diagnose(cw.source(path=gpcp), **NORMAL, variable="pr", units="mm/day")
    warmth = cw.diagnose(cw.source(path=ncep, variables={"tas": "air"}), **NORMAL, units="degC")
    assert rain.item() == pytest.approx(2.691, abs=1e-3)
    assert warmth.item() == pytest.approx(14.67, abs=0.02)
    wrong = cw.source(path=gpcp, climatology=(1981, 2010))
    assert "1991-2020 by the time bounds" in refusal(wrong, **NORMAL, variable="pr")
