"""`climweigh export`: a calibration's simulator as a table of runs, in a folder of its own."""

from pathlib import Path

from climweigh.core.errors import ClimweighError
from climweigh.sensitivity.calibration.export import export
from climweigh.sensitivity.calibration.settings import Calibration
from climweigh.study.data import read_data
from climweigh.study.load import load_study
from climweigh.study.shipped import find_study


def main(study: str, folder: str, runs: int = 1000, scattered: bool = False) -> None:
    """Export the main setting of the study's first calibration."""
    for variant, *_ in load_study(find_study(study)).variants.values():
        if isinstance(settings := variant.analysis, Calibration):
            data = read_data(variant)
            path = export(settings, data, Path(folder), runs=runs, scattered=scattered)
            print(f"Wrote {path} and its tables. Calibrate them with: climweigh run {path}")
            return
    raise ClimweighError(f"{study} has no analysis of kind `calibration`. Try lewis2013.")
