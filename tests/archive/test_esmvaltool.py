"""ESMValTool's preprocessed output, and studies made from its recipes."""

import numpy as np
import pytest
import xarray as xr
import yaml
from numpy.testing import assert_allclose

import climweigh as cw
from climweigh.cli import main
from climweigh.core.errors import ClimweighError
from climweigh.study.from_recipe import convert_recipe

EUROPE = {"start_longitude": -10, "end_longitude": 39, "start_latitude": 30, "end_latitude": 76.25}
GRID = {"regrid": {"target_grid": "2.5x2.5", "scheme": "linear"}}
NORMAL = {"start_year": 1981, "start_month": 1, "start_day": 1}
NORMAL |= {"end_year": 2010, "end_month": 12, "end_day": 31}
WEIGHTS, GRAPH = "calculate_weights_climwip", "weighted_temperature_graph"


def recipe():
    """A recipe with the settings of the real run."""
    members = dict.fromkeys(["ACCESS1-0", "ACCESS1-3", "BNU-ESM"], "r1i1p1")
    members["CCSM4"] = "r(1:4)i1p1"
    field = {"timerange": "1995/2014", "mip": "Amon", "preprocessor": "europe"}
    field["additional_datasets"] = [{"dataset": "ERA5", "project": "native6", "tier": 3}]
    weighting = {
        "script": "weighting/climwip/main.py",
        "obs_data": "native6",
        "performance_sigma": 0.5,
        "performance_contributions": {"tas_CLIM": 1, "pr_CLIM": 2, "psl_CLIM": 1},
        "independence_sigma": 0.5,
        "independence_contributions": {"tas_CLIM": 0.5, "pr_CLIM": 0.25, "psl_CLIM": 0},
    }
    graph = {"script": f"weighting/{GRAPH}.py", "ancestors": [f"{WEIGHTS}/climwip", "tas"]}
    mean = {"operator": "mean"}
    return {
        "datasets": [
            {"dataset": model, "project": "CMIP5", "exp": ["historical", "rcp85"], "ensemble": own}
            for model, own in members.items()
        ],
        "preprocessors": {
            "europe": GRID
            | {"mask_landsea": {"mask_out": "sea"}, "extract_region": EUROPE}
            | {"climate_statistics": mean},
            "globe": {"area_statistics": mean, "annual_statistics": mean}
            | {"anomalies": {"period": "full", "reference": NORMAL}},
        },
        "diagnostics": {
            WEIGHTS: {
                "variables": {f"{v}_CLIM": field | {"short_name": v} for v in ("tas", "pr", "psl")},
                "scripts": {"climwip": weighting},
            },
            GRAPH: {
                "variables": {
                    "tas": {"start_year": 1960, "end_year": 2100, "preprocessor": "globe"}
                },
                "scripts": {"warming": graph},
            },
        },
    }


@pytest.fixture
def convert(tmp_path):
    def converted(content, **options):
        (tmp_path / "recipe_mine.yml").write_text(yaml.safe_dump(content, sort_keys=False))
        return convert_recipe(tmp_path / "recipe_mine.yml", **options)

    return converted


@pytest.fixture(scope="module")
def real_run(mirror):
    (folder,) = mirror.glob("awi-esc/ModelWeights.jl/*/*/recipe_climwip_test_basic_data")
    return folder


def test_the_real_run_comes_through_to_its_weights(real_run, convert):
    expected = xr.load_dataset(real_run / f"work/{WEIGHTS}/climwip/weights.nc").weight
    content = yaml.safe_load(convert(recipe(), preprocessed=real_run).as_yaml())
    content["analyses"]["climwip"]["vary"] = {"mask": ["common"]}
    table = cw.Study(content).run().weights.query("method == 'knutti'")
    own, common = (table[table.variant == one].weight for one in ("", "mask=common"))
    assert_allclose(own, expected, rtol=0, atol=1e-7)
    assert np.abs(common.values - expected.values).max() > 1e-3


