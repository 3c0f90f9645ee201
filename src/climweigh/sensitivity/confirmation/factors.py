"""Bayes factors, as rows and in words."""

import numpy as np

from climweigh.core.estimates import add_evidence
from climweigh.core.result import Result
from climweigh.inference.bayes_factors import against_catch_all, bayes_factor, log_mixture, verdict


def add_factors(
    result: Result, evidence: dict[str, dict[str, float]], weights: dict[str, float]
) -> None:
    """The first model against each other one. `evidence` is in logs, by errors and then model."""
    first, *others = weights
    if not others:
        return
    table = {label: dict[str, object](Errors=label) for label in evidence}
    for other in others:
        name, factors = f"B({first} / {other})", {}
        for label, logs in evidence.items():
            factor = bayes_factor(logs[first], logs[other])
            table[label][name] = "undefined" if factor is None else factor
            if factor is not None:
                factors[label] = factor
                add_evidence(result, factor, quantity=name, kind="Bayes factor", method=label)
        if factors:
            _summarise(result, first, other, factors)
    for label, logs in evidence.items():
        total = log_mixture(list(logs.values()), list(weights.values()))
        for model, weight in weights.items():
            name, odds = f"P({model})", bayes_factor(logs[model], total)
            table[label][name] = "undefined"
            if odds is not None:
                table[label][name] = share = odds * weight / sum(weights.values())
                add_evidence(result, share, quantity=name, kind="probability", method=label)
    result.section(
        "Bayes factors",
        "The data that calibrate each model also weigh it, once. A factor depends on the error "
        "model and on the priors' ranges; P assumes that one of these models is true.",
        list(table.values()),
    )


def add_catch_all(
    result: Result,
    logs: dict[str, float],
    weights: dict[str, float],
    log_ceiling: float,
    shares: list[float],
    errors: str,
) -> None:
    """Each model against everything else. A model without rivals has only the catch-all."""
    table = []
    for model in logs:
        rivals = [name for name in logs if name != model]
        pooled = -np.inf
        if rivals:
            pooled = log_mixture([logs[n] for n in rivals], [weights[n] for n in rivals])
        for share in shares if rivals else [1.0]:
            low, high = against_catch_all(logs[model], pooled, log_ceiling, share)
            name, word = f"B({model} / all else), catch-all {share:g}", verdict(low, high)
            for side, bound in ("lower", low), ("upper", high):
                add_evidence(result, bound, quantity=f"{name}, {side}", kind=word, method=errors)
            table.append(
                {"Model": model, "Catch-all": share, "Least": low, "Most": high, "Verdict": word}
            )
    result.section(
        "Against a catch-all",
        f"Bounds on each model's Bayes factor against everything else, with errors '{errors}'. The "
        "catch-all is the probability that no listed model is true, given that this one is not. "
        "It may fit anywhere from perfectly to not at all.",
        table,
    )


def _summarise(result: Result, first: str, other: str, factors: dict[str, float]) -> None:
    low, high = min(factors.values()), max(factors.values())
    label, leading = next(iter(factors.items()))
    text = (
        f"The Bayes factor of {first} against {other} is {_number(leading)} with errors '{label}', "
        f"and from {_number(low)} to {_number(high)} over {len(factors)} error models."
    )
    if low < 1 - 1e-9 and high > 1 + 1e-9:
        result.note(f"{text} They disagree on which model is confirmed.", level="warning")
    elif high > 10 * low:
        result.note(f"{text} The error model decides its strength.", level="warning")
    else:
        result.note(text)


def _number(factor: float) -> str:
    if np.isinf(factor):
        return "infinity"
    return f"{float(f'{factor:.3g}'):,.0f}" if 1e3 <= factor < 1e9 else f"{factor:.3g}"
