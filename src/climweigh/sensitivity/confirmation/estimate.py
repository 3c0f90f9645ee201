"""Calibration and evidence of each base model, under each error model."""

from dataclasses import dataclass

import numpy as np

from climweigh.core.analysis import Data
from climweigh.core.errors import ClimweighError, about
from climweigh.core.estimates import add_evidence
from climweigh.core.result import Result
from climweigh.inference.bayes_factors import log_mixture
from climweigh.inference.likelihood import Likelihood, combine_data, log_of
from climweigh.inference.limits import check_limits
from climweigh.inference.posterior import Posterior
from climweigh.sensitivity.confirmation.errors import Errors
from climweigh.sensitivity.confirmation.factors import add_catch_all, add_factors
from climweigh.sensitivity.confirmation.instances import Instances
from climweigh.sensitivity.confirmation.settings import Confirmation, Gaussian, Split, Tolerance
from climweigh.sensitivity.confirmation.splitting import Candidates, add_split, check_work
from climweigh.sensitivity.simulators.observed import observe
from climweigh.sensitivity.simulators.outputs import Outputs, simulate
from climweigh.sensitivity.simulators.parameters import varying
from climweigh.sensitivity.simulators.rows import add_emulator_check, add_marginal, check_step


@dataclass(frozen=True)
class Weighed:
    """A base model after the data."""

    instances: Instances
    outputs: Outputs
    likelihood: Likelihood
    posterior: Posterior | None  #: None if no instance is consistent
    log_evidence: float  #: relative to a perfect fit

    @classmethod
    def of(cls, instances: Instances, outputs: Outputs, likelihood: Likelihood) -> "Weighed":
        """One update gives both the calibration and the evidence."""
        posterior = instances.posterior(likelihood, outputs.inside)
        log_evidence = posterior.log_evidence() if posterior else -np.inf
        return cls(instances, outputs, likelihood, posterior, log_evidence)


def estimate(settings: Confirmation, data: Data) -> Result:
    """Weigh the base models."""
    result = Result()
    held = settings.held(data)
    settings.note_held(result)
    observed = observe(settings.observables, settings.control, data, result)
    models = {name: Instances(model, held) for name, model in settings.models.items()}
    weights = {name: model.weight for name, model in settings.models.items()}
    evidence: dict[str, dict[str, float]] = {}
    for label, chosen in settings.errors.items():
        with about(f"Errors '{label}'"):
            errors = Errors.of(chosen, [observed[name] for name in chosen.observables or observed])
            weighed = _weigh(models, errors, settings.relevance, data)
            leading = not evidence
            evidence[label] = {name: one.log_evidence for name, one in weighed.items()}
            _record(result, settings, label, errors, weighed, leading)
            if leading and settings.catch_all:
                ceiling = np.inf if errors.unscaled else 0.0
                add_catch_all(result, evidence[label], weights, ceiling, settings.catch_all, label)
            if leading and settings.split:
                _split(result, settings.split, errors, weighed, settings.relevance)
    answer = Result()  # the Bayes factors come first in the report
    add_factors(answer, evidence, weights)
    answer.merge(result)
    answer.cite("Steele and Werndl 2013, Climate models, calibration and confirmation")
    return answer


def _weigh(
    models: dict[str, Instances], errors: Errors, relevance: float, data: Data
) -> dict[str, Weighed]:
    used = combine_data(*(observed.data for observed in errors.observed))
    weighed = {}
    for name, model in models.items():
        with about(f"model '{name}'"):
            outputs = simulate(model.settings.simulator, model.grid, errors.wanted, data)
            likelihood = Likelihood(errors.log_likelihood(outputs.fields()), used)
            weighed[name] = Weighed.of(model, outputs, likelihood)
    if relevance == 1:
        return weighed
    # Otherwise the data may follow any instance of any model, whichever instance is true.
    weights = [model.settings.weight for model in models.values()]
    shared = log_mixture([one.log_evidence for one in weighed.values()], weights)
    follows, strays = log_of([relevance, 1 - relevance])
    for name, one in weighed.items():
        log = np.logaddexp(follows + one.likelihood.log, strays + shared)
        weighed[name] = Weighed.of(one.instances, one.outputs, Likelihood(log, used))
    return weighed


def _record(
    result: Result,
    settings: Confirmation,
    label: str,
    errors: Errors,
    weighed: dict[str, Weighed],
    leading: bool,
) -> None:
    """Each model's calibration and evidence. The first model that has any leads."""
    alive = [name for name, one in weighed.items() if one.posterior]
    discrete = isinstance(errors.settings, Tolerance)
    if leading and not alive:
        raise ClimweighError(
            "no instance of any model is consistent with the data. Check their units, widen the "
            "ranges or raise `within`."
        )
    for name, one in weighed.items():
        method = f"{name}, {label}"
        if not errors.unscaled:
            value = np.exp(one.log_evidence) if discrete else one.log_evidence + errors.log_perfect
            kind = "consistent prior mass" if discrete else "log evidence"
            add_evidence(result, value, quantity=f"Z({name})", kind=kind, method=label)
        if leading:
            add_emulator_check(result, one.outputs, name)
        if not one.posterior:
            text = f"With errors '{label}', no instance of {name} is consistent with the data."
            result.note(text, level="warning")
            continue
        parameters = one.instances.settings.parameters
        leaders = (settings.headline or varying(parameters)[:1]) * (leading and name == alive[0])
        for key in varying(parameters):
            parameter, marginal = parameters[key], one.instances.marginal(one.posterior, key)
            if parameter.range and not discrete:  # else Z would be that of the grid
                with about(f"model '{name}'"):
                    check_step(result, one.posterior, key)
            if parameter.range and key in leaders:
                ends, natural = parameter.range, parameter.bounds
                check_limits(
                    result, marginal, quantity=key, method=method, support=ends, natural=natural
                )
            lead = key in leaders
            add_marginal(
                result, marginal, key, parameter, method=method, headline=lead, check=False
            )
            result.rows("estimates")[-1].update(model=name, errors=label)


def _split(
    result: Result, split: Split, errors: Errors, weighed: dict[str, Weighed], relevance: float
) -> None:
    if len(weighed) < 2 or not isinstance(errors.settings, Gaussian) or errors.unscaled:
        raise ClimweighError("`split` needs two models, and first of the errors a Gaussian `sd`.")
    if relevance < 1:
        raise ClimweighError("`split` needs a `relevance` of 1. Set it to null.")
    values, candidates = np.concatenate(errors.targets), {}
    for name, one in list(weighed.items())[:2]:
        mass = one.instances.mass * one.outputs.inside
        check_work(split, mass.size, len(values))
        fields = [np.broadcast_to(field, mass.shape)[mass > 0] for field in one.outputs.fields()]
        candidates[name] = Candidates(mass[mass > 0] / mass.sum(), np.column_stack(fields))
    add_split(result, split, candidates, values)
