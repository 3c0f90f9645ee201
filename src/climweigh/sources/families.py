"""Which models are related.

The packaged list groups models by their shared atmosphere. It is model-labelled: written down by a
language model and not checked against the models' documentation.
"""

import csv
import re
from functools import cache
from pathlib import Path

import numpy as np

from climweigh.core.ensemble import Runs
from climweigh.core.errors import ClimweighError, suggest
from climweigh.core.names import model_key


@cache
def known_models() -> dict[str, dict[str, str]]:
    """The family, institution and generation of each listed model, by `model_key`."""
    with Path(__file__).with_name("families.csv").open(encoding="utf-8", newline="") as file:
        return {model_key(row["model"]): row for row in csv.DictReader(file)}


@cache
def listed_label(model: str, label: str) -> str:
    """A model's family, institution or generation according to the list, or else nothing.

    A name that extends a listed one is another model, but of the same family and institution.

    >>> listed_label("CanESM5-1", "family"), listed_label("CanESM50", "family")
    ('CanESM', '')
    """
    ends = [] if label == "generation" else [m.start() for m in re.finditer(r"[\W_]", model)]
    for end in reversed([*ends, len(model)]):
        if listed := known_models().get(model_key(model[:end])):
            return listed[label]
    return ""


def label_families(ensemble: Runs, overrides: dict[str, str]) -> Runs:
    """Fill in, from the list, the labels that a source left empty. `overrides` come first.

    A model without a family becomes one of its own, and is marked in the coordinate `unlisted`.
    """
    models = [str(model) for model in ensemble.model.values]
    keys: list[str] = [model_key(model) for model in models]
    chosen = {model_key(model): family for model, family in overrides.items()}
    for model in overrides:
        if model_key(model) not in {*keys, *known_models()}:
            raise ClimweighError(f"`families` names '{model}', no model. {suggest(model, models)}")
    labels = {
        label: [
            given or listed_label(model, label)
            for model, given in zip(models, ensemble[label].values, strict=True)
        ]
        for label in ("family", "institution", "generation")
    }
    families = [chosen.get(key, one) for key, one in zip(keys, labels["family"], strict=True)]
    ensemble = ensemble.assign_coords(unlisted=("run", [int(not family) for family in families]))
    labels["family"] = [family or model for family, model in zip(families, models, strict=True)]
    pairs = zip(labels["institution"], labels["family"], strict=True)
    labels["institution"] = [institution or family for institution, family in pairs]
    return ensemble.assign_coords({k: ("run", np.array(v, str)) for k, v in labels.items()})
