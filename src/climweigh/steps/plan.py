"""From a study to its jobs. Each gets its own settings and nothing else."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from climweigh.core.settings import digest
from climweigh.sources.settings import Collection, NetCDF
from climweigh.steps.job import Job, pack, slug
from climweigh.steps.plan_archives import ArchivePlan, wants_of
from climweigh.study.load import LoadedStudy
from climweigh.study.masks import masked_reads
from climweigh.study.variants import PRESENTATION, Read, Variant

LABELLING = {"families", "inputs"}  # settings of a source that change nothing that is read


class Plan:
    """The jobs of one study, by rule and name. Each comes after those that it needs."""

    def __init__(self, study: LoadedStudy, results: Path | None = None) -> None:
        self.study = study
        self.results = results or Path("results", study.name)
        self.jobs: dict[tuple[str, str], Job] = {}
        variants = [variant for each in study.variants.values() for variant in each]
        reads = [read for variant in variants for read in masked_reads(variant).values()]
        self._archives = ArchivePlan(reads, self.results)
        for job in *self._archives.writers.values(), *self._archives.jobs.values():
            self.jobs[job.rule, job.name] = job
        self._fetch = self._plan_fetch(reads)
        analyses = {name: self._plan_analysis(name, each) for name, each in study.variants.items()}
        optional = {t for analysis in study.settings.analyses.values() for t in analysis.tables}
        if reads:
            optional |= {"diagnostics", "runs"}
        if any(analysis.published for analysis in study.settings.analyses.values()):
            optional.add("published")
        self.tables = ["estimates", *sorted(optional)]
        self.last = self._plan_results(analyses)  #: the job that needs all the others
        #: The rules' outputs at the top of the results folder.
        self.published = [name for job in self.jobs.values() for name in job.publishes]

    def _add(self, rule: str, name: str, settings: dict[str, Any], **rest: Any) -> Job:
        return self.jobs.setdefault((rule, name), Job(self.results, rule, name, settings, **rest))

    def _plan_fetch(self, reads: Sequence[Read]) -> Job:
        published = [read for read in reads if isinstance(read.source, Collection)]
        wanted = [
            {
                "source": pack(read.source, LABELLING),
                "variable": one.variable,
                "experiment": one.experiment,
            }
            for read in published
            for one in read.diagnostic.selections()
        ]
        series = [one for _, one in sorted({digest(one): one for one in wanted}.items())]
        readers = tuple(read.source.reader for read in published)
        return self._add("fetch", "all", {"series": series}, modules=readers)

    def _plan_diagnose(self, name: str, variants: list[Variant]) -> Job:
        reads, needs = {}, []
        distinct = {r.key: r for variant in variants for r in masked_reads(variant).values()}
        for key, read in distinct.items():
            series: dict[str, Any] = {}
            for want in wants_of(read):
                series[want.key], jobs = self._archives.locate(want)
                needs += jobs
            reads[key] = {
                "source": pack(read.source),
                "diagnostic": pack(read.diagnostic),
                "masks": [pack(mask) for mask in read.masks],
                "series": series,
            }
        # Sources other than netCDF are small, and the job reads them itself.
        small = [read.source for read in distinct.values() if not isinstance(read.source, NetCDF)]
        naming_files = [*small, *(read.diagnostic for read in distinct.values())]
        return self._add(
            "diagnose",
            slug(name),
            {"reads": reads},
            needs=needs,
            modules=tuple(source.reader for source in small),
            files=tuple(path for settings in naming_files for path in settings.paths()),
        )

    def _plan_analysis(self, name: str, variants: list[Variant]) -> dict[str, Job]:
        analysis = variants[0].analysis
        needs = [self._plan_diagnose(name, variants)] if any(v.reads for v in variants) else []
        settings = {
            "name": name,
            "diagnostics": needs[0].output if needs else None,
            "variants": [
                {
                    "label": variant.label,
                    "analysis": pack(variant.analysis, PRESENTATION),
                    "reads": [[*use, read.key] for use, read in masked_reads(variant).items()],
                }
                for variant in variants
            ],
        }
        files = tuple(path for variant in variants for path in variant.analysis.paths())
        jobs = {
            rule: self._add(
                rule,
                slug(name),
                {**settings, "function": function},
                needs=needs,
                modules=(function.partition(":")[0], type(analysis).__module__),
                files=files,
            )
            for rule, function in analysis.steps.items()
        }
        context = [one.model_dump() for one in analysis.published if one.label]
        painter = analysis.kind.replace("-", "_")
        plot = self._plan_plot(slug(name), painter, list(jobs.values()), context=context)
        return jobs | {"plot": plot}

    def _plan_plot(self, name: str, painter: str, needs: list[Job], **options: Any) -> Job:
        module, dpi = f"climweigh.figures.{painter}", self.study.settings.figures.dpi
        drawing = {"results": [job.output for job in needs], "painter": module, "dpi": dpi}
        return self._add("plot", name, drawing | options, needs=needs, modules=(module,))

    def _plan_results(self, analyses: dict[str, dict[str, Job]]) -> Job:
        computed = [
            job for jobs in analyses.values() for job in jobs.values() if job.rule != "plot"
        ]
        computed += self._archives.jobs.values()  # for the files that they read
        study = self.study.settings.model_dump(mode="json")
        settings = {
            "study": study,
            "results": [job.output for job in (self._fetch, *computed)],
            "tables": self.tables,
        }
        readers = [job for job in self.jobs.values() if job.rule != "reduce"]
        named = [*self._archives.named_files, *(path for job in readers for path in job.files)]
        files = tuple(dict.fromkeys(named))
        settings["files"] = [str(path) for path in files]
        tabulate = self._add(
            "tabulate",
            "all",
            settings,
            needs=[self._fetch, *computed],
            files=files,
            publishes=(*(f"{table}.csv" for table in self.tables), "provenance.json"),
        )
        plots = {name: jobs["plot"] for name, jobs in analyses.items()}
        if len(plots) > 1:
            estimates = [jobs["estimate"] for jobs in analyses.values()]
            plots[""] = self._plan_plot("all-analyses", "overview", estimates, arrays=False)
        settings = {
            "study": {**study, "title": study["title"] or self.study.name},
            "tables": tabulate.output,
            "plots": {name: job.output for name, job in plots.items()},
        }
        needs = [tabulate, *plots.values()]
        return self._add("report", "all", settings, needs=needs, publishes=("report.html",))
