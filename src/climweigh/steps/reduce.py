"""Read one model's netCDF files once, and reduce its runs to every series that is wanted."""

from pathlib import Path
from typing import Any

from climweigh.core.result import Result
from climweigh.diagnostics import reduced
from climweigh.diagnostics.of_model import reduce_model
from climweigh.diagnostics.wants import Want
from climweigh.sources.archive.index import Entry
from climweigh.sources.archive.model import Model
from climweigh.steps.job import unpack

PENDING = 32 << 20  # bytes of reduced runs that are kept before they are written


def run(output: Path, model: str, files: list[list[Any]], series: list[dict[str, Any]]) -> Result:
    """Write each series as files `NAME-0000.nc` and so on, and list the files that were opened."""
    wants = [
        Want(
            unpack(one["source"]),
            unpack(one["selection"]),
            one["years"] and frozenset(one["years"]),
        )
        for one in series
    ]
    archive = Model(model, [Entry(*file) for file in files], wants[0].source)
    pending: dict[int, list[reduced.Reduced]] = {id(want): [] for want in wants}
    written = 0

    def flush() -> None:
        for want in wants:
            if runs := pending[id(want)]:
                reduced.write(output / f"{want.name}-{written:04}.nc", runs, want.selection)
                runs.clear()

    for want, one in reduce_model(archive, wants):
        pending[id(want)].append(one)
        if sum(run.values.nbytes for runs in pending.values() for run in runs) > PENDING:
            flush()
            written += 1
    flush()
    return Result({"archive_inputs": archive.inputs()})
