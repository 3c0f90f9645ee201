"""The starter study runs on the demo's files, at the paths that its comments give."""

import re

import pytest

pytestmark = pytest.mark.integration


def test_my_archive_runs_on_the_demos_archive(project):
    project.climweigh("run", "demo")
    project.climweigh("init", "my-archive")
    study = project.folder / "my-archive.yaml"
    text = study.read_text(encoding="utf-8")
    paths = iter(re.findall(r"results/demo/\S+", text))
    study.write_text(re.sub(r"path/to/your/\S+", lambda _: next(paths), text), encoding="utf-8")
    project.climweigh("run", "my-archive.yaml")
    estimates = project.table("estimates", "my-archive")
    assert set(estimates.inputs) == {"synthetic"}
    assert set(estimates.n_models) == set(project.table("estimates", "demo").n_models[:1])
    assert (project.folder / "results/my-archive/figures/warming-maps-calibrated.png").exists()
