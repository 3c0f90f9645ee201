"""The skill of weights and subsets for the 46 AR6 land regions, as in subsets.md.

Usage: python benchmarks/subset_skill.py [SEASON [SCENARIO ...]]
"""

import sys
from dataclasses import replace

import numpy as np

import climweigh as cw
from climweigh.constraint.case import build_case
from climweigh.core.analysis import Stage
from climweigh.methods.votes import Equal, FixedWeights
from climweigh.validation.perfect_model import perfect_model_test
from climweigh.validation.scores import Skill

PRODUCTS = ["hadcrut5", "noaaglobaltemp", "berkeley"]
CASES = [("ssp245", [2041, 2060]), ("ssp245", [2081, 2100]), ("ssp585", [2081, 2100])]
RANDOM_DRAWS = 40


def study(scenario, period, season):
    """`climsips` is given maps of the recent trend and climate, and the screen each TCR."""
    regions = {"regions": ["AR6-land"], "cells": True, "season": season}
    shared = {"ensemble": "cmip6", "target": "warming"}
    whole = shared | {"methods": ["trajectory", "matched", "subset"]}
    return cw.Study(
        {
            "ensembles": {
                "cmip6": {"collection": "cmip6-regions", "scenario": scenario},
                "global": {"collection": "cmip6-global"},
            },
            "observations": {name: {"collection": name} for name in PRODUCTS},
            "diagnostics": {
                "warming": regions
                | {"statistic": "mean", "period": period, "baseline": [1995, 2014]},
                "trend": regions | {"statistic": "trend", "period": [1981, 2024]},
                "climate": regions | {"statistic": "mean", "period": [1995, 2014]},
                "tcr": {"statistic": "tcr", "source": "global"},
            },
            "analyses": {
                "": whole | {"observations": PRODUCTS},
                ", exact record": whole | {"record": [1850, 2024]},
                ", exact maps": shared
                | {"predictors": ["trend", "climate"], "methods": ["climsips"]},
                " on TCR": shared | {"predictors": ["trend"], "methods": ["screen"]},
            },
        }
    )


def at_random(training):
    """The scores of five models that are drawn anew in every fold."""
    rng, equal = np.random.default_rng(0), perfect_model_test(Equal().fit, training)

    def five(runs):
        return FixedWeights(runs, rng.permutation(len(runs.votes)) < 5)

    trials = (perfect_model_test(five, training) for _ in range(RANDOM_DRAWS))
    return [Skill.of("", one, equal, training) for one in trials]


def main(season="annual", *scenarios):
    cases = [(one, period) for one in scenarios for _, period in CASES[:2]] or CASES
    rows, stage = {}, Stage.CROSS_VALIDATE
    for scenario, period in cases:
        case = study(scenario, period, season)
        for name, (variant,) in case.variants.items():
            data = replace(case.data(variant), detailed=False)
            for method, skill in variant.analysis.compute(data, [stage])[stage].skill.items():
                if method != Equal.name:
                    rows.setdefault(f"`{method}`{name}", []).append([skill])
            if name == ", exact maps":
                training = build_case(variant.analysis, data).training
                rows.setdefault("Five at random", []).append(at_random(training))
    print("| Method |", " | ".join(f"{one}, {a}–{b}" for one, (a, b) in cases), "| Mean |")
    print("|---" * (len(cases) + 2) + "|")
    for name, own in rows.items():
        means = np.array(
            [np.mean([(one.crpss, one.coverage90) for one in each], 0) for each in own]
        )
        cells = (f"{crpss:.3f} ({held:.0%})" for crpss, held in (*means, means.mean(axis=0)))
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
