"""All that is said of one analysis, for the report, the terminal and the notebook alike."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property

from climweigh.constraint.outcome import ConstraintOutcome, Validation
from climweigh.core.analysis import AnalysisResult
from climweigh.core.names import run_label
from climweigh.core.outcome import Estimate, Finding, RunStatus, SteppedAside
from climweigh.core.types import Row
from climweigh.figures.words import counted
from climweigh.report import tables
from climweigh.report.checklist import Point, UnderVariant, checklist, weighted_estimates
from climweigh.report.constraint import SHARED_ERRORS
from climweigh.report.crossings import crossing_sections, on_crossing
from climweigh.report.labels import in_sentence
from climweigh.report.verdicts import crpss_range, trust, verdict
from climweigh.report.wording import Note, Section, narrate, note, score, span, stated
from climweigh.validation.findings import RecordsRead


class Chapter:
    """The words and tables of one analysis.

    `name` gives what the notes call a method. By default that is its key, which the terminal and
    the notebook show since it is what one types there. Likewise they quote the keys of diagnostics
    and observations, unless `labels` are given for them.
    """

    def __init__(
        self,
        result: AnalysisResult,
        name: Callable[[str], str] = str,
        labels: Mapping[str, str] | None = None,
    ) -> None:
        self.labels = labels or {}
        self.result, self.main, self.name = result, result.main, name
        self.title = result.settings.title or result.name
        self.validation: Validation | None = None
        if isinstance(self.main, ConstraintOutcome):
            self.validation = self.main.validation
        else:
            from climweigh.report import sensitivity, spread  # noqa: F401  (they register wording)
        self.estimates = [UnderVariant(result.variants[0], one) for one in self.main.estimates]
        leading = [one for one in self.estimates if one.estimate.headline]
        self.answers = leading or self.estimates[:1]  #: the estimates that lead
        told = [*crossing_sections(result), *narrate(self.main, result)]
        self.sections = [part for part in told if isinstance(part, Section)]
        worded = ((note(self._named(one)), one.method) for one in self.main.findings)
        self._notes = [replace(words, method=method) for words, method in worded if words]
        self._notes += [part for part in told if isinstance(part, Note)]
        if labels is not None:
            self._notes = [replace(one, text=in_sentence(one.text, labels)) for one in self._notes]

    def _named(self, finding: Finding) -> Finding:
        if isinstance(finding, RecordsRead):
            finding = replace(
                finding,
                products=[self.labels.get(one, one) for one in finding.products],
                regional_products=[self.labels.get(one, one) for one in finding.regional_products],
            )
        return replace(finding, method=self.name(finding.method))

    @property
    def caveat(self) -> str:
        """The caveat on the answer's inputs, if they are synthetic, fitted or unchecked."""
        return (self.answers or self.result.variants)[0].caveat

    @property
    def further(self) -> list[Estimate]:
        """The headline method's estimates of a constraint's further targets that are one number."""
        if not isinstance(self.main, ConstraintOutcome):
            return []
        first = self.answers[0].estimate
        own = self.main.predictions[first.method]
        return [one for one in own.estimates[1:] if one.quantity not in own.fields]

    @cached_property
    def notes(self) -> list[Note]:
        """The headline's skill and coverage, and the notes that bear on the headline."""
        tests = [
            said
            for one in self._methods
            if self.validation
            for said in trust(self.validation, one, self.name(one))
        ]
        return self.chances + tests + self.remarks_on_headline

    @property
    def _methods(self) -> list[str]:
        return list(dict.fromkeys(one.estimate.method for one in self.answers))

    @property
    def chances(self) -> list[Note]:
        """The probabilities of crossing, if the answer is a crossing."""
        estimates = [one.estimate for one in self.answers]
        return [n for e in estimates for n in on_crossing(self.result, e, self.name(e.method))]

    @property
    def remarks_on_headline(self) -> list[Note]:
        """The `notes` that are about the inputs and the fit, and not about a test of skill."""
        return [one for one in self._notes if one.method in ("", *self._methods)]

    @property
    def other_notes(self) -> list[Note]:
        """The notes on the other methods."""
        return [one for one in self._notes if one not in self.notes]

    @property
    def untested(self) -> dict[str, str]:
        """Why each untested method was not tested, unless that is why it gives no estimate."""
        said = [
            (one.method, one.reason) for one in self.main.findings if isinstance(one, SteppedAside)
        ]
        reasons = self.validation.untested if self.validation else {}
        return dict(pair for pair in reasons.items() if pair not in said)

    @cached_property
    def checklist(self) -> list[Point]:
        """The checklist for weights, if the analysis has weights and variants."""
        return checklist(self.result) if self.validation else []

    @property
    def variants(self) -> list[UnderVariant]:
        """The headline under each setting, leaving out what the checklist shows already."""
        every = [UnderVariant(v, one) for v in self.result.variants for one in v.outcome.headlines]
        if self.checklist:
            if [one.estimate for one in every] == [
                one.estimate for one in weighted_estimates(self.result)
            ]:
                return []
            outcomes = [(one.estimate.percentiles, one.skill and one.skill.crps) for one in every]
            pairs = zip(every, outcomes, strict=True)
            every = [every[0], *(one for one, outcome in pairs if outcome != outcomes[0])]
        return every if any(one.variant.label for one in every) else []

    @cached_property
    def published(self) -> list[Row]:
        """The analysis's rows of `published.csv`."""
        return tables.rows("published", self.result)

    @property
    def run_counts(self) -> Counter[str]:
        """How many runs were used, repaired and excluded under the main setting."""
        return Counter(run.status for run in self.result.variants[0].runs)

    @property
    def remarks(self) -> dict[tuple[str, str, str], list[str]]:
        """The runs that have a reason, grouped by data set, status and reason."""
        groups: dict[tuple[str, str, str], list[str]] = {}
        for run in self.result.variants[0].runs:
            if run.reason:
                key = run.dataset, run.status, _reason(run)
                groups.setdefault(key, []).append(run_label(run.model, run.member))
        return dict(sorted(groups.items()))

    def heading(self) -> str:
        """What is estimated, in what units, and from how many models."""
        if not self.answers:
            return self.title
        first = self.answers[0].estimate
        units = f" ({first.shown_units})" if first.shown_units else ""
        models = f" from {counted(first.n_models, 'model')}" if first.n_models else ""
        return f"{first.quantity}{units}{models}"

    def summary(self) -> list[list[str]]:
        """A header, then each method's estimate of the main quantity and its skill."""
        if not self.answers:
            return [[]]
        tested = ["CRPSS", "its 5–95%", "in 5–95%", ""] if self.validation else []
        lines = [["method", "median", "17–83%", "5–95%", *tested]]
        for one in self.estimates:
            if one.estimate.quantity != self.answers[0].estimate.quantity:
                continue
            own = one.estimate
            values = stated(own, own.p50), span(own, "p17", "p83"), span(own)
            scores = ["", "", "", "not tested"] if tested else []
            if skill := one.skill:
                held = f"{skill.coverage90:.0%}"
                scores = [score(skill.crpss), crpss_range(skill), held, verdict(skill)]
            lines.append([own.method, *values, *scores])
        return lines

    def summary_text(self) -> str:
        """The `heading` and the `summary` in aligned columns."""
        lines = self.summary()
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        table = ("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
        return "\n".join([self.heading(), *table])

    def every_note(self) -> list[str]:
        """All that someone who sees only the `summary` should be told, a sentence to a line."""
        lines = [one.text for one in (*self.notes, *self.other_notes)]
        if not isinstance(self.main, ConstraintOutcome):
            return lines
        lines += [
            f"r({one.predictor}) across families = {test.r:.2f} (p = {test.p:.2g})."
            for one in self.main.inputs.relationships
            if (test := one.across_families)
        ]
        estimated = {one.method for one in self.main.estimates if not one.headline}
        untested = self.main.validation.untested.items()
        lines += [
            f"{name} could not be tested: {why}." for name, why in untested if name in estimated
        ]
        for run in self.result.variants[0].runs:
            if run.status != "used":
                lines.append(f"{run_label(run.model, run.member)} is {run.status}: {_reason(run)}.")
        return [*lines, SHARED_ERRORS]


def _reason(run: RunStatus) -> str:
    """A run's reason, without the prefix `repaired:` if its status says that already."""
    return run.reason.replace("repaired: ", "") if run.status == "repaired" else run.reason
