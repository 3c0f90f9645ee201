"""All 58 AR6 regions of a 1 GB file: beside its global mean, and beside regionmask with xarray."""

import importlib.util
import io
import os
import sys
import tempfile
from pathlib import Path

import pandas as pd
from harness import CLIMWEIGH, amount, beside, measure, row, within
from reading import BY_STEP, YEARS, write

from climweigh.sources.collections.pinned import pinned
from climweigh.sources.download import fetch

# As regionmask's guide has it, with dask to bound the memory. A cell counts by its centre.
PEER = """import sys, geopandas, numpy, regionmask, xarray
regions = regionmask.from_geopandas(geopandas.read_file(sys.argv[2]), abbrevs="Acronym")
tas = xarray.open_dataset(sys.argv[1], chunks={"time": 120}).tas
weights = regions.mask_3D(tas) * numpy.cos(numpy.radians(tas.lat))
means = tas.weighted(weights).mean(("lat", "lon")).compute().groupby("time.year").mean()
print(means.swap_dims(region="abbrevs").to_pandas().to_csv())"""


def main(years: int = YEARS, repeats: int = 3) -> None:
    if not Path(os.environ.get("CLIMWEIGH_MIRROR") or os.devnull).is_dir():
        row("58 AR6 regions", "not measured: set CLIMWEIGH_MIRROR to a folder with the polygons")
        return
    (outlines,) = fetch([pinned("ar6-regions")])
    with tempfile.TemporaryDirectory() as folder:
        path = write(Path(folder, "tas.nc"), years, BY_STEP)
        command = [*CLIMWEIGH, "series", path, "--variable", "tas", "--csv"]
        globe = measure(command, repeats)
        ours, peer = measure([*command, "--regions", "AR6", "--cells"], repeats), None
        if importlib.util.find_spec("regionmask") and importlib.util.find_spec("dask"):
            peer = measure([sys.executable, "-c", PEER, path, outlines])
            found, theirs = (
                pd.read_csv(io.StringIO(one.output), index_col=0) for one in (ours, peer)
            )
            pd.testing.assert_frame_equal(found, theirs, check_names=False, rtol=0, atol=0.3)
        work = f"58 AR6 regions, {path.stat().st_size / 1e6:,.0f} MB"
    for kind in ("wall", "cpu"):
        own, whole = getattr(ours, kind), getattr(globe, kind)
        title, other = f"{work}: {kind.replace('cpu', 'CPU')}", f"global mean {amount(whole, 's')}"
        row(
            title,
            amount(own, "s"),
            other,
            f"{own / whole:.3g} times",
            "1.5 times",
            own <= 1.5 * whole,
        )
        beside(title, own, "regionmask", peer and getattr(peer, kind), 3)
    within("Its memory", ours.megabytes, 400, "MB")


if __name__ == "__main__":
    main()
