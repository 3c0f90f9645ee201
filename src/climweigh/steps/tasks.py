"""The tasks of a study: the settings that each is given, and which of them share a job."""

import math
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from climweigh.constraint.settings import Constraint
from climweigh.core.analysis import Stage
from climweigh.core.errors import NotProvided
from climweigh.core.settings import WHOLE_STUDY, Settings, digest, slug
from climweigh.diagnostics.plans import Read
from climweigh.sources.archive.listing import FileEntry, Listings, SeriesRequest
from climweigh.sources.selection import Selection
from climweigh.sources.settings import (
    CHOOSING_MODELS,
    Archive,
    Collection,
    NetCDF,
    SyntheticArchive,
)
from climweigh.steps.codec import encode
from climweigh.study.shipped import shipped_studies
from climweigh.study.study import Study
from climweigh.study.variants import PRESENTATION, Variant

SHARED_JOBS = 2  # for each rule, among which the small tasks are divided
JOB_BYTES = 1e9  # of netCDF files, which take longer to read than a job takes to start
# Up to these totals, in bytes, a task's netCDF files are known by their checksums. Larger ones are
# known by their status, which is as safe but also changes when they are copied.
SMALL_MODEL = 32e6
SMALL_PRODUCT = 1e9
DECIDING_DOWNLOADS = ("variable", "experiment", "surface", "regions", "cells")  # of a selection
SomeSettings = TypeVar("SomeSettings", bound=Settings)


@dataclass(frozen=True, eq=False)
class Task:
    """The least work that is done again after a change. Its files go to `work/RULE/NAME/`."""

    rule: str
    name: str  #: safe in a path
    settings: dict[str, Any]  #: all that its step is told, and nothing else
    needs: Sequence["Task"] = ()  #: the tasks whose products it reads
    batch: str = ""  #: the name of its job, if that is not its own
    files: Sequence[Path] = ()  #: the user's files that it reads
    large_files: Sequence[Path] = ()  #: further ones, too large to be read for a checksum
    publishes: Sequence[str] = ()  #: its rule's outputs outside `work/`

    @property
    def key(self) -> str:
        """Its name among all tasks of the study."""
        return f"{self.rule}/{self.name}"

    @property
    def job(self) -> str:
        """The name of its job among all jobs of the study."""
        return f"{self.rule}/{self.batch or self.name}"


def study_tasks(study: Study, results: Path) -> list[Task]:
    """Every task of a study with this results folder. Each comes after those that it needs."""
    variants = [variant for each in study.variants.values() for variant in each]
    reads = list({read.key: read for one in variants for read in one.reads.values()}.values())
    of_sources = [one for read in reads for one in read.of_sources()]
    archives = _Archives(of_sources, results)
    fetch, diagnose = _fetch(of_sources, archives.pinned), _diagnose(reads, archives)
    export = _export_diagnostics(study, diagnose)
    stages = {name: _stages(study, name, diagnose) for name in study.variants}
    computed = [task for tasks in stages.values() for task in tasks]
    plots = {name: _plot(study, {name: tasks}) for name, tasks in stages.items()}
    if len(plots) > 1 or study.settings.figures.paper:
        plots[""] = _plot(study, stages, is_whole=True)
    files = [*archives.named_files, *(p for t in (*diagnose.values(), *computed) for p in t.files)]
    tabulate = _tabulate(study, stages, fetch, archives.models, list(dict.fromkeys(files)))
    tasks = [fetch, *archives.writers.values(), *archives.models, *diagnose.values(), export]
    tasks += [*computed, tabulate, *plots.values()]
    content = tabulate.settings["study"]
    is_shipped = study.path.resolve() in shipped_studies().values()
    settings = {
        "study": content | {"title": content["title"] or study.name},
        "command": shlex.join(["climweigh", "run", study.name if is_shipped else study.path.name]),
        "analyses": tabulate.settings["analyses"],
        "plots": {name: task.key for name, task in plots.items()},
        "tasks": [*(task.key for task in tasks), "report/all"],
        "jobs": [*dict.fromkeys(task.job for task in tasks), "report/all"],
    }
    needs = [export, *computed, tabulate, *plots.values()]
    return [*tasks, Task("report", "all", settings, needs, publishes=["report.html"])]


