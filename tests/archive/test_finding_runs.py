"""Versions, grids, names, members, control runs and the observations' mask."""

import os

import numpy as np
import pytest

from climweigh.core.errors import ClimweighError, NotProvided

DECADE = {"period": (2000, 2009)}
DRS = "CMIP6/CMIP/INST/A/historical/r1i1p1f1/Amon/tas/gn"


def by_run(diagnostic, what="value"):
    return dict(zip(diagnostic.run.values, diagnostic[what].values, strict=True))


def test_only_the_newest_version_is_read(cmip, diagnosed):
    cmip(years=(1990, 2009), values=280.0, folder=f"{DRS}/v20190101")
    newest = cmip(values=290.0, folder=f"{DRS}/v20200101").parent
    (newest.parent / "latest").symlink_to(newest.name)
    (newest / "loop").symlink_to("..")
    run = diagnosed(**DECADE)
    assert run.value.item() == pytest.approx(290)
    assert "repeated" not in run.note.item()
    early = diagnosed(period=(1990, 2009))
    assert "10 of 20 years" in early.fault.item()
    assert "not v20190101 (which alone has years from 1990 to 1999)" in early.note.item()


def test_one_grid_and_one_frequency_make_a_run(cmip, diagnosed):
    cmip(values=280.0)
    cmip(values=290.0, grid="gr")
    cmip(values=300.0, table="day")
    cmip("B", table="day")
    runs = diagnosed(**DECADE)
    assert runs.value[0] == pytest.approx(280)
    assert "grid gn used, not gr" in runs.note.values[0]
    assert "no monthly tas" in runs.fault.values[1]
    assert diagnosed({"grid": "gr"}, **DECADE).value[0] == pytest.approx(290)


def test_a_file_that_disagrees_with_itself_is_reported(cmip, diagnosed):
    cmip("B", folder=f"{DRS}/v1", attrs={"source_id": "C"})
    fault = diagnosed(**DECADE).fault.item()
    assert all(claim in fault for claim in ("folder: A hist", "name: B hist", "attributes: C"))
    assert diagnosed({"trust_names": True}, **DECADE).fault.item() == ""


def test_spellings_and_institutions_do_not_split_a_model(cmip, diagnosed):
    cmip("ACCESS1-0", (2000, 2004), member="r1i1p1", attrs={"model_id": "ACCESS1.0"}, folder="MPI")
    cmip("ACCESS1.0", (2005, 2009), member="r1i1p1", folder="DWD")
    cmip("CESM2")
    cmip("CESM2-WACCM")
    faults = by_run(diagnosed({"models": ["access1.0", "CESM2"]}, **DECADE), "fault")
    assert list(faults.values()) == ["", "", "not among the study's models"]
    with pytest.raises(ClimweighError, match="Did you mean 'CESM2'"):
        diagnosed({"models": ["CESN2"]}, **DECADE)
    with pytest.raises(NotProvided, match="no tas of ssp585"):
        diagnosed({"scenario": "ssp585"}, **DECADE)


def test_files_of_one_name_size_and_date_are_told_apart(write, diagnosed, monkeypatch):
    for model in "AB":
        attrs = {"source_id": model, "experiment_id": "historical", "variant_label": "r1i1p1f1"}
        os.utime(write(f"archive/{model}/tas.nc", attrs=attrs), (1, 1))
    write("archive/broken.nc").write_text("<html>")
    monkeypatch.setattr("climweigh.sources.archive.ensembles.BATCH", 1)
    runs = diagnosed(statistic="series")
    assert runs.year.values.tolist() == [2000]
    np.testing.assert_allclose(runs.value[:, 0], [288, 288, np.nan])
    assert "broken.nc is unreadable" in runs.fault.values[2]


def test_observations_among_the_models_are_no_model(cmip, write, diagnosed):
    cmip()
    write("archive/obs.nc", months=120, attrs={"source_id": "ERA5"})
    faults = by_run(diagnosed(**DECADE), "fault")
    assert faults["A r1i1p1f1"] == ""
    assert "name no model and experiment" in faults["ERA5"]
    assert by_run(diagnosed({"models": ["ERA5"]}, **DECADE))["ERA5"] == pytest.approx(288)


