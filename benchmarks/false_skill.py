"""How often each method is called skilful, on pure noise and on a real relationship.

    python benchmarks/false_skill.py [TRIALS [FAMILIES ...]]

The ensembles are synthetic, so this checks the verdict and says nothing of any real skill.
"""

import sys
from collections import Counter
from contextlib import suppress

import numpy as np

from climweigh.core.errors import Unsuitable
from climweigh.methods.registry import METHODS
from climweigh.validation.perfect_model import perfect_model_test
from climweigh.validation.scores import Skill
from climweigh.validation.training import Quantity, Training

UNEQUAL = [7, 4, 3, 2, 1, 1, 2, 1, 3, 1]
#: Family sizes, the share of variance that relatives have in common, predictors, and members.
DESIGNS = {
    "one model each": ([1], 0.0, 1, 1),
    "three relatives each": ([3], 0.7, 1, 1),
    "unequal, unrelated": (UNEQUAL, 0.0, 1, 1),
    "unequal, near copies": (UNEQUAL, 0.95, 1, 1),
    "unequal, 3 predictors, members": (UNEQUAL, 0.7, 3, 2),
}
REAL = (UNEQUAL, 0.7, 1, 1)


def ensemble(rng, families, sizes, shared, predictors, members, r=0.0):
    """The first predictor has the correlation `r` with the target, and the others none."""
    family = np.repeat(np.arange(families), np.resize(sizes, families))
    z = shared**0.5 * rng.normal(size=(families, predictors + 1))[family]
    z += (1 - shared) ** 0.5 * rng.normal(size=z.shape)
    z[:, 0] = r * z[:, 1] + (1 - r**2) ** 0.5 * z[:, 0]
    model = np.repeat(np.arange(len(family)), members)
    y, *x = (z[model] + 0.3 * (members > 1) * rng.normal(size=z[model].shape)).T
    labels = {"run": np.arange(len(model)), "model": model, "family": family[model]}
    diagnostics = {f"x{i}": Quantity.of(one) for i, one in enumerate(x)}
    return Training(labels, diagnostics, tuple(diagnostics), Quantity.of(y))


def rates(trials, families, design, r=0.0):
    """By method, the share of the trials that it could serve in which it is called skilful."""
    served, skilful = Counter(), Counter()
    for trial in range(trials):
        rng = np.random.default_rng([trial, families, int(100 * design[1]), len(design[0])])
        training = ensemble(rng, families, *design, r)
        baseline = perfect_model_test(METHODS["equal"]().fit, training)
        for name, method in list(METHODS.items())[1:]:
            with suppress(Unsuitable):
                found = perfect_model_test(method().fit_if_suitable, training)
                served[name] += 1
                skilful[name] += Skill.of(name, found, baseline, training).is_shown
    return {name: skilful[name] / count for name, count in served.items()}


def main(trials=300, *counts):
    names = list(METHODS)[1:]
    print("| Families | Ensemble |", " | ".join(names), "|\n|---|---|" + "---|" * len(names))
    for families in counts or (5, 8, 12):
        rows = {f"Noise: {name}": (trials, families, one) for name, one in DESIGNS.items()}
        rows |= {f"r = {r}": (trials // 3, families, REAL, r) for r in (0.7, 0.9)}
        for name, arguments in rows.items():
            found = rates(*arguments)
            cells = (f"{found[one]:.1%}" if one in found else "" for one in names)
            print(f"| {families} | {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
