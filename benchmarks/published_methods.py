"""CPU seconds of `climweigh constrain`, and of each published method's perfect-model test."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from climweigh.methods.kalman import Kalman
from climweigh.methods.published import METHODS
from climweigh.validation.interface import Method
from climweigh.validation.perfect_model import perfect_model_test
from climweigh.validation.training import Training


def ensemble(models: int, members: int, years: int = 1) -> Training:
    """Models in families of two, with a predictor that is one number or a record."""
    rng, model = np.random.default_rng(0), np.repeat(np.arange(models), members)
    target = rng.normal(3, 1, models)
    forced = target[:, None] + rng.normal(0, 0.5, (models, years))
    runs = forced[model] + rng.normal(0, 0.3, (len(model), years))
    return Training.of({"x": runs}, target[model], model=model, family=model // 2)


def command(training: Training) -> float:
    """The whole command with every method, start-up included."""
    pairs = np.hstack([training.diagnostics["x"].values, training.target.values])
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder) / "runs.csv"
        table.write_text(
            "model,x,y\n" + "".join(f"m{i},{x},{y}\n" for i, (x, y) in enumerate(pairs))
        )
        arguments = ["constrain", table, "--target", "y", "--observed", "x=3.2:0.2"]
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run(
            [sys.executable, "-m", "climweigh.cli", *arguments], check=True, capture_output=True
        )
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def tested(method: Method, training: Training) -> float:
    """One method's perfect-model test."""
    start = time.process_time()
    perfect_model_test(method.fit, training)
    return time.process_time() - start


def main() -> None:
    """Print the table."""
    large, size = ensemble(100, 10), "100 models, 1,000 runs"
    rows = [("`climweigh constrain`, every method, 40 models", command(ensemble(40, 1)), 3)]
    rows += [(f"Test `{m.name}`, {size}", tested(m(), large), 5) for m in METHODS]
    record = tested(Kalman(), ensemble(100, 10, years=175))
    rows.append((f"Test `kalman` on a 175-year record, {size}", record, 5))
    print("| Work | Ours | Peer or limit | Ratio | Target | Met |\n|---|---|---|---|---|---|")
    for work, seconds, limit in rows:
        met = "yes" if seconds < limit else "no"
        print(f"| {work} | {seconds:.2f} s | {limit} s | {seconds / limit:.2f} | under 1 | {met} |")


if __name__ == "__main__":
    main()
