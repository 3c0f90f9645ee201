import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from climweigh.core.errors import ClimweighError
from climweigh.sources.settings import ObservedFile, RunTable
from climweigh.sources.text.numbers import parse_numbers

RUNS = "model,member,ecs\nA 1,r1i1p1f1,3.25\nA 1,r2i1p1f1,3.5\nB,r1i1p1f1,-2.125\n"
EUROPEAN = RUNS.replace(",", ";").replace(".", ",")
MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()  # noqa: SIM905


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.mark.parametrize(
    "content",
    [
        RUNS,
        EUROPEAN,
        RUNS.replace(",", "\t").encode("utf-16"),
        ("Température, °C\n\n" + EUROPEAN).replace("\n", "\r\n").encode("cp1252"),
        RUNS.replace("\n", "\r\n").encode("utf-8-sig"),
        RUNS.replace("\n", "\r"),
        "sep=;\n" + EUROPEAN + ";;\n",
        "My model table\n,,\n" + RUNS.replace("\nB", "\n,,\n\nB") + "Source: our own runs\n",
        RUNS.replace("model,member,ecs", " Model , MEMBER ,ECS (K)"),
        RUNS.replace("ecs\n", "ecs\n,,K\n").replace("-2", "−2"),
        "".join(f",{line},\n" for line in RUNS.splitlines()),
        RUNS.replace("3.25", '"3,25"').replace("3.5", '"3,5"').replace("-2.125", '"-2,125"'),
    ],
)
def test_a_run_table_reads_the_same_however_it_was_saved(saved, content):
    table = RunTable(table=saved(content)).runs("ecs")
    assert table.to_series().to_dict() == {
        "A 1 r1i1p1f1": 3.25,
        "A 1 r2i1p1f1": 3.5,
        "B r1i1p1f1": -2.125,
    }


def test_a_workbook_is_read_directly(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Runs"], [], ["Model", "ECS"], ["A", 3.25], ["B", 2]):
        book.active.append(row)
    book.save(tmp_path / "runs.xlsx")
    assert RunTable(table=tmp_path / "runs.xlsx").runs("ecs").values.tolist() == [3.25, 2]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (RUNS.replace("3.5", "high"), "table.csv, row 3, column 'ecs': 'high' is not a number"),
        (RUNS.replace("3.5", '"1,234"'), "row 3.*decimal or a thousands mark"),
        (RUNS.replace(".", ","), "row 2 has more cells than the header"),
        (RUNS.replace("r2", "r1"), "rows 2 and 3 are both A 1"),
        (RUNS.replace("ecs", "ecss"), "no column 'ecs'. Did you mean 'ecss'"),
        (RUNS.replace("member,ecs", "ECS,Ecs"), "2 columns 'ecs'"),
        (RUNS.replace("model", "name"), "no column `model`"),
        ("model,family,member,ecs\nA,x,1,1\nA,y,2,2\n", "A has the family 'x' and also 'y'"),
        ("<!DOCTYPE html><html>Not found</html>", "not a text table"),
        ("", "is empty"),
    ],
)
def test_a_bad_run_table_is_refused_with_the_cause(saved, content, message):
    with pytest.raises(ClimweighError, match=message):
        RunTable(table=saved(content)).runs("ecs")


def test_a_summary_row_is_not_taken_for_a_model(saved):
    table = RunTable(table=saved(RUNS + "Multi-model mean,,1.5\n")).runs("ecs")
    assert table.model[table.fault != ""].values.tolist() == ["Multi-model mean"]


def test_series_per_run_read_the_same_long_and_wide(saved):
    long = "model,member,year,tas\n" + "".join(
        f"{model},r1i1p1,{year},{value}\n"
        for model, values in {"B": (288.5, 289), "A": (287, 287.25)}.items()
        for year, value in zip((2001, 2000), values[::-1], strict=True)
    )
    wide = "Year;A_r1i1p1;B r1i1p1;Remarks\n2000;287;288,5;ok\n2001;287,25;289;\nTotal;1;2\n"
    for content in (long, wide):
        series = RunTable(table=saved(content)).runs("tas")
        assert series.run.values.tolist() == ["A r1i1p1", "B r1i1p1"]
        assert series.sel(year=[2000, 2001]).values.tolist() == [[287, 287.25], [288.5, 289]]


