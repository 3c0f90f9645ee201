"""Choosing sigma_D beside ESMValTool's ClimWIP."""

import sys
from importlib.util import find_spec
from unittest.mock import MagicMock

import numpy as np
import xarray as xr
from harness import beside, timed

from climweigh.methods.knutti import SIGMAS, Knutti
from climweigh.validation.training import Training


def ensemble(models: int) -> Training:
    """Four diagnostics, one of which bears on the target."""
    x = np.random.default_rng(0).normal(size=(5, models))
    return Training.of(dict(zip("abcd", x, strict=False)), x[0] + x[4])


def peer_seconds(training: Training) -> float:
    """`evaluate_target` at 100 sigmas, as ESMValTool's calibration calls it, given distances."""
    # Its helpers for files and plots need Iris, and play no part in this function.
    for helpers in ("shared", "weighting.climwip.io_functions"):
        sys.modules[f"esmvaltool.diag_scripts.{helpers}"] = MagicMock()
    from esmvaltool.diag_scripts.weighting.climwip.calibrate_sigmas import evaluate_target

    distances, names = Knutti(sigma_d=1).fit(training).separation, training.labels["model"]

    def matrix(*dims: str) -> xr.DataArray:
        return xr.DataArray(distances.copy(), dict.fromkeys(dims, names), dims)

    performance = matrix("perfect_model_ensemble", "model_ensemble")
    independence = matrix("model_ensemble", "model_ensemble_reference")
    target = xr.DataArray(
        training.averaging @ training.target.values[:, 0], {"model_ensemble": names}
    )
    sigmas = np.linspace(0.1, 2, 100)
    given = performance, target, independence, 0.5
    return timed(lambda: [evaluate_target([sigma], *given) for sigma in sigmas])[0]


if __name__ == "__main__":
    ours, _ = timed(lambda: Knutti().fit(ensemble(300)), repeats=3)
    peer = peer_seconds(ensemble(300)) if find_spec("esmvaltool") else None
    work = f"Choosing sigma, 300 models ({len(SIGMAS)} values; the peer 100): CPU"
    beside(work, ours, "ESMValTool", peer, 40)
