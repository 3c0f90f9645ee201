"""What one job saves, the next reads back as it was; and reading builds nothing but our own."""

import json
import tempfile
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from climweigh.core.analysis import Published, Stage
from climweigh.core.distribution import Distribution
from climweigh.core.errors import ClimweighError
from climweigh.core.outcome import Estimate, Evidence
from climweigh.steps import codec

SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.just("$")
KEYS = st.text() | st.just("$") | st.integers() | st.tuples(st.text(), st.text())
VALUES = st.recursive(
    SCALARS | st.sampled_from([*Stage, Path("a b/c"), np.float32(0.1), np.int64(3), np.str_("a")]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner, inner)
        | st.dictionaries(KEYS, inner, max_size=3)
        | st.builds(Evidence, st.text(), inner, st.text())
    ),
    max_leaves=8,
)
SHAPES = arrays.array_shapes(min_dims=0, min_side=0, max_side=3)
ARRAYS = arrays.arrays(st.sampled_from(["f8", "f4", "i8", "?", "U3"]), SHAPES)


def passed_on(value):
    with tempfile.TemporaryDirectory() as folder:
        codec.save(path := Path(folder, "product.npz"), value)
        return codec.load(path)


@given(VALUES)
def test_values_keep_their_types_and_their_order(value):
    assert repr(passed_on(value)) == repr(value)


@given(
    st.lists(st.builds(Evidence, st.text(), VALUES, st.text()), min_size=11, max_size=14), VALUES
)
def test_many_rows_of_one_kind_come_back_as_they_were(rows, other):
    assert '"table"' in json.dumps(codec.encode(rows))
    assert repr(passed_on([rows, [*rows, other]])) == repr([rows, [*rows, other]])


@given(st.lists(ARRAYS, max_size=4))
def test_arrays_keep_their_shapes_and_types(values):
    values += [one.T for one in values]
    for ours, theirs in zip(passed_on(values), values, strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)


def test_labelled_arrays_distributions_and_settings():
    labels = {"run": ["a", "b"], "fault": ("run", np.array(["", "é"], object)), "level": 0.5}
    runs = xr.Dataset(
        {"value": ("run", [1, np.nan], {"units": "K"})}, labels, {"limits": (0, None)}
    )
    sample = Distribution.from_sample([1, 2, 6])
    estimate = Estimate.of(sample, method="equal", quantity="ecs", units="K")
    paper = Published(source="A paper", values={"p50": 3})
    dataset, array, *rest = passed_on([runs, runs.value, estimate, paper])
    xr.testing.assert_identical(dataset, runs)
    xr.testing.assert_identical(array, runs.value)
    assert rest == [estimate, paper]
    assert rest[0].distribution.mean() == pytest.approx(3)


@pytest.mark.parametrize("value", [len, Fraction(1, 3)])
def test_a_live_or_foreign_object_is_refused_when_it_is_saved(value):
    with pytest.raises(ClimweighError, match="cannot pass between jobs"):
        codec.encode([value])


@pytest.mark.parametrize(
    ("module", "name"),
    [
        ("fractions", "Fraction"),
        ("climweigh.core.files", "Path"),
        ("climweigh.core.files", "remove"),
        ("climweigh.steps.job", "Job"),
    ],
)
def test_a_file_that_names_anything_but_our_own_values_is_refused(module, name):
    with pytest.raises(ClimweighError, match="cannot pass between jobs"):
        codec.decode({"$": "class", "of": [module, name, {}]})