def test_generations_mix_in_one_ensemble(cmip, write, diagnosed):
    cmip("Five", (2000, 2005), 281.0, member="r1i1p1")
    cmip("Five", (2006, 2030), 285.0, member="r1i1p1", experiment="rcp85")
    cmip("Six", (2000, 2014), 282.0)
    attrs = {"source_id": "Six", "experiment_id": "ssp585", "variant_label": "r1i1p1f1"}
    write("archive/renamed.nc", 286.0, start=(2015, 1), months=192, attrs=attrs)
    name = "archive/tas_{}-h2m-hxy-u_mon_glb_g100_Seven_{}_r1i1p1f1_{}.nc".format
    write(name("tavg", "historical", "200001-202112"), 283.0, months=264)
    write(name("tmaxavg", "historical", "200001-202112"), 299.0, months=264)
    write(name("tavg", "scen7-h", "202201-203012"), 287.0, start=(2022, 1), months=108)
    runs = diagnosed({"scenario": ["scen7-h", "ssp585", "rcp85"]}, statistic="series")
    assert runs.generation.values.tolist() == ["CMIP5", "CMIP7", "CMIP6"]
    np.testing.assert_allclose(runs.value.sel(year=2000), [281, 283, 282])
    assert runs.value.diff("year").idxmax("year").values.tolist() == [2006, 2022, 2015]
    assert by_run(diagnosed(variable="tasmax", **DECADE))["Seven r1i1p1f1"] == pytest.approx(299)


def test_a_scenario_continues_its_own_parent(cmip, diagnosed):
    for member, value in {"r1i1p1f1": 281.0, "r10i1p1f1": 290.0, "r5i1p1f3": 285.0}.items():
        cmip(values=value, member=member)
    cmip(member="r1i1p2f1")
    parents = {"r1i1p1f1": "", "r10i1p1f1": "r1i1p1f1", "r5i1p1f2": "r5i1p1f3", "r2i1p1f1": ""}
    for member, parent in (parents | {"r1i1p2f1": ""}).items():
        attrs = {"parent_variant_label": parent or "no parent"}
        cmip(years=(2010, 2011), member=member, experiment="ssp245", attrs=attrs)
    runs = diagnosed({"scenario": "ssp245"}, **DECADE)
    order = ["r1i1p1f1", "r2i1p1f1", "r5i1p1f2", "r10i1p1f1", "r1i1p2f1"]
    assert runs.member.values.tolist() == order
    np.testing.assert_allclose(runs.value, [281, np.nan, 285, 290, np.nan])
    assert "historical r2i1p1f1, is not there" in runs.fault.values[1]
    assert "other physics" in runs.fault.values[4]


