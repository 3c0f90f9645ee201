"""The answer of a study that compares methods over many tests."""

from collections.abc import Sequence

import numpy as np

from climweigh.constraint.outcome import alike_tests
from climweigh.core.analysis import AnalysisResult
from climweigh.core.errors import ClimweighError
from climweigh.figures.names import method_name
from climweigh.figures.words import capital, counted
from climweigh.methods.votes import Equal
from climweigh.report.answers import Answer
from climweigh.report.wording import Note, errors_beside

HEADING = "Which method best predicts withheld models?"


def best_method(results: Sequence[AnalysisResult], leading: AnalysisResult) -> Answer:
    """The method with the most skill, over the tests that are like the leading analysis's."""
    groups = alike_tests(results)
    ours = [
        group
        for group in groups
        if any(headline is one for headline, _ in group for one in leading.main.headlines)
    ]
    names = [name for name in ours[0][0][1] if name != Equal.name] if ours else []
    if len(names) < 2:
        raise ClimweighError(
            f"`lead.about` is `skill`, but the analysis '{leading.name}' does not test two methods "
            "on withheld models. Name one that does in `lead.analysis`, or remove `lead.about`."
        )
    tests = [skill for _, skill in ours[0]]
    gain = {name: float(np.mean([test[name].crpss for test in tests])) for name in names}
    best, second, *_ = sorted(names, key=lambda name: -gain[name])
    held = [test[best].coverage90 for test in tests]
    wins = sum(test[best].crpss > test[second].crpss for test in tests)
    shown = sum(test[best].is_shown for test in tests)
    count, name = counted(len(tests), "test"), method_name(best)
    sentence = (
        f"Over {count}, “{name}” predicts withheld models best: its errors are "
        f"{errors_beside(gain[best])} with equal weights. Next is “{method_name(second)}”, whose "
        f"errors are {errors_beside(gain[second])} with equal weights."
    )
    trust = [
        Note(
            f"Its 5–95% range held {np.mean(held):.0%} of withheld models, and {min(held):.0%} in "
            "the worst test."
        ),
        Note(
            f"It beat the next method in {wins} of {count}. Its gain over equal weights is more "
            f"than chance in {shown}."
        ),
        Note(
            "The tests share their models, and the best method was picked on these same tests, so "
            "its lead may be smaller in another case.",
            "warning",
        ),
    ]
    beyond = [test[best].crpss_beyond for test in tests]
    if np.isfinite(beyond).all() and np.mean(beyond) < gain[best]:
        text = "Part of its gain is change that is already observed. Allowing for that, errors are"
        size = errors_beside(float(np.mean(beyond)))
        trust.insert(1, Note(f"{text} {size} with equal weights."))
    if others := sum(map(len, groups)) - len(tests):
        text = f"This leaves out {counted(others, 'test')} with other units or methods"
        trust.append(Note(f"{text}, where another method may lead.", "warning"))
    brief = Note(f"Its range held {np.mean(held):.0%}; it was picked on the same tests", "warning")
    return Answer(capital(name), f"the best mean skill in {count}", sentence, trust, brief)
