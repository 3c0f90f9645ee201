"""The skill of the methods that read the whole record, on real runs, as in trajectory.md.

The method was designed on the global suite and on the first, third and so on of the 46 AR6 land
regions in alphabetical order. The others are the ones that are scored.

Usage: python benchmarks/record_skill.py [global] [design] [scored] [seasons] [generations]
"""

import sys
from dataclasses import replace

import numpy as np

import climweigh as cw
from climweigh.core.analysis import Stage
from climweigh.sources.region_names import with_acronyms

METHODS = ["trajectory", "kcc"]
PRODUCTS = ["hadcrut5", "noaaglobaltemp", "berkeley"]
PERIODS = [2041, 2060], [2081, 2100]
EARLY = {"statistic": "mean", "period": [1861, 1900]}  # the runs of the suite have these years
LAND = sorted(with_acronyms(["AR6-land"]))
ENSEMBLES = {
    **{
        s: {"collection": "cmip6-global", "scenario": s, "physics": "pool"}
        for s in ("ssp126", "ssp245", "ssp585")
    },
    **{s: {"collection": "cmip5-global", "scenario": s} for s in ("rcp45", "rcp85")},
    **{
        f"regions-{s}": {"collection": "cmip6-regions", "scenario": s} for s in ("ssp245", "ssp585")
    },
}


def study(ensemble, period, place=(), **settings):
    """One analysis of the warming from 1995-2014, given the record to 2024."""
    target = {"statistic": "mean", "period": period, "baseline": [1995, 2014], **dict(place)}
    analysis = {"ensemble": ensemble, "target": "warming", "record": [1850, 2024]} | settings
    return cw.Study(
        {
            "ensembles": ENSEMBLES,
            "observations": {name: {"collection": name} for name in PRODUCTS},
            "diagnostics": {"warming": target, "early": EARLY},
            "analyses": {"case": {"methods": METHODS} | analysis},
        }
    )


def validation(case, *, detailed=False):
    (variant,), stage = case.variants["case"], Stage.CROSS_VALIDATE
    return variant.analysis.compute(replace(case.data(variant), detailed=detailed), [stage])[stage]


def show(name, skills):
    """A row with the means over some cases, each of which has a `Skill` by method."""
    cells = []
    for method in METHODS:
        keys = ("crpss", "crpss_beyond", "coverage90")
        crpss, beyond, held = (np.mean([getattr(one[method], k) for one in skills]) for k in keys)
        cells += [f"{crpss:.3f}", "" if np.isnan(beyond) else f"{beyond:.3f}", f"{held:.1%}"]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def of_the_globe():
    cases = [(one, period) for one in list(ENSEMBLES)[:5] for period in PERIODS]
    for name, settings in {
        "Global suite, exact records": {},
        "The same, with the measurement error": {"observations": PRODUCTS, "blending_error": False},
        "The same, with the error of blending too (default)": {"observations": PRODUCTS},
        "Exact records, without a forcing": {"record": {"years": [1850, 2024], "forcing": False}},
    }.items():
        show(name, [validation(study(*c, requires="early", **settings)).skill for c in cases])


def of_regions(name, regions, season="annual"):
    place = {"regions": regions, "cells": True, "season": season}
    cases = list(zip(("regions-ssp245", "regions-ssp585"), PERIODS, strict=True))
    for kind, settings in {
        "exact global record": {},
        "exact global and own records": {"record": {"years": [1850, 2024], "regional": True}},
        "global record with its errors": {"observations": PRODUCTS},
    }.items():
        show(f"{name}, {kind}", [validation(study(*c, place, **settings)).skill for c in cases])


def across_generations():
    skills = []
    for later, earlier in ("ssp245", "rcp45"), ("ssp585", "rcp85"):
        for period in PERIODS:
            found = validation(study(later, period, other_generation=earlier), detailed=True)
            skills.append(
                {t.skill.method: t.skill for t in found.transfers if t.trained_on == "CMIP5"}
            )
    show("CMIP5 predicts CMIP6, exact records", skills)


PARTS = {
    "global": of_the_globe,
    "design": lambda: of_regions("23 regions of the design", LAND[::2]),
    "scored": lambda: of_regions("23 other regions", LAND[1::2]),
    "seasons": lambda: [of_regions(f"Those in {s}", LAND[1::2], s) for s in ("DJF", "JJA")],
    "generations": across_generations,
}

if __name__ == "__main__":
    columns = (f"`{method}` | Beyond | In 5–95%" for method in METHODS)
    print(f"| Test | {' | '.join(columns)} |\n{'|---' * 7}|")
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
