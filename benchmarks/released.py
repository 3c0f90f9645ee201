"""`warming` and `demo` from nothing, beside the released commit, and `warming` after one edit.

The released code comes from this clone's history, and runs in the same environment.
"""

import os
import subprocess
import tempfile
from pathlib import Path

import yaml
from harness import CLIMWEIGH, beside, measure, row, within

from climweigh.study.shipped import ROOT, shipped_studies

RELEASED = "94aa3c5"
TARGETS = {"warming": 3, "demo": 2}


def main() -> None:
    if not os.environ.get("CLIMWEIGH_MIRROR"):
        row("Studies beside the released commit", "", "CLIMWEIGH_MIRROR is not set")
        return
    with tempfile.TemporaryDirectory() as name:
        old, new = Path(name, "old"), Path(name, "new")
        old.mkdir()
        new.mkdir()
        files = subprocess.run(
            ["git", "archive", RELEASED], cwd=ROOT, stdout=subprocess.PIPE, check=True
        )
        subprocess.run(["tar", "-x"], cwd=old, input=files.stdout, check=True)
        subprocess.run([CLIMWEIGH[0], "-m", "compileall", "-q", old / "src"], check=True)
        released = {"cwd": old, "env": os.environ | {"PYTHONPATH": str(old / "src")}}
        for study, target in TARGETS.items():
            (new / f"{study}.yaml").write_bytes(shipped_studies()[study].read_bytes())
            ours = measure([*CLIMWEIGH, "run", f"{study}.yaml"], cwd=new)
            theirs = measure([*CLIMWEIGH, "run", study], **released)
            work = f"`{study}` from nothing"
            beside(f"{work}: wall", ours.wall, f"commit {RELEASED}:", theirs.wall, target)
            beside(f"{work}: CPU", ours.cpu, f"commit {RELEASED}:", theirs.cpu)
            if study == "warming":  # which asks for more today than it did then
                (new / "then.yaml").write_bytes((old / "config" / "warming.yaml").read_bytes())
                same = measure([*CLIMWEIGH, "run", "then.yaml"], cwd=new)
                work = "That commit's own `warming.yaml`: wall"
                beside(work, same.wall, f"commit {RELEASED}:", theirs.wall)
        content = yaml.safe_load((new / "warming.yaml").read_bytes())
        for analysis in ("ssp126-2060", "ssp245-2100"):  # a usual one, and the largest
            content["analyses"][analysis]["observations"] = ["hadcrut5", "berkeley"]
            (new / "warming.yaml").write_text(yaml.safe_dump(content, sort_keys=False))
            cost = measure([*CLIMWEIGH, "run", "warming.yaml"], cwd=new)
            within(f"`warming` again, with other observations in `{analysis}`: wall", cost.wall, 10)


if __name__ == "__main__":
    main()