@dataclass
class _ModelWork:
    """The files of one model that are to be read, and the series to be made of them."""

    files: set[FileEntry] = field(default_factory=set)
    requests: dict[str, SeriesRequest] = field(default_factory=dict)

    @property
    def size(self) -> float:
        """The bytes of its files. Opening a file takes as long as reading a megabyte."""
        return sum(entry.size + 1e6 for entry in self.files)


class _Archives:
    """The tasks that write and read gridded files.

    Each model is one task, for all series that are wanted of it. Its settings name that model's
    files and no others, so that models rerun apart.
    """

    def __init__(self, reads: Sequence[Read], results: Path) -> None:
        self._results = results
        self.writers: dict[str, Task] = {}  #: of synthetic archives
        #: By the key of each series, the tasks that write it or the reason why there is none.
        self.places: dict[str, dict[str, Any]] = {}
        self.named_files: list[Path] = []  #: cell areas, land fractions and so on
        self.pinned: set[str] = set()  #: the published outlines and mask that reading may need
        requests: dict[str, SeriesRequest] = {}
        for read in reads:
            if isinstance(read.source, SyntheticArchive):
                self._add_writer(read.dataset, read.source)
            for request in read.requests():
                requests[request.key] = request.widened(requests.get(request.key, request))
        listings, work = Listings(self._files), dict[tuple[str, str], _ModelWork]()
        for key, request in requests.items():
            try:
                chosen = listings.choose(request)
            except NotProvided as reason:
                self.places[key] = {"missing": str(reason)}
                continue
            reading, models = request.source.reading, []
            for model, files in chosen.files.items():
                name = f"{slug(model.lower())}-{reading}"
                own = work.setdefault((name, model), _ModelWork())
                own.files.update(files)
                self.pinned.update(_pinned_files(request, files))
                earlier = own.requests.get(request.name, request)
                own.requests[request.name] = request.widened(earlier)
                models.append(f"reduce/{name}")
            self.places[key] = {"models": models, "set_aside": chosen.set_aside}
        jobs = _jobs_by_size({name: own.size for (name, _), own in work.items()})
        self.models = [
            replace(self._reduce(name, model, own), batch=jobs[name])
            for (name, model), own in work.items()
        ]

    def _add_writer(self, dataset: str, source: SyntheticArchive) -> None:
        """The folder is named after the data set. Only a variant's other world gets a suffix."""
        name, world = slug(dataset), _world(source)
        if any(task.name == name for task in self.writers.values()):
            name += f"-{world}"
        settings = {"world": source.synthetic_archive, "scenarios": source.scenarios}
        self.writers.setdefault(world, Task("synthesize", name, settings))

    def _files(self, source: NetCDF) -> list[FileEntry]:
        if isinstance(source, SyntheticArchive):
            return source.files(self._results / "work" / self.writers[_world(source)].key)
        return source.files()

    def _reduce(self, name: str, model: str, work: _ModelWork) -> Task:
        requests = [
            replace(request, source=_without(request.source, CHOOSING_MODELS))
            for _, request in sorted(work.requests.items())
        ]
        source = requests[0].source
        paths = (path for one in requests for path in (*source.paths(), *one.selection.paths()))
        named = [path for path in dict.fromkeys(paths) if path != source.root]
        self.named_files += named
        entries = sorted(list(entry._replace(modified=0)) for entry in work.files)  # without dates
        settings = {"model": model, "files": entries, "requests": requests}
        if isinstance(source, SyntheticArchive):  # the writer's digest stands for the files
            return Task("reduce", name, settings, [self.writers[_world(source)]], files=named)
        sizes = {Path(entry.path): entry.size for entry in sorted(work.files)}
        is_model = any(entry.generation for entry in work.files)
        if sum(sizes.values()) <= (SMALL_MODEL if is_model else SMALL_PRODUCT):
            return Task("reduce", name, settings, files=[*named, *sizes])
        return Task("reduce", name, settings, files=named, large_files=list(sizes))


def _pinned_files(request: SeriesRequest, files: list[FileEntry]) -> list[str]:
    has_mask = request.source.land_fraction or any(one.variable == "sftlf" for one in files)
    lacks_mask = request.selection.surface != "all" and not has_mask
    return [*request.selection.pinned_outlines(), *(["land-mask"] if lacks_mask else [])]


