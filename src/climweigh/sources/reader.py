"""Reading each series once, however many diagnostics need it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from climweigh.core.errors import ClimweighError
from climweigh.core.names import model_key
from climweigh.sources.archive.listing import Listings, SeriesRequest
from climweigh.sources.settings import SmallSource

if TYPE_CHECKING:
    import xarray as xr

    from climweigh.sources.archive.reduced import ReducedRun

#: Gives the runs of a series, model by model. Raises `NotProvided` if there is no such series.
Provider = Callable[[SeriesRequest], Iterable["ReducedRun"]]


class SeriesReader:
    """Keeps what has been read of any number of sources.

    Args:
        saved: Gives the series of gridded sources, which are then not read from their files.
        headers_only: Read only the headers and two time steps of gridded sources. The series then
            show which years each run has, and their values mean nothing.
    """

    def __init__(self, saved: Provider | None = None, *, headers_only: bool = False) -> None:
        self._saved, self._headers_only = saved, headers_only
        self._listings = Listings()
        self._whole: dict[tuple[str, str, str | None], xr.DataArray] = {}
        self._expected: dict[str, SeriesRequest] = {}
        self._reduced: dict[str, list[ReducedRun]] = {}

    def whole(self, source: SmallSource, variable: str, experiment: str | None) -> "xr.DataArray":
        """All runs of one variable of a source that is small enough to be read whole."""
        if (key := (source.digest(), variable, experiment)) not in self._whole:
            self._whole[key] = source.runs(variable, experiment)
        return self._whole[key]

    def expect(self, requests: Iterable[SeriesRequest]) -> None:
        """Announce series, so that they share one pass over each model's files and are kept."""
        for request in requests:
            known = self._expected.get(key := request.key)
            self._expected[key] = request.widened(known or request)
            if known and self._expected[key].years != known.years:
                self._reduced.pop(key, None)

    def runs(self, request: SeriesRequest) -> Iterator["ReducedRun"]:
        """The runs of a series of a gridded source. One that was not expected is not kept."""
        from climweigh.sources.archive.reduced import unread

        if self._saved:
            yield from self._saved(request)
            return
        chosen, key = self._listings.choose(request), request.key
        if key not in self._expected:
            yield from (run for _, run in self._reduce([request]))
        else:
            self.expect([request])
            if key not in self._reduced:
                self._reduce_expected(request.source.reading)
            yield from self._reduced[key]
        yield from unread(chosen.set_aside)

    def _reduce_expected(self, reading: str) -> None:
        requests = []
        for key, request in self._expected.items():
            if key not in self._reduced and request.source.reading == reading:
                with suppress(ClimweighError):  # whoever asks for that series will be told
                    self._listings.choose(request)
                    requests.append(request)
        reduced: dict[str, list[ReducedRun]] = {request.key: [] for request in requests}
        for request, run in self._reduce(requests):
            reduced[request.key].append(run)
        self._reduced |= reduced

    def _reduce(
        self, requests: list[SeriesRequest]
    ) -> Iterator[tuple[SeriesRequest, "ReducedRun"]]:
        from climweigh.sources.archive.progress import Progress
        from climweigh.sources.archive.reduce import reduce_model
        from climweigh.sources.archive.runs import ModelFiles

        chosen = [(request, self._listings.choose(request).files) for request in requests]
        names = sorted({name for _, files in chosen for name in files}, key=model_key)
        with Progress() as progress:
            for number, name in enumerate(names, 1):
                progress.model(name, number, len(names))
                entries = dict.fromkeys(one for _, files in chosen for one in files.get(name, ()))
                model = ModelFiles(
                    name, list(entries), requests[0].source, headers_only=self._headers_only
                )
                wanted = [request for request, files in chosen if name in files]
                yield from progress.around(reduce_model(model, wanted, progress))
