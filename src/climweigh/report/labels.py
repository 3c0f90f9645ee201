"""The labels that a report shows in place of a study's keys."""

import re
from collections import Counter
from collections.abc import Mapping

from climweigh.constraint.outcome import ConstraintOutcome
from climweigh.core.analysis import AnalysisResult
from climweigh.core.types import Row
from climweigh.figures.names import SYMBOLS, method_name, variant_name

#: Keys of `evidence.csv` that are climweigh's own.
TERMS = {
    "crpss": "CRPSS",
    "crpss_p05": "5% point of CRPSS",
    "crpss_p95": "95% point of CRPSS",
    "coverage66": "share in 17–83%",
    "coverage90": "share in 5–95%",
    "hindcast crpss_p05 in the perfect-model test": "5% point of hindcast CRPSS among models",
    "hindcast crpss_p95 in the perfect-model test": "95% point of hindcast CRPSS among models",
    "sigma_D": "σ_D",
    "sigma_S": "σ_S",
    "uptake": "heat uptake",
    "forcing_2x": "forcing from doubled CO₂",
    "pattern_effect": "pattern effect",
    "upper_capacity": "heat capacity of the upper layer",
}
COLUMN_NAMES = {"p50": "median", "sd": "SD"}
#: A key may be an ordinary word, such as `warming`, so it is known by what stands around it.
_BEFORE = r"^|\b[rpP]\(|\bslope on |\b(?:slope|intercept|sigma|leading pattern) of |[=+/] "
_AFTER = r"$|[),;]| [<>+/]"


def labels_of(result: AnalysisResult, study: Row) -> dict[str, str]:
    """By key, the labels of an analysis's diagnostics, and the names of its observed products."""
    labels = {key: one.get("label") for key, one in study.get("diagnostics", {}).items()}
    for outcome in (one.outcome for one in result.variants):
        if isinstance(outcome, ConstraintOutcome):
            own = {one.quantity: one.name for one in outcome.estimates if one.label}
            if (points := outcome.inputs.scatter) is not None:
                own |= zip(points.predictor.values.tolist(), points.label.values, strict=True)
            labels |= {key: str(label) for key, label in own.items() if not labels.get(key)}
    predictors = getattr(result.settings, "predictors", ())
    counts = Counter(labels.get(key) for key in predictors)
    labels |= {key: None for key in predictors if counts[labels.get(key)] > 1}  # or they look alike
    runs = result.variants[0].runs
    for key in study.get("observations", ()):
        if len(products := {run.model for run in runs if run.dataset == key}) == 1:
            labels[key] = labels.get(key) or products.pop()
    return {key: label for key, label in labels.items() if label}


def in_name(name: str, labels: Mapping[str, str]) -> str:
    """The name of a quantity or a setting, with labels for its keys.

    >>> in_name("P(ecs > 4.5)", {"ecs": "ECS"}), in_name("hidden trend", {"trend": "Trend of T"})
    ('P(ECS > 4.5)', 'hidden trend')
    """
    every = {**TERMS, **SYMBOLS, **labels}
    pattern = f"({_BEFORE})({'|'.join(map(re.escape, every))})(?={_AFTER})"
    return re.sub(pattern, lambda found: found[1] + every[found[2]], name)


def in_sentence(text: str, labels: Mapping[str, str]) -> str:
    """A sentence with labels for the keys that it quotes, or whose correlation it gives.

    >>> in_sentence("The models' 'x' isn't 'y': r(x) = 1.", {"x": "Ice"})
    "The models' “Ice” isn't “y”: r(Ice) = 1."
    """
    text = re.sub(r"\br\([^()]+\)|= [\w-]+", lambda found: in_name(found[0], labels), text)
    quoted = r"(?<![\w'])'([^'\s][^']*)'(?!\w)"
    return re.sub(quoted, lambda found: f"“{labels.get(found[1], found[1])}”", text)


def in_words(quantity: str, labels: Mapping[str, str]) -> str:
    """A quantity of a result table, whose parts are set apart by commas, for reading.

    >>> in_words("ols, ice, p95", {"ice": "Ice area"})
    'least squares, Ice area, 95% point'
    """
    parts = (labels.get(one) or in_name(_part(one), labels) for one in quantity.split(", "))
    return ", ".join(parts)


def _part(part: str) -> str:
    if part not in COLUMN_NAMES and re.fullmatch(r"p\d\d", part):
        return f"{int(part[1:])}% point"
    if best := re.fullmatch(r"(.*best variant) \((.*)\)", part):
        return f"{best[1]} ({variant_name(best[2])})"
    is_setting = re.search(r"\w=", part)
    return COLUMN_NAMES.get(part) or (variant_name(part) if is_setting else method_name(part))