def test_check_asks_the_observations_for_no_target(real_run, convert, tmp_path, capsys):
    study = tmp_path / "mine.yaml"
    study.write_text(convert(recipe(), preprocessed=real_run).as_yaml(), encoding="utf-8")
    main(["check", str(study)])
    assert "models: 7 used" in capsys.readouterr().out


def test_a_recipe_without_a_projection_gives_the_same_weights(real_run, convert):
    expected = xr.load_dataset(real_run / f"work/{WEIGHTS}/climwip/weights.nc").weight
    content = recipe()
    del content["diagnostics"][GRAPH]
    converted = convert(content, preprocessed=real_run)
    assert any("the target is the area mean of tas_CLIM" in one for one in converted.left_over)
    weights = cw.Study(yaml.safe_load(converted.as_yaml())).run().weights
    assert_allclose(weights.query("method == 'knutti'").weight, expected, rtol=0, atol=1e-7)


def test_a_stand_in_is_never_a_predictor(convert):
    content = recipe()
    del content["diagnostics"][GRAPH]
    of_fields = convert(content).content["diagnostics"]
    assert of_fields["tas_CLIM"]["cells"]
    assert "cells" not in of_fields["stand_in"]
    content["preprocessors"]["europe"]["area_statistics"] = {"operator": "mean"}
    assert convert(content).content["diagnostics"]["stand_in"]["period"] == [2081, 2100]


def test_a_radius_is_not_tuned_on_a_stand_in(convert):
    content = recipe()
    del content["diagnostics"][GRAPH]
    del content["diagnostics"][WEIGHTS]["scripts"]["climwip"]["performance_sigma"]
    with pytest.raises(ClimweighError, match="no target to tune it on"):
        convert(content)


def test_a_variable_goes_by_any_name_that_is_unambiguous(real_run):
    models = cw.source(archive=real_run, models=["CCSM4"], members={"CCSM4": ["r2i1p1"]})
    (path,) = real_run.glob(f"preproc/{GRAPH}/tas/*CCSM4*r2i1p1*")
    late = cw.diagnose(models, variable=f"{GRAPH}/tas", statistic="mean", period=(2100, 2100))
    assert late.dropna("run").item() == xr.load_dataset(path, decode_times=False).tas[-1]
    with pytest.raises(ClimweighError, match="tas_CLIM"):
        cw.diagnose(models, variable="tas", statistic="mean", period=(1995, 2014))
    with pytest.raises(ClimweighError, match="only the mean of 1995-2014"):
        cw.diagnose(
            cw.source(archive=real_run),
            **{"variable": "tas_CLIM", "statistic": "mean", "period": (1995, 2010), "cells": True},
            lat=(30, 77.5),
            lon=(-10, 40),
        )


def test_a_standard_deviation_beside_a_statistic_over_runs(tmp_path):
    folder = tmp_path / "preproc/weights/tas_STD"
    folder.mkdir(parents=True)
    attrs = {"units": "K", "cell_methods": "time: mean year: mean time: standard_deviation"}
    grid = {"lat": [-45.0, 45.0], "lon": [45.0, 135.0, 225.0, 315.0]}
    for value, name in {
        0.3: "CMIP6_CanESM5_Amon_historical-ssp585_r1i1p1f1_tas_gn_1980-2014.nc",
        0.4: "CMIP6_MIROC6_Amon_historical_r1i1p1f1_tas_gn_1980-2014.nc",
        0.5: "OBS6_Real_reanaly_1_Amon_tas_1980-2014.nc",
        0.6: "MultiModelMean_Amon_tas_1980-2014.nc",
    }.items():
        xr.DataArray(np.full((2, 4), value), grid, name="tas", attrs=attrs).to_netcdf(folder / name)
    asked = {"statistic": "sd", "period": (1980, 2014), "cells": True, "resolution": 90}
    models = cw.diagnose(cw.source(archive=tmp_path, scenario="ssp585"), **asked).dropna("run")
    assert models.model.values.tolist() == ["CanESM5", "MIROC6"]
    assert_allclose(models.mean("cell"), [0.3, 0.4], rtol=1e-6)
    assert_allclose(cw.diagnose(cw.source(archive=tmp_path, models=["Real"]), **asked), 0.5)


