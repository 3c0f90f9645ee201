"""The estimates of sensitivity in words: priors, lines of evidence, and simulators on a grid."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from climweigh.constraint import combined
from climweigh.core.analysis import AnalysisResult
from climweigh.core.outcome import PERCENTILES, Finding
from climweigh.core.units import SUPERSCRIPTS, typeset
from climweigh.figures.names import method_name
from climweigh.figures.words import listed
from climweigh.inference import limits
from climweigh.inference.bayes_factors import verdict
from climweigh.report.wording import Note, Section, narrate, note
from climweigh.sensitivity import (
    bayesian,
    budget,
    calibration,
    confirmation,
    parameters,
    priors_compared,
    psi,
    simulators,
    synthesis,
    variability,
    whole_series,
)

FEW_WITHIN = 0.75  # a simple model whose range of psi holds fewer runs does not describe them
POOR_EMULATOR = 0.3  # the left-out error, in units of the noise
POOR_FIT = 0.05  # a p-value
POOR_RECOVERY = 0.05  # of a density's peak
POOR_REACH = 0.9  # of the observables' probability

# Priors


@note.register
def _(finding: bayesian.PriorHolds) -> Note:
    return Note(
        f"The prior already holds {', '.join(map(str, finding.data))}. None of the evidence is "
        "known to use those data."
    )


@note.register
def _(finding: limits.LimitSetsBounds) -> Note:
    limit = finding.limit
    levels = listed(f"{PERCENTILES[key]:.0%}" for key in limit.moved)
    points = f"the {levels} point{'s' * (len(limit.moved) > 1)}"
    points = "the median and both ranges" if len(limit.moved) == len(PERCENTILES) else points
    return Note(
        f"{_opening(finding)} {limit.cause} ends at {finding.quantity} = {limit.value:g}. That "
        f"limit, and not only the evidence, sets {points} of that estimate.",
        "warning",
    )


@note.register
def _(finding: limits.HarmlessCut) -> Note:
    ends = " and ".join(f"{value:g}" for value in finding.values)
    return Note(
        f"{_opening(finding)} prior ends at {finding.quantity} = {ends}. No reported bound depends "
        "on that."
    )


def _opening(finding: Finding) -> str:
    return f"{finding.method}: the" if finding.method else "The"


# Lines of evidence


@note.register
def _(finding: combined.AssumedIndependent) -> Note:
    return Note(
        "The constraints are taken to be independent: given the target, the real world's departure "
        "from one relationship says nothing of its departure from another. An error that the "
        "models share in both would make the combined range too narrow. No perfect-model test "
        "covers this."
    )


@note.register
def _(finding: variability.UnstableSteps) -> Note:
    return Note(
        f"{finding.method}: the Euler step is unstable at {finding.count:,} of {finding.total:,} "
        f"grid points, none above S = {finding.highest:.2g} K. They have zero likelihood."
    )


@note.register
def _(finding: psi.RunsWithinRange) -> Note:
    text = (
        f"{finding.model}: its 5–95% range of Ψ holds {finding.share:.0%} of the runs of "
        f"{finding.n_models} climate models, each model counting once."
    )
    if finding.share >= FEW_WITHIN:
        return Note(text)
    doubt = "It does not describe them, so its posterior says little about the real world."
    return Note(f"{text} {doubt}", "warning")


@note.register
def _(finding: whole_series.SamplingError) -> Note:
    which = f" from the line '{finding.method}' alone" if finding.method else ""
    return Note(
        f"In effect {finding.effective:.0f} of {finding.draws:,} draws of the parameters carry the "
        f"posterior{which}. That leaves a sampling error of {finding.of_median:.2f} K in its "
        f"median and {finding.of_p95:.2f} K in its 95% point."
    )


@note.register
def _(finding: budget.RunawayDraws) -> Note:
    fate = "are left out" if finding.dropped else "count as infinite"
    return Note(f"{finding.share:.2%} of the ratio's draws have no stable balance, and {fate}.")


@narrate.register
def _(outcome: budget.BudgetOutcome, result: AnalysisResult) -> Iterator[Note | Section]:
    table = [
        {
            "Input": one.name,
            "Units": typeset(one.units),
            "5%": one.p05,
            "Median": one.p50,
            "95%": one.p95,
        }
        for one in outcome.inputs
    ]
    yield Section("The budget", table=table)


@note.register
def _(finding: synthesis.LineInConflict) -> Note:
    return Note(
        f"The line '{finding.line}' conflicts with the other lines or the prior: under the "
        f"posterior its likelihood is {finding.share:.1g} of its peak, so the range is too narrow. "
        "Check the values, their signs and their units.",
        "warning",
    )


@note.register
def _(finding: synthesis.UnusedLine) -> Note:
    text = f"The line '{finding.line}' is not part of this result. To combine it, add it to `use`."
    return Note(text, "warning")


@note.register
def _(finding: synthesis.EnvelopeOfTests) -> Note:
    ends = finding.envelope
    return Note(
        f"The envelope, {ends.p17:.1f} to {ends.p83:.1f} K ({ends.p05:.1f} to {ends.p95:.1f} K), "
        "is no probability distribution. It joins the lowest lower and the highest upper "
        f"percentiles of: {'; '.join(finding.spanned)}."
    )


@narrate.register
def _(outcome: synthesis.SynthesisOutcome, result: AnalysisResult) -> Iterator[Note | Section]:
    if thresholds := cast(synthesis.Synthesis, result.settings).thresholds:
        table = [
            {"Calculation": one.method}
            | {tail.quantity: f"{tail.value:.2%}" for tail in one.tails(thresholds)}
            for one in outcome.estimates
            if one.quantity == "S" and one.distribution
        ]
        yield Section("Tail probabilities", table=table)


# Simulators on a grid


@note.register
def _(finding: parameters.CoarseGrid) -> Note:
    return Note(str(finding), "warning")


@note.register
def _(finding: simulators.EmulatorError) -> Note:
    model = f"{finding.model}: " if finding.model else ""
    layout = "gridded runs, each plane" if finding.gridded else "scattered runs, each"
    text = (
        f"{model}The emulator of {finding.runs:,} {layout} left out in turn, misses its worst "
        f"output by {finding.error:.2g} SD of the noise (RMS)."
    )
    if finding.error <= POOR_EMULATOR:
        return Note(text)
    advice = "That is enough to shift the result. Add runs, or average more members."
    return Note(f"{text} {advice}", "warning")


@note.register
def _(finding: simulators.GridOutsideRuns) -> Note:
    return Note(f"{finding.share:.1%} of the grid lies outside the runs, and has no probability.")


@note.register
def _(finding: calibration.ProbabilityAtEdge) -> Note:
    return Note(
        f"{finding.share:.0%} of the probability lies at the edge of the runs, which therefore "
        "sets some bounds. Add runs beyond it.",
        "warning",
    )


@note.register
def _(finding: calibration.GoodnessOfFit) -> Note:
    if finding.p is None:
        return Note("There are as many parameters as values, so the fit cannot be checked.")
    text = (
        f"The best fit leaves a squared residual of {finding.squares:.3g} on {finding.dof} degrees "
        f"of freedom (p = {finding.p:.{3 if finding.p > 0.99 else 2}g})"
    )
    if finding.p > 1 - POOR_FIT:
        return Note(
            f"{text}. That is improbably small: errors of the stated size would fit so closely in "
            f"{100 * (1 - finding.p):.2g}% of cases. It may be chance, or the errors may be "
            "overstated, or the inputs tuned to these observations. So do not take the close fit "
            "as support for the simulator, and compare other periods.",
            "warning",
        )
    if finding.p >= POOR_FIT:
        return Note(f"{text}, which the errors can explain.")
    cause = "the simulator or the errors are wrong, and the ranges are too narrow"
    return Note(f"{text}: {cause}. Try fewer EOFs, or larger errors.", "warning")


@narrate.register
def _(outcome: calibration.CalibrationOutcome, result: AnalysisResult) -> Iterator[Note | Section]:
    table = [
        {
            "Observable": one.name,
            "Values": one.values,
            "EOFs kept": one.eofs,
            "Degrees of freedom of the covariance": one.dof,
            "Likelihood": one.law,
        }
        for one in outcome.compared
    ]
    yield Section("What was compared", table=table)


@note.register
def _(finding: priors_compared.LikelihoodRecovered) -> Note:
    return Note(
        f"The likelihood of {finding.observable} is recovered from its density, by a fit whose "
        f"largest error is {finding.error:.1%} of the peak. A uniform prior's upper bound is "
        "sensitive to such errors.",
        "warning" if finding.error > POOR_RECOVERY else "info",
    )


@note.register
def _(finding: priors_compared.ModelReach) -> Note:
    return Note(
        f"On this grid the model reaches {finding.share:.1%} of the observables' probability; the "
        "rest is left out.",
        "warning" if finding.share < POOR_REACH else "info",
    )


@note.register
def _(finding: priors_compared.NotOneToOne) -> Note:
    return Note(
        "Two pairs of S and k can give the same observables, so the transformation counts some "
        "probability twice. Narrow the ranges.",
        "warning",
    )


@note.register
def _(finding: priors_compared.UniformAgainstJeffreys) -> Note:
    low, high = finding.range
    return Note(
        f"A prior uniform in S from {low:g} to {high:g} K multiplies the median of Jeffreys' "
        f"posterior by {finding.of_median:.2f} and its 95% bound by {finding.of_p95:.2f}."
    )


@narrate.register
def _(outcome: priors_compared.PriorsOutcome, result: AnalysisResult) -> Iterator[Note | Section]:
    if not outcome.coverage:
        return
    table = {method: {"Method": method} for method in priors_compared.METHODS}
    for one in outcome.coverage:
        table[one.method][one.truth_name] = f"{100 * one.below:.1f} / {100 * one.above:.1f}"
    yield Section(
        "Coverage in simulation",
        f"The percentage of {outcome.coverage[0].draws:,} simulated sets of observations in which "
        "the true S lies below the 5% limit / above the 95% limit. The ideal is 5 / 5. This is a "
        "frequentist criterion, in a world where the model is true; it does not make a prior "
        "anyone's belief.",
        list(table.values()),
    )
    headline = outcome.headlines[0].method
    held = [1 - one.below - one.above for one in outcome.coverage if one.method == headline]
    yield Note(
        f"In simulation, the 5–95% range of {method_name(headline)} held the true S in "
        f"{min(held):.0%} to {max(held):.0%} of the draws."
    )


@note.register
def _(finding: confirmation.NoConsistentInstance) -> Note:
    return Note(
        f"With errors '{finding.errors}', no instance of {finding.model} is consistent with the "
        "data.",
        "warning",
    )


@narrate.register
def _(
    outcome: confirmation.ConfirmationOutcome, result: AnalysisResult
) -> Iterator[Note | Section]:
    first, *others = outcome.models
    for other in others:
        if factors := factors_against(outcome, other):
            yield range_of_factors(first, other, factors)
    if outcome.odds:
        yield Section(
            "Bayes factors",
            "The data that calibrate each model also weigh it, once. A factor depends on the error "
            "model and on the priors' ranges; P assumes that one of these models is true.",
            [{"Errors": label, **_odds_cells(first, one)} for label, one in outcome.odds.items()],
        )
    if outcome.catch_all:
        yield Section(
            "Against a catch-all",
            "Bounds on each model's Bayes factor against everything else, with errors "
            f"'{outcome.errors[0]}'. The catch-all is the probability that no listed model is "
            "true, given that this one is not. It may fit anywhere from perfectly to not at all.",
            [
                {
                    "Model": one.model,
                    "Catch-all": one.share,
                    "Least": one.low,
                    "Most": one.high,
                    "Verdict": verdict(one.low, one.high),
                }
                for one in outcome.catch_all
            ],
        )
    if split := outcome.split:
        yield Section(
            "What splitting the data costs",
            f"The first {split.first} of {split.count} values calibrate, and the rest confirm. "
            "Done coherently, the two factors multiply to that of all values, so nothing is "
            "gained. Plugging in the best instances is what loses information. Shares are of data "
            "sets simulated from the two models' priors in equal numbers.",
            [{"Quantity": one.quantity, "Value": one.value} for one in split.evidence],
        )


def _odds_cells(first: str, odds: confirmation.ModelOdds) -> dict[str, object]:
    cells = {confirmation.factor_name(first, other): one for other, one in odds.factors.items()}
    cells |= {f"P({model})": one for model, one in odds.probabilities.items()}
    return {name: "undefined" if value is None else value for name, value in cells.items()}


def factors_against(outcome: confirmation.ConfirmationOutcome, rival: str) -> dict[str, float]:
    """The first model's Bayes factor against a rival, by each error model that defines it."""
    found = {errors: one.factors.get(rival) for errors, one in outcome.odds.items()}
    return {errors: one for errors, one in found.items() if one is not None}


