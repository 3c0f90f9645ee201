"""The units, the values, the region and the season of a series in a text file."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from climweigh.core.errors import ClimweighError, NotProvided
from climweigh.core.units import conversion
from climweigh.sources.selection import Selection
from climweigh.sources.settings import ObservedFile, RunTable

VALUES = [0.1, 0.4, 0.2, 0.6, 0.5, 0.9]
MONTHS = "Jan,Feb,Mar,Apr,May,Jun,Jul,Aug,Sep,Oct,Nov,Dec"


def rows(layout="{y},{v}", scale=1.0, values=VALUES):
    lines = (layout.format(y=2000 + i, v=round(v * scale, 6)) for i, v in enumerate(values))
    return "\n".join(lines) + "\n"


@pytest.fixture
def read(tmp_path):
    def read(content, asked=None, name="series.txt", **source):
        (tmp_path / name).write_text(content, encoding="utf-8")
        selection = Selection(variable=source.get("variable", "tas"), **asked or {})
        return ObservedFile(path=tmp_path / name, **source).series(selection)

    return read


@pytest.mark.parametrize(
    ("head", "layout"),
    [
        ("year,tas (°F)", "{y},{v}"),
        ("year,tas (1961-1990) [degF]", "{y},{v}"),
        ('year,"Anomaly (°F, from 1901-2000)"', "{y},{v}"),
        ("year,tas_degF", "{y},{v}"),
        ("year,Temp F", "{y},{v}"),
        ("year,tas\n,°F", "{y},{v}"),
        ("year,tas\n(yr),(F)", "{y},{v}"),
        ("year  tas\n      degF", "{y}  {v}"),
        ("year,tas,units", "{y},{v},degF"),
        ("# tas [Fahrenheit] from a station", "{y} {v}"),
        ("Units: Degrees Fahrenheit\nYear,Value", "{y},{v}"),
        ("Global anomalies in degrees F", "{y} {v}"),
        ("# year tas\n# yr degF", "{y} {v}"),
        ("# pr [mm/day] and tas [°F]\nyear,pr,tas", "{y},3,{v}"),
    ],
)
def test_units_count_wherever_they_are_stated(read, head, layout):
    series = read(f"{head}\n{rows(layout, 1.8)}")
    assert_allclose(series.values[0], VALUES)
    assert series.attrs == {"units": "K", "anomaly": 1}


def test_the_sources_units_correct_those_of_the_file(read):
    assert_allclose(read("year,tas (°F)\n" + rows(), units="K").values[0], VALUES)


def test_units_in_a_footnote_count(read):
    assert_allclose(read("year,tas\n" + rows(scale=1.8) + "All values in °F\n").values[0], VALUES)


@pytest.mark.parametrize("units", ["mm/month", "mm"])
def test_monthly_totals_are_divided_by_their_own_days(read, units):
    days = [31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]
    content = f"# pr [{units}]\n2000 " + " ".join(str(2 * length) for length in days)
    series = read(content, {"season": "monthly"}, variable="pr")
    assert_allclose(conversion(series.attrs["units"], "mm/day")(series.values), 2)


def test_other_variables_keep_their_stated_units_or_none(read):
    pressure = read("year,psl (hPa)\n2000,1011\n", variable="psl")
    assert (pressure.item(), pressure.attrs["units"]) == (1011, "hPa")
    for header, units in ("pr_mm_day", None), ("pr (mm/dy)", "mm/day"):
        rain = read(f"year,{header}\n2000,4.32\n", variable="pr", units=units)
        assert conversion(rain.attrs["units"], "mm/s")(rain.item()) == pytest.approx(5e-5)
    assert read("year,pr\n2000,3\n", variable="pr").attrs["units"] == ""
    assert read("year,x (1981-2010)\n2000,3\n", variable="x").attrs["units"] == ""


def test_an_eruption_is_no_slip(read):
    forcing = [0.01, -0.02, 0.03, 0.0, -3.1, 0.02, -0.01]
    assert_allclose(read("year,erf\n" + rows(values=forcing), variable="erf").values[0], forcing)


def test_a_small_negative_mark_counts_if_the_file_declares_it(read):
    series = read("# Missing: -5\nyear,tas\n" + rows(values=[0.1, -5, 0.3]))
    assert_allclose(series.values[0], [0.1, np.nan, 0.3])


@pytest.mark.parametrize(
    ("title", "offset"), [("Absolute temperature", 273.15), ("Absolute error is 0.1", 0)]
)
def test_temperatures_near_freezing_are_absolute_if_the_file_says_so(read, title, offset):
    series = read(f"# {title}\nyear,tas (°C)\n" + rows())
    assert_allclose(series.values[0], np.add(VALUES, offset))


def test_runs_in_different_units_are_refused(tmp_path):
    (tmp_path / "runs.csv").write_text("model,year,tas,unit\nA,2000,288,K\nA,2001,15,degC\n")
    with pytest.raises(ClimweighError, match=r"'K' according to .* but 'degC'"):
        RunTable(table=tmp_path / "runs.csv").series(Selection())


@pytest.mark.parametrize("mark", [-99.9, 9999, -999, 99.99, -88.88])
@pytest.mark.parametrize("level", [0, 288])
def test_a_fill_mark_in_a_series_is_missing_and_noted(read, mark, level):
    values = np.add(VALUES, level)
    series = read("year,tas\n" + rows(values=[*values[:2], mark, *values[3:]]))
    assert_allclose(series.values[0], [*values[:2], np.nan, *values[3:]])
    assert "row 4, column 'tas'" in series.note.item()
    assert series.attrs["anomaly"] == (level == 0)


@pytest.mark.parametrize(
    ("content", "source", "message"),
    [
        ("# Units: °C\nyear,tas\n,°F\n" + rows(), {}, "Correct or remove one"),
        ("# pr [mm/day]\n" + rows("{y} {v}"), {}, "is in 'mm/day'.*read as 'tas'"),
        ("year,tas (°Ré)\n" + rows(), {}, "°Ré"),
        ("year,pr (mm/dy)\n" + rows(), {"variable": "pr"}, "'mm/dy' is no unit"),
        ("year,lat,tas\n" + rows("{y},52.1,{v}"), {}, "says 'lat: 52.1'"),
        ("# Units: furlongz\n" + rows("{y} {v}"), {}, "furlongz"),
        ("year,tas\n" + rows(values=[288, 289, 0, 288.5]), {}, "row 4.*'0.0' is impossible"),
        ("year,tas\n" + rows(values=[*VALUES, 45]), {}, "row 8.*far outside"),
        ("year,pr (kg m-2 s-1)\n" + rows(), {"variable": "pr"}, "row 2.*impossible for pr"),
        ("Northern Hemispheric Means\nyear,tas\n" + rows(), {}, r"`lat: \[60, 90\]`"),
        ("# averaging in box lon=-180 180, lat= 60.000 90.000\n" + rows(), {}, "as a global mean"),
        ("Global Land Temperature Anomalies\nyear,tas\n" + rows(), {}, "as a global mean"),
        ("year,tas,region\n" + rows("{y},{v},Sahel"), {}, "says 'Sahel'"),
        (rows(), {"name": "aravg.ann.land_ocean.60N.90N.asc"}, "as a global mean"),
        *(
            (f"# {title}\n" + rows(), {}, "as a global mean")
            for title in (
                *("cdo fldmean -sellonlatbox,0,360,60,90", "latitude 60 to 90", "lat: 60-90"),
                *("Sea surface temperature", "Land surface air temperature", "High latitudes"),
                *("Not global: 60N-90N", "Arctic mean by Kevin Cowtan"),
            )
        ),
        (rows(), {"name": "aravg.ann.land.90S.90N.asc"}, "as a global mean"),
        (rows(), {"name": "tasArctic.csv"}, "as a global mean"),
        *(
            (f"# {title}\n" + rows(), {}, "counts as annual")
            for title in ("cdo yearmean -selmon,9", "Apr to Sep", "Growing season")
        ),
        ("year,pr (mm/day)\n" + rows(values=[90] * 12), {"variable": "pr"}, "averages 90 mm/day"),
        ("year,pr (mm/day)\n" + rows(values=[3e-5] * 12), {"variable": "pr"}, "averages 3e-05"),
        ("year,amoc\n" + rows(values=[*VALUES, 1700]), {"variable": "amoc"}, "far outside"),
        ("year,DJF\n" + rows(), {}, "counts as annual"),
        ("year,DJF\n" + rows(), {"season": "annual"}, "is not the source's `season"),
        ("# Jun-Aug averaged\n" + rows(), {}, "counts as annual"),
        ("September temperature\nyear,tas\n" + rows(), {}, "counts as annual"),
        ("date,tas\n" + rows("{y}-09-15,{v}"), {}, "`season: SEP`"),
        ("year,season,tas\n" + rows("{y},JJA,{v}"), {}, "It has JJA.*source's `season`"),
        ("year,DJF,MAM,JJA,SON\n" + rows("{y},{v},1,2,3"), {}, "with `season`"),
        (rows("{y} {v} {v} {v} {v}"), {}, "may be seasons"),
        ("year,5-year smooth\n" + rows(), {}, "not those of single years"),
        ("year,tas (11-yr running mean)\n" + rows(), {}, "not those of single years"),
        ("# 12-month running mean\n" + rows("{y}-01 {v}"), {}, "not those of single years"),
        ("month,tas\n1,3\n2,4\n", {}, "months but no years"),
        ("year,tas\n1981-2010,0.3\n", {}, "a span of years"),
        ("date,tas\n2000-01,1\n2000-04,2\n2000-07,3\n2000-10,2\n", {}, "four dates a year"),
    ],
)
def test_a_series_that_is_not_what_it_is_taken_for_is_refused(read, content, source, message):
    with pytest.raises(ClimweighError, match=message) as refusal:
        read(content, **source)
    assert not isinstance(refusal.value, NotProvided)  # which would let a study pass it over


@pytest.mark.parametrize(
    "content",
    [
        "# year NH SH tas\n" + rows("{y} 9 8 {v}"),
        "% year, NH, tas\n" + rows("{y} 9 {v}"),
        '"year" "tas"\n' + "".join(f'"{i + 1}" {2000 + i} {v}\n' for i, v in enumerate(VALUES)),
        ",tas\n" + rows(),
        ",year,GMST\n" + rows("{y},{y},{v}"),
        "Year,No_Smoothing,Lowess(5)\n" + rows("{y},{v},0.3"),
        "Mean for each year\nyear tas\n" + rows("{y} {v}"),
        "year,DJF,Annual\n" + rows("{y},7,{v}"),
        "year,season,tas\n" + rows("{y},DJF,7\n{y},ANN,{v}"),
        "# Global mean with the Arctic infilled, updated in September 2024\n" + rows(),
        "# Relative to the 30-year mean of January 1961 - December 1990\n" + rows(),
        "Global Land and Ocean January - December Anomalies\nYear,Anomaly\n" + rows(),
        "# box lon=0.000 360.000, lat=-90.000 90.000\n" + rows(),
        *(
            f"# {title}\n" + rows()
            for title in (
                *("Created by June Smith", "Contact: K. Winter", "British Antarctic Survey"),
                *("See also the Arctic series", "No running mean applied", "Spring 2024 release"),
                *("20 years of data", "May be revised", "lat/lon 5 5 degree grid"),
                *("cdo -sellonlatbox,-180,180,-90,90 -selmon,1/12", "latitude -90 to 90"),
                "Sea surface temperature: HadSST4\n# Land temperature: CRUTEM5",
            )
        ),
        "aravg.ann.land_ocean.90S.90N\nyear,tas\n" + rows(),
        "year,lon,lat,tas\n" + rows("{y},0,0.0,{v}"),
        "year,region,tas\n" + rows("{y},Arctic,7\n{y},World,{v}"),
        "year,tas,remark\n" + rows("{y},{v},") + "2006,2,Jan-Aug\n",
        rows("{y} {v} 0.05"),
        "# year NH tas\n" + rows("{y:.18e} 9 {v:.18e}"),
        "In tenths of a degree Celsius\nyear,tas\n" + rows(scale=10),
        "January-December anomalies\nDate,Value\n" + rows("{y}12,{v}"),
        "year,tas,n_months\n" + rows("{y},{v},12") + "2006,2,5\n",
        "year,tas,remark\n" + rows("{y},{v},") + "2006,2,year to date\n",
        *("time,tas\n" + rows(f"{{y}}{day},{{v}}") for day in ("-01-01", "-07-02", "-12-31", ".5")),
    ],
)
def test_ordinary_annual_series_are_read(read, content):
    series = read(content)
    assert series.year.values.tolist() == list(range(2000, 2006))
    assert_allclose(series.values[0], VALUES)


@pytest.mark.parametrize(
    "content",
    [
        "year,tas\n" + rows(),
        "year,DJF,MAM,JJA,SON\n" + rows("{y},{v},1,2,3"),
        "year,season,tas\n" + rows("{y},DJF,{v}\n{y},JJA,7"),
        "date,tas\n" + "".join(f"{1999 + i}-12-01,{v}\n" for i, v in enumerate(VALUES)),
    ],
)
def test_a_winter_series_serves_winter_alone(read, content):
    series = read(content, {"season": "DJF"}, season="DJF")
    assert_allclose(series.sel(year=range(2000, 2006)).values[0], VALUES)
    with pytest.raises(NotProvided, match="counts as `season: DJF`"):
        read(content, season="DJF")


@pytest.mark.parametrize(
    ("keys", "written"),
    [
        ({"lat": (60, 90), "lon": (350, 40)}, r"lat: \[60, 90\], lon: \[-10, 40\]"),
        ({"surface": "land"}, "surface: land"),
        ({"regions": ["NEU"]}, r"regions: \[NEU\]"),
        ({"level": 50000}, "level: 50000"),
        ({"season": "SEP"}, "season: SEP"),
    ],
)
def test_a_series_serves_only_its_own_region_and_season(read, keys, written):
    content = "year,tas\n" + rows()
    assert_allclose(read(content, keys, **keys).values[0], VALUES)
    with pytest.raises(ClimweighError, match=f"give its source `{written}`") as refusal:
        read(content, keys)
    assert not isinstance(refusal.value, NotProvided)
    with pytest.raises(NotProvided, match=f"counts as `{written}`"):
        read(content, **keys)


def test_the_whole_globe_may_be_spelt_out(read):
    content = "Mean of the two hemispheres\nyear,tas\n" + rows()
    assert_allclose(read(content, lat=(-90, 90), lon=(0, 360)).values[0], VALUES)


def test_months_that_are_absent_make_no_year(read):
    summer = "year,Jun,Jul,Aug\n2000,1,1,1\n"
    assert read(summer, {"season": "JJA"}).item() == 1
    assert np.isnan(read(summer).item())
    content = f"year,{MONTHS},Annual\n2000{',1' * 13}\n2001{',2' * 8},,,,,2\n"
    series = read(content, column="Annual")
    assert series.to_series().dropna().tolist() == [1]
    assert "part year 2001" in series.note.item()


def test_a_first_year_that_starts_late_keeps_its_months(read):
    content = f"2000{' ' * 50}  1.1  1.2\n" + rows("{y}" + "  0.5" * 12)[65:]
    assert read(content, {"season": "DEC"}).values[0, 0] == 1.2
