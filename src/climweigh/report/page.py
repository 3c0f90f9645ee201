"""The report: one self-contained HTML page."""

from collections import Counter
from dataclasses import dataclass

import yaml

from climweigh.core.estimates import PERCENTILES
from climweigh.core.result import Result
from climweigh.core.types import Row
from climweigh.report.checklist import Point, checklist
from climweigh.report.templates import fill
from climweigh.report.trust import SHARED_ERRORS, trust


@dataclass(frozen=True)
class Section:
    """What the page says of one analysis."""

    anchor: str
    title: str
    description: str
    main: Result  #: the rows of the main setting
    variants: list[Row]  #: each variant's headline estimate, with its skill
    checklist: list[Point]  #: for an analysis that has weights and variants

    @property
    def answers(self) -> list[Row]:
        """The headline estimates, each with the unweighted one that stands beside it."""
        rows = self.main.rows("estimates", headline=True) or self.main.rows("estimates")[:1]
        equal = {row["quantity"]: row for row in self.main.rows("estimates", method="equal")}
        return [
            row | {"unweighted": row["method"] != "equal" and equal.get(row["quantity"])}
            for row in rows
        ]

    @property
    def notes(self) -> list[Row]:
        """The headline's skill and coverage, and the notes that bear on the headline."""
        methods = dict.fromkeys(row["method"] for row in self.answers)
        notes = [note for method in methods for note in trust(self.main, method)]
        return notes + [n for n in self.main.rows("notes") if n.get("method", "") in ("", *methods)]

    @property
    def other_notes(self) -> list[Row]:
        """The notes on the other methods."""
        return [note for note in self.main.rows("notes") if note not in self.notes]

    @property
    def run_counts(self) -> Counter[str]:
        """How many runs were used, repaired and excluded."""
        return Counter(row["status"] for row in self.main.rows("runs"))

    @property
    def remarks(self) -> dict[tuple[str, str, str], list[str]]:
        """The runs that have a reason, grouped by data set, status and reason."""
        groups: dict[tuple[str, str, str], list[str]] = {}
        for row in (row for row in self.main.rows("runs") if row["reason"]):
            key = row["dataset"], row["status"], row["reason"]
            groups.setdefault(key, []).append(f"{row['model']} {row['member']}".strip())
        return dict(sorted(groups.items()))


def render(study: Row, results: Result) -> str:
    """The page for a study's settings and all its rows."""
    sections = [
        _section(f"analysis-{index}", name, settings, results)
        for index, (name, settings) in enumerate(study["analyses"].items(), 1)
    ]
    return fill(
        "report.html.jinja",
        study=study,
        sections=sections,
        overview=results.rows("figures", analysis=""),
        caveats=" ".join(
            row["inputs"] for table in ("estimates", "published") for row in results.rows(table)
        ),
        shared_errors=SHARED_ERRORS if results.rows("skill") else "",
        settings=yaml.safe_dump(
            study, sort_keys=False, allow_unicode=True, default_flow_style=None
        ),
        citations=sorted({row["reference"] for row in results.rows("citations")}),
    )


def _section(anchor: str, name: str, settings: Row, results: Result) -> Section:
    main = Result(
        {table: results.rows(table, analysis=name, variant="") for table in results.tables}
    )
    skill = {(row["variant"], row["method"]): row for row in results.rows("skill", analysis=name)}
    estimates = [
        row | {"skill": skill.get((row["variant"], row["method"]))}
        for row in results.rows("estimates", analysis=name)
    ]
    variants = [row for row in estimates if row.get("headline")]
    weighting = [row["method"] for row in main.rows("shown", weighting=True)]
    targets = {(row["variant"], row["quantity"]) for row in variants}
    weighted = [
        row
        for row in estimates
        if row["method"] in weighting and (row["variant"], row["quantity"]) in targets
    ]
    points = checklist(settings, main, weighted) if len(weighted) > 1 else []
    if points:  # it lists every variant, so those that leave the headline alone need no second row
        outcomes = [
            (*map(row.get, PERCENTILES), (row["skill"] or {}).get("crps")) for row in variants
        ]
        changed = [row for row, one in zip(variants, outcomes, strict=True) if one != outcomes[0]]
        variants = [] if variants == weighted else [variants[0], *changed]
    if not any(row["variant"] for row in variants):
        variants = []
    return Section(
        anchor, settings["title"] or name, settings["description"], main, variants, points
    )
