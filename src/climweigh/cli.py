"""The `climweigh` command. Each subcommand's code is imported only when it runs."""

import argparse
import importlib
import sys
from collections.abc import Sequence

from climweigh.core.errors import ClimweighError

STUDY = "a study file, or the name of a shipped study"


def parser() -> argparse.ArgumentParser:
    """The commands and their options."""
    top = argparse.ArgumentParser(
        prog="climweigh",
        description="Constrained climate projections and sensitivity, and how far to trust them.",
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

    check = command("check", "validate a study and show which runs it would use")
    check.add_argument("study", metavar="STUDY", help=STUDY)

    constrain = command("constrain", "every method and its skill on a table with a row per run")
    add = constrain.add_argument
    add("table", metavar="TABLE", help="columns: model, optionally member and family, and numbers")
    add("--target", required=True, metavar="COL", help="the column to predict")
    add(
        "--observed",
        required=True,
        action="extend",
        nargs="+",
        metavar="COL=VALUE[:SD]",
        help="a predictor, its observed value and that value's one-sigma error",
    )
    add("--method", action="extend", nargs="+", metavar="M", help="default: all; equal always runs")
    add("--leave-out", choices=["family", "institution", "model", "run"], default="family")
    add("--csv", action="store_true", help="print only CSV; notes go to standard error")
    return top


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. A refusal is one message and exit status 1."""
    words, passed_on = list(sys.argv[1:] if argv is None else argv), {}
    if words[:1] == ["run"] and not {"-h", "--help"} & set(words):
        own = 2 if words[1:2] and not words[1].startswith("-") else 1
        words, passed_on = words[:own], {"options": words[own:]}
    arguments = vars(parser().parse_args(words))
    command = importlib.import_module(f"climweigh.commands.{arguments.pop('command')}")
    try:
        return int(command.main(**arguments, **passed_on) or 0)
    except (ClimweighError, OSError) as error:
        print(f"climweigh: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
