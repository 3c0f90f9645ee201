"""Which run a file continues, which variable it holds, and which members."""

import zipfile

import numpy as np
import pytest
import xarray as xr

YEAR = {"period": (2000, 2000)}


@pytest.mark.parametrize("stated", [False, True])
@pytest.mark.parametrize(
    "chain",
    [
        ("historical", "ssp585", "ssp534-over"),
        ("esmHistorical", "esmrcp85"),
        ("hist-GHG", "ssp245-GHG"),
    ],
)
def test_a_scenario_continues_its_ancestors(chain, stated, cmip, diagnosed, series, refusal):
    files = []
    for step, (parent, name) in enumerate(zip(("piControl", *chain), chain, strict=False)):
        attrs = {"parent_experiment_id": parent} if stated else {}
        years = 2000 + step, 2001 + step
        files.append(cmip(years=years, values=280.0 + step, experiment=name, attrs=attrs))
    other = cmip(years=(2000, 2000), values=250.0, experiment="hist-nat")
    expected = [*range(280, 280 + len(chain)), 279 + len(chain)]
    run = diagnosed({"scenario": chain[-1]}, statistic="series")
    np.testing.assert_allclose(run.value[0], expected)
    assert list(series(*files)[0].values()) == pytest.approx(expected)
    assert "different runs" in refusal(other, *files[1:])
    files[0].unlink()
    cmip(years=(2000, 2000), experiment="historical", member="r9i1p1f1")
    faults = diagnosed({"scenario": chain[-1]}, **YEAR).fault.values
    assert f"its parent, {chain[0]} r1i1p1f1, is not there" in faults


def test_a_stated_parent_counts_for_more_than_the_usual_one(cmip, diagnosed):
    cmip(years=(2000, 2000), values=280.0)
    cmip(years=(2000, 2000), values=285.0, experiment="esm-hist")
    cmip(years=(2001, 2001), experiment="ssp245", attrs={"parent_experiment_id": "esm-hist"})
    assert diagnosed({"scenario": "ssp245"}, **YEAR).value.item() == pytest.approx(285)


@pytest.mark.parametrize("named", [False, True])
def test_a_regional_run_is_named_with_its_driver(named, write, diagnosed):
    for driver, value in {"MOHC-HadGEM2-ES": 281.0, "NCC-NorESM1-M": 282.0}.items():
        attrs = {"model_id": "SMHI-RCA4", "driving_model_id": driver, "experiment_id": "historical"}
        name = f"tas_EUR-11_{driver}_historical_r1i1p1_SMHI-RCA4_v1_mon_200001-200012"
        write(f"archive/{name if named else driver}.nc", value, attrs=attrs)
    runs = diagnosed(**YEAR)
    assert runs.model.values.tolist() == ["MOHC-HadGEM2-ES_SMHI-RCA4", "NCC-NorESM1-M_SMHI-RCA4"]
    np.testing.assert_allclose(runs.value, [281, 282])


@pytest.mark.parametrize(
    ("labels", "name"),
    [
        ("tavg-h2m-hxy-is_mon_grl_g010_B_historical_r1i1p1f1", "tas_is_grl"),
        ("tavg-h2m-hxy-lnd_mon_glb_g010_B_historical_r1i1p1f1", "tas_lnd"),
        ("tavg-h100m-hxy-u_mon_glb_g010_B_historical_r1i1p1f1", "tas_h100m"),
        ("ImonAnt_B_historical_r1i1p1f1_gn", "tas_ant"),
    ],
)
def test_labels_make_another_variable(labels, name, cmip, write, diagnosed):
    cmip()
    write(f"archive/tas_{labels}_200001-200012.nc", 250.0)
    np.testing.assert_allclose(diagnosed(**YEAR).value, [288, np.nan])
    np.testing.assert_allclose(diagnosed(variable=name, **YEAR).value, [250, np.nan])


def test_a_field_is_preferred_to_its_mean(write, diagnosed):
    name = "archive/tos_tavg-u-{}-sea_mon_glb_g100_A_historical_r1i1p1f1_200001-200012.nc".format
    write(name("hm"), 10.0, variable="tos", lat=[0], lon=[0])
    write(name("hxy"), 20.0, variable="tos")
    assert diagnosed(variable="tos", lat=(0, 30), **YEAR).value.item() == pytest.approx(293.15)


@pytest.mark.parametrize(
    ("dimension", "labels", "members"),
    [("realization", [1, 2], ["r1", "r2"]), ("member_id", ["r1i1p1f1", "r2i1p1f1"], None)],
)
def test_a_member_dimension_gives_members(dimension, labels, members, write, diagnosed):
    attrs = {"source_id": "A", "experiment_id": "historical", "variant_label": "r1i1p1f1"}
    path = write("archive/all.nc", attrs=attrs)
    data = xr.load_dataset(path, decode_times=False)
    shift = xr.DataArray([0, 2], {dimension: labels})
    data.assign(tas=(data.tas + shift).assign_attrs(units="K")).to_netcdf(path)
    runs = diagnosed(**YEAR)
    assert runs.member.values.tolist() == (members or labels)
    np.testing.assert_allclose(runs.value, [288, 290])


@pytest.mark.parametrize("name", ["product.5.0.{}.nc", "member_{}/tas.nc", "tas_r{}_all.nc"])
def test_numbered_files_are_members_only_if_they_cover_the_same_time(name, write, diagnosed):
    for number in (1, 2):
        write(f"archive/{name.format(number)}", 280.0 + number)
    runs = diagnosed(**YEAR)
    assert dict(zip(runs.member.values, runs.value.values, strict=True)) == pytest.approx(
        {"r1": 281, "r2": 282}
    )
    write(f"archive/{name.format(2)}", 283.0, start=(2001, 1))
    assert diagnosed(period=(2000, 2001)).value.item() == pytest.approx(282)


@pytest.mark.parametrize("place", ["B", "INST/B/historical", "A"])
def test_a_link_to_nothing_is_listed(place, cmip, diagnosed):
    link = cmip().parent / place
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to("unmounted/disk")
    faults = sorted(diagnosed(**YEAR).fault.values)
    assert faults[0] == ""
    assert f"{link} is a link to unmounted/disk" in faults[1]


def test_a_zip_archive_is_called_one(write, tmp_path, refusal):
    with zipfile.ZipFile(tmp_path / "download.nc", "w") as packed:
        packed.write(write("a.nc"), "a.nc")
    assert "Unzip it" in refusal(tmp_path / "download.nc")