def _world(source: SyntheticArchive) -> str:
    """A name that synthetic archives share if they have the same files."""
    return digest([source.synthetic_archive.digest(), source.scenarios])


def _fetch(reads: Sequence[Read], pinned: set[str]) -> Task:
    series = [
        (
            _without(read.source, {"families", "inputs"}),
            Selection.model_construct(**{key: getattr(one, key) for key in DECIDING_DOWNLOADS}),
        )
        for read in reads
        if isinstance(read.source, Collection)
        for one in read.diagnostic.needs(read.source).selections
    ]
    distinct = {digest(encode(one)): one for one in series}
    settings = {"series": [distinct[key] for key in sorted(distinct)], "pinned": sorted(pinned)}
    return Task("fetch", "all", settings)


def _diagnose(reads: Sequence[Read], archives: _Archives) -> dict[str, Task]:
    """A task for each read, by its key.

    The diagnostics of a table or a collection are in one job, which reads it once. Those of gridded
    files each load their own series, so they are spread over the jobs.
    """
    models = {task.key: task for task in archives.models}
    tasks, sources = {}, dict[str, int]()
    for read in reads:
        together = read.key if isinstance(read.source, NetCDF) else read.source.digest()
        number = sources.setdefault(together, len(sources))
        series = {request.key: archives.places[request.key] for request in read.requests()}
        needs = dict.fromkeys(key for place in series.values() for key in place.get("models", ()))
        tasks[read.key] = Task(
            "diagnose",
            read.key,
            {"read": replace(read, dataset=""), "series": series},
            [models[key] for key in needs],
            _shared_job(number),
            files=read.paths(),
        )
    return tasks


def _export_diagnostics(study: Study, diagnose: dict[str, Task]) -> Task:
    """If analyses see a diagnostic through different observations' masks, the first one counts."""
    tasks: dict[str, Task] = {}
    for main, *_ in study.variants.values():
        for (dataset, name), read in main.reads.items():
            tasks.setdefault(f"diagnostics/{slug(dataset)}/{slug(name)}.nc", diagnose[read.key])
    settings = {"files": {file: task.key for file, task in tasks.items()}}
    return Task("export_diagnostics", "all", settings, [*tasks.values()], publishes=list(tasks))


def _stages(study: Study, name: str, diagnose: dict[str, Task]) -> list[Task]:
    """An analysis of the fields of an archive is large, and has jobs of its own."""
    variants = study.variants[name]
    reads = [{use: diagnose[read.key] for use, read in one.reads.items()} for one in variants]
    settings = {
        "name": name,
        "variants": _bare(variants),
        "diagnostics": [{use: task.key for use, task in own.items()} for own in reads],
    }
    needs = list(dict.fromkeys(task for own in reads for task in own.values()))
    main = [one for read in variants[0].reads.values() for one in read.of_sources()]
    large = any(read.diagnostic.cells and isinstance(read.source, Archive) for read in main)
    batch = slug(name) if large else _shared_job(list(study.variants).index(name))
    files = list(dict.fromkeys(path for one in variants for path in one.analysis.paths()))
    stages = variants[0].analysis.stages
    return [Task(stage.value, slug(name), settings, needs, batch, files) for stage in stages]


def _plot(study: Study, stages: dict[str, list[Task]], *, is_whole: bool = False) -> Task:
    """The figures of one analysis, or those of the whole study.

    Figures of sensitivity and of variants mark every published value; the others show only
    labelled papers.
    """
    analyses = [_analysis(study, name, tasks) for name, tasks in stages.items()]
    for one in analyses:
        published = one["settings"].published
        every = Stage.ESTIMATE_SENSITIVITY in one["settings"].stages
        every |= any(entry.variant for entry in published)
        shown = {"published": [entry for entry in published if entry.label or every]}
        shown |= {"title": one["settings"].title} if is_whole else {}
        one["settings"] = one["variants"][0].analysis.model_copy(update=shown)
    needs = [task for tasks in stages.values() for task in tasks]
    figures, leading = study.settings.figures, study.settings.lead.figure
    name = WHOLE_STUDY if is_whole else needs[0].name
    settings = {
        "analyses": analyses,
        "figures": figures if is_whole else figures.model_copy(update={"paper": {}}),
        "is_whole": is_whole,
        "in_paper": figures.in_paper("" if is_whole else analyses[0]["name"]),
        "leading": leading.removeprefix(f"{name}-") if leading.startswith(f"{name}-") else "",
    }
    return Task("plot", name, settings, needs, "" if is_whole else needs[0].batch)


