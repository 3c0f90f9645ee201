"""A weighting study from raw files to figures, by climweigh and by ESMValTool.

The peer is the `esmvaltool` on the PATH. It runs without a network, as it would otherwise call a
citation service. It is timed at its quickest, with a task for each core and linear regridding. With
`--agreement` it runs again, regridding conservatively as we do, and the weights are compared.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import netCDF4
import numpy as np
import pandas as pd
import yaml
from harness import CLIMWEIGH, beside, measure, row, within
from made_up_archive import write_observations, write_runs

INPUTS = Path(__file__).with_name("weighting")
GRIDS = [(72, 144)] * 4 + [(96, 144)] * 4 + [(96, 192)] * 2 + [(128, 256), (192, 288)]
RUNS = [(model, 1) for model in range(12)] + [(0, 2), (1, 2)]
REPEATS = 2  # of each tool from nothing, as its first run also fills caches, such as that of fonts


def esmvaltool(folder: Path, scheme: str):
    """The cost of the recipe with this scheme of regridding, and the folder of its results."""
    recipe = yaml.safe_load((INPUTS / "recipe.yml").read_bytes())
    recipe["preprocessors"]["climatology"]["regrid"]["scheme"] = scheme  # which the others share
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
    options = {"max_parallel_tasks": os.cpu_count(), "output_dir": str(folder / scheme)}
    (folder / "config").mkdir(exist_ok=True)
    (folder / "config" / "config.yml").write_text(yaml.safe_dump({**options, "projects": projects}))
    command = ["esmvaltool", "run", "--config_dir", folder / "config", folder / "recipe.yml"]
    offline = ["unshare", "--map-root-user", "--net"]
    home = os.environ | {"HOME": str(folder)}
    cost = measure([*offline, *command], REPEATS, without=folder / scheme, env=home)
    return cost, folder / scheme


def weights_of(results: Path):
    """Each model's weight in ESMValTool's results."""
    with netCDF4.Dataset(next(results.glob("*/work/weights/climwip/weights.nc"))) as file:
        models = [run.split("_")[0] for run in file["model_ensemble"][:]]
        return pd.Series(file["weight"][:], models).groupby(level=0).sum()


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_runs(folder / "archive", [(model, member, GRIDS[model]) for model, member in RUNS])
        write_observations(folder / "observed")
        os.sync()  # or the tool that runs first would share the machine with writing these to disk
        study = yaml.safe_load((INPUTS / "study.yaml").read_bytes())
        study["analyses"]["weights"]["methods"]["knutti"]["scale"] = "esmvaltool"
        study["figures"] = {"which": "all"}
        (folder / "study.yaml").write_text(yaml.safe_dump(study))
        size = sum(file.stat().st_size for file in folder.rglob("*.nc")) / 1e9
        run = [*CLIMWEIGH, "run", "study.yaml"]
        ours = measure(run, REPEATS, without=folder / "results", cwd=folder)
        again = measure(run, 3, cwd=folder)
        work = f"Weighting study, 12 models, {size:.1f} GB"
        peer, results = esmvaltool(folder, "linear") if shutil.which("esmvaltool") else (None, None)
        for clock, key, target, units in [
            ("CPU", "cpu", 8, "s"),
            ("wall", "wall", 7, "s"),
            ("largest process", "megabytes", 4, "MB"),
        ]:
            theirs = peer and getattr(peer, key)
            beside(f"{work}: {clock}", getattr(ours, key), "ESMValTool", theirs, target, units)
        if peer:
            drawn = [
                len([*one.rglob("*.png")]) for one in (folder / "results/study/figures", results)
            ]
            row(
                "Figures drawn",
                drawn[0],
                f"ESMValTool {drawn[1]}",
                "",
                "as many",
                drawn[0] >= drawn[1],
            )
        if peer and "--agreement" in sys.argv:
            weights = weights_of(esmvaltool(folder, "area_weighted")[1])
            table = pd.read_csv(folder / "results/study/weights.csv").query("method == 'knutti'")
            gap = np.abs(table.groupby("model").weight.sum() - weights).max()
            within("The largest difference between the two tools' weights", gap, 0.01, "")
        within("The same study again, nothing changed: wall", again.wall, 3)


if __name__ == "__main__":
    main()
