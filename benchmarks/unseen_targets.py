"""Perfect-model tests on real targets that played no part in the design of `calibrated`.

They use the skill suite's protocol and predictors. Usage: python benchmarks/unseen_targets.py
"""

from dataclasses import replace

import yaml

import climweigh as cw
from climweigh.core.analysis import Stage
from climweigh.core.files import read_text
from climweigh.study.shipped import find_study

METHODS = ["calibrated", "ols", "kalman", "knutti"]
SUITE = yaml.safe_load(read_text(find_study("skill-suite")))
GLOBAL, ICE = (SUITE["analyses"][name]["predictors"] for name in ("global-cmip6", "arctic"))
KNOWN = SUITE["diagnostics"]
ENSEMBLES = SUITE["ensembles"] | {
    "ssp370": {"collection": "cmip6-global", "scenario": "ssp370", "physics": "pool"},
    "regions": {"collection": "cmip6-regions", "scenario": "ssp585"},
}
DIAGNOSTICS = KNOWN | {
    "warming-2080": KNOWN["warming-2100"] | {"period": [2061, 2080]},
    "ecs": {"statistic": "ecs"},
    "tcr": {"statistic": "tcr"},
    "ice-2035": KNOWN["ice-2055"] | {"period": [2026, 2035]},
    **{f"march-{key}": KNOWN[key] | {"season": "MAR"} for key in (*ICE, "ice-2099")},
    **{f"map-{key}": KNOWN[key] | {"cells": True} for key in ("trend-1981", "warming-2060")},
}
CASES = {
    "SSP3-7.0, 2041–2060": ("ssp370", GLOBAL, "warming-2060"),
    "SSP3-7.0, 2081–2100": ("ssp370", GLOBAL, "warming-2100"),
    "SSP2-4.5, 2061–2080": ("ssp245", GLOBAL, "warming-2080"),
    "RCP8.5, 2061–2080": ("rcp85", GLOBAL, "warming-2080"),
    "ECS, CMIP6": ("ssp245", GLOBAL, "ecs"),
    "TCR, CMIP6": ("ssp245", GLOBAL, "tcr"),
    "ECS, CMIP5": ("rcp45", GLOBAL, "ecs"),
    "September ice, SSP5-8.5, 2026–2035": ("ice-ssp585", ICE, "ice-2035"),
    "March ice, SSP5-8.5, 2090–2099": ("ice-ssp585", [f"march-{k}" for k in ICE], "march-ice-2099"),
    "Map of regional warming from the map of trends": (
        "regions",
        ["map-trend-1981"],
        "map-warming-2060",
    ),
}


def main() -> None:
    """Print a Markdown table of CRPSS, with the share of truths in the 5-95% range."""
    analyses = {
        name: {"ensemble": ensemble, "predictors": predictors, "target": target, "methods": METHODS}
        for name, (ensemble, predictors, target) in CASES.items()
    }
    content = {"ensembles": ENSEMBLES, "diagnostics": DIAGNOSTICS, "analyses": analyses}
    print("| Target |", " | ".join(f"`{method}`" for method in METHODS), "|")
    print("|---" * (1 + len(METHODS)) + "|")
    study, stage = cw.Study(content), Stage.CROSS_VALIDATE
    for name, (variant,) in study.variants.items():
        data = replace(study.data(variant), detailed=False)
        skill = variant.analysis.compute(data, [stage])[stage].skill
        found = {key: f"{one.crpss:.2f} ({one.coverage90:.0%})" for key, one in skill.items()}
        print(f"| {name} |", " | ".join(found.get(one, "unsuitable") for one in METHODS), "|")


if __name__ == "__main__":
    main()
