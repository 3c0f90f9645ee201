"""Calendars, time stamps, seasons, overlaps and bad files."""

import numpy as np
import pytest

CALENDARS = ["standard", "proleptic_gregorian", "julian", "noleap", "all_leap", "360_day"]


def month_number(t, lat, lon):
    return np.floor(t % 1 * 12) + 1


def year_number(t, lat, lon):
    return np.floor(t)


@pytest.mark.parametrize("calendar", CALENDARS)
def test_every_calendar_gives_the_same_years(calendar, write, series):
    path = write("a.nc", year_number, variable="x", start=(1981, 1), months=360, calendar=calendar)
    expected = {str(year): year for year in range(1981, 2011)}
    assert series(path, "--variable", "x")[0] == pytest.approx(expected)


@pytest.mark.parametrize(("first", "last"), [(1, 500), (2015, 2300), (0, 3)])
def test_years_outside_the_usual_range_load(first, last, write, series):
    months = 12 * (last - first + 1)
    path = write("a.nc", start=(first, 1), months=months, origin=f"{first:04}-01-01", lat=[0, 9])
    assert list(series(path)[0]) == [f"{year:04}" for year in range(first, last + 1)]


def test_files_join_by_month_across_origins_and_calendars(write, series):
    early = write("b.nc", 280.0, months=6, calendar="standard", origin="0001-01-01")
    late = write("a.nc", 290.0, start=(2000, 7), months=6, calendar="360_day")
    assert series(late, early, "--months", "equal")[0] == {"2000": 285}


def stamped(edge, bounds=True):
    def edit(file):
        file["time"][:] = file["time_bnds"][:, edge]
        if not bounds:
            file["time"].delncattr("bounds")
            file.renameVariable("time_bnds", "other")

    return edit


@pytest.mark.parametrize("edit", [stamped(0), stamped(1), stamped(0, bounds=False)])
def test_a_stamp_at_either_end_means_its_month(edit, write, series):
    path = write("a.nc", month_number, variable="x", edit=edit)
    assert series(path, "--variable", "x", "--season", "SEP")[0] == {"2000": 9}


def test_narrow_bounds_are_rebuilt(write, series):
    def narrow(file):
        file["time_bnds"][:] = file["time"][:][:, None] + [-10, 10]

    values, notes = series(
        write("a.nc", month_number, variable="x", edit=narrow), "--variable", "x"
    )
    assert values["2000"] == pytest.approx(6.526027)
    assert "rebuilt" in notes


def test_ambiguous_stamps_need_a_word(write, series, refusal):
    path = write("a.nc", month_number, variable="x", edit=stamped(1, bounds=False))
    options = [path, "--variable", "x", "--season", "SEP"]
    assert "stamps may mark the end of the month; say which" in refusal(*options)
    assert series(*options, "--stamps", "end")[0] == {"2000": 9}
    assert series(*options, "--stamps", "start")[0] == {"2000": 8}


@pytest.mark.parametrize(
    ("units", "stamps"),
    [
        ("months since 2000-01-01", np.arange(12) + 0.5),
        ("hours since 2000-1-1 00:00:0.0", 24 * (np.arange(12) * 30.4 + 15)),
        ("seconds since 2000-01-01T00:00:00Z", 86400 * (np.arange(12) * 30.4 + 15)),
        ("day as %Y%m%d.%f", 20000116.5 + 100 * np.arange(12)),
        ("year A.D.", 2000 + (np.arange(12) + 0.5) / 12),
    ],
)
def test_other_time_units(units, stamps, write, series):
    def edit(file):
        stamped(0, bounds=False)(file)
        file["time"][:], file["time"].units = stamps, units

    path = write("a.nc", month_number, variable="x", edit=edit)
    assert series(path, "--variable", "x", "--season", "SEP")[0] == {"2000": 9}


def test_daily_files_are_refused(write, refusal):
    def daily(file):
        file["time"][:] = np.arange(12)

    assert "shorter than a month" in refusal(write("a.nc", edit=daily))


def test_part_years_are_dropped_until_the_scenario_completes_them(write, series):
    def part(year, experiment="historical"):
        attrs = {"experiment_id": experiment}
        return write(f"{year}.nc", start=(year, 12), months=24, attrs=attrs)

    past = [part(2001), part(2003)]
    values, notes = series(*past)
    assert list(values) == ["2002", "2003", "2004"]
    assert "unfinished year 2005" in notes
    assert list(series(*past, part(2005, "rcp85"))[0]) == ["2002", "2003", "2004", "2005", "2006"]


def test_winter_belongs_to_the_year_of_its_january(write, series):
    path = write("a.nc", lambda t, lat, lon: np.floor(12 * (t - 2000)), variable="x", months=120)
    winters, _ = series(path, "--variable", "x", "--season", "DJF", "--months", "equal")
    assert winters == pytest.approx({str(2000 + n): 12 * n for n in range(1, 10)})


