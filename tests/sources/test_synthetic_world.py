import numpy as np
import pytest
from numpy.testing import assert_allclose

from climweigh.core.errors import ClimweighError
from climweigh.diagnostics.of_source import diagnose_source
from climweigh.diagnostics.settings import GregoryECS, Value
from climweigh.sources.settings import RunTable, Synthetic


def world(**settings):
    return Synthetic(synthetic=settings)


def test_gregory_regression_recovers_the_planted_ecs():
    planted = diagnose_source(world(), Value(variable="ecs")).value
    found = diagnose_source(world(), GregoryECS()).value
    assert_allclose(found, planted.sel(run=found.run), rtol=0.12)
    assert np.corrcoef(found, planted.sel(run=found.run))[0, 1] > 0.98


def test_more_families_leave_the_others_as_they_were():
    few, many = world(families=3).runs("tas"), world(families=6).runs("tas")
    assert np.array_equal(few, many.sel(run=few.run))
    assert not np.array_equal(few[0], world(families=3, seed=1).runs("tas")[0])


def test_the_real_world_is_held_out_and_ends_today():
    real = world(real_world=3.0).runs("tas")
    assert real.year[-1] == 2024
    assert real.model.item() not in world().runs("tas").model.values
    assert real.attrs["inputs"] == "synthetic"


def families(names, **settings):
    rows = [{"model": model, "x": 1.0} for model in names]
    runs = diagnose_source(RunTable(table=rows, **settings), Value(variable="x"))
    return dict(zip(runs.model.values, runs.family.values, strict=True))


def test_families_come_from_the_list_whatever_the_spelling_and_can_be_overridden():
    models = ["ACCESS1.0", "CESM1(CAM5)", "INM-CM4", "CESM2", "Mine"]
    assert families(models, families={"cesm2": "Other"}) == {
        "ACCESS1.0": "HadAM",
        "CESM1(CAM5)": "CCM",
        "INM-CM4": "INM",
        "CESM2": "Other",
        "Mine": "Mine",
    }


@pytest.mark.parametrize("setting", [{"models": ["CESM3"]}, {"families": {"CESM3": "x"}}])
def test_an_unknown_model_gets_a_suggestion(setting):
    with pytest.raises(ClimweighError, match=r"'CESM3'.*Did you mean 'CESM2'"):
        families(["CESM2", "MIROC6"], **setting)
