"""Which models are related.

The packaged list has the families of Kuma et al. 2023, who traced the descent of the models'
atmospheric code. Later models have the `basis` model-labelled: a language model assigned them.
"""

import csv
import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from climweigh.core.ensemble import Runs, remark
from climweigh.core.errors import ClimweighError, suggest
from climweigh.core.names import model_key

CITATION = (
    "Model families: Kuma, Bender and Jönsson 2023, Climate model code genealogy and its relation "
    "to climate feedbacks and sensitivity, doi:10.1029/2022MS003588"
)
#: Lines of models that are better known than the family which they are part of.
LINES = {
    "CanAM": ("CanESM",),
    "CCM": ("BCC", "CESM", "FGOALS"),
    "ECMWF": ("CNRM", "EC-Earth", "MPI"),
    "HadAM": ("HadGEM",),
    "UCLA GCM": ("GISS", "MRI"),
}
#: Where a name may go on from a shorter one: at a joint, or between letters and digits.
JOINT = re.compile(r"[\W_]|(?<=\d)[^\W\d]|(?<=[^\W\d])\d")


@cache
def known_models() -> dict[str, dict[str, str]]:
    """The row of each listed model, by the `model_key` of its name and of its alias."""
    with Path(__file__).with_name("families.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return {model_key(name): row for row in rows for name in (row["model"], row["alias"]) if name}


def listed_name(model: str) -> str:
    """A model's name as the list spells it, or as it is given if it is not listed."""
    return listed_label(model, "model") or model


@cache
def extended_model(model: str) -> str:
    """The listed model whose name an unlisted one extends, or else nothing.

    >>> [extended_model(name) for name in ("CanESM5-2", "MIROC6b", "CanESM50", "CanESM5")]
    ['CanESM5', 'MIROC6', '', '']
    """
    if model_key(model) not in known_models():
        for joint in reversed(list(JOINT.finditer(model))):
            if listed := known_models().get(model_key(model[: joint.start()])):
                return listed["model"]
    return ""


@cache
def listed_label(model: str, label: str) -> str:
    """A model's family, institution, generation or basis according to the list, or else nothing.

    A name that extends a listed one is another model, but of the same family and institution.

    >>> listed_label("CanESM5-2", "family"), listed_label("CanESM5-2", "generation")
    ('CanAM', '')
    """
    relative = extended_model(model) if label in ("family", "institution") else ""
    return known_models().get(model_key(relative or model), {}).get(label, "")


@cache
def wider_family(name: str) -> str:
    """The listed family that a line of models, or one model, is part of, or else nothing.

    >>> [wider_family(name) for name in ("HadGEM", "CESM2", "CCM", "Mine")]
    ['HadAM', 'CCM', '', '']
    """
    lines = {model_key(line): family for family, own in LINES.items() for line in own}
    return lines.get(key := model_key(name)) or known_models().get(key, {}).get("family", "")


def label_families(ensemble: Runs, overrides: dict[str, str]) -> Runs:
    """Fill in, from the list, the labels that a source left empty. `overrides` come first.

    A model without a family becomes one of its own, and is marked in the coordinate `unlisted`.
    A run whose family is neither published nor given in so many words gets a note.
    """
    models = [str(model) for model in ensemble.model.values]
    keys: list[str] = [model_key(model) for model in models]
    chosen = {model_key(model): family for model, family in overrides.items()}
    for model in overrides:
        if model_key(model) not in {*keys, *known_models()}:
            raise ClimweighError(f"`families` names '{model}', no model. {suggest(model, models)}")
    given = [
        str(chosen.get(key, one)) for key, one in zip(keys, ensemble.family.values, strict=True)
    ]
    joins = not _is_own_grouping(models, given)
    found = [_family(model, one, joins=joins) for model, one in zip(models, given, strict=True)]
    ensemble = remark(ensemble, [note for _, note in found])
    ensemble = ensemble.assign_coords(unlisted=("run", [int(not family) for family, _ in found]))
    labels = {
        label: [
            own or listed_label(model, label)
            for model, own in zip(models, ensemble[label].values, strict=True)
        ]
        for label in ("institution", "generation")
    }
    labels["family"] = [family or model for (family, _), model in zip(found, models, strict=True)]
    pairs = zip(labels["institution"], labels["family"], strict=True)
    labels["institution"] = [institution or family for institution, family in pairs]
    return ensemble.assign_coords({k: ("run", np.array(v, str)) for k, v in labels.items()})


def _is_own_grouping(models: Sequence[str], given: Sequence[str]) -> bool:
    """Whether the user divides a listed family, as by giving CESM2 the family CESM."""
    return any(
        wider_family(family) and wider_family(family) == listed_label(model, "family")
        for model, family in zip(models, given, strict=True)
    )


def _family(model: str, given: str, *, joins: bool) -> tuple[str, str]:
    """A model's family, and the note on it. If it `joins`, a line stands for its whole family."""
    if given:
        wider = wider_family(given) if joins and given != model else ""
        return (wider, f"in the family {wider}, which {given} is part of") if wider else (given, "")
    family = listed_label(model, "family")
    if relative := extended_model(model):
        return family, f"taken for a relative of {relative}, by its name"
    if listed_label(model, "basis") == "model-labelled":
        return family, f"its family, {family}, is model-labelled"
    return family, ""


def relatives_by_name(models: Iterable[str], families: Iterable[str]) -> dict[str, str]:
    """The models that are in the family of a listed one whose name they extend, each with that."""
    return {
        model: extended_model(model)
        for model, family in zip(models, families, strict=True)
        if extended_model(model) and family == listed_label(model, "family")
    }


def divided_families(families: Iterable[str]) -> dict[str, str]:
    """The families that are part of another one among them, each with that.

    >>> divided_families(["CESM", "CCM", "HadGEM"])
    {'CESM': 'CCM'}
    """
    present = dict.fromkeys(families)
    return {one: wider_family(one) for one in present if wider_family(one) in present}


def family_credit(ensemble: Runs) -> str:
    """The citation of the list, if some run of a labelled ensemble has the family given there."""
    pairs = zip(ensemble.model.values, ensemble.family.values, strict=True)
    used = any(listed_label(str(model), "family") == family for model, family in pairs)
    return CITATION if used else ""
