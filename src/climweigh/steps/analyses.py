"""Compute the stages of analyses, and put their products together again."""

from functools import lru_cache
from typing import Any

from climweigh.core.analysis import AnalysisResult, Data, Stage
from climweigh.steps.codec import save
from climweigh.steps.job import PRODUCT, Job
from climweigh.study import running


def weight_models(job: Job) -> None:
    """Weight the models by each weighting method."""
    _compute(job, Stage.WEIGHT_MODELS)


def fit_constraints(job: Job) -> None:
    """Fit each regression across the models, and apply it to the observations."""
    _compute(job, Stage.FIT_CONSTRAINTS)


def cross_validate(job: Job) -> None:
    """Put every method through the perfect-model test."""
    _compute(job, Stage.CROSS_VALIDATE)


def estimate_sensitivity(job: Job) -> None:
    """Estimate climate sensitivity from lines of evidence, or from a simulator."""
    _compute(job, Stage.ESTIMATE_SENSITIVITY)


def assembled(job: Job, analysis: dict[str, Any]) -> AnalysisResult:
    """An analysis's result, from the products of its stages."""
    saved = {Stage(stage): job.product_of(task) for stage, task in analysis["stages"].items()}
    variants = analysis["variants"]
    products = [
        {stage: one["products"][number] for stage, one in saved.items()}
        for number in range(len(variants))
    ]
    inventories = next(iter(saved.values()))["inventories"]
    return running.assemble(analysis["name"], analysis["settings"], variants, products, inventories)


def _compute(job: Job, stage: Stage) -> None:
    """Hand on each variant's product. An analysis's first stage also lists the data."""
    for output, task in job.tasks():
        diagnostic = lru_cache(None)(job.product_of)
        products, inventories = [], []
        for variant, reads in zip(task["variants"], task["diagnostics"], strict=True):
            given = {use: diagnostic(name) for use, name in reads.items()}
            missing = {use: reason for use, reason in given.items() if isinstance(reason, str)}
            found = {use: runs for use, runs in given.items() if use not in missing}
            data = Data(found, missing, detailed=not variant.label)
            products.append(running.compute(task["name"], variant, data, [stage])[stage])
            if stage == variant.analysis.stages[0]:
                inventories.append(running.take_inventory(data))
        save(output / PRODUCT, {"products": products, "inventories": inventories})
