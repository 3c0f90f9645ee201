"""The figures of a constraint in their order, and which of them carry its answer."""

from collections.abc import Iterator
from dataclasses import replace

from climweigh.constraint.outcome import ConstraintOutcome
from climweigh.core.analysis import AnalysisResult
from climweigh.figures import fields, scatter, series, skill, weights
from climweigh.figures.distributions import distributions
from climweigh.figures.style import Offer
from climweigh.figures.variants import variants


def draw(result: AnalysisResult[ConstraintOutcome]) -> Iterator[Offer]:
    """Every figure for which the result has the data. The main ones come first, the best leading.

    They are one picture of the target, its distribution, a map that `also` asks for, and the
    variants if those differ.
    """
    outcome = result.main
    headline, summaries = outcome.headlines[0], outcome.fields()
    # The mean of a map or a series that is only drawn beside the target is of no interest.
    beside = summaries.keys() - {headline.quantity}
    numbers = list(
        distributions(result, [e for e in outcome.estimates if e.quantity not in beside])
    )
    courses, maps = (
        list(series.draw(outcome, result.settings.published)),
        list(fields.draw(outcome)),
    )
    points, sizes = list(scatter.draw(result)), list(skill.by_size(outcome))
    alternatives = list(variants(result))
    if headline.quantity in summaries:
        is_by_year = "year" in summaries[headline.quantity].dims
        own = [one for one in _main(maps) if (one.name == "projection") == is_by_year]
        main = own[:2] or numbers[:1]
    else:
        has_course = headline.quantity in outcome.inputs.series
        picture = (courses if has_course else _main(points))[:1]
        answer = [] if outcome.is_unobserved else numbers[:1]
        main = [*answer, *picture] if headline.has_end else [*picture, *answer]
        main += [one for one in _main(maps) if one.name != "projection"]
    main += _main([*sizes, *alternatives])
    yield from (replace(one, is_main=True) for one in main)
    others = [*courses, *maps, *points, *numbers, *weights.draw(outcome), *sizes]
    others += [*skill.draw(outcome), *alternatives, *skill.tuning(outcome)]
    yield from (replace(one, is_main=False) for one in others if one not in main)


def _main(offers: list[Offer]) -> list[Offer]:
    return [one for one in offers if one.is_main]
