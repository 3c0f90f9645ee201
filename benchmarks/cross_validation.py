"""How long every method takes under the perfect-model test, against the project's limits.

Usage: python benchmarks/cross_validation.py
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from climweigh.core.errors import Unsuitable
from climweigh.methods.registry import METHODS
from climweigh.validation.perfect_model import perfect_model_test
from climweigh.validation.training import Training


def ensemble(models: int, members: int, families: int) -> pd.DataFrame:
    """A row per run, with a target `y` and two predictors `a` and `b`."""
    rng = np.random.default_rng(0)
    model = np.repeat(np.arange(models), members)
    runs = pd.DataFrame(
        {"model": model, "member": np.arange(len(model)), "family": model % families}
    )
    forced = rng.normal(size=models)[model]
    for name in "yab":
        runs[name] = forced + rng.normal(0, 0.5, models)[model] + rng.normal(0, 0.2, len(model))
    return runs


def constrain(runs: pd.DataFrame) -> float:
    """Seconds for the command, start-up included."""
    with tempfile.TemporaryDirectory() as folder:
        runs.to_csv(table := Path(folder, "runs.csv"), index=False)
        command = [sys.executable, "-m", "climweigh.cli", "constrain", table, "--target", "y"]
        observed = ["--observed", "a=0.3:0.1", "--observed", "b=0.2:0.1"]
        start = time.perf_counter()
        subprocess.run([*command, *observed], check=True, capture_output=True)
        return time.perf_counter() - start


def with_field(runs: pd.DataFrame, cells: int) -> float:
    """Seconds to test every method that can take a field as its predictor."""
    rng = np.random.default_rng(1)
    field = np.outer(runs.a, rng.normal(size=cells)) + rng.normal(size=(len(runs), cells))
    training = Training.of({"field": field}, runs.y, model=runs.model, family=runs.family)
    start = time.perf_counter()
    for method in METHODS.values():
        try:
            perfect_model_test(method().fit, training)
        except Unsuitable:
            continue
    return time.perf_counter() - start


def main() -> None:
    """Print a Markdown table."""
    large = ensemble(100, 10, 35)
    rows = [
        ("`constrain`, all methods, 40 models", constrain(ensemble(40, 1, 40)), 3),
        ("`constrain`, all methods, 100 models with 1,000 runs", constrain(large), 60),
        ("The same runs' test with a field of 10,000 cells", with_field(large, 10_000), 60),
    ]
    print("| Work | Ours | Peer or limit | Ratio | Target | Met |\n|---|---|---|---|---|---|")
    for work, seconds, limit in rows:
        met = "yes" if seconds < limit else "no"
        print(f"| {work} | {seconds:.1f} s | {limit} s | {seconds / limit:.2f} | below 1 | {met} |")


if __name__ == "__main__":
    main()
