import subprocess

from cells import each_cell


@each_cell
def test(cell):
    assert subprocess.run(cell["argv"], cwd=cell["cwd"], env=cell["env"], capture_output=True).returncode == 0
