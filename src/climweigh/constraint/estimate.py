"""Fit every method to the whole ensemble, and predict from the real observation."""

from climweigh.constraint.case import Case, build_case, further_case
from climweigh.constraint.fields import Target, predict_other
from climweigh.constraint.hindcast import add_hindcast
from climweigh.constraint.projections import save_projections
from climweigh.constraint.settings import Constraint
from climweigh.constraint.significance import add_influence, add_significance
from climweigh.core.analysis import Data
from climweigh.core.errors import ClimweighError, Unsuitable, join_notes
from climweigh.core.estimates import add_estimate, add_evidence
from climweigh.core.result import Result
from climweigh.validation.interface import Fit, WeightedFit

FEW_MODELS = 3  # an effective ensemble size below this draws a warning


def estimate(settings: Constraint, data: Data) -> Result:
    """Estimates, weights and fitted values; for the main setting also series, maps and checks."""
    case = build_case(settings, data)
    result = case.record
    add_significance(result, case.training)
    fits = _fit_methods(settings, case, result)
    headline = settings.headline or _default_headline(settings, fits)
    if headline not in fits:
        reason = result.rows("unsuitable", method=headline)[0]["reason"]
        raise ClimweighError(f"The headline method {headline} cannot serve: {reason}.")
    main = Target(case, {name: (settings.chosen()[name], fit) for name, fit in fits.items()})
    targets = {settings.target: main}
    targets |= {name: _further(settings, data, main, name) for name in settings.targets()[1:]}
    for name, fit in fits.items():
        _add_estimates(result, settings, targets, name, name == headline)
        if isinstance(fit, WeightedFit):
            result.merge(_weights(case, name, fit), method=name)
    if data.main:
        save_projections(result, settings, data, targets, headline)
        if settings.chosen()[headline].needs_observation:
            add_influence(result, case, settings.chosen()[headline])
        if settings.hindcast:
            add_hindcast(result, settings.as_hindcast(settings.hindcast), data)
    return result


def _default_headline(settings: Constraint, fits: dict[str, Fit]) -> str:
    """The last method asked for. If that cannot serve, the plain regression is the safest."""
    return next(
        name for name in (list(settings.chosen())[-1], "ols", *reversed(fits)) if name in fits
    )


def _fit_methods(settings: Constraint, case: Case, result: Result) -> dict[str, Fit]:
    """The fits that can predict. The others are listed with the reason."""
    fits = {}
    for name, method in settings.chosen().items():
        try:
            fit = method.fit(case.training)
            result.merge(fit.describe(case.observation), method=name)
            result.cite(*method.cites)
            if method.needs_observation and case.observation is None:
                raise Unsuitable("nothing is observed, so it is only tested")
            if len(case.training.target.area) == 1:
                fit.predict(case.observation or {})  # which may find that it cannot
            fits[name] = fit
        except Unsuitable as reason:
            result.add("unsuitable", {"method": name, "reason": str(reason)})
    return fits


def _further(settings: Constraint, data: Data, main: Target, name: str) -> Target:
    """A target in `also`. If some runs lack it, the methods are fitted again to the others."""
    case, result = further_case(settings, data, main.case, name), main.case.record
    own = {(row["dataset"], row["model"], row["member"]): row for row in case.record.rows("runs")}
    for row in result.rows("runs"):
        other = own.get((row["dataset"], row["model"], row["member"]))
        if not other or row["status"] == "excluded":
            continue
        if other["status"] == "excluded":
            cause = other["reason"].split("; ")[0]
            row["reason"] = join_notes(row["reason"], f"not used for {name}: {cause}")
        else:
            row["reason"] = join_notes(row["reason"], other["reason"])
            row["status"] = "repaired" if other["status"] == "repaired" else row["status"]
    if case.training is main.case.training:
        return Target(case, main.fits)
    refitted = Result()
    fits = _fit_methods(settings, case, refitted)
    for row in refitted.rows("unsuitable"):
        if row["method"] in main.fits:
            result.note(f"{row['method']} gives no estimate of {name}: {row['reason']}.")
    return Target(case, {one: (main.fits[one][0], fits[one]) for one in main.fits if one in fits})


def _add_estimates(
    result: Result, settings: Constraint, targets: dict[str, Target], chosen: str, headline: bool
) -> None:
    """One method's row for each target. That of a series or a map is for its mean."""
    for name, target in targets.items():
        if chosen not in target.fits:
            continue
        case, (method, fit) = target.case, target.fits[chosen]
        quantity = case.quantity(name)
        main = name == settings.target
        if main and len(quantity.area) == 1:
            prediction = fit.predict(case.observation or {})
        else:
            prediction = predict_other(case, method, fit, quantity.mean(), main=main)
        add_estimate(
            result,
            prediction[0],
            method=method.name,
            quantity=name,
            units=case.runs[name].attrs["units"],
            headline=headline and main,
            thresholds=settings.thresholds if main else (),
            n_models=case.training.n_models,
            scenario=case.runs[name].attrs.get("scenario", ""),
            label=("mean of " if len(quantity.area) > 1 else "") + case.runs[name].attrs["label"],
        )


def _weights(case: Case, method: str, fit: WeightedFit) -> Result:
    result, weights = Result(), fit.weights(case.observation or {})
    runs = next(iter(case.runs.values()))
    labels = zip(runs.model.values, runs.member.values, runs.family.values, strict=True)
    totals = case.training.by_model(weights)
    for (model, member, family), weight, total in zip(labels, weights, totals, strict=True):
        run = {"model": model, "member": member, "family": family}
        result.add("weights", {**run, "weight": weight, "model_weight": total})
    size = 1 / (weights @ totals)
    add_evidence(result, size, quantity="effective ensemble size", kind="parameter")
    if size < FEW_MODELS - 1e-9:
        result.note(
            f"The {method} weights have an effective ensemble size {size:.1f}: the result rests "
            "on very few models.",
            level="warning",
        )
    return result
