"""20,000 cells in one run, watching memory and descriptors; then as many subprocess tests under plain pytest."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

CELLS = int(sys.argv[1]) if len(sys.argv) > 1 else 20_000
SERVERS = 10  # more than are kept idle, so that they come and go
KINDS = {
    "passes": ("pass", None),
    "talks": ("print('said ' * 4000)", None),
    "raises": ("print('said ' * 4000); raise KeyError('BUG')", {"match": "BUG"}),
    "aborts": ("import os; os.abort()", {"signal": "SIGABRT"}),
    "litters": (
        "import subprocess; open('file', 'w'); subprocess.Popen(['sleep', '99'], start_new_session=True)",
        None,
    ),
}
PLAIN_TESTS = f"""
import pytest, subprocess
@pytest.mark.parametrize("number", range({CELLS}))
def test(number):
    subprocess.run(["printf", "said " * 4000 * (number % 5 < 2)], check=True)
"""


def write_corpus(corpus: Path) -> None:
    corpus.mkdir()
    cases = {}
    for name, (source, _) in KINDS.items():
        (corpus / f"{name}.py").write_text(source)
    for batch in range(CELLS // 100):
        for name, (_, rule) in KINDS.items():
            keys = {"script": f"{name}.py", "expect": rule, "env": {"SERVER": batch % SERVERS}}
            cases[f"{name}-{batch}"] = {**keys, "variants": dict.fromkeys(range(100 // len(KINDS)))}
    (corpus / "index.yaml").write_text(json.dumps({"cases": cases}))


def watch(root: Path, *arguments: str) -> None:
    """Each row is the most that was seen in a fifth of the run, by the dots that pytest prints."""
    output, most = root / "output", [[0] * 5 for _ in range(5)]
    with output.open("w") as file:
        command, variables = [sys.executable, "-m", *arguments], os.environ | {"TMPDIR": str(root / "tmp")}
        runner = psutil.Popen(command, cwd=root, env=variables, stdout=file, stderr=subprocess.STDOUT)
        while runner.poll() is None:
            time.sleep(0.25)
            done = sum(map(output.read_text().count, ".x"))
            with contextlib.suppress(psutil.Error, OSError):
                helpers = runner.children(recursive=True)
                now = [runner.memory_info().rss / 1e6, runner.num_fds(), len(helpers)]
                now += [sum(each.memory_info().rss for each in helpers) / 1e6, len(list(root.glob("tmp/*/*")))]
                if 0 < done < CELLS:
                    most[done * 5 // CELLS] = list(map(max, most[done * 5 // CELLS], now))
    print(output.read_text().splitlines()[-1])
    print("up to    MB   fds  child processes  their MB  scratch folders")
    for fifth, row in enumerate(most, start=1):
        print("{:6} {:4.0f} {:5} {:16} {:9.0f} {:16}".format(fifth * CELLS // 5, *row))
    if runner.returncode or list(root.glob("tmp/gpuregress*")):
        sys.exit("It failed, or left files.")


with tempfile.TemporaryDirectory() as folder:
    root = Path(folder)
    (root / "tmp").mkdir()
    write_corpus(root / "corpus")
    (root / "test_plain.py").write_text(PLAIN_TESTS)
    watch(root, "pytest_gpuregress", "run")
    watch(root, "pytest", "-q", "test_plain.py")
