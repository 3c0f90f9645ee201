"""Labelled data are paired by label, whatever their order."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from climweigh.core.errors import ClimweighError
from climweigh.validation.training import Training

MODELS = ["CESM2", "CESM2-WACCM", "MIROC6", "MIROC-ES2L", "Own"]
X = pd.Series([1.0, 2, 3, 4, 5], MODELS)
Y = 10 * X


def as_array(series):
    return xr.DataArray(series.to_numpy(), {"model": series.index.to_numpy()}, "model")


def by_run(series):
    return xr.DataArray(series.to_numpy(), {"model": ("run", series.index.to_numpy())}, "run")


@given(st.permutations(MODELS), st.sampled_from([pd.Series, as_array, by_run]))
def test_the_order_of_labelled_rows_does_not_matter(order, form):
    training = Training.of({"x": form(X[list(order)])}, Y)
    assert training.diagnostics["x"].values[:, 0].tolist() == [1, 2, 3, 4, 5]
    assert training.labels["model"].tolist() == MODELS


def test_labelled_families_follow_their_runs():
    family = pd.Series(list("aabbc"), MODELS)[::-1]
    assert Training.of({"x": X}, Y, family=family).labels["family"].tolist() == list("aabbc")


def test_relatives_are_looked_up_from_the_labels():
    assert Training.of({"x": X}, Y).index("family").tolist() == [0, 0, 1, 1, 2]


def test_members_joined_to_a_name_are_one_model():
    values = pd.Series([1.0, 2, 3], ["CanESM5_r1i1p1f1", "canesm5-r2", "MIROC6*"])
    labels = Training.of({"x": values}, 2 * values).labels
    assert labels["model"].tolist() == ["CanESM5", "CanESM5", "MIROC6"]


def test_a_field_is_taken_by_run_and_weighted_by_its_areas():
    coords = {"model": MODELS, "area": ("cell", [1.0, 3.0])}
    field = xr.DataArray([X.to_numpy(), 5 * X.to_numpy()], coords, ("cell", "model"))
    assert Training.of({"x": X}, field).target.area_means == pytest.approx(4 * X.to_numpy())


@pytest.mark.parametrize(
    ("predictors", "message"),
    [
        ({"x": X.rename({"Own": "Other"})}, "only one of them has Other, Own"),
        ({"x": X[::-1], "z": np.arange(5)}, "'z' has no labels"),
        ({"x": np.arange(4)}, "the target has 5, 'x' has 4"),
        ({"x": np.ma.masked_equal([1, 2, -999, 4, 5], -999)}, "no value for MIROC6"),
        ({"x": X.where(X != 3)}, "no value for MIROC6"),
    ],
)
def test_rows_that_cannot_be_paired_are_refused(predictors, message):
    with pytest.raises(ClimweighError, match=message):
        Training.of(predictors, Y)
