"""`climweigh export`: a calibration's simulator as a table of runs, in a folder of its own."""

from pathlib import Path

from climweigh.core.errors import ClimweighError
from climweigh.sensitivity.calibration import Calibration
from climweigh.sensitivity.export import export
from climweigh.study.study import Study


def main(study: str, folder: str, runs: int = 1000, scattered: bool = False) -> None:
    """Export the main setting of the study's first calibration."""
    loaded = Study.load(study)
    for variant, *_ in loaded.variants.values():
        if isinstance(settings := variant.analysis, Calibration):
            data = loaded.data(variant)
            path = export(settings, data, Path(folder), runs=runs, scattered=scattered)
            print(f"Wrote {path} and its tables. Calibrate them with: climweigh run {path}")
            return
    raise ClimweighError(f"{study} has no analysis of kind `calibration`. Try lewis2013.")
