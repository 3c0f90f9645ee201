"""Is the relationship more than chance, and does it hang on one model?"""

import numpy as np

from climweigh.constraint.case import Case
from climweigh.core.errors import Unsuitable
from climweigh.core.estimates import add_evidence
from climweigh.core.result import Result
from climweigh.core.types import Array, Row
from climweigh.methods.patterns import Patterns
from climweigh.validation.interface import Method
from climweigh.validation.significance import FEWEST_UNITS, correlation, p_value
from climweigh.validation.training import Training

SIGNIFICANT = 0.05


def model_means(training: Training) -> tuple[list[str], Array, Array]:
    """The predictors' names, their values (model, predictor) and the target's mean (model,).

    A field is represented by the amplitude of the pattern in which the models differ most.
    """
    names, columns = [], []
    for name in training.predictors:
        quantity = training.diagnostics[name]
        names.append(name if len(quantity.area) == 1 else f"leading pattern of {name}")
        columns.append(Patterns(quantity, training).scores[:, 0])
    y = training.averaging @ training.target.mean().values[:, 0]
    return names, training.averaging @ np.transpose(columns), y


def group_means(training: Training, label: str, values: Array) -> Array:
    """The means of (model, ...) over each family or other group, in the order of their names."""
    belongs = training.averaging @ np.equal.outer(*_groups(training, label)) > 0.5
    return np.asarray((belongs / belongs.sum(axis=0)).T @ values)


def _groups(training: Training, label: str) -> tuple[Array, Array]:
    return training.labels[label], np.unique(training.labels[label])


def add_significance(result: Result, training: Training) -> None:
    """Each predictor's correlation across models, across families, and without its key model."""
    names, x, y = model_means(training)
    family_x, family_y = (group_means(training, "family", values) for values in (x, y))
    models, families = np.unique(training.labels["model"]), len(family_y)
    r = correlation(x, y)
    without = np.array(
        [correlation(np.delete(x, model, 0), np.delete(y, model)) for model in range(len(y))]
    )
    table: list[Row] = []
    for column, name in enumerate(names):
        row = {"Predictor": name}
        row |= _test(result, f"({name})", "models", r[column], len(y))
        if families >= FEWEST_UNITS:
            across = correlation(family_x[:, column], family_y)
            row |= _test(result, f"({name}) across families", "families", across, families)
        if len(y) > FEWEST_UNITS:
            key = np.abs(without[:, column] - r[column]).argmax()
            row |= {"Most influential model": models[key], "r without it": without[key, column]}
            quantity = f"r({name}) without {models[key]}"
            add_evidence(result, without[key, column], quantity=quantity, kind="correlation")
        table.append(row)
    text = (
        f"The {len(y)} models belong to {families} famil{'y' if families == 1 else 'ies'}. Related "
        "models are not independent evidence, so trust the p-value across family means. The most "
        "influential model is the one whose removal changes r the most."
    )
    result.section("Is the relationship more than chance?", text, table)
    if families >= FEWEST_UNITS and min(row["p, families"] for row in table) > SIGNIFICANT:
        result.note(
            f"With the {families} families as the independent units, no predictor's correlation "
            f"with the target is significant at {SIGNIFICANT:.0%}.",
            level="warning",
        )


def _test(result: Result, subject: str, units: str, r: Array, count: int) -> Row:
    p = float(p_value(r, count))
    add_evidence(result, float(r), quantity=f"r{subject}", kind="correlation")
    add_evidence(result, p, quantity=f"p{subject}", kind="p-value")
    return {f"r, {units}": float(r), f"p, {units}": p}


def add_influence(result: Result, case: Case, method: Method) -> None:
    """The model whose removal moves the headline's median (of the target's mean) the most."""
    training = case.training.of_mean_target()

    def median(runs: Training) -> float:
        return float(method.fit(runs).predict(case.observation or {}).quantile(0.5)[0])

    labels = training.labels["model"]
    try:
        whole = median(training)
        without = {name: median(training.subset(labels != name)) for name in np.unique(labels)}
    except Unsuitable:  # too few models to spare one, which the perfect-model test reports
        return
    key = max(without, key=lambda name: abs(without[name] - whole))
    quantity = f"median without {key}"
    add_evidence(result, without[key], method=method.name, quantity=quantity, kind="influence")
    result.section(
        "Does the answer hang on one model?",
        f"Each model was left out in turn and {method.name} fitted again. The median, {whole:.3g} "
        f"with all models, stays between {min(without.values()):.3g} and "
        f"{max(without.values()):.3g}. {key} moves it the most, to {without[key]:.3g}.",
    )
