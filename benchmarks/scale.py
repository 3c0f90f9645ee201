"""The weighting study with every method, on 100 runs of 10 models and on 1,000 of 100."""

import tempfile
from pathlib import Path

import pandas as pd
import yaml
from end_to_end import INPUTS
from harness import CLIMWEIGH, amount, measure, row, within
from made_up_archive import write_observations, write_runs

YEARS = {"historical": (1980, 2014), "ssp585": (2081, 2100)}
RULES = "reduce diagnose weight_models fit_constraints cross_validate plot tabulate report"


def run(folder: Path, models: int):
    """Snakemake's measures of each rule's jobs, and the cost of a run with nothing to do."""
    runs = [(model, member, (24, 48)) for model in range(models) for member in range(1, 11)]
    write_runs(folder / "archive", runs, YEARS)
    write_observations(folder / "observed")
    study = yaml.safe_load((INPUTS / "study.yaml").read_bytes())
    del study["analyses"]["weights"]["methods"]
    families = {f"M{model:03d}": f"F{model // 3}" for model in range(models)}
    study["ensembles"]["models"]["families"] = families
    (folder / "study.yaml").write_text(yaml.safe_dump(study))
    measure([*CLIMWEIGH, "run", "study.yaml", "--cores", "1"], cwd=folder)
    measured = folder / "results" / "study" / "benchmarks"
    costs = {
        rule: pd.concat(pd.read_table(job) for job in (measured / rule).iterdir())
        for rule in RULES.split()
    }
    return costs, measure([*CLIMWEIGH, "run", "study.yaml"], 3, cwd=folder)


def main() -> None:
    results = []
    for models in (10, 100):
        with tempfile.TemporaryDirectory() as folder:
            results.append(run(Path(folder), models))
    (small, _), (large, again) = results
    few, many = (costs["reduce"].s.sum() for costs in (small, large))
    work, ratio = "Reading 1,000 runs, against 100: wall", many / few
    row(work, amount(many, "s"), amount(few, "s"), f"{ratio:.1f}", "linear: under 11", ratio < 11)
    for rule, costs in large.items():
        job = f"1,000 runs: the largest `{rule}` job ({costs.s.max():.1f} s)"
        within(job, costs.max_rss.max(), 2000, "MB")
    tested = large["cross_validate"].s.max()
    within("1,000 runs: all methods cross-validated on three fields, wall", tested, 25)
    within("1,000 runs again, nothing changed: wall", again.wall, 10)


if __name__ == "__main__":
    main()
