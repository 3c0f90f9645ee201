"""Choosing sigma_D beside ESMValTool's ClimWIP, and cross-validating the knutti weights.

Usage: OMP_NUM_THREADS=1 python benchmarks/sigma.py
The peer needs only `pip install --no-deps esmvaltool==2.15.0`. Times are CPU seconds.
"""

import sys
import time
from collections.abc import Callable
from importlib.util import find_spec
from unittest.mock import MagicMock

import numpy as np
import xarray as xr

from climweigh.methods.knutti import Knutti
from climweigh.methods.sigma import SIGMAS
from climweigh.validation.perfect_model import perfect_model_test
from climweigh.validation.training import Training

SPEEDUP = 40
LIMIT = 5  # seconds


def ensemble(models: int, members: int, relatives: int = 1) -> Training:
    """Four diagnostics, one of which bears on the target."""
    rng = np.random.default_rng(0)
    model = np.repeat(np.arange(models), members)
    x = rng.normal(size=(5, models))[:, model] + 0.3 * rng.normal(size=(5, len(model)))
    labels = {"model": model.astype(str), "family": (model // relatives).astype(str)}
    return Training.of(dict(zip("abcd", x, strict=False)), x[0] + x[4], **labels)


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The shortest of some runs."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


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
    return seconds(
        lambda: [evaluate_target([s], performance, target, independence, 0.5) for s in sigmas]
    )


def main() -> None:
    """Print a Markdown table."""
    print("| Work | Ours | Peer or limit | Ratio | Target | Met |\n" + "|---" * 6 + "|")
    work = f"Choose sigma_D, 300 models ({len(SIGMAS)} sigmas and the distances; the peer 100)"
    ours = seconds(lambda: Knutti().fit(ensemble(300, 1)), repeats=3)
    if find_spec("esmvaltool"):
        peer = peer_seconds(ensemble(300, 1))
        met = "yes" if peer / ours >= SPEEDUP else "no"
        beside = f"ESMValTool {peer:.1f} s | {peer / ours:.0f}x"
        print(f"| {work} | {ours:.3f} s | {beside} | {SPEEDUP}x | {met} |")
    else:
        print(f"| {work} | {ours:.3f} s | skipped: ESMValTool is not installed | | {SPEEDUP}x | |")
    for relatives in (3, 1):
        training = ensemble(100, 10, relatives)
        ours = seconds(lambda runs=training: perfect_model_test(Knutti().fit, runs))
        work = f"Cross-validate knutti, 100 models, 1,000 runs, {-(-100 // relatives)} families"
        met = "yes" if ours <= LIMIT else "no"
        print(f"| {work} | {ours:.1f} s | {LIMIT} s | {LIMIT / ours:.1f}x | 1x | {met} |")


if __name__ == "__main__":
    main()
