"""Refusing numbers for rain whose units are in doubt.

Models store rain in kg m-2 s-1 and diagnostics give it in mm/day, so a number in a study could be
meant in either. Its diagnostic's `units` settle that.
"""

from collections.abc import Iterator, Mapping

from climweigh.constraint.combined import Combined
from climweigh.constraint.settings import Constraint, ObservedValue
from climweigh.core.analysis import Analysis, Use
from climweigh.core.errors import ClimweighError
from climweigh.core.units import RAIN, RAIN_FLUX
from climweigh.diagnostics.plans import Read

#: No mean of rain reaches this in kg m-2 s-1 (it is 173 mm/day), so larger numbers are in mm/day.
WETTEST = 0.002
#: The settings of methods that are in the units of the target, and those that go by predictor.
OF_THE_TARGET, BY_PREDICTOR = ("prior", "mean", "sd"), ("coefficients", "inadequacy")


def require_units_of_rain(analysis: Analysis, reads: Mapping[Use, Read]) -> None:
    """Refuse if a number that is stated for rain without `units` could be in kg m-2 s-1."""
    rain = {
        name: read.diagnostic
        for (_, name), read in reads.items()
        if read.diagnostic.is_rain and not read.diagnostic.units
    }
    bounded = [(name, "`bounds`") for name, one in rain.items() if any(one.limits)]
    doubts = [pair for pair in (*bounded, *_doubtful(analysis)) if pair[0] in rain] if rain else []
    if doubts:
        name, what = doubts[0]
        raise ClimweighError(
            f"'{name}' is rain, which is shown in {RAIN}, but its {what} could be meant in "
            f"{RAIN_FLUX}. Say which: give the diagnostic `units: {RAIN_FLUX}` or `units: {RAIN}`."
        )


def _doubtful(analysis: Analysis) -> Iterator[tuple[str, str]]:
    """Each diagnostic for which numbers are stated whose size does not tell their units."""
    if not isinstance(analysis, Constraint | Combined):
        return
    if any(_could_be_flux(threshold) for threshold in analysis.thresholds):
        yield analysis.target, "`thresholds`"
    for entry in analysis.published:
        if _could_be_flux(*entry.values.values()):
            yield entry.quantity or analysis.target, "`published` values"
    if isinstance(analysis, Combined):
        for name, one in analysis.constraints.items():
            alone = analysis.alone(name)
            yield from _doubtful(alone.model_copy(update={"thresholds": analysis.thresholds}))
            yield from _priors(one.model_dump() | {"prior": analysis.prior}, alone.target)
        return
    for name, observed in analysis.observed.items():
        if _could_be_flux(*_numbers(observed)):
            yield name, "`observed` numbers"
    for method in analysis.chosen().values():
        yield from _priors(method.model_dump(exclude_defaults=True), analysis.target)
    if analysis.hindcast:
        yield from _doubtful(analysis.as_hindcast(analysis.hindcast))


def _priors(settings: Mapping[str, object], target: str) -> Iterator[tuple[str, str]]:
    """Each diagnostic that has a prior. A prior may be vague, so its size cannot tell its units."""
    for key in (*OF_THE_TARGET, "coefficients"):
        if settings.get(key):
            yield target, f"`{key}`"
    for key in BY_PREDICTOR:
        if isinstance(given := settings.get(key), Mapping):
            yield from ((name, f"`{key}`") for name in given)


def _numbers(observed: ObservedValue) -> list[float]:
    given = (observed.value, observed.sd, observed.half_width, observed.variability)
    return [number for number in given if isinstance(number, float)]


def _could_be_flux(*numbers: float) -> bool:
    return 0 < max(map(abs, numbers), default=0) < WETTEST