def _tabulate(
    study: Study, stages: dict[str, list[Task]], fetch: Task, models: list[Task], files: list[Path]
) -> Task:
    analyses = study.settings.analyses.values()
    optional = {table for analysis in analyses for table in analysis.tables}
    if any(variant.reads for each in study.variants.values() for variant in each):
        optional |= {"diagnostics", "runs"}
    if any(analysis.published for analysis in analyses):
        optional.add("published")
    tables = ["estimates", *sorted(optional)]
    targets, fields = _files_of_targets(study)
    settings = {
        "study": study.settings.model_dump(mode="json"),
        "analyses": [_analysis(study, name, tasks) for name, tasks in stages.items()],
        "tables": tables,
        "targets": targets,
        "fields": fields,
        "files": files,
        "models": [task.key for task in models],
    }
    needs = [fetch, *models, *(task for tasks in stages.values() for task in tasks)]
    publishes = [*(f"{table}.csv" for table in tables), "provenance.json", *fields]
    return Task("tabulate", "all", settings, needs, files=files, publishes=publishes)


def _files_of_targets(study: Study) -> tuple[dict[str, dict[str, str]], list[str]]:
    """A file name for each target of each constraint, and the paths of those that are fields."""
    names: dict[str, dict[str, str]] = {}
    fields = []
    for name, analysis in study.settings.analyses.items():
        for target in analysis.targets() if isinstance(analysis, Constraint) else ():
            file = f"{slug(name)}-{slug(target)}.nc"
            if any(file in others.values() for others in names.values()):  # a-b, c and a, b-c
                file = f"{slug(name)}-{slug(target)}-{digest(name)[:6]}.nc"
            names.setdefault(name, {})[target] = file
            reads = study.variants[name][0].reads
            if not all(read.is_one_number for use, read in reads.items() if use[1] == target):
                fields.append(f"fields/{file}")
    return names, fields


def _analysis(study: Study, name: str, stages: list[Task]) -> dict[str, Any]:
    """What `analyses.assembled` takes."""
    return {
        "name": name,
        "settings": study.settings.analyses[name],
        "variants": stages[0].settings["variants"],
        "stages": {task.rule: task.key for task in stages},
    }


def _bare(variants: list[Variant]) -> list[Variant]:
    """The variants without their reads, and without the settings that change no number."""
    return [
        replace(one, analysis=_without(one.analysis, PRESENTATION), reads={}) for one in variants
    ]


def _without(settings: SomeSettings, keys: set[str]) -> SomeSettings:
    """A copy in which these settings have their defaults, so that editing them reruns nothing."""
    fields = type(settings).model_fields
    return settings.model_copy(update={key: fields[key].default for key in keys})


def _jobs_by_size(sizes: dict[str, float]) -> dict[str, str]:
    """The job of each model, so that the jobs have about as much to read.

    A model that fills a job gives it its own name.

    >>> _jobs_by_size({"small": 1e8, "large": 2e9, "tiny": 1e6})
    {'large': 'large', 'small': 'shared-1', 'tiny': 'shared-2'}
    """
    jobs = {name: name for name, size in sizes.items() if size >= JOB_BYTES}
    small = sorted(sizes.keys() - jobs.keys(), key=lambda name: (-sizes[name], name))
    count = SHARED_JOBS * math.ceil(sum(map(sizes.__getitem__, small)) / JOB_BYTES / SHARED_JOBS)
    loads = {f"shared-{number + 1}": 0.0 for number in range(count)}
    for name in small:
        jobs[name] = min(loads, key=loads.__getitem__)
        loads[jobs[name]] += sizes[name]
    return jobs


def _shared_job(number: int) -> str:
    return f"shared-{number % SHARED_JOBS + 1}"
