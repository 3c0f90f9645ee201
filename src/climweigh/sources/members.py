"""Which of a source's runs a study has chosen."""

from collections.abc import Iterable
from itertools import groupby

from climweigh.core.errors import ClimweighError, suggest
from climweigh.core.names import MemberOrder, member_order, model_key
from climweigh.sources.settings import Source

RunName = tuple[str, str]  #: model and member


def run_order(run: RunName) -> tuple[str, MemberOrder]:
    """Sorts runs by model, and a model's members with the first in front."""
    return model_key(run[0]), member_order(run[1])


def require_named(source: Source, models: Iterable[str]) -> None:
    """Refuse a source that names a model of which there is no run."""
    found = {model_key(model): model for model in models}
    for model in [*(source.models or ()), *source.exclude, *_by_model(source)]:
        if model_key(model) not in found:
            raise ClimweighError(
                f"The study names the model '{model}', but there is no run of it. "
                + suggest(model, found.values())
            )


def _by_model(source: Source) -> dict[str, list[str]]:
    return source.members if isinstance(source.members, dict) else {}


def not_chosen(runs: Iterable[RunName], source: Source) -> dict[RunName, str]:
    """The runs that the source's settings leave out, each with the reason."""
    wanted = {model_key(model) for model in source.models or ()}
    unwanted = {model_key(model) for model in source.exclude}
    by_model = {model_key(model): own for model, own in _by_model(source).items()}
    reasons = {}
    for key, group in groupby(sorted(runs, key=run_order), lambda run: model_key(run[0])):
        members = list(group)
        first = member_order(members[0][1])
        listed = by_model.get(key, source.members)
        for run in members:
            if key in unwanted:
                reasons[run] = "the study excludes the model"
            elif source.models is not None and key not in wanted:
                reasons[run] = "not among the study's models"
            elif isinstance(listed, list):
                if run[1] not in listed:
                    reasons[run] = "not among the study's members"
            elif source.members == "first" and run != members[0]:
                reasons[run] = "not the first member"
            elif source.physics == "first" and member_order(run[1]).physics != first.physics:
                reasons[run] = f"other physics than p{first.physics} (`physics: pool` keeps it)"
    return reasons
