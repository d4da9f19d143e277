import subprocess

import pytest
import yaml


def test_it_overwrites_nothing_and_leaks_no_password(project):
    subprocess.run(
        "git init -q; git remote add origin https://me:hunter2@github.com/Team/Kernels.git",
        shell=True,
        cwd=project.root,
    )
    project.write("pyproject.toml", "[tool.tox]\n")
    first = project.call("gpuregress", "init", "--github", "--hardware", "H100", "--hardware", "TPU v6e")
    assert "no mistakes, 0 warnings" in project.call("gpuregress", "check").output
    matrix = yaml.safe_load((project.root / "matrix.yaml").read_text())
    assert (list(matrix["runners"]), matrix["publish"]) == (
        ["any", "h100", "tpu-v6e"],
        {"repositories": ["https://github.com/team/kernels"]},
    )
    written = [project.root / line.split()[1] for line in first.output.splitlines() if line.startswith("wrote")]
    assert [file.name for file in written] == ["index.yaml", "example.py", "matrix.yaml", "gpuregress.yml"]
    for file in written:
        file.write_text("mine")
    assert "wrote" not in project.call("gpuregress", "init", "--github").output
    assert {file.read_text() for file in written} == {"mine"}


@pytest.mark.releases
def test_what_it_writes_runs(project):
    project.use_real_releases()
    (project.root / "matrix.yaml").unlink()
    project.call("gpuregress", "init")
    assert "2 known, 2 ok; 4 of 4 controls pass. No news." in project.run("--controls").output
    assert "triton-3.6.0" in project.call("tox", "list").output
