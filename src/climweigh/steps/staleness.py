"""Which jobs must run, and how Snakemake is told.

A job's digest covers everything that its result depends on: its settings, its code, the user's
files that it reads, and the digests of the jobs that it needs. A finished job leaves its digest in
a stamp beside its result. It is up to date if that stamp is right and its files are all there.

Snakemake goes by dates instead. So at every start, the stamps and job files are given the dates
that lead it to the same conclusion. Nothing here changes or invalidates a result, so it is safe in
a dry run.
"""

import hashlib
import json
import os
import sys
import time
import uuid
from pathlib import Path

from climweigh.core.errors import some
from climweigh.core.files import update_text, write_text
from climweigh.steps.fingerprint import fingerprint
from climweigh.steps.folder import RECORDS, ResultsFolder
from climweigh.steps.job import Job
from climweigh.steps.plan import Plan
from climweigh.steps.signatures import Signatures, last_change

EARLIEST = 86_400  # seconds since 1970. Snakemake takes a date of zero for no date at all.
MARGIN = 60  # seconds by which an outdated job's file is newer than its stamp, at least


def prepare_jobs(plan: Plan, owner: list[str]) -> list[Job]:
    """Write every job's file, and return the jobs that are out of date."""
    folder = ResultsFolder(plan.results)
    signatures = Signatures(plan.results / RECORDS / "checksums.json")
    digests: dict[str, str] = {}
    outdated: dict[str, Job] = {}
    for job in plan.jobs.values():  # each comes after those that it needs
        files = {str(path): last_change(path) for path in (*job.files, *job.large_files)}
        digest = digests[job.key] = _digest(job, signatures, digests)
        waits = any(need.key in outdated for need in job.needs)
        if waits or not _is_done(job, digest, folder, signatures):
            outdated[job.key] = job
        content = {
            "step": job.step,
            "digest": digest,
            "output": job.output,
            "publishes": job.publishes,
            "owner": owner,
            "files": files,
            "needs": {str(need.stamp): digests[need.key] for need in job.needs},
            "sweep_all_but": [one.key for one in plan.jobs.values()] if job is plan.last else [],
            # Snakemake ignores a newer input whose checksum is in its own records, which may be
            # those of other results than are here now.
            "run": uuid.uuid4().hex if job.key in outdated else "",
            "settings": job.settings,
        }
        update_text(job.file, json.dumps(content))
    signatures.save()
    _set_dates(list(plan.jobs.values()), outdated)
    return list(outdated.values())


def _digest(job: Job, signatures: Signatures, digests: dict[str, str]) -> str:
    """Unlike `core.settings.digest`, this heeds the order of keys, as the results do."""
    causes = [
        job.settings,
        fingerprint(job.step, *job.modules),
        signatures.of_files(job.files, read=True),
        signatures.of_files(job.large_files, read=False),
        [digests[need.key] for need in job.needs],
    ]
    return hashlib.sha256(json.dumps(causes).encode()).hexdigest()


def _is_done(job: Job, digest: str, folder: ResultsFolder, signatures: Signatures) -> bool:
    """A table or figure may have been edited by hand, but not what other jobs read."""
    if not job.stamp.is_file() or job.stamp.read_bytes() != digest.encode():
        return False
    listed = folder.listed(job.key)
    if not listed or not all((folder.root / name).is_file() for name in listed):
        return False
    edited = [
        name
        for name, checksum in listed.items()
        if signatures.checksum(folder.root / name) != checksum
    ]
    if any(name.startswith("work/") for name in edited):
        return False
    if edited:
        print(
            f"In {folder.root}, {some(edited)} changed after climweigh wrote it. To have a file "
            "written again, move it away.",
            file=sys.stderr,
        )
    return True


def _set_dates(jobs: list[Job], outdated: dict[str, Job]) -> None:
    """Give one date in the past to every stamp, and to the files of the jobs that are up to date.

    The files of the other jobs have just been written, so they are newer than their stamps.
    """
    public = {job.key: [job.results / name for name in job.publishes] for job in jobs}
    outputs = [path for job in jobs for path in (job.stamp, *public[job.key]) if path.exists()]
    # A file server's clock may be behind this machine's.
    now = min([time.time(), *(job.file.stat().st_mtime for job in outdated.values())])
    date = max(EARLIEST, int(min([now - MARGIN, *(path.stat().st_mtime for path in outputs)])))
    for job in jobs:
        present = [path for path in public[job.key] if path.exists()]
        if present and not job.stamp.exists():  # or Snakemake would go by the dates of these
            write_text(job.stamp, "")
        if job.stamp.exists():
            _redate(job.stamp, date)
        for path in present:
            if path.stat().st_mtime < date:
                os.utime(path, (date, date))
        if job.key not in outdated:
            _redate(job.file, date)


def _redate(path: Path, date: int) -> None:
    """Only its owner may set a file's date, so the file is written anew."""
    if path.stat().st_mtime != date:
        write_text(path, path.read_text(errors="replace"))
        os.utime(path, (date, date))
