"""Which of an archive's files serve a study: models, experiments, versions and grids."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from climweigh.core.errors import NotProvided, some, suggest
from climweigh.core.names import member_order, model_key
from climweigh.sources.archive.index import Entry
from climweigh.sources.archive.limits import require_within
from climweigh.sources.archive.lineage import may_continue
from climweigh.sources.archive.variables import FIXED, terms
from climweigh.sources.members import not_chosen, require_named
from climweigh.sources.settings import NetCDF


@dataclass(frozen=True)
class Choice:
    """The files behind one variable of a source."""

    files: dict[str, list[Entry]]  #: of each model that is to be read
    set_aside: list[tuple[str, str, str]]  #: the model, member and reason of the other runs


def by_model(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    """The entries of each model, under one of its spellings."""
    spelt: dict[str, list[Entry]] = {}
    for entry in entries:
        spelt.setdefault(entry.model, []).append(entry)
    names: dict[str, str] = {}
    models: dict[str, list[Entry]] = {}
    for name in sorted(spelt, key=lambda name: (model_key(name), name)):
        models.setdefault(names.setdefault(model_key(name), name), []).extend(spelt[name])
    return models


def choose(
    models: dict[str, list[Entry]],
    source: NetCDF,
    variable: str,
    experiment: str | None,
    from_control: bool = False,
) -> Choice:
    """Raises `NotProvided` if no model has the variable in these experiments."""
    require_named(source, models)
    experiments, stored = source.experiments(experiment), terms(variable)
    unwanted = not_chosen([(name, "") for name in models], source.of_all_members())
    if source.models is None and any(entries[0].generation for entries in models.values()):
        strays = (
            name for name, entries in models.items() if not any(e.generation for e in entries)
        )
        reason = "its files name no model and experiment (list it in `models` to use it)"
        unwanted = {(name, ""): reason for name in strays} | unwanted
    needed = {*experiments, *(["piControl"] if from_control else [])}
    if experiment is None:  # only the scenarios' headers will tell which of these they continue
        present = {entry.experiment for entries in models.values() for entry in entries}
        needed |= {one for one in present for name in source.scenarios if may_continue(name, one)}
    choice, seen = Choice({}, []), set()
    for name, entries in models.items():
        held = [e for e in entries if e.variable in stored and _pace(e) is not None]
        runs = [entry for entry in held if entry.experiment in experiments]
        seen |= {entry.experiment for entry in runs}
        if runs and (name, "") not in unwanted:
            choice.files[name] = [entry for entry in held if entry.experiment in needed]
            choice.files[name] += [entry for entry in entries if entry.variable in FIXED]
            choice.set_aside.extend((name, "", e.fault) for e in entries if e.fault)
            continue
        lack = f"has no monthly {variable} of {' or '.join(experiments)}"
        reason = entries[0].fault or unwanted.get((name, ""), lack)
        members = sorted({e.member for e in runs or entries}, key=member_order)
        choice.set_aside.extend((name, one, reason) for one in members[: None if runs else 1])
    if not seen or (experiment is None and source.scenarios and not seen & {*source.scenarios}):
        raise _absent(models, source, variable, source.scenarios if seen else experiments)
    count = sum(
        len({e.member for e in files if e.experiment in experiments and e.variable in stored})
        for files in choice.files.values()
    )
    require_within(source.root, count, "runs", "Choose fewer with `models` or `exclude`")
    return choice


def _absent(
    models: dict[str, list[Entry]], source: NetCDF, variable: str, experiments: list[str]
) -> NotProvided:
    entries = [entry for each in models.values() for entry in each]
    held = [entry for entry in entries if entry.variable in terms(variable)]
    if not held and all(entry.fault for entry in entries):
        return NotProvided(entries[0].fault)
    if not held:
        known = sorted({entry.variable for entry in entries} - {"", *FIXED})
        return NotProvided(
            f"{source.root} has no '{variable}'. {suggest(variable, known)} If it goes by another "
            f"name there, write `variables: {{{variable}: NAME}}`."
        )
    if known := sorted({entry.experiment for entry in held if _pace(entry) is not None}):
        wanted = " or ".join(experiments)
        return NotProvided(f"{source.root} has no {variable} of {wanted}. {suggest(wanted, known)}")
    return NotProvided(f"{source.root} has {variable} only by day or finer. Make monthly means.")


def _pace(entry: Entry) -> int | None:
    """0 for monthly means, 1 for annual ones, and None for anything else."""
    table = entry.table.split("_")[1] if entry.generation == "CMIP7" and entry.span else entry.table
    if "mon" in table and not table.endswith(("Pt", "C")):
        return 0
    return 1 if table.endswith(("yr", "ann")) else None


def best_dataset(
    entries: Sequence[Entry], grid: str, generation: str = ""
) -> tuple[list[Entry], list[str]]:
    """The files of one table, grid and version of a run's variable, and notes on the choice."""
    notes = []
    for name, rank in (
        ("generation", lambda e: (e.generation == generation, e.generation)),
        ("table", _table_rank),
        ("grid", lambda e: (e.grid == grid, e.grid == "gn", e.grid == "gr", e.grid[-1:] != "z")),
        ("version", _version_rank),
    ):
        chosen = getattr(max(entries, key=rank), name)
        others = [entry for entry in entries if getattr(entry, name) != chosen]
        entries = [entry for entry in entries if getattr(entry, name) == chosen]
        if others:
            passed = (
                f"{label or 'unlabelled'}{_beyond(entries, others, name, label)}"
                for label in sorted({getattr(entry, name) for entry in others})
            )
            notes.append(f"{entries[0].experiment} {name} {chosen} used, not {some(passed)}")
    return list(entries), notes


def _table_rank(entry: Entry) -> tuple[object, ...]:
    usual = entry.table in ("Amon", "Omon", "SImon", "OImon", "Lmon")
    gridded = "-hxy-" in entry.table, not entry.table.endswith("Z")  # a field serves any region
    newest = entry.table if entry.generation == "CORDEX" else ""
    return _pace(entry) == 0, usual, *gridded, "-u_" in entry.table, newest


def _version_rank(entry: Entry) -> float:
    return float("inf") if entry.version == "latest" else int(entry.version.lstrip("v") or -1)


def _beyond(used: Sequence[Entry], others: Sequence[Entry], name: str, label: str) -> str:
    """A warning if the files passed over hold years that the chosen ones do not."""
    extra = _years(e for e in others if getattr(e, name) == label) - _years(used)
    return f" (which alone has years from {min(extra)} to {max(extra)})" if extra else ""


def _years(entries: Iterable[Entry]) -> set[int]:
    ends = ([int(date[:4]) for date in entry.span.split("-")] for entry in entries if entry.span)
    return {year for pair in ends for year in range(pair[0], pair[-1] + 1)}
