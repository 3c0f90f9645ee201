"""Training on one generation of models and testing on another."""

from itertools import permutations

import numpy as np

from climweigh.constraint.checks import FEWEST_MODELS
from climweigh.core.errors import Unsuitable
from climweigh.core.estimates import add_evidence
from climweigh.core.result import Result
from climweigh.core.types import Row
from climweigh.validation.interface import Method
from climweigh.validation.perfect_model import perfect_model_test
from climweigh.validation.scores import skill_row
from climweigh.validation.training import Training

SCORES = ("crpss", "crpss_p05", "crpss_p95", "coverage66", "coverage90")


def add_generations(result: Result, methods: dict[str, Method], training: Training) -> None:
    """Each method's skill from one generation to another, if the ensemble holds several."""
    labels = training.labels["generation"]
    parts = {str(name): training.subset(labels == name) for name in np.unique(labels) if name}
    parts = {name: part for name, part in parts.items() if part.n_models >= FEWEST_MODELS}
    table: list[Row] = []
    for source, tested in permutations(parts, 2):
        direction = f"trained on {source} and tested on {tested}"
        for name, scores in _transfer(methods, parts[source], parts[tested]).items():
            for key in SCORES:
                quantity = f"{key}, {direction}"
                add_evidence(result, scores[key], method=name, quantity=quantity, kind="skill")
            result.add("transfer", {"method": name, "direction": direction, **scores})
            table.append(
                {"Trained on": source, "Tested on": tested, "Method": name, **_shown(scores)}
            )
    if table:
        text = (
            "Each model is predicted from the other generation alone, and without its own "
            f"{training.protocol.unit} there. CRPSS is against equal votes of the same "
            "training models."
        )
        result.section("Does it hold in the other generation?", text, table)


def _transfer(methods: dict[str, Method], source: Training, tested: Training) -> dict[str, Row]:
    """The scores of the methods that one generation is enough for, the best first."""
    trials = {}
    for name, method in methods.items():
        try:
            trials[name] = perfect_model_test(method.fit, tested, source)
        except Unsuitable:
            continue
    scores = {name: skill_row(one, trials["equal"], tested) for name, one in trials.items()}
    return dict(sorted(scores.items(), key=lambda item: item[1]["crps"]))


def _shown(scores: Row) -> Row:
    return {
        "CRPSS": f"{scores['crpss']:+z.2f}",
        "its 5–95%": f"{scores['crpss_p05']:+z.2f} to {scores['crpss_p95']:+z.2f}",
        "In 5–95%": f"{scores['coverage90']:.0%}",
    }