def range_of_factors(first: str, other: str, factors: dict[str, float]) -> Note:
    """The first model's Bayes factor against another, over the error models that key `factors`."""
    label, leading = next(iter(factors.items()))
    if leading < 1:  # name the model that is favoured first
        factors = {name: 1 / one if one else np.inf for name, one in factors.items()}
        first, other = other, first
    low, high = min(factors.values()), max(factors.values())
    own, least, most = map(factor_in_words, (factors[label], low, high))
    span = least if least == most else f"from {least} to {most}"
    text = (
        f"The Bayes factor of '{first}' against '{other}' is {own} with the error model '{label}', "
        f"and {span} over {len(factors)} error models."
    )
    if low < 1 - 1e-9 and high > 1 + 1e-9:
        return Note(f"{text} They disagree on which model is confirmed.", "warning")
    if high > 10 * low:
        return Note(f"{text} The error model decides its strength.", "warning")
    return Note(text)


def factor_in_words(factor: float) -> str:
    """A Bayes factor for reading."""
    if np.isinf(factor):
        return "infinity"
    if factor >= 1e6 or 0 < factor < 1e-4:
        return f"about 10{str(round(np.log10(factor))).translate(SUPERSCRIPTS)}"
    return f"{float(f'{factor:.2g}'):,.0f}" if factor > 9.9 or not factor else f"{factor:#.2g}"
