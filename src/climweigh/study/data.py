"""Reading an analysis's data in memory, without the workflow."""

import xarray as xr

from climweigh.core.analysis import Data
from climweigh.core.errors import NotProvided
from climweigh.diagnostics.of_source import diagnose_source
from climweigh.study.masks import masked_reads
from climweigh.study.variants import Variant


def read_data(variant: Variant, cache: dict[str, xr.Dataset] | None = None) -> Data:
    """The diagnostics that a variant uses. Pass one `cache` to share them between variants."""
    cache = {} if cache is None else cache
    found, missing = {}, {}
    for use, read in masked_reads(variant).items():
        try:
            if read.key not in cache:
                cache[read.key] = diagnose_source(read.source, read.diagnostic, read.masks)
            found[use] = cache[read.key]
        except NotProvided as reason:
            missing[use] = str(reason)
    return Data(found, missing, main=not variant.label)