@pytest.fixture
def sensitive(cmip):
    """A model with an ECS of 3 K and a TCR of 2 K that branches in its control's year 101."""

    def add(drift=0.0, length=150, **attrs):
        attrs = {
            "branch_time_in_parent": 36500.0,
            "parent_time_units": "days since 0001-01-01",
        } | attrs
        small = {"lat": [-45, 45], "lon": [90, 270]}

        def level(variable, year, warming):
            base = {"tas": 287 + warming, "rlut": 240 - 1.2 * (6 - warming) * (warming > 0)}
            return base[variable] + drift * year * (year > 100) if variable in base else 100.0

        for name in ("tas", "rsdt", "rsut", "rlut"):
            control = {"experiment": "piControl", "origin": "0001-01-01", "variable": name, **small}
            cmip("A", (91, 260), lambda t, *_, v=name: level(v, t // 1, 0 * t), **control)
            cmip(
                "A",
                (1850, 1849 + length),
                lambda t, *_, v=name: level(v, t // 1 - 1749, 6 - 5 * np.exp((1850 - t // 1) / 50)),
                **{"experiment": "abrupt-4xCO2", "variable": name, "attrs": attrs, **small},
            )
        rising = {"experiment": "1pctCO2", "attrs": attrs, **small}
        cmip("A", (1, 80), lambda t, *_: level("tas", t // 1 + 100, t // 1 * 2 / 70.5), **rising)

    return add


@pytest.mark.parametrize(
    "units", ["days since 0001-01-01 00-00-00", "days since 0001-01-01 (noleap)", "no parent"]
)
def test_drift_shared_with_the_control_leaves_sensitivity_unchanged(units, sensitive, diagnosed):
    sensitive(drift=0.004, parent_time_units=units)
    ecs = diagnosed(statistic="ecs")
    assert ecs.value.item() == pytest.approx(3, abs=1e-9)
    assert "control's years 101-250" in ecs.note.item()
    assert diagnosed(statistic="tcr").value.item() == pytest.approx(2, abs=1e-9)


def test_a_bad_branch_blocks_only_what_uses_it(sensitive, diagnosed):
    sensitive(length=140, branch_time_in_parent=365000.0)
    fault = diagnosed(statistic="ecs").fault.item()
    assert all(word in fault for word in ("year 1001", "91-260", "1850-1989", "branch_years"))
    assert diagnosed(experiment="abrupt-4xCO2", period={"first": 1}).value == pytest.approx(288)
    assert diagnosed(experiment="piControl", period={"last": 50}).value == pytest.approx(287)
    ecs = diagnosed({"branch_years": {"A": 101}}, statistic="ecs")
    assert ecs.value.item() == pytest.approx(3)
    assert "140 of 150 years" in ecs.note.item()


def warming(t, lat, lon):
    return 280 + lat / 3 + (t - 2000) * (1 + lat / 100) / 10


def seen(t, lat, lon):
    return (lat > -30) & ((lat < 30) | (t > 2003)) & ((lon > 100) | (t // 1 != 2007))


@pytest.mark.parametrize("offset", [0, 1])
@pytest.mark.parametrize("coverage", [1, 0.5])
@pytest.mark.parametrize("cells", [False, True])
def test_models_count_only_where_there_are_observations(
    cells, coverage, offset, cmip, write, diagnosed
):
    cmip(values=lambda *at: np.where(seen(*at), warming(*at) + offset, 350))
    observed = write("obs.nc", lambda *at: np.where(seen(*at), warming(*at), 1e20), months=120)
    product = {"path": observed}
    shared = {"masks": [product], "cells": cells, "coverage": coverage, "resolution": 10, **DECADE}
    model, truth = (diagnosed(source, **shared).value.values for source in (None, product))
    assert np.isfinite(truth).any()
    np.testing.assert_allclose(model, truth + offset, atol=1e-4)


@pytest.mark.parametrize("coverage", [1, 0.5])
def test_growing_coverage_makes_no_trend(coverage, write, diagnosed):
    def constant(t, lat, lon):
        return np.where(seen(t, lat, lon), 280 - lat / 3, 1e20)

    product = {"path": write("obs.nc", constant, months=120)}
    trend = diagnosed(product, [product], statistic="trend", coverage=coverage, **DECADE)
    assert trend.value.item() == pytest.approx(0, abs=1e-9)
    assert "averaged over the observed" in trend.note.item()


def test_products_are_read_under_their_own_names(write, diagnosed):
    attrs = {"climweigh_inputs": "synthetic"}
    for year in (2000, 2001):
        write(f"archive/era_{year}.nc", variable="t2m", units="K", start=(year, 1), attrs=attrs)
    run = diagnosed({"name": "ERA5"}, period=(2000, 2001))
    assert (run.run.item(), run.anomaly, run.inputs) == ("ERA5", 0, "synthetic")
    anomalies = write("a.nc", 0.5, variable="tempanomaly", units="degC")
    run = diagnosed({"path": anomalies}, period=(2000, 2000))
    assert (run.value.item(), run.anomaly, run.units) == (pytest.approx(0.5), 1, "K")
    other = {"path": write("b.nc", 15.0, variable="tem", units="celsius")}
    with pytest.raises(NotProvided, match="variables: "):
        diagnosed(other, period=(2000, 2000))
    renamed = diagnosed(other | {"variables": {"tas": "tem"}}, period=(2000, 2000))
    assert renamed.value.item() == pytest.approx(288.15)
