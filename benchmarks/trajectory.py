"""The whole perfect-model test of `trajectory` on real runs, with every default error."""

from dataclasses import replace

from harness import timed, within
from record_skill import LAND, PERIODS, PRODUCTS, study

from climweigh.constraint.case import build_case
from climweigh.methods.trajectory import Trajectory
from climweigh.validation.perfect_model import perfect_model_test

REGIONS = {"regions": LAND, "cells": True}
OWN = {"years": [1850, 2024], "regional": True}
CASES = {
    "one global target": (study("ssp245", PERIODS[1], observations=PRODUCTS), 1),
    "46 regions": (study("regions-ssp245", PERIODS[1], REGIONS, observations=PRODUCTS), 3),
    "46 regions with their own records": (
        study("regions-ssp245", PERIODS[1], REGIONS, record=OWN),
        3,
    ),
}

if __name__ == "__main__":
    for name, (case, limit) in CASES.items():
        (variant,) = case.variants["case"]
        data = replace(case.data(variant), detailed=False)
        training = build_case(variant.analysis, data).training
        seconds, _ = timed(lambda runs=training: perfect_model_test(Trajectory().fit, runs))
        within(f"The test of `trajectory`, {training.n_models} models, {name}: CPU", seconds, limit)
