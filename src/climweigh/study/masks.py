"""Which observations mask a diagnostic."""

from dataclasses import dataclass

from climweigh.constraint.settings import Constraint
from climweigh.core.analysis import Analysis, Use
from climweigh.core.settings import digest
from climweigh.sources.settings import NetCDF
from climweigh.study.variants import Read, Variant


@dataclass(frozen=True)
class MaskedRead(Read):
    """A read that counts only the cells and years which all of `masks` observe."""

    masks: tuple[NetCDF, ...] = ()

    @property
    def key(self) -> str:
        return (
            digest([super().key, *(m.digest() for m in self.masks)]) if self.masks else super().key
        )


def compared(analysis: Analysis) -> tuple[list[str], list[str]]:
    """The observed products that an analysis compares its models with, and in which diagnostics."""
    if isinstance(analysis, Constraint):
        return analysis.observations, analysis.observed_diagnostics()
    return [], []


def masked_reads(variant: Variant) -> dict[Use, MaskedRead]:
    """A variant's reads. Predictors from netCDF are masked by its netCDF observations."""
    products, predictors = compared(variant.analysis)
    reads = {}
    for (dataset, name), read in variant.reads.items():
        maskable = (
            name in predictors and isinstance(read.source, NetCDF) and read.diagnostic.maskable
        )
        observed = (variant.reads.get((product, name)) for product in products if maskable)
        masks = tuple(one.source for one in observed if one and isinstance(one.source, NetCDF))
        reads[dataset, name] = MaskedRead(read.dataset, read.source, read.diagnostic, masks)
    return reads
