"""How far a result can be trusted, in plain words."""

from climweigh.core.result import Result
from climweigh.core.types import Row

OVERCONFIDENT = 0.85  # a 5-95% range that holds fewer truths than this
FEWEST_GROUPS = 5  # with fewer, a method wins in every one by chance more than 5% of the time
SHARED_ERRORS = (
    "The perfect-model test compares models with each other, so an error that all models share is "
    "invisible to it."
)


def verdict(skill: Row) -> str:
    """A few words on one method's row of `skill.csv`."""
    words = (
        []
        if skill["method"] == "equal"
        else ["skilful" if _skilful(skill) else "no demonstrable skill"]
    )
    return ", ".join(words + ["overconfident"] * (skill["coverage90"] < OVERCONFIDENT))


def trust(results: Result, method: str) -> list[Row]:
    """Notes on one method: how it fared in each test, or why it could not be tested."""
    notes = Result()
    for row in results.rows("untested", method=method):
        notes.note(f"{method} could not be tested: {row['reason']}.", level="warning")
    for skill in results.rows("skill", method=method):
        spread = f"{skill['crpss_p05']:+z.2f} to {skill['crpss_p95']:+z.2f}"
        gain = f"{skill['crpss']:+z.2f} (5–95%: {spread})"
        test = f"with each {skill['leave_out']} withheld in turn, its CRPSS is {gain}"
        if _too_few(skill):
            test += f", from only {skill['groups']} independent tests"
        if method != "equal" and _skilful(skill):
            notes.note(f"{method} has skill: {test}.")
        elif method != "equal":
            notes.note(
                f"{method} has no demonstrable skill: {test}. Prefer the unweighted range.",
                level="warning",
            )
        held = f"The 5–95% range of {method} held {skill['coverage90']:.0%} of the withheld truths"
        if skill["coverage90"] < OVERCONFIDENT:
            notes.note(f"{held}, not 90%: it is overconfident.", level="warning")
        else:
            notes.note(f"{held}.")
    for row in results.rows("transfer", method=method):
        if method != "equal" and (words := verdict(row)) != "skilful":
            notes.note(
                f"{method}, {row['direction']}: {words} (CRPSS {row['crpss']:+z.2f}; "
                f"its 5–95% range held {row['coverage90']:.0%}).",
                level="warning",
            )
    for row in results.rows("hindcast", method=method):
        outcome = "held" if row["held"] else "missed"
        notes.note(
            f"In the hindcast, the 5–95% range of {method} {outcome} the observed value.",
            level="info" if row["held"] else "warning",
        )
    return notes.rows("notes")


def _skilful(skill: Row) -> bool:
    return bool(skill["crpss_p05"] > 0) and not _too_few(skill)


def _too_few(skill: Row) -> bool:
    return bool(skill.get("groups", FEWEST_GROUPS) < FEWEST_GROUPS)
