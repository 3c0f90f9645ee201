"""Users' own questions through the library, the command and the workflow, on 8 models and on 80.

The library and the workflow run the whole analysis. The command, `diagnose`, stops before the
methods, and prints no maps: `regions.py` times the command that gives many regions. The outlines of
the regions come from `CLIMWEIGH_MIRROR`.
"""

import os
import sys
import tempfile
from pathlib import Path

import yaml
from harness import CLIMWEIGH, measure, row
from made_up_archive import write_file, write_runs

SIZES, GRID = (8, 80), (30, 60)
CHANGE = {"statistic": "mean", "period": [2081, 2100], "baseline": [1995, 2014]}
TREND = {"statistic": "trend", "period": [1981, 2024]}
BY_TREND = {"predictors": ["trend"], "observed": {"trend": {"sd": 0.02}}}
ARCTIC = {"arctic": CHANGE | {"lat": [66, 90]}, "globe": CHANGE}
#: For each question, its target and the further keys of its analysis.
QUESTIONS = {
    "58 regions by `trajectory`": (CHANGE | {"regions": ["AR6"], "cells": True}, {}),
    "The year of 2 K by `trajectory`": (
        {"statistic": "crossing", "above": 2, "window": 20, "baseline": [1850, 1900]},
        {},
    ),
    "A country's summer at 2 K": (
        CHANGE | {"regions": ["Kazakhstan"], "season": "JJA", "period": {"warming_level": 2}},
        BY_TREND,
    ),
    "A formula": ({"statistic": "formula", "formula": "arctic / globe", "terms": ARCTIC}, BY_TREND),
    "Three chosen models": (
        CHANGE,
        BY_TREND | {"methods": {"calibrated": {}, "matched": {}, "subset": {"size": 3}}},
    ),
}
IN_MEMORY = "import climweigh as cw; cw.Study.load('study.yaml').run('question').estimates"
INTERFACES = {
    "library": [sys.executable, "-c", IN_MEMORY],
    "command": [*CLIMWEIGH, "diagnose", "study.yaml"],
    "workflow": [*CLIMWEIGH, "run", "study.yaml"],
}


def costs(folder: Path, models: int, target: dict, keys: dict):
    """The cost of one question by each interface, from nothing."""
    families = {f"M{model:03d}": f"F{model % 16}" for model in range(models)}
    ensemble = {"archive": f"models-{models}", "scenario": "ssp585", "families": families}
    analysis = {"ensemble": "models", "observations": ["real"], "target": "target", **keys}
    study = {
        "ensembles": {"models": ensemble},
        "observations": {"real": {"archive": "observed"}},
        "diagnostics": {"target": target} | ({"trend": TREND} if keys else {}),
        "analyses": {"question": analysis},
    }
    (folder / "study.yaml").write_text(yaml.safe_dump(study, sort_keys=False))
    return {
        name: measure(command, without=folder / "results", cwd=folder)
        for name, command in INTERFACES.items()
        if name != "command" or not target.get("cells")
    }


def main() -> None:
    if not os.environ.get("CLIMWEIGH_MIRROR"):
        row("Users' own questions", "", "CLIMWEIGH_MIRROR is not set")
        return
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for models in SIZES:
            write_runs(folder / f"models-{models}", [(model, 1, GRID) for model in range(models)])
        write_file(folder / "observed" / "tas.nc", 998, 1, GRID, (1850, 2024), {})
        for question, settings in QUESTIONS.items():
            small, large = (costs(folder, models, *settings) for models in SIZES)
            for (interface, few), many in zip(small.items(), large.values(), strict=True):
                texts = [f"{one.wall:.1f} s, {one.megabytes:,.0f} MB" for one in (many, few)]
                growth = max(many.wall / few.wall, many.megabytes / few.megabytes)
                work = f"{question}, {interface}: 80 models, against 8"
                row(work, *texts, f"{growth:.1f}", "linear: under 11", growth < 11)


if __name__ == "__main__":
    main()
