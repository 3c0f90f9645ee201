"""`scale: esmvaltool` against the inputs and outputs of a real run of ESMValTool's ClimWIP."""

import numpy as np
import xarray as xr
from numpy.testing import assert_allclose

from climweigh.core.distances import distances_to
from climweigh.methods.knutti import Knutti
from climweigh.validation.training import Observed, Quantity, Training


def test_the_weights_of_recipe_climwip_test_basic(mirror):
    (recipe,) = mirror.glob("awi-esc/ModelWeights.jl/*/*/recipe_climwip_test_basic_data")
    outputs = recipe / "work/calculate_weights_climwip/climwip"
    expected = xr.load_dataset(outputs / "weights.nc").weight
    runs = [name.split("_")[:2] for name in expected.model_ensemble.values]
    diagnostics, observation = {}, {}
    for name in ("tas", "pr", "psl"):
        folder = recipe / f"preproc/calculate_weights_climwip/{name}_CLIM"
        patterns = ["*ERA5*", *(f"CMIP5_{model}_*_{member}_*" for model, member in runs)]
        fields = [
            xr.load_dataset(next(folder.glob(one)), decode_times=False)[name] for one in patterns
        ]
        values = np.array([field.values for field in fields], float)
        area = np.cos(np.radians(fields[0].lat)).broadcast_like(fields[0]).values
        shared = np.isfinite(values[1:]).all(axis=0)
        diagnostics[name] = Quantity.of(values[1:, shared], area[shared])
        # ESMValTool compares each run with ERA5 on that run's own land cells, where an analysis
        # has one mask. So these distances go in as a diagnostic, observed to be zero.
        own = np.isfinite(values[1:] - values[0])
        errors = [
            distances_to(run[None, cells], values[0, cells], area[cells] / area[cells].sum())
            for run, cells in zip(values[1:], own, strict=True)
        ]
        diagnostics[f"{name} error"] = Quantity.of(errors)
        observation[f"{name} error"] = Observed(np.zeros(1))
    labelled = Training.of({}, np.arange(len(runs)), model=[model for model, _ in runs])
    training = Training(labelled.labels, diagnostics, tuple(diagnostics), labelled.target)
    method = Knutti(
        sigma_d=0.5,
        sigma_s=0.5,
        performance={"tas error": 1, "pr error": 2, "psl error": 1},
        independence={"tas": 0.5, "pr": 0.25},
        scale="esmvaltool",
    )
    assert_allclose(method.fit(training).weights(observation), expected, rtol=0, atol=1e-6)
