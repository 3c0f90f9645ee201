"""A study: loading it, expanding its variants, and running its analyses in memory."""

import reprlib
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from climweigh.core.analysis import Data
from climweigh.core.errors import ClimweighError, NotProvided, suggest
from climweigh.core.settings import validated
from climweigh.study import running
from climweigh.study.settings import StudyFile
from climweigh.study.shipped import find_study
from climweigh.study.variants import SHARED, Variant, alternatives, changed, resolve
from climweigh.study.yaml_file import read_yaml

if TYPE_CHECKING:
    import xarray as xr

    from climweigh.diagnostics.of_source import Evaluator
    from climweigh.study.results import Results


class Study:
    """A valid study. Its analyses run in memory, by the same code as in the workflow.

    Args:
        content: What a study file holds.
        path: The file that it stands for. Its stem is the study's name, and the paths in the
            study are relative to its folder.
        to_run: Whether it must have analyses. Its diagnostics can be computed without any.

    >>> study = Study.load("demo")
    >>> cox = study.run("cox", variants=False)
    >>> cox.distribution("ols").quantile([0.17, 0.5, 0.83]).round(1).tolist()
    [2.2, 2.8, 3.4]
    """

    def __init__(
        self, content: Mapping[str, Any], path: str | Path = "study.yaml", *, to_run: bool = True
    ) -> None:
        if not isinstance(content, Mapping):
            raise ClimweighError(
                f"A study's content is a mapping, not {reprlib.repr(content)}. To read a file or a "
                "shipped study, use `Study.load`."
            )
        self.path = Path(path)
        self.name = self.path.stem
        #: By analysis, the main setting first.
        self.variants: dict[str, list[Variant]] = {}
        self._diagnosed: dict[str, xr.Dataset] = {}
        where = f"{path}"
        try:
            self.settings: StudyFile = validated(StudyFile, dict(content), self.path.parent)
            for name, analysis in self.settings.analyses.items():
                where = f"{path}: analyses.{name}"
                self.variants[name] = [resolve(self.settings, name)]
                for label, changes in dict(alternatives(analysis)).items():
                    where = f"{path}: analyses.{name}, variant {label}"
                    self.variants[name].append(self._variant(name, label, changes))
        except ClimweighError as error:
            raise ClimweighError(f"{where}: {error}") from None
        if to_run and not self.variants:
            raise ClimweighError(
                f"{path} has no `analyses`, so there is nothing to run. Add one, or print its "
                "diagnostics with `climweigh diagnose`."
            )

    @classmethod
    def load(cls, study: str | Path, *, to_run: bool = True) -> "Study":
        """Read a study file, or a shipped study by its name."""
        try:
            path = find_study(str(study))
            content = read_yaml(path)
        except OSError as error:
            raise ClimweighError(f"The study {study} cannot be read: {error.strerror}.") from None
        return cls(content, path, to_run=to_run)

    def run(self, analysis: str | None = None, *, variants: bool = True) -> "Results":
        """Run one analysis, and write nothing.

        Args:
            analysis: Its name, which may be left out if the study has only one.
            variants: Whether to run its variants too, or the main setting alone.
        """
        from climweigh.study.results import Results

        name = self._name_of(analysis)
        chosen = self.variants[name] if variants else self.variants[name][:1]
        self._expect(chosen)
        settings = self.settings.analyses[name]
        if not variants:
            main = [entry for entry in settings.published if not entry.variant]
            settings = settings.model_copy(update={"published": main})
        return Results(running.run(name, settings, chosen, self.data))

    def data(self, variant: Variant) -> Data:
        """The diagnostics that a variant uses. Each is computed once for the whole study."""
        self._expect([variant])
        found, missing = {}, {}
        for use, read in variant.reads.items():
            try:
                if (key := read.key) not in self._diagnosed:
                    self._diagnosed[key] = self._evaluator.diagnose(read)
                found[use] = self._diagnosed[key]
            except NotProvided as reason:
                missing[use] = str(reason)
        return Data(found, missing, detailed=not variant.label)

    def __repr__(self) -> str:
        return f"<Study '{self.name}' with the analyses {', '.join(self.variants)}>"

    @cached_property
    def _evaluator(self) -> "Evaluator":
        from climweigh.diagnostics.of_source import Evaluator  # some analyses read no data

        return Evaluator()

    def _expect(self, variants: list[Variant]) -> None:
        """Let these variants share one pass over the files of their gridded sources."""
        if reads := [read for variant in variants for read in variant.reads.values()]:
            self._evaluator.expect(reads)

    def _name_of(self, analysis: str | None) -> str:
        if analysis is None and len(self.variants) == 1:
            return next(iter(self.variants))
        if not isinstance(analysis, str) or analysis not in self.variants:
            problem = f"has no analysis '{analysis}'" if analysis else "has several analyses"
            choices = suggest(str(analysis or ""), self.variants)
            raise ClimweighError(f"{self.path} {problem}. {choices}")
        return analysis

    def _variant(self, name: str, label: str, changes: dict[str, Any]) -> Variant:
        other: StudyFile = validated(
            StudyFile, changed(self.settings, name, changes), self.path.parent
        )
        variant = resolve(other, name, label, changes)
        used = {name for use in variant.reads for name in use}
        for read in (one for whole in variant.reads.values() for one in whole.walk()):
            terms = read.diagnostic.parts().values()
            used |= {read.dataset, *(term for term in terms if isinstance(term, str))}
        for section, *rest in (path.split(".") for path in changes):
            if section in SHARED and rest and rest[0] not in used:
                raise ClimweighError(
                    f"the analysis does not use '{rest[0]}', so this changes nothing."
                )
        return variant
