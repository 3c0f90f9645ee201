from functools import cache

import pytest

import climweigh as cw
import climweigh.report.sensitivity
from climweigh.report.wording import note


@pytest.fixture(scope="session")
def outcome_of():
    """The outcome of one setting of an analysis. `study` is a name, a file or a study's content."""
    load = cache(cw.Study.load)

    def run(study, name, variant=""):
        loaded = cw.Study(study) if isinstance(study, dict) else load(study)
        if not variant:
            return loaded.run(name, variants=False).outcome
        (chosen,) = (one for one in loaded.variants[name] if one.label == variant)
        return chosen.analysis.estimate(loaded.data(chosen))

    return run


@pytest.fixture(scope="session")
def percentiles():
    """The 5, 17, 50, 83 and 95% points of one of an outcome's estimates."""
    return lambda outcome, method, quantity="S": outcome.estimate(method, quantity).percentiles


@pytest.fixture(scope="session")
def value():
    """One number of an outcome's evidence."""

    def of(outcome, quantity, method=None):
        named = (one for one in outcome.evidence if one.quantity == quantity)
        (found,) = (one for one in named if method in (None, one.method))
        return found.value

    return of


@pytest.fixture(scope="session")
def notes():
    """An outcome's findings in the report's words: all of them, or those of one level."""

    def of(outcome, level=None):
        return [one.text for one in map(note, outcome.findings) if level in (None, one.level)]

    return of
