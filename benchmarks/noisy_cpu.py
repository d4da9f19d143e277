"""`gpuregress run` beside pytest-benchmark's --benchmark-compare-fail, in turn, on this CPU, at a 5% threshold."""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

ROUNDS = 3  # each with new baselines
RUNS = 10  # of each amount of work, in a round
STATISTICS = ("min", "median", "mean")
WORK = """
import os, random
rows = [[random.Random(row * 300 + n).random() for n in range(300)] for row in range(int(os.environ["ROWS"]))]
def work():
    return [sum(value * value for value in sorted(row)) for row in rows]
"""
FILES = {
    "corpus/index.yaml": "cases: {work: {script: work.py}}",
    "corpus/work.py": f"{WORK}from pytest_gpuregress.kit import measure\nmeasure('time', work)",
    "test_work.py": f"{WORK}def test_work(benchmark):\n    benchmark(work)",
}


def python(folder, rows, *words):
    variables = os.environ | {"ROWS": str(rows)}
    return subprocess.run([sys.executable, "-m", *words], cwd=folder, env=variables, capture_output=True, text=True)


def failures(folder, rows):
    python(folder, rows, "pytest_gpuregress", "run", "--results=last.jsonl")
    finding = json.loads((folder / "last.jsonl").read_text().splitlines()[1])["metrics"]["time"]["finding"]
    checks = ["--benchmark-compare-fail", *(f"{name}:5%" for name in STATISTICS)]
    peer = python(folder, rows, "pytest", "test_work.py", "--benchmark-compare", *checks)
    return [finding, *(name for name in STATISTICS if f"Field '{name}' has failed" in peer.stdout + peer.stderr)]


counts = {rows: Counter() for rows in (20, 22, 26)}
for _ in range(ROUNDS):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "corpus").mkdir()
        for file, text in FILES.items():
            (folder / file).write_text(text)
        python(folder, 20, "pytest_gpuregress", "baseline", "accept").check_returncode()
        python(folder, 20, "pytest", "test_work.py", "--benchmark-autosave").check_returncode()
        for rows in [*counts] * RUNS:
            counts[rows].update(failures(folder, rows))

columns = ("slower", "faster", "too noisy", *STATISTICS)
print(f"of {ROUNDS * RUNS} runs; the last three columns are pytest-benchmark's failures")
print(f"{'work':<6}" + "".join(f"{name:>11}" for name in columns))
for rows, count in counts.items():
    print(f"{rows / 20 - 1:<+6.0%}" + "".join(f"{count[name]:>11}" for name in columns))
