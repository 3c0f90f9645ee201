"""Time axes as other tools leave them, and faults that are confined to some months."""

import netCDF4
import numpy as np
import pytest

STARTS = np.r_[0, np.tile([31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31], 4).cumsum()]
YEARS = 365.0 * np.arange(3)
ALL, WITHOUT_LAST = {"2001": 280, "2002": 281, "2003": 282}, {"2001": 280, "2002": 281}


@pytest.fixture
def timed(write):
    """A file whose steps have the values 280, 281 and so on. Times are days from 2001."""

    def make(stamps, *bounds, link="bounds", units="days since 2001-01-01", **options):
        name = options.get("variable", "tas")
        values = 280.0 + np.arange(len(stamps)).reshape(-1, 1, 1)
        path = write("a.nc", values, months=len(stamps), units="K", **options)
        with netCDF4.Dataset(path, "a") as file:
            file["time"].delncattr("bounds")
            file.renameVariable("time_bnds", "edges")
            file["time"][:], file["time"].units = stamps, units
            if bounds:
                file["edges"][:] = np.column_stack(bounds)
                file["time"].setncattr(link, "edges")
        return path, "--variable", name

    return make


ANNUAL = {
    "whole years": ((YEARS + 182.5, YEARS, YEARS + 365), ALL),
    "from mid-January to mid-December": ((YEARS + 181, YEARS + 15.5, YEARS + 349.5), ALL),
    "from July to mid-December": ((YEARS + 181.25, YEARS + 181.25, YEARS + 349.5), ALL),
    "bounds guessed around 1 January": ((YEARS, YEARS - 182.5, YEARS + 182.5), ALL),
    "bounds averaged with the data": ((YEARS, YEARS + 166.5, YEARS + 196.9), ALL),
    "stamped on 31 December": ((YEARS + 364,), ALL),
    "the last ends in November": ((YEARS + 170, YEARS, YEARS + np.r_[365, 365, 334]), WITHOUT_LAST),
    "the last has earlier averaged bounds": (
        (YEARS, YEARS + np.r_[166.5, 166.5, 75], YEARS + np.r_[196.9, 196.9, 105]),
        WITHOUT_LAST,
    ),
    "the last is stamped earlier": ((YEARS + np.r_[182, 182, 90],), WITHOUT_LAST),
    "the first starts in February": (
        (YEARS + 190, YEARS + np.r_[31, 0, 0], YEARS + 365),
        {"2002": 281, "2003": 282},
    ),
}


@pytest.mark.parametrize("kind", ANNUAL)
def test_annual_means_give_their_whole_years(kind, timed, series, refusal):
    times, expected = ANNUAL[kind]
    values, notes = series(*timed(*times))
    assert values == pytest.approx(expected)
    assert ("unfinished year" in notes) == (expected != ALL)
    assert "holds annual means" in refusal(*timed(*times), "--season", "JAN")


NO_YEARS = {
    "summers": (YEARS + 197, YEARS + 151, YEARS + 243),
    "summers without bounds": (YEARS + 151,),
    "summers with averaged bounds": (YEARS + 151, YEARS + 181.3, YEARS + 212),
    "July to December": (YEARS + 181, YEARS + 181, YEARS + 365),
    "October to September": (YEARS + 90, YEARS - 92, YEARS + 273),
    "five years at a time": (YEARS + 182, YEARS - 730, YEARS + 1095),
    "running seasons": (STARTS[1:25] + 15, STARTS[:24], STARTS[3:27]),
    "running years": (STARTS[6:30], STARTS[:24], STARTS[12:36]),
    "four seasons a year": (STARTS[2:38:3],),
}


@pytest.mark.parametrize("kind", NO_YEARS)
def test_other_means_pass_for_no_year(kind, timed, refusal):
    message = refusal(*timed(*NO_YEARS[kind]))
    assert "Give monthly" in message or "`steps`" in message


def test_the_user_can_say_what_unbounded_steps_are(timed, series):
    quarters = timed(STARTS[2:14:3])
    assert series(*quarters, "--steps", "months", "--season", "JUN")[0] == {"2001": 281}
    assert series(*timed(YEARS + 151), "--steps", "years")[0] == pytest.approx(ALL)


