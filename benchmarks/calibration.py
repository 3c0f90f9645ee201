"""CPU seconds and memory of a three-parameter calibration, of its emulator, and of the studies.

The studies need their data: set CLIMWEIGH_MIRROR, or they are skipped.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import yaml

EXPORT = """
import sys
from climweigh.commands.export import main
study, design, runs = sys.argv[1:]
main(study, design, int(runs), scattered=design == "scattered")
"""
ESTIMATE = """
import sys, time
from pathlib import Path
from climweigh.sensitivity.calibration.estimate import estimate
from climweigh.study.data import read_data
from climweigh.study.load import load_study
((variant,),) = load_study(Path(sys.argv[1])).variants.values()
data, start = read_data(variant), time.process_time()
estimate(variant.analysis, data)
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


def measure(*arguments: object, folder: Path) -> tuple[str, float, float]:
    """A Python process's output, CPU seconds and peak megabytes."""
    with tempfile.TemporaryFile("w+") as output:
        command, threads = [sys.executable, *map(str, arguments)], {"OMP_NUM_THREADS": "1"}
        process = subprocess.Popen(
            command, cwd=folder, env=os.environ | threads, stdout=output, stderr=output
        )
        _, process.returncode, usage = os.wait4(process.pid, 0)
        output.seek(0)
        if process.returncode:
            sys.exit(output.read())
        megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        return output.read(), usage.ru_utime + usage.ru_stime, megabytes


def main() -> None:
    """Print the table."""
    rows, mirror = [], os.environ.get("CLIMWEIGH_MIRROR")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        usual = write_study(folder, 0.05)
        for design, runs in ("gridded", 1000), ("scattered", 500):
            measure("-c", EXPORT, usual, design, runs, folder=folder)
        for work, study, times in [
            ("Grid of 146 x 81 x 61, 17 outputs", usual, 1),
            ("Ten times the points", write_study(folder, 0.005), 10),
            ("The first grid from 1,000 gridded runs", folder / "gridded/study.yaml", 1),
            ("The first grid from 500 scattered runs", folder / "scattered/study.yaml", 1),
        ]:
            seconds, _, megabytes = measure("-c", ESTIMATE, study, folder=folder)
            rows += [
                (work, float(seconds), 3 * times, "CPU s"),
                (work, megabytes, 400 * times, "MB"),
            ]
        for study in ("lewis2014", "lewis2013", "steele2013") if mirror else ():
            _, seconds, _ = measure("-m", "climweigh.cli", "run", study, "-c1", folder=folder)
            rows.append((f"`climweigh run {study}`", seconds, 60, "CPU s"))
    print("| Work | Ours | Peer or limit | Ratio | Target | Met |\n|---|---|---|---|---|---|")
    for work, ours, limit, unit in rows:
        met = "yes" if ours < limit else "no"
        print(f"| {work} | {ours:.4g} {unit} | {limit} {unit} | {ours / limit:.2f} | < 1 | {met} |")
    if not mirror:
        print("\nThe studies were skipped: CLIMWEIGH_MIRROR is not set.")


if __name__ == "__main__":
    main()
