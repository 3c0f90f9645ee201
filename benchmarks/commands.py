"""`climweigh --help`, `constrain`, and every shipped study from nothing.

The studies that read published data need `CLIMWEIGH_MIRROR`, so that nothing is downloaded.
"""

import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import CLIMWEIGH, amount, measure, row, within

from climweigh.study.shipped import shipped_studies

LIMITS = {"sherwood2020": 30, "skill-suite": 180}  # seconds
LIMITS |= dict.fromkeys(["lewis2013", "lewis2014", "steele2013"], 60)
ELSEWHERE = ("my-archive", "atlas", "warming", "demo")  # other benchmarks time such studies


def constrain(folder: Path, models: int, members: int, families: int, *further: str, repeats=3):
    """The cost of the command on a table with a target and two predictors."""
    rng = np.random.default_rng(0)
    model = np.repeat(np.arange(models), members)
    runs = pd.DataFrame({"model": model, "member": range(len(model)), "family": model % families})
    forced = rng.normal(size=models)[model]
    for name in "yab":
        runs[name] = forced + rng.normal(0, 0.5, models)[model] + rng.normal(0, 0.2, len(model))
    runs.to_csv(folder / "runs.csv", index=False)
    options = ["--target", "y", "--observed", "a=0.3:0.1", "b=0.2:0.1"]
    return measure([*CLIMWEIGH, "constrain", folder / "runs.csv", *options, *further], repeats)


def main() -> None:
    within("`climweigh --help`: wall", measure([*CLIMWEIGH, "--help"], 5).wall, 0.3)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        within("`constrain`, all methods, 40 models: wall", constrain(folder, 40, 1, 40).wall, 3)
        within("The same, 1,000 runs of 100 models", constrain(folder, 100, 10, 35).wall, 60)
        many = constrain(folder, 349, 1, 349, "--method", "knutti", "ols", "calibrated", repeats=1)
        within("`constrain`, four methods, 349 models that are each a family: wall", many.wall, 10)
        for study, path in shipped_studies().items():
            if study in ELSEWHERE:
                continue
            if "collection:" in path.read_text("utf-8") and not os.environ.get("CLIMWEIGH_MIRROR"):
                row(f"`run {study}`", "", "CLIMWEIGH_MIRROR is not set")
                continue
            cost = measure([*CLIMWEIGH, "run", study], cwd=folder)
            work = f"`run {study}` ({cost.cpu:.0f} CPU s, {cost.megabytes:.0f} MB): wall"
            if study in LIMITS:
                within(work, cost.wall, LIMITS[study])
            else:
                row(work, amount(cost.wall, "s"))


if __name__ == "__main__":
    main()
