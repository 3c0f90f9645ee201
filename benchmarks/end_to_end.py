"""A weighting study from raw files to figures, by climweigh and by ESMValTool.

The peer is the `esmvaltool` on the PATH. It runs without a network, as it would otherwise call a
citation service: once with a task for each core, and once with one task at a time.
"""

import os
import shutil
import tempfile
from pathlib import Path

import netCDF4
import numpy as np
import pandas as pd
import yaml
from harness import CLIMWEIGH, beside, measure, within
from made_up_archive import write_observations, write_runs

INPUTS = Path(__file__).with_name("weighting")
GRIDS = [(72, 144)] * 4 + [(96, 144)] * 4 + [(96, 192)] * 2 + [(128, 256), (192, 288)]
RUNS = [(model, 1) for model in range(12)] + [(0, 2), (1, 2)]


def esmvaltool(folder: Path, tasks: int):
    """The cost of the recipe, and each model's weight."""
    recipe = yaml.safe_load((INPUTS / "recipe.yml").read_bytes())
    shared = {"project": "CMIP6", "exp": ["historical", "ssp585"], "grid": "gn", "institute": "X"}
    recipe["datasets"] = [
        {"dataset": f"M{model:03d}", "ensemble": f"r{member}i1p1f1", **shared}
        for model, member in RUNS
    ]
    (folder / "recipe.yml").write_text(yaml.safe_dump(recipe, sort_keys=False))

    def local(name, files):
        kind = {"type": "esmvalcore.io.local.LocalDataSource", "rootpath": str(folder / name)}
        return {"data": {"local": {**kind, "dirname_template": "", "filename_template": files}}}

    projects = {
        "CMIP6": local("archive", "tas_Amon_{dataset}_{exp}_{ensemble}_*.nc"),
        "OBS6": local("observed", "*.nc"),
    }
    options = {"max_parallel_tasks": tasks, "output_dir": str(folder / "peer")}
    (folder / "config").mkdir(exist_ok=True)
    (folder / "config" / "config.yml").write_text(yaml.safe_dump({**options, "projects": projects}))
    command = ["esmvaltool", "run", "--config_dir", folder / "config", folder / "recipe.yml"]
    offline = ["unshare", "--map-root-user", "--net"]
    cost = measure([*offline, *command], env=os.environ | {"HOME": str(folder)})
    with netCDF4.Dataset(next(folder.glob("peer/*/work/weights/climwip/weights.nc"))) as file:
        models = [run.split("_")[0] for run in file["model_ensemble"][:]]
        return cost, pd.Series(file["weight"][:], models).groupby(level=0).sum()


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_runs(folder / "archive", [(model, member, GRIDS[model]) for model, member in RUNS])
        write_observations(folder / "observed")
        study = yaml.safe_load((INPUTS / "study.yaml").read_bytes())
        study["analyses"]["weights"]["methods"]["knutti"]["scale"] = "esmvaltool"
        (folder / "study.yaml").write_text(yaml.safe_dump(study))
        size = sum(file.stat().st_size for file in folder.rglob("*.nc")) / 1e9
        ours = measure([*CLIMWEIGH, "run", "study.yaml"], cwd=folder)
        again = measure([*CLIMWEIGH, "run", "study.yaml"], 3, cwd=folder)
        work = f"Weighting study, 12 models, {size:.1f} GB"
        for tasks in (os.cpu_count(), 1):
            peer, weights = (
                esmvaltool(folder, tasks) if shutil.which("esmvaltool") else (None, None)
            )
            for clock, key, target, units in [
                ("CPU", "cpu", 5, "s"),
                ("wall", "wall", 5, "s"),
                ("largest process", "megabytes", 4, "MB"),
            ]:
                tool, theirs = f"ESMValTool, {tasks} task(s):", peer and getattr(peer, key)
                beside(f"{work}: {clock}", getattr(ours, key), tool, theirs, target, units)
        if peer:
            table = pd.read_csv(folder / "results/study/weights.csv").query("method == 'knutti'")
            gap = np.abs(table.groupby("model").weight.sum() - weights).max()
            within("The largest difference between the two tools' weights", gap, 0.01, "")
        within("The same study again, nothing changed: wall", again.wall, 3)


if __name__ == "__main__":
    main()