def test_a_recipe_for_a_raw_archive(convert, tmp_path):
    converted = convert(recipe(), archive=tmp_path)
    models, diagnostics = converted.content["ensembles"]["models"], converted.content["diagnostics"]
    assert models["members"]["CCSM4"] == ["r1i1p1", "r2i1p1", "r3i1p1", "r4i1p1"]
    assert models["scenario"] == ["rcp85"]
    assert diagnostics["pr_CLIM"] == {
        **{"variable": "pr", "statistic": "mean", "period": [1995, 2014], "cells": True},
        **{"resolution": 2.5, "surface": "land", "lat": [30, 77.5], "lon": [-10, 40]},
    }
    assert diagnostics["warming"] == {
        **{"variable": "tas", "statistic": "series", "period": [1960, 2100]},
        **{"baseline": [1981, 2010], "months": "equal"},
    }
    knutti = converted.content["analyses"]["climwip"]["methods"]["knutti"]
    assert knutti["independence"] == {"tas_CLIM": 0.5, "pr_CLIM": 0.25}


def test_what_has_no_counterpart_is_printed_and_kept_in_the_study(tmp_path, monkeypatch, capsys):
    content = recipe()
    content["preprocessors"]["europe"]["mask_glaciated"] = {"mask_out": "glaciated"}
    content["diagnostics"][GRAPH]["scripts"]["boxes"] = {"script": "my/boxes.py"}
    content["diagnostics"][GRAPH]["variables"]["clt"] = None
    content["diagnostics"][WEIGHTS]["scripts"]["climwip"]["colour"] = "red"
    monkeypatch.chdir(tmp_path)
    (tmp_path / "recipe_mine.yml").write_text(yaml.safe_dump(content))
    assert main(["init", "--from-recipe", "recipe_mine.yml"]) == 0
    printed, lines = capsys.readouterr().out, (tmp_path / "mine.yaml").read_text().splitlines()
    comments = " ".join(line for line in lines if line.startswith("#"))
    for part in ("mask_glaciated", "my/boxes.py", "/clt", "colour: red", "not linear"):
        assert part in printed
        assert part in comments
    assert main(["init", "--from-recipe", "recipe_mine.yml"]) == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"script": "other.py"}, "Give a ClimWIP recipe"),
        ({"performance_contributions": {"tas_CLIMM": 1}}, "no variable 'tas_CLIMM'"),
        ({"performance_contributions": ["tas_CLIM"]}, "not laid out"),
    ],
)
def test_a_bad_recipe_is_refused(convert, change, message):
    content = recipe()
    content["diagnostics"][WEIGHTS]["scripts"]["climwip"] |= change
    with pytest.raises(ClimweighError, match=message):
        convert(content)


def test_preprocessed_groups_are_labelled_by_what_they_hold(convert, tmp_path):
    for group in (*(f"{WEIGHTS}/{one}_CLIM" for one in ("tas", "pr", "psl")), f"{GRAPH}/tas"):
        (tmp_path / "preproc" / group).mkdir(parents=True)
    converted = convert(recipe(), preprocessed=tmp_path)
    found = converted.content["diagnostics"]
    assert found["warming"]["label"] in converted.as_yaml()
    assert found["warming"]["label"] == "Temperature change, 1960–2100 from 1981–2010"
    rain = "Precipitation mean, 30°N–77.5°N 10°W–40°E (land only)"
    assert found["pr_CLIM"]["label"].startswith(rain)
