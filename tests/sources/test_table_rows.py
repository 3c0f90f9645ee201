"""Which rows and columns of a user's table are runs, and whose."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.styles import Font

import climweigh as cw
from climweigh.core.ensemble import usable
from climweigh.core.errors import ClimweighError
from climweigh.sources.families import known_models, label_families
from climweigh.sources.plausibility import standing_apart
from climweigh.sources.settings import RunTable
from climweigh.sources.text.run_names import is_summary, split_run

LISTED = [row["model"] for row in known_models().values()]
ECS = {"A": 3.25, "B": 2.5, "C": 4.75}
ROWS = "A,0.1,3.25\nB,0.2,2.5\nC,0.3,4.75\n"
PLAIN = "model,psi,ecs\n" + ROWS
JOINED = [
    *("{}_r2i1p1f1", "{}-r2", "{} (r2i1p1f1)", "{}.run2", "{} member 2", "{}_r2*", "{}/r2i1p1"),
    *("{} #2", "{}_ssp585_r2i1p1f1", "r2i1p1f1_{}", "{}_ens02", "{}† r2i1p1f2", "{} [r2]"),
    "CMIP6.CMIP.Centre.{}.historical.r2i1p1f1.Amon.tas.gn",
    "tas_Amon_{}_historical_r2i1p1f1_gn_185001-201412.nc",
    "/data/CMIP6/tas_ann_{}_ssp245_r2i1p1f1_g025.nc",
    "CMIP6/CMIP/Centre/{}/historical/r2i1p1f1/Amon/tas/gn",
    "CMIP6_{}_r2i1p1f1",
]
MARKED = [
    "{}",
    "{}*",
    "{}†",
    "{} [a]",
    "{} (b)",
    "{}¹",
    "*{}",
    "{}^a",
    "{}**",
    "{} [1,2]",
    "3. {}",
    "CMIP6.Centre.{}",
]


@pytest.fixture
def read(tmp_path):
    def read(content, variable="ecs", **settings):
        (tmp_path / "runs.csv").write_text(content, encoding="utf-8")
        return RunTable(table=tmp_path / "runs.csv", **settings).runs(variable)

    return read


def values(ensemble):
    return usable(ensemble).to_series().dropna().to_dict()


@pytest.mark.parametrize("form", JOINED + MARKED)
def test_a_member_or_a_footnote_leaves_every_model_itself(form):
    for model in [*LISTED, "CanESM5-1", "NewESM-2-HR"]:
        found = split_run(form.format(model))
        assert (found.model, found.member[:2]) == (model, "r2" if form in JOINED else "")


@pytest.mark.parametrize(
    "name", ["Max Planck ESM", "NCEP-R2", "run1", "M1", "CESM1(CAM5)", "Tuned CESM2", "CESM2-SE"]
)
def test_other_names_are_left_whole(name):
    assert split_run(name) == (name, "", "")
    assert not is_summary(name)


@pytest.mark.parametrize("ending", ["-002", "_m2", "_e2"])
def test_a_bare_number_is_a_member_only_of_a_listed_model(ending):
    assert split_run(f"CESM2-WACCM{ending}") == ("CESM2-WACCM", "r2", "")
    assert split_run(f"trial{ending}") == (f"trial{ending}", "", "")


def test_no_listed_model_is_taken_for_a_summary():
    assert not list(filter(is_summary, LISTED))


@pytest.mark.parametrize(
    "content",
    [
        "model,ecs\nCanESM5_r1i1p1f1,5.5\nCanESM5* (r2i1p1f1),5.75\n",
        "model,member,ecs\nCanESM5-r1,r1i1p1f1,5.5\nCanESM5_r2i1p1f1,,5.75\n",
        "model,ensemble,ecs\nCanESM5_r1i1p1f1,CMIP6,5.5\nCanESM5_r2i1p1f1,CMIP6,5.75\n",
        ",,ecs\nCanESM5,r1i1p1f1,5.5\nCanESM5,r2i1p1f1,5.75\n",
        *(
            f"model,{header},ecs\nCanESM5,r1i1p1f1,5.5\n,r2i1p1f1,5.75\nCanESM5,mean,5.6\n"
            for header in ("run", "ensemble", "realization", "variant")
        ),
    ],
)
def test_members_are_found_wherever_they_are_written(read, content):
    assert values(read(content)) == {"CanESM5 r1i1p1f1": 5.5, "CanESM5 r2i1p1f1": 5.75}


def test_a_name_that_extends_a_listed_one_is_another_model_of_its_family(read):
    runs = label_families(read("model,ecs\nCanESM5,5.6\nCanESM5-2,5\nOwn,3\n"), {})
    assert dict(zip(runs.model.values, runs.family.values, strict=True)) == {
        "CanESM5": "CanAM",
        "CanESM5-2": "CanAM",
        "Own": "Own",
    }


@pytest.mark.parametrize(
    "name",
    [
        *("CMIP6 mean", "Standard deviation", "Std. Dev.", "MMM", "Ensemble median", "Min", "95%"),
        *(
            "EnsMean",
            "ensmean",
            "5th percentile",
            "Range",
            "Count",
            "1σ",
            "All models",
            "S.D.",
            "p95",
        ),
        *("Multi-model", "Mean ± SD", "Standard error", "Average (CMIP5)", "Inter-model spread"),
        *("AR6 assessed", "AR6 best estimate", "1st Qu.", "Coefficient of variation"),
    ],
)
def test_a_summary_is_listed_as_excluded_in_every_layout(read, name):
    long = f"model,year,tas\nA,2000,1\nA,2001,2\n{name},2000,3\n{name},2001,5\n"
    for runs in (
        read(f"{PLAIN}{name},0.2,3.5 ± 1.1\n"),
        read(long, "tas"),
        read(f"year,A,{name}\n2000,1,3\n2001,2,5\n", "tas"),
    ):
        assert runs.model[runs.fault != ""].values.tolist() == [name]
        assert "summary" in "".join(runs.fault.values)


def test_the_means_of_models_whose_names_extend_each_other_stay_apart(read):
    runs = read("model,ecs\nCESM2 mean,5\nCESM2-WACCM mean,4\n")
    assert values(runs) == {"CESM2 mean": 5, "CESM2-WACCM mean": 4}


@pytest.mark.parametrize(
    "name", ["HadCRUT5", "ERA5", "ERA-Interim", "Berkeley Earth", "CERES-EBAF", "JRA-55", "obs_2"]
)
def test_an_observed_product_beside_models_is_listed_as_excluded(read, name):
    runs = read(f"model,ecs\nCESM2,5\nERA5_RCA4,4\n{name},3\n")
    assert values(runs) == {"CESM2": 5, "ERA5_RCA4": 4}
    assert runs.fault.sel(run=name).item() == "observations, by its name"


def test_a_table_of_observed_products_keeps_them_all(read):
    assert values(read("model,ecs\nHadCRUT5,1\nOurs,2\n")) == {"HadCRUT5": 1, "Ours": 2}


@pytest.mark.parametrize(
    "content",
    [
        "X,year,A\n1,2000,5\n2,2001,6\n",
        "year,height,A\n2000,2.0,5\n2001,2.0,6\n",
        "year,lon,lat,A\n2000,0,0,5\n2001,0,0,6\n",
    ],
)
def test_row_numbers_and_coordinates_are_no_runs(read, content):
    assert read(content, "tas").values.tolist() == [[5, 6]]


def test_n_is_a_count_only_if_it_is_whole(read):
    assert values(read(PLAIN + "N,3,3\n")) == ECS
    assert values(read(PLAIN + "N,0.3,3\n")) == ECS | {"N": 3}


@pytest.mark.parametrize(
    "content",
    [
        "# model,psi,ecs\n" + ROWS,
        "# Our runs\n# model, psi, ecs\n# name, K, K\n" + ROWS.replace(",", " "),
        ",psi,ecs\n" + ROWS,
        PLAIN + "Observations,0.13,3\n",
        "Unnamed: 0,psi,ecs\n" + ROWS,
        ",model,psi,ecs\n0,A,0.1,3.25\n1,B,0.2,2.5\n2,C,0.3,4.75\n",
        '"psi" "ecs"\n"A" 0.1 3.25\n"B" 0.2 2.5\n"C" 0.3 4.75\n',
        '"model" "psi" "ecs" "era"\n"1" "A" 0.1 3.25 x\n"2" "B" 0.2 2.5 x\n"7" "C" 0.3 4.75 x\n',
        "model\tpsi\tecs\n1\tA\t0.1\t3.25\n2\tB\t0.2\t2.5\n3\tC\t0.3\t4.75\n",
        "model,psi,ecs\n(name),(K),(K)\n" + ROWS,
        "model,psi,ecs\nunits,K,K\n" + ROWS,
        "model  psi   ecs  tcr\nA      0.1  3.25  1.5\nB            2.5  1.6\nC      0.3  4.75\n",
        "A model table\nmodel psi (K) ecs (K)\n" + ROWS.replace(",", " ") + "From our own runs\n",
        "model psi ecs\n" + ROWS.replace(",", " ") + "Standard deviation 0.1 1.1\n",
        'model,"psi\n(K)",ecs,remark\nA,0.1,3.25,"see Smith, 2020\nand Li, 2021"\n' + ROWS[11:],
    ],
)
def test_no_layout_drops_a_row_or_shifts_a_column(read, content):
    assert values(read(content)) == ECS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PLAIN.replace("B", '"B'), "row 3 opens a quotation mark"),
        (PLAIN.replace("C", '"C').strip(), "row 4 opens a quotation mark"),
        (PLAIN.replace("A", '"A').replace("C", 'C"'), "row 2 opens a quotation mark"),
        ("model psi ecs\nA 0.1 3.25\nB 2.5\nC 0.3 4.75\n", "row 3 has 2 cells for 3 columns"),
        ("model,member,ecs\nA,r1,3\nB,r1,4\n,,3.5\n", "row 4 names no model"),
        ("model,member,ecs\nA_r2i1p1f1,r1i1p1f1,3\n", "has the member 'r1i1p1f1'"),
        ("family,model,ecs\nX,A,1\n,B,2\nY,C,3\n,D,4\n", "B has no family.*in every row"),
        ("model\t\tpsi\tecs\nA\t\t1\t3\nLong name\t2\t4\n", "row 3.*one tab"),
        (PLAIN.replace("2.5", "2.5¹"), "row 3, column 'ecs'"),
        (PLAIN + "D,1,3.5\nE,1,2.9\nF,1,3150\n", "row 7, column 'ecs': '3150' lies far outside"),
        ("model,scenario,ecs\nA,ssp126,1\nA,ssp585,4\n", "name it as the source's `scenario`"),
    ],
)
def test_what_could_be_read_in_two_ways_is_refused(read, content, message):
    with pytest.raises(ClimweighError, match=message):
        read(content)


@pytest.mark.parametrize("cell", [">2100", "> 2100", "≥2100", "2100+", "after 2100", "never"])
def test_a_run_beyond_the_record_is_infinite(read, cell):
    runs = read(f"model,year\nA,2045\nB,{cell}\n", "year")
    assert runs.values.tolist() == [2045, float("inf")]
    assert runs.attrs.get("censored_at") == (None if cell == "never" else 2100)


@pytest.mark.parametrize("cell", ["<2020", "≤2020", "before 2020"])
def test_a_bound_from_below_is_refused_without_advice_to_drop_it(read, cell):
    with pytest.raises(ClimweighError, match=r"row 3.*is a bound") as refusal:
        read(f"model,year\nA,2045\nB,{cell}\n", "year")
    assert not any(word in str(refusal.value) for word in ("empty", "drop", "remove", "NA"))


@pytest.mark.parametrize("mark", ["-99.9", "-99", "9999", "999.9", "-999", "-9.99", "1e20", "99"])
def test_a_fill_mark_is_missing_and_its_cell_is_noted(read, mark):
    runs = read(f"{PLAIN}D,0.4,{mark}\n")
    assert values(runs) == ECS
    assert f"row 5, column 'ecs': '{mark}'" in runs.note.sel(run="D").item()


@pytest.mark.parametrize(
    "column",
    [
        [1010.2, 1013.1, 1011.5, 1012.0, 1010.9, 1012.4, 999.9],
        [97.0, 97.5, 96.8, 97.2, 99.9, 99.0],
        [0.0, 0.0, 0.001, 0.002, 0.004, 0.003, 0.02, 0.0, 3.1],
        [0.4, 1.1, 3.0, 12.0, 55.0, 410.0, 20900.0],
    ],
)
def test_real_values_do_not_stand_apart(column):
    assert not np.any(standing_apart(np.array(column)))


@given(st.integers(0, 999), st.integers(10, 200))
def test_skewed_samples_are_kept_and_a_planted_mark_is_found(seed, size):
    sample = np.random.default_rng(seed).lognormal(0, 1, size)
    marks, wild = standing_apart(np.append(sample, -99.9))
    assert np.flatnonzero(marks | wild).tolist() == [size]
    assert marks[-1]


@pytest.mark.parametrize(
    "content",
    [
        "model,scenario,year,tas\nA,historical,2014,1\nA,SSP1-2.6,2015,2\nA,SSP5-8.5,2015,3\n",
        "year,scenario,A\n2014,historical,1\n2015,ssp126,2\n2015,ssp585,3\n",
        "year,A_historical,A_ssp126,A_ssp585\n2014,1,,\n2015,,2,3\n",
        "model,year,tas\nA_ssp126,2014,1\nA_ssp126,2015,2\nA_ssp585,2014,1\nA_ssp585,2015,3\n",
    ],
)
def test_the_scenario_selects_a_series(read, content):
    assert read(content, "tas", scenario="ssp585").values.tolist() == [[1, 3]]
    with pytest.raises(ClimweighError, match=r"no rows with .* 'ssp245'"):
        read(content, "tas", scenario="ssp245")


def test_a_model_without_the_scenario_is_listed(read):
    runs = read("model,scenario,dt\nA,ssp126,1\nA,ssp585,4\nB,ssp126,2\n", "dt", scenario="ssp585")
    assert values(runs) == {"A": 4}
    assert runs.fault.sel(run="B").item() == "has no values of ssp585"


@pytest.mark.parametrize(
    ("content", "units"),
    [
        (PLAIN, ""),
        (PLAIN.replace("ecs", "ecs (1981-2014)"), ""),
        (PLAIN.replace("ecs", "ecs (Gregory) [°C]"), "°C"),
        *((PLAIN.replace("ecs", f"ecs ({remark})"), "") for remark in ("a", "NH", "1pct", "2")),
        (PLAIN.replace("ecs", "ecs\n,W/m2,K"), "K"),
        ("# psi [W/m2] and ecs [K]\n" + PLAIN, "K"),
        ("Table 2. Feedbacks (W/m2/K)\n" + PLAIN, ""),
    ],
)
def test_a_column_has_only_the_units_stated_for_it(read, content, units):
    assert read(content).attrs["units"] == units


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def test_the_visible_sheet_with_the_columns_is_read(tmp_path):
    path, final = tmp_path / "runs.xlsx", [["model", "ecs"], *ECS.items()]
    book = workbook(draft=[["model", "ecs"], ["A", 9]], notes=[["About these runs"]], final=final)
    book["final"]["Z1048576"].font = Font(bold=True)
    book.save(path)
    with pytest.raises(ClimweighError, match=r"several sheets .*\(draft, final\).*`sheet: "):
        RunTable(table=path).runs("ecs")
    assert values(RunTable(table=path, sheet="draft").runs("ecs")) == {"A": 9}
    book = workbook(draft=[["model", "ecs"], ["A", 9]], notes=[["About these runs"]], final=final)
    book.active, book["draft"].sheet_state = 2, "hidden"
    book.save(path)
    assert values(RunTable(table=path).runs("ecs")) == ECS


def test_merged_cells_apply_to_all_their_rows(tmp_path):
    rows = [["X", "A", "r1", 1], [None, None, "r2", 2], [None, "B", "r1", 3], [None, "C", "r1", 4]]
    book = workbook(runs=[["family", "model", "member", "ecs"], *rows])
    book["runs"].merge_cells("A2:A4")
    book["runs"].merge_cells("B2:B3")
    book.save(tmp_path / "runs.xlsx")
    runs = RunTable(table=tmp_path / "runs.xlsx").runs("ecs")
    assert runs.family.to_series().to_dict() == {"A r1": "X", "A r2": "X", "B r1": "X", "C r1": ""}


def test_merged_families_saved_as_csv_are_read_where_the_list_agrees(read):
    runs = read("family,model,ecs\nNCAR,CESM2,5\n,CESM2-WACCM,4\nJ,MIROC6,2\n,MIROC-ES2L,3\n")
    assert runs.family.values.tolist() == ["NCAR", "NCAR", "J", "J"]


@given(st.lists(st.sampled_from([np.nan, 1.5, 22.25, 3.0]), min_size=6, max_size=6))
def test_an_aligned_table_with_blanks_reads_like_its_csv(tmp_path_factory, cells):
    numbers = np.array([1.5, 2.5, 3.5, *cells]).reshape(3, 3)
    table = pd.DataFrame(numbers, columns=["x", "y", "z"]).assign(model=["A", "B", "C"])
    path = tmp_path_factory.mktemp("aligned") / "runs.txt"
    path.write_text(table[["model", "x", "y", "z"]].to_string(index=False, na_rep=""))
    np.testing.assert_array_equal(RunTable(table=path).runs("y").values, numbers[:, 1])


def test_a_file_that_is_rewritten_or_a_result_that_is_changed_is_not_remembered(read):
    read(PLAIN).values[:] = 0
    assert values(read(PLAIN)) == ECS
    assert values(read(PLAIN.replace("2.5", "2.6"))) == ECS | {"B": 2.6}


def test_a_true_outlier_can_be_kept():
    rows = [{"model": f"M{n}", "x": x} for n, x in enumerate([1, -1, 0.5, 0.2, -0.4, 0.9, 550])]
    with pytest.raises(ClimweighError, match="outliers: keep"):
        cw.diagnose(cw.source(table=rows), statistic="value", variable="x")
    kept = cw.diagnose(cw.source(table=rows, outliers="keep"), statistic="value", variable="x")
    assert kept.max() == 550


def test_a_dataframe_is_a_table():
    frame = pd.DataFrame({"ecs": [2.5, 3.5, 4.5]}, index=["MIROC6", "MRI-ESM2-0", "CanESM5"])
    ecs = cw.diagnose(cw.source(table=frame), statistic="value", variable="ecs")
    assert dict(zip(ecs.model.values, ecs.values, strict=True)) == frame.ecs.to_dict()
