"""An analysis's tables in the report. Each is a list of rows, whose keys are its headers."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from climweigh.core.errors import some
from climweigh.core.types import Row
from climweigh.core.units import typeset
from climweigh.figures.names import variant_name
from climweigh.report.chapter import Chapter
from climweigh.report.checklist import UnderVariant
from climweigh.report.labels import in_name, in_sentence, in_words
from climweigh.report.verdicts import crpss_range, verdict
from climweigh.report.wording import Section, number, score, span, stated

MOST_RUNS = 6  # named in one row


def sections(chapter: Chapter) -> Iterator[Section]:
    """Every method's estimates and skill, the variants, and what the kind of analysis adds."""
    if chapter.estimates:
        yield Section("Estimates", table=[_estimate(chapter, one) for one in chapter.estimates])
    if chapter.validation and (skills := list(chapter.validation.skill.values())):
        text = (
            f"Each {skills[0].leave_out} is withheld in turn and predicted from the rest. CRPSS is "
            "the share by which the error (CRPS) falls below that of equal weights."
        )
        table: list[Row] = [
            {
                "Method": chapter.name(one.method),
                "CRPSS": score(one.crpss),
                "its 5–95%": crpss_range(one),
                "Beyond the observed": ""
                if math.isnan(one.crpss_beyond)
                else score(one.crpss_beyond),
                "In 17–83%": f"{one.coverage66:.0%}",
                "In 5–95%": f"{one.coverage90:.0%}",
                "Width of 5–95%": number(one.width90),
                "Correlation": f"{one.correlation:z.2f}",
                "Verdict": verdict(one),
            }
            for one in sorted(skills, key=lambda one: one.crps)
        ]
        yield Section("Test on withheld models", text, table)
    if chapter.variants:
        text = "The main setting is that of the answer above. Each other row says what it changes."
        yield Section("Under other settings", text, variants(chapter, chapter.variants))
    for part in chapter.sections:
        text = in_sentence(part.text, chapter.labels)
        yield Section(part.title, text, [_for_reading(chapter, row) for row in part.table])


def variants(chapter: Chapter, rows: Iterable[UnderVariant], *, centre: bool = False) -> list[Row]:
    """An estimate under each setting: its median, or the `centre` that the checklist uses."""
    with_mean = centre and not chapter.answers[0].estimate.has_end
    return [
        {
            "Setting": _setting(chapter, one.variant.label) + _caveat(chapter, one),
            "Method": "" if centre else chapter.name(one.estimate.method),
            "Quantity": "" if centre else one.estimate.name,
            "Mean" if with_mean else "Median": stated(
                one.estimate, one.centre if centre else one.estimate.p50
            ),
            "5–95%": span(one.estimate),
            "Models": str(one.estimate.n_models or ""),
            "CRPSS": score(one.skill.crpss) if one.skill else "",
            "In 5–95%": f"{one.skill.coverage90:.0%}" if one.skill else "",
        }
        for one in rows
    ]


def evidence(chapter: Chapter) -> list[Row]:
    """The main setting's rows of `evidence.csv`."""

    def shown(quantity: str, kind: str, value: float) -> str:
        if "crpss" in quantity.lower():
            return score(value)
        if kind in ("influence", "hindcast", "what-if"):
            return stated(chapter.answers[0].estimate, value)
        return number(value)

    return [
        {
            "Quantity": in_words(one.quantity, chapter.labels),
            "Method": chapter.name(one.method),
            "Kind": one.kind,
            "Value": shown(one.quantity, one.kind, one.value),
        }
        for one in chapter.main.evidence
    ]


def runs(chapter: Chapter) -> list[Row]:
    """The runs that were repaired, excluded or remarked on."""
    return [
        {
            "Data set’s key": dataset,
            "Status": status,
            "Reason": reason,
            "Runs": some(names, MOST_RUNS),
        }
        for (dataset, status, reason), names in chapter.remarks.items()
    ]


def _estimate(chapter: Chapter, row: UnderVariant) -> Row:
    one = row.estimate
    kind = "" if one.kind == "distribution" else f" ({one.kind})"
    if one.headline:
        kind += " (headline)"
    elif any(chapter.main.recommended(headline) is one for headline in chapter.main.headlines):
        kind += " (recommended)"
    return {
        "Method": chapter.name(one.method) + kind,
        "Quantity": one.name + _caveat(chapter, row),
        "Units": typeset(one.shown_units),
        "Median": stated(one, one.p50),
        "17–83%": "" if math.isnan(one.p17) else span(one, "p17", "p83"),
        "5–95%": span(one),
        "Mean": stated(one, one.mean),
        "SD": stated(one, one.sd),
    }


def _caveat(chapter: Chapter, row: UnderVariant) -> str:
    """The row's caveat, if it is not that of the answer."""
    return "" if row.caveat == chapter.caveat else f" (inputs: {row.caveat or 'no caveat'})"


def _for_reading(chapter: Chapter, row: Row) -> Row:
    shown = {key: number(one) if isinstance(one, float) else str(one) for key, one in row.items()}
    label = partial(in_name, labels=chapter.labels)
    names: dict[str, Callable[[str], str]] = {
        "Method": chapter.name,
        "Predictor": label,
        "Input": label,
        "Units": typeset,
    }
    return shown | {header: name(shown[header]) for header, name in names.items() if header in row}


def _setting(chapter: Chapter, label: str) -> str:
    return in_name(variant_name(label), chapter.labels) if "=" in label else variant_name(label)
