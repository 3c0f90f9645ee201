"""A three-parameter calibration, of our own model and through an emulator."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import yaml
from harness import CLIMWEIGH, measure, within

ESTIMATE = """
import sys, time
import climweigh as cw
study = cw.Study.load(sys.argv[1])
((variant,),) = study.variants.values()
data, start = study.data(variant), time.process_time()
variant.analysis.estimate(data)
print(time.process_time() - start)
"""


def write_study(folder: Path, aerosol_step: float) -> Path:
    """Made-up forcing and temperature, compared as 16 decades and a trend of heat."""
    years = np.arange(1750, 2020)
    rise, noise = np.exp((years - 2019) / 50), np.random.default_rng(0).normal(0, 0.1, len(years))
    aerosol = -1 / (1 + np.exp((1960 - years) / 15))
    table = np.column_stack([years, 4 * rise, aerosol, 1.3 * rise + 0.2 * aerosol + noise])
    header = "year,gases,aerosol,tas"
    np.savetxt(folder / "series.csv", table, "%.6f", ",", header=header, comments="")
    text = f"""
    observations: {{own: {{path: series.csv}}}}
    analyses:
      grid:
        kind: calibration
        simulator:
          forcing: {{data: own, add: gases}}
          scaled: {{aerosol: {{data: own, add: aerosol, reference: [1980, 1989]}}}}
        parameters:
          S: {{range: [0.5, 15], step: 0.1, bounds: [0, null]}}
          k: {{range: [0, 8], step: 0.1, bounds: [0, null]}}
          aerosol: {{range: [-2.5, 0.5], step: {aerosol_step}}}
        observables:
          surface: {{of: surface, series: {{data: own, add: tas}}, period: [1860, 2019], sd: 0.07}}
          ocean: {{of: heat, statistic: trend, period: [1971, 2018], values: [84], sd: 14}}
    """
    series = {name: {"statistic": "series", "variable": name} for name in header.split(",")[1:]}
    path = folder / f"step-{aerosol_step}.yaml"
    path.write_text(yaml.safe_dump(yaml.safe_load(text) | {"diagnostics": series}))
    return path


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        usual = write_study(folder, 0.05)
        measure([*CLIMWEIGH, "export", usual, folder / "gridded"])
        measure([*CLIMWEIGH, "export", usual, folder / "scattered", "--runs", 500, "--scattered"])
        for work, study, times in [
            ("Calibration on a 146 x 81 x 61 grid", usual, 1),
            ("The same with ten times the points", write_study(folder, 0.005), 10),
            ("The first grid from 1,000 gridded runs", folder / "gridded/study.yaml", 1),
            ("The first grid from 500 scattered runs", folder / "scattered/study.yaml", 1),
        ]:
            cost = measure([sys.executable, "-c", ESTIMATE, study])
            within(f"{work}: CPU", float(cost.output), 3 * times)
            within(f"{work}: memory", cost.megabytes, 400 * times, "MB")


if __name__ == "__main__":
    main()