@pytest.mark.parametrize(("month", "season"), [(1, "FEB"), (6, "JUL"), (11, "DEC")])
def test_one_month_of_each_year_serves_that_month_alone(month, season, timed, series, refusal):
    reanalysis = timed(YEARS + STARTS[month], variable="t2m")
    assert series(*reanalysis, "--season", season)[0] == pytest.approx(ALL)
    assert "no whole season 'annual'" in refusal(*reanalysis)


DATES = 20010101.0 + np.r_[100 * np.arange(12), 10000]
MONTHLY = {
    "centred on day 1": ((STARTS[:12], STARTS[:12] - 15, STARTS[:12] + 15), {}),
    "absolute": ((DATES[:-1] + 15, DATES[:-1], DATES[1:]), {"units": "day as %Y%m%d.%f"}),
    "called a climatology": (
        (STARTS[:12] + 15, STARTS[:12], STARTS[1:13]),
        {"link": "climatology"},
    ),
}


@pytest.mark.parametrize("kind", MONTHLY)
def test_months_with_odd_bounds_keep_their_dates(kind, timed, series):
    times, options = MONTHLY[kind]
    assert series(*timed(*times, **options), "--season", "SEP")[0] == pytest.approx({"2001": 288})


def test_an_unfinished_month_is_dropped(timed, series):
    ends = np.r_[STARTS[1:4], STARTS[3] + 9]
    values, notes = series(*timed(STARTS[:4] + 4, STARTS[:4], ends), "--season", "monthly")
    assert list(values) == ["2001-01", "2001-02", "2001-03"]
    assert "unfinished month 2001-04" in notes


def test_a_climatology_has_no_dates(timed, series, diagnosed):
    path, *_ = timed(STARTS[24:36] + 15, STARTS[:12], STARTS[25:37])
    assert series(path, "--season", "SEP")[0] == pytest.approx({"09": 288})
    assert "undated climatology" in diagnosed({"path": path}, period=(2003, 2003)).fault.item()


def in_december_2009(bad):
    return lambda t, lat, lon: np.where((t > 2009.92) & (t < 2010), bad(lat), 15.0)


@pytest.mark.parametrize("cells", [False, True])
@pytest.mark.parametrize("words", ["different values", "is 500 'degC'", "exactly 0", "values for"])
def test_a_bad_month_stops_only_what_needs_it(words, cells, cmip, diagnosed, series, refusal):
    december = {
        "different values": lambda lat: 15.0,
        "is 500 'degC'": lambda lat: np.where(lat > 60, 500, 15),
        "exactly 0": lambda lat: 0.0,
        "values for": lambda lat: np.where(lat > 0, 1e20, 15),
    }
    files = [cmip(values=in_december_2009(december[words]), units="degC")]
    if words == "different values":
        files.append(cmip(years=(2009, 2010), values=16.0, units="degC", start=(2009, 12)))
    shared = {"cells": cells, "resolution": 30}
    for spared in ({"period": (2000, 2008)}, {"period": (2000, 2009), "season": "JJA"}):
        np.testing.assert_allclose(diagnosed(**spared, **shared).value, 288.15, rtol=1e-6)
    for needed in ({"period": (2005, 2009)}, {"period": (2000, 2001), "baseline": (2009, 2009)}):
        fault = diagnosed(**needed, **shared).fault.item()
        assert words in fault
        assert "2009-12" in fault
    box = "--lat", -90, 90, "--lon", 0, 360
    assert series(*files, *box, "--season", "JJA")[0]["2009"] == pytest.approx(15)
    assert words in refusal(*files, *box)


@pytest.mark.parametrize(
    ("holder", "name", "text"),
    [
        (None, "history", "cdo yearmean -selmon,1,2,12 a.nc b.nc"),
        (None, "history", "cdo runmean,11 a.nc b.nc"),
        ("tas", "cell_methods", "area: mean time: maximum"),
    ],
)
def test_steps_that_the_file_says_are_no_plain_means_are_refused(
    holder, name, text, timed, series, refusal
):
    path, *options = timed(YEARS + 182.5, YEARS, YEARS + 365)
    with netCDF4.Dataset(path, "a") as file:
        (file[holder] if holder else file).setncattr(name, text)
    assert "not the means of whole years" in refusal(path, *options)
    assert series(path, *options, "--steps", "years")[0] == pytest.approx(ALL)
