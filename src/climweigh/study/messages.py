"""One plain message for a study that does not validate."""

import reprlib
from typing import Any

from pydantic import ValidationError

from climweigh.core.errors import suggest


def explain(error: ValidationError, content: Any) -> str:
    """The first problem: where in the study it is, the value, and what would do."""
    problems = [(_place(one["loc"], content), one) for one in error.errors()]
    place = problems[0][0]
    # A value that may take several forms fails each; the deepest failure is the telling one.
    related = [pair for pair in problems if pair[0][: len(place)] == place]
    place, problem = max(related, key=lambda pair: (pair[1]["type"] == "value_error", len(pair[0])))
    context = problem.get("ctx", {})
    match problem["type"]:
        case "value_error":
            text = str(context["error"])
        case "missing" if isinstance(problem["loc"][-1], str):
            text = f"the key '{problem['loc'][-1]}' is missing."
        case "union_tag_invalid":
            known = context["expected_tags"].replace("'", "").split(", ")
            key = context["discriminator"].strip("'")
            text = f"there is no {key} '{context['tag']}'. {suggest(context['tag'], known)}"
        case "union_tag_not_found":
            key = context["discriminator"].strip("'")
            text = f"the key '{key}' is missing.{_misspelt(problem['input'], [key])}"
        case "source":
            keys = problem["msg"].split("keys ")[1].split(", ")
            text = f"{problem['msg']}.{_misspelt(problem['input'], keys)}"
        case _:
            wants = dict.fromkeys(
                one["msg"].removeprefix("Input ") for at, one in related if at == place
            )
            text = f"{reprlib.repr(problem['input'])} will not do: {', or '.join(wants)}."
    return f"{'.'.join(map(str, place))}: {text}" if place else text


def _place(location: tuple[int | str, ...], content: Any) -> tuple[int | str, ...]:
    """The parts of pydantic's location that are keys of the study, not names of its types."""
    place = []
    for index, part in enumerate(location):
        is_tag = index == 2 and location[0] in ("ensembles", "observations")
        in_list = isinstance(content, list) and isinstance(part, int) and part < len(content)
        if not is_tag and (in_list or (isinstance(content, dict) and part in content)):
            place.append(part)
            content = content[part]
    return tuple(place)


def _misspelt(given: object, keys: list[str]) -> str:
    hints = ((key, suggest(str(key), keys)) for key in (given if isinstance(given, dict) else ()))
    return next((f" It has '{key}'. {hint}" for key, hint in hints if hint.endswith("?")), "")
