"""One job for each model of a netCDF source, for all the series that the study wants of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from climweigh.core.errors import NotProvided
from climweigh.core.settings import digest
from climweigh.diagnostics.wants import OF_MODELS, Listings, Want, unread_settings
from climweigh.sources.archive.choice import Choice
from climweigh.sources.archive.index import Entry, list_entries
from climweigh.sources.settings import NetCDF, SyntheticArchive
from climweigh.sources.synthetic import layout
from climweigh.steps.job import Job, pack, slug
from climweigh.study.masks import MaskedRead

# Up to these totals, in bytes, a job's netCDF files are known by their checksums. Larger ones are
# known by their status, which is as safe but also changes when they are copied.
SMALL_MODEL = 32e6
SMALL_PRODUCT = 1e9


@dataclass
class _Work:
    """What one job is to do."""

    files: set[Entry] = field(default_factory=set)
    wants: dict[str, Want] = field(default_factory=dict)
    needs: list[Job] = field(default_factory=list)


def wants_of(read: MaskedRead) -> list[Want]:
    """The series that a read may need. Whether a mask has gaps is not known until it is read."""
    if not isinstance(read.source, NetCDF):
        return []
    gridded = [read.source, *read.masks] if read.masks else []
    fields = [want for one in gridded for want in Want.of(one, read.diagnostic.as_field())]
    return Want.of(read.source, read.diagnostic) + fields


class ArchivePlan:
    """A job's settings name its own model's files and no others, so models rerun apart."""

    def __init__(self, reads: Sequence[MaskedRead], results: Path) -> None:
        self.writers: dict[str, Job] = {}  #: of synthetic archives
        listings, wants = Listings(self._entries), dict[str, Want]()
        for read in reads:
            if isinstance(read.source, SyntheticArchive):
                self._plan_writer(read.dataset, read.source, results)
        for want in (want for read in reads for want in wants_of(read)):
            wants[want.key] = want.widened(wants.get(want.key, want))
        self._choices: dict[str, Choice | NotProvided] = {}
        work: dict[tuple[str, str], _Work] = {}
        for key, want in wants.items():
            try:
                choice = self._choices[key] = listings.choose(want)
            except NotProvided as reason:
                self._choices[key] = reason
                continue
            reading, name = _reading(want.source), want.name
            for model, files in choice.files.items():
                job = work.setdefault((reading, model), _Work())
                job.files.update(files)
                if isinstance(want.source, SyntheticArchive):
                    job.needs = [self.writers[_world(want.source)]]
                job.wants[name] = want.widened(job.wants.get(name, want))
        self.jobs = {key: _job(results, *key, job) for key, job in work.items()}
        #: The files that the jobs' settings name, apart from the archives themselves.
        self.named_files = [path for job in work.values() for path in _named_files(job)]

    def _plan_writer(self, dataset: str, source: SyntheticArchive, results: Path) -> None:
        """The folder is named after the data set. Only a variant's other world gets a suffix."""
        name, world = slug(dataset), _world(source)
        if any(job.name == name for job in self.writers.values()):
            name += f"-{world}"
        settings = {"world": pack(source.synthetic_archive), "scenarios": source.scenarios}
        self.writers.setdefault(world, Job(results, "synthesize", name, settings))

    def _entries(self, source: NetCDF) -> list[Entry]:
        if not isinstance(source, SyntheticArchive):
            return list_entries(source)
        folder = Path(self.writers[_world(source)].output)
        return layout.entries(source.synthetic_archive, source.scenarios, folder)

    def locate(self, want: Want) -> tuple[dict[str, Any], list[Job]]:
        """Where a series will be, or why there is none; and the jobs that write it."""
        choice, reading = self._choices[want.key], _reading(want.source)
        if isinstance(choice, NotProvided):
            return {"missing": str(choice)}, []
        jobs = [self.jobs[reading, model] for model in choice.files]
        return {"folders": [job.output for job in jobs], "set_aside": choice.set_aside}, jobs


def _reading(source: NetCDF) -> str:
    """Sources that share this read the same files in the same way."""
    return digest(source.model_dump(mode="json", exclude=unread_settings(source)))


def _world(source: SyntheticArchive) -> str:
    """Sources that share this have the same files."""
    return digest([source.synthetic_archive.digest(), source.scenarios])


def _named_files(work: _Work) -> list[Path]:
    """Cell areas, land fractions and so on."""
    return [
        path
        for want in work.wants.values()
        for path in (*want.source.paths(), *want.selection.paths())
        if path != want.source.root
    ]


def _job(results: Path, reading: str, model: str, work: _Work) -> Job:
    series = [
        {
            "source": pack(want.source, OF_MODELS),
            "selection": pack(want.selection),
            "years": want.years and sorted(want.years),
        }
        for _, want in sorted(work.wants.items())
    ]
    entries = sorted(entry._replace(modified=0) for entry in work.files)  # dates must not count
    # The files of a synthetic archive are another job's result, and its digest stands for them.
    sizes = {} if work.needs else {Path(entry.path): entry.size for entry in entries}
    is_model = any(entry.generation for entry in entries)
    small = sum(sizes.values()) <= (SMALL_MODEL if is_model else SMALL_PRODUCT)
    return Job(
        results,
        "reduce",
        f"{slug(model.lower())}-{reading}",
        {"model": model, "files": entries, "series": series},
        needs=work.needs,
        files=tuple(dict.fromkeys([*_named_files(work), *(sizes if small else ())])),
        large_files=() if small else tuple(sizes),
    )
