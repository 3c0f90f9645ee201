"""Reading users' tables: a long one, and a small workbook with a formatted cell far away."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
from harness import measure, timed, within
from openpyxl.styles import Font

from climweigh.sources.settings import RunTable

STUDY = """\
ensembles: {runs: {table: long.csv}}
diagnostics:
  trend: {statistic: trend, period: [1981, 2014]}
  warming: {statistic: mean, period: [2081, 2100], baseline: [1995, 2014]}
analyses:
  main: {ensemble: runs, predictors: [trend], target: warming}
"""
READ = """\
import climweigh as cw
study = cw.Study.load("study.yaml")
assert len(study.data(study.variants["main"][0]).found) == 2
"""
# `constrain` takes a row per run, so all it has to do with this table is to refuse it soon.
CONSTRAIN = """\
from climweigh.cli import main
assert main(["constrain", "long.csv", "--target", "tas", "--observed", "year=2000:1"]) == 1
"""


def long_table(path, times, members):
    """50 models with so many members, each with a row for every time."""
    labels = [f"Model-{n}" for n in range(50)], [f"r{n + 1}i1p1f1" for n in range(members)], times
    index = pd.MultiIndex.from_product(labels, names=["model", "member", times.name])
    values = np.random.default_rng(0).normal(288, 1, len(index))
    pd.Series(values, index, name="tas").to_csv(path, float_format="%.4f")


def main(folder):
    book = openpyxl.Workbook()
    for row in [["model", "ecs"], *([f"M{n}", 2 + n / 4] for n in range(12))]:
        book.active.append(row)
    book.active["Z1048576"].font = Font(bold=True)
    book.save(folder / "far.xlsx")
    seconds, _ = timed(lambda: RunTable(table=folder / "far.xlsx").runs("ecs"), 2)
    within("A workbook with a formatted cell at Z1048576", seconds, 1)

    (folder / "study.yaml").write_text(STUDY)
    years = pd.RangeIndex(1850, 2101, name="year")
    months = pd.date_range("1850", "2100-12", freq="MS", name="date")
    for times, members in (years, 52), (months, 4):
        long_table(folder / "long.csv", times, members)
        size = (folder / "long.csv").stat().st_size / 1e6
        for reader, code in ("a study", READ), ("`constrain`", CONSTRAIN):
            cost = measure([sys.executable, "-c", code], cwd=folder)
            work = f"A {size:.0f} MB table by {times.name}, read by {reader}"
            within(f"{work}: CPU time", cost.cpu, 5)
            within(f"{work}: memory", cost.megabytes, 400, "MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