@pytest.mark.parametrize(
    "spell",
    [
        "{y}-{m:02d}",
        "{y}/{m:02d}",
        "{y}{m:02d}",
        "{y}-{m:02d}-16 12:00:00",
        "01/{m:02d}/{y}",
        "{m}/1/{y}",
        "15.{m:02d}.{y}",
        "{m:02d}/{y}",
        "{name} {y}",
        "1 {name} {y}",
        "{middle:.3f}",
        "{start:.4f}",
    ],
)
def test_months_may_be_spelt_in_many_ways(saved, spell):
    rows = (
        spell.format(
            y=y, m=m, name=MONTHS[m - 1], middle=y + (m - 0.5) / 12, start=y + (m - 1) / 12
        )
        + f",{y - 2000}.{m:02d}\n"
        for y in (2000, 2001)
        for m in range(1, 13)
    )
    series = ObservedFile(path=saved("Date,Value\n" + "".join(rows))).runs("tas")
    assert_allclose(series.values[0], np.arange(1, 13) / 100 + [[0], [1]])


def row(*cells, separator=" "):
    return separator.join(map(str, cells)) + "\n"


CYCLE = [m / 100 for m in range(1, 13)]


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(
            "".join(row(f"2000/{m:02d}", m / 100, *[9] * 10) for m in range(1, 13)), id="HadCRUT4"
        ),
        pytest.param(
            "Land-Ocean\n"
            + row("Year", *MONTHS, "J-D", "D-N", separator=",")
            + row(2000, *CYCLE, 9, "***", separator=","),
            id="GISTEMP csv",
        ),
        pytest.param(
            "   GLOBAL Index in 0.01 degrees Celsius   base period: 1951-1980\n\n"
            + row("Year", *MONTHS, "J-D", "Year")
            + row(2000, *range(1, 13), "****", 2000)
            + row("Year", *MONTHS, "J-D", "Year")
            + "Divide by 100 to get changes in degrees\n",
            id="GISTEMP txt",
        ),
        pytest.param("".join(row(2000, m, m / 100, -999.0) for m in range(1, 13)), id="NOAA"),
        pytest.param(
            "Global Land and Ocean\nUnits: Degrees Celsius\nMissing: -999\nYear,Anomaly\n"
            + "".join(f"2000{m:02d},{m / 100}\n" for m in range(1, 13)),
            id="Climate at a Glance",
        ),
        pytest.param(
            "".join(
                f"% {kind} sea ice\n"
                + "".join(row(2000, m, m / 100 + k, 0.1) for m in range(1, 13))
                for k, kind in enumerate(["air above", "water below"])
            ),
            id="Berkeley Earth",
        ),
        pytest.param(
            "year, mo, data-type, region, tas, area\n"
            + "".join(f'2000, {m}, "a, b", N, {m / 100}, 4\n' for m in range(1, 13)),
            id="NSIDC",
        ),
        pytest.param("# tas [K]\n" + row(2000, *CYCLE) + row(2001, *[-999.9] * 12), id="KNMI"),
    ],
)
def test_the_providers_layouts(saved, content):
    series = ObservedFile(path=saved(content)).runs("tas").dropna("year", how="all")
    assert series.year.values.tolist() == [2000]
    assert_allclose(series.values[0, 0], CYCLE)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("date,tas\n01/02/2000,1\n02/01/2000,2\n", "row 2.*the day or the month first"),
        ("date,tas\nJan-50,1\nFeb-50,2\n", "no dated rows|row 2.*not a date"),
        ("date,tas\n32874,1\n32905,2\n", "spreadsheet's day count"),
        ("year,tas\n2000,1\n2000,2\n", "row 3.*two values for 2000"),
        ("year,a,b\n2000,1,2\n", r"several columns of numbers \(a, b\)"),
        ("year,tas\n2000,0,5\n", "more cells than the header"),
    ],
)
def test_an_ambiguous_series_is_refused_with_the_cause(saved, content, message):
    with pytest.raises(ClimweighError, match=message):
        ObservedFile(path=saved(content)).runs("tas")


def test_celsius_becomes_kelvin_unless_it_is_an_anomaly(saved):
    path = saved("year,tas\n2000,14.5\n")
    assert ObservedFile(path=path, units="°C").runs("tas").item() == pytest.approx(287.65)
    assert ObservedFile(path=path, units="degC", anomaly=True).runs("tas").item() == 14.5


@given(st.lists(st.floats(-900, 900).filter(lambda x: not -900 < x < -99), min_size=1, max_size=9))
def test_decimal_commas_and_points_agree(values):
    cells = [repr(value) for value in values]
    assert parse_numbers([cell.replace(".", ",") for cell in cells], ";").tolist() == values
    assert parse_numbers(cells).tolist() == values
