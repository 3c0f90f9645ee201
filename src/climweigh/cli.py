"""The `climweigh` command. Each subcommand's code is imported only when it runs."""

import argparse
import atexit
import gc
import importlib
import os
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import climweigh
from climweigh.core.errors import ClimweighError

STUDY = "a study file, or the name of a shipped study"


class _Version(argparse.Action):
    """Like argparse's own, but the version is looked up only when it is asked for."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        print(parser.prog, climweigh.__version__)
        parser.exit()


def parser() -> argparse.ArgumentParser:
    """The commands and their options."""
    top = argparse.ArgumentParser(
        prog="climweigh",
        description="Constrained climate projections and sensitivity, and how far to trust them.",
    )
    top.add_argument(
        "--version", action=_Version, nargs=0, default=argparse.SUPPRESS, help="print the version"
    )
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, usage: str | None = None) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary, usage=usage)

    run = command(
        "run",
        "run a study in the current folder, on all cores unless told otherwise",
        "%(prog)s [STUDY] [snakemake options]",
    )
    run.add_argument("study", nargs="?", default="demo", metavar="STUDY", help=f"{STUDY} (demo)")

    init = command("init", "copy a shipped study here to edit; without a name, list them")
    init.add_argument("name", nargs="?", metavar="NAME")
    init.add_argument(
        "--from-recipe", type=Path, metavar="RECIPE", help="convert an ESMValTool ClimWIP recipe"
    )
    add = init.add_mutually_exclusive_group().add_argument
    add("--archive", type=Path, metavar="FOLDER", help="the recipe's raw model output")
    add("--preprocessed", type=Path, metavar="FOLDER", help="use a run's `preproc` folder instead")

    check = command("check", "validate a study and show which runs it would use")
    check.add_argument("study", metavar="STUDY", help=STUDY)

    diagnose = command("diagnose", "print each run's value of a study's diagnostics")
    diagnose.add_argument("study", metavar="STUDY", help=STUDY)
    diagnose.add_argument(
        "--csv", action="store_true", help="print only CSV; notes go to standard error"
    )

    constrain = command("constrain", "every method and its skill on a table with a row per run")
    add = constrain.add_argument
    add("table", metavar="TABLE", help="columns: model, optionally member and family, and numbers")
    add("--target", required=True, metavar="COL", help="the column to predict")
    add(
        "--observed",
        default=[],
        action="extend",
        nargs="+",
        metavar="COL=VALUE[:SD]",
        help="a predictor, its observed value and that value's one-sigma error",
    )
    add("--method", action="extend", nargs="+", metavar="M", help="equal always runs")
    setting = "a method's setting, such as subset.size=3 or matched.range=2.5,4"
    add("--set", dest="setting", action="extend", nargs="+", metavar="M.KEY=VALUE", help=setting)
    add("--also", action="extend", nargs="+", metavar="COL", help="further targets")
    add("--weights", action="store_true", help="print each run's weights as CSV")
    add("--leave-out", choices=["family", "institution", "model", "run"], default="family")
    lower = "a physical bound on the target; 0 for ecs and tcr, which --lower=-inf undoes"
    add("--lower", type=float, metavar="X", help=lower)
    add("--upper", type=float, metavar="X", help="likewise, from above")
    add("--csv", action="store_true", help="print only CSV; notes go to standard error")
    _series_options(command("series", "one run's netCDF files as a series"))
    add = command("export", "write a calibration's simulator as a table of runs").add_argument
    add("study", metavar="STUDY", help=STUDY)
    add("folder", metavar="FOLDER")
    add("--runs", type=int, default=1000, metavar="N", help="about this many (1000)")
    add("--scattered", action="store_true", help="not on a grid")

    index = command("index", "write one page with the figures and checks of all finished studies")
    index.add_argument("folder", nargs="?", default="results", metavar="FOLDER", help="(results)")
    _esgf_options(command("esgf", "search ESGF, and fill a folder that `archive` can read"))
    return top


def _esgf_options(esgf: argparse.ArgumentParser) -> None:
    add = esgf.add_argument
    several = partial(add, action="extend", nargs="+", default=[])
    add("folder", metavar="FOLDER", help="files that it already has are verified and kept")
    several("--variable", required=True, metavar="V", help="such as tas siconc areacello")
    several("--experiment", required=True, metavar="E", help="such as historical ssp245")
    several("--model", metavar="M", help="default: all")
    several("--member", metavar="R", help="such as r1i1p1f1; default: all")
    several("--table", metavar="T", help="such as Amon; in CMIP7, the branding suffix")
    add("--project", choices=["CMIP5", "CMIP6", "CMIP7"], default="CMIP6", help="default: CMIP6")
    add(
        "--years",
        nargs=2,
        type=int,
        metavar=("FIRST", "LAST"),
        help="only files with any of them; runs in model years are taken whole",
    )
    several("--facet", metavar="NAME=VALUE[,VALUE]", help="any other facet, such as grid_label=gn")
    several("--index", help="https://HOST, globus:NAME or stac:URL; default: intake-esgf's")
    add("--dry-run", action="store_true", help="list the data sets, and download nothing")


def _series_options(series: argparse.ArgumentParser) -> None:
    add = series.add_argument
    add("files", nargs="+", metavar="FILE", help="in any order; historical may have its scenario")
    add("--variable", required=True, metavar="V", help="its name in the files")
    add("--lat", nargs=2, type=float, metavar=("S", "N"), help="only cells with centres in here")
    add("--lon", nargs=2, type=float, metavar=("W", "E"), help="may cross any meridian")
    add(
        "--regions",
        action="extend",
        nargs="+",
        metavar="NAME|FILE",
        help="AR6 regions or countries, AR6 for all 58, or one GeoJSON file or shapefile",
    )
    add("--cells", action="store_const", const=True, help="a column for each region")
    add("--where", action="append", metavar="PROPERTY=VALUE", help="only these features of FILE")
    add("--name", metavar="PROPERTY", help="what names the features of FILE (name)")
    add("--crs", metavar="CRS", help="the projection of FILE, if it declares none")
    add("--measure", choices=["mean", "extent", "area"], help="of ice, in million km2 (mean)")
    add("--season", metavar="S", help="annual (the default), monthly, DJF, SEP and so on")
    add("--level", type=float, metavar="PA", help="a pressure level of the files")
    add("--months", choices=["days", "equal"], help="how months are weighted (days)")
    add("--overlap", choices=["refuse", "first", "last"], help="if repeats differ (refuse)")
    add("--areas", metavar="FILE", help="cell areas; default the file's own, or from its bounds")
    add("--halo", choices=["drop", "keep"], help="cells that the grid repeats (drop)")
    add("--surface", choices=["all", "land", "sea"], help="by the land fraction (all)")
    add("--land-fraction", metavar="FILE", help="a file of sftlf")
    add("--units", metavar="U", help="the true units, if the files' are wrong or missing")
    add("--stamps", choices=["start", "end"], help="what day 1 marks, if there are no time bounds")
    add("--steps", choices=["months", "years"], help="what the steps are means of, without bounds")
    add("--anomaly", action="store_const", const=True, help="the values are anomalies")
    add("--csv", action="store_true", help="print only CSV; notes go to standard error")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. A refusal is one message and exit status 1."""
    words, passed_on = list(sys.argv[1:] if argv is None else argv), {}
    if words[:1] == ["run"] and not {"-h", "--help"} & set(words):
        own = 2 if words[1:2] and not words[1].startswith("-") else 1
        words, passed_on = words[:own], {"options": words[own:]}
    arguments = vars(parser().parse_args(words))
    gc.set_threshold(500_000)  # imports make many objects, and no garbage
    atexit.register(gc.freeze)  # nor need they be searched for any on the way out
    name = arguments.pop("command")
    if name in ("series", "constrain"):  # their sums are too small for threads to pay
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Looking for pydantic's plugins reads the metadata of every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    command = importlib.import_module(f"climweigh.commands.{name}")
    try:
        status = int(command.main(**arguments, **passed_on) or 0)
        if argv is None and name == "series":
            # It has no file open, and unloading its libraries takes a twentieth of its time.
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(status)
        return status
    except BrokenPipeError:  # as with `| head`: stop quietly
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ClimweighError, OSError) as error:
        print(f"climweigh: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