@pytest.mark.parametrize("cells", [False, True])
def test_months_are_weighted_by_their_days(cells, cmip, diagnosed):
    cmip(values=month_number, variable="x")
    shared = {"variable": "x", "period": (2001, 2002), "cells": cells, "resolution": 30}
    for change, expected in [
        ({}, 6.526027),
        ({"months": "equal"}, 6.5),
        ({"season": "DJF"}, (12 * 31 + 31 + 2 * 28) / 90),
    ]:
        np.testing.assert_allclose(diagnosed(**shared, **change).value, expected, rtol=2e-7)


@pytest.mark.parametrize("cells", [False, True])
def test_two_months_make_a_year_only_if_allowed(cells, write, diagnosed):
    source = {"path": write("obs.nc", -0.02, months=2)}
    assert diagnosed(source, period=(2000, 2000), cells=cells).value.isnull().all()
    relaxed = diagnosed(source, period=(2000, 2000), cells=cells, month_coverage=0.1)
    np.testing.assert_allclose(relaxed.value, -0.02, rtol=1e-6)


def test_equal_repeats_count_once(write, series):
    def repeat(file):
        file["time"][12], file["time_bnds"][12] = file["time"][11], file["time_bnds"][11]

    values, notes = series(write("a.nc", months=13, edit=repeat), write("b.nc", start=(2000, 11)))
    assert values == {"2000": 288}
    assert "2000-11 to 2000-12 repeated with equal values" in notes


def test_unequal_repeats_are_refused_or_settled(write, series, refusal):
    files = write("a.nc", 280.0), write("b.nc", 292.0, start=(2000, 11))
    message = refusal(*files)
    assert all(word in message for word in ("a.nc", "b.nc", "2000-11 to 2000-12", "overlap"))
    for order in (files, files[::-1]):
        assert series(*order, "--months", "equal", "--overlap", "first")[0] == {"2000": 280}
        assert series(*order, "--months", "equal", "--overlap", "last")[0] == {"2000": 282}


def test_the_scenario_wins_from_its_start(cmip, diagnosed):
    cmip(years=(2000, 2010), values=280.0)
    cmip(years=(2006, 2012), values=290.0, experiment="ssp245")
    joined = diagnosed({"scenario": "ssp245"}, statistic="series")
    np.testing.assert_allclose(joined.value[0], [280] * 6 + [290] * 7)
    assert "repaired: the scenario replaces the historical 2006-01 to 2010-12" in joined.note.item()


def test_different_runs_are_not_joined(write, refusal):
    files = [write(f"{r}.nc", start=(2000 + r, 1), attrs={"variant_label": r}) for r in (1, 2)]
    assert "different runs" in refusal(*files)


@pytest.mark.parametrize("cells", [False, True])
def test_a_gap_matters_only_inside_the_period(cells, cmip, diagnosed):
    cmip(years=(2060, 2064))
    cmip(years=(2090, 2099))
    inside = diagnosed(period=(2060, 2099), cells=cells)
    assert "has 15 of 40 years" in inside.fault.item()
    assert "2065-01 to 2089-12 missing" in inside.note.item()
    assert diagnosed(period=(2090, 2099), cells=cells).fault.item() == ""
    assert "10 of 11 years" in diagnosed(period=(2090, 2100), cells=cells).fault.item()
    assert diagnosed(period=(2090, 2100), coverage=0.9, cells=cells).fault.item() == ""
    assert "starts in 2060" in diagnosed(period=(2050, 2064), cells=cells).fault.item()


@pytest.mark.parametrize("form", ["NETCDF4", "NETCDF3_CLASSIC"])
@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b"<html>404</html>", lambda b: b[: -len(b) // 20]]
)
def test_a_damaged_file_is_named(damage, form, cmip, refusal, diagnosed):
    cmip(years=(1990, 1999))
    path = cmip(format=form)
    path.write_bytes(damage(path.read_bytes()))
    assert f"{path} is unreadable" in refusal(path)
    run = diagnosed(period=(1995, 2005))
    assert run.fault.item()
    assert f"{path} is unreadable" in run.note.item()


def test_a_seasonal_cycle_does_not_leak_into_trend_or_sd(cmip, diagnosed):
    cmip(years=(1981, 2010), values=lambda t, lat, lon: 250 + 0.02 * t + 9 * np.sin(2 * np.pi * t))
    shared = {"period": (1981, 2010), "cells": True, "resolution": 30}
    np.testing.assert_allclose(diagnosed(statistic="trend", **shared).value, 0.2, rtol=1e-4)
    assert diagnosed(statistic="sd", detrend=True, **shared).value.max() < 1e-4
    cycle = diagnosed(season="monthly", **shared).value
    assert cycle.dims == ("run", "month", "cell")
    assert cycle.sel(month=3).mean() - cycle.sel(month=9).mean() == pytest.approx(17.377, abs=1e-3)
