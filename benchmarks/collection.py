"""Collecting a large corpus, beside pytest collecting as many tests; and what the plugin adds where there is none."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CASES_IN_AN_INDEX = 100
ENTRY = """\
  bug-{number}:
    title: Reproducer number {number} aborts the compiler
    issue: https://github.com/triton-lang/triton/issues/{number}
    script: bug_{number}.py
    needs: [triton>=3.0]
    hardware: [h100]
    stage: compile
    expect:
      - when: {{triton: "<3.2"}}
        outcome: crash
        match: data type {number} not supported
    control: {{args: [--via-fp32]}}
"""
# Times the plugin's import and its hooks from inside, since a whole start varies by more than they take.
TIMED_START = """
import time, pytest
began = time.perf_counter()
import pytest_gpuregress.plugin as plugin
spent = time.perf_counter() - began
class Timer:
    def pytest_addoption(self, parser): timed(plugin.pytest_addoption, parser)
    def pytest_configure(self, config): timed(plugin.pytest_configure, config)
    def pytest_collection_finish(self, session): timed(plugin.pytest_collection_finish, session)
def timed(hook, argument):
    global spent
    began = time.perf_counter()
    hook(argument)
    spent += time.perf_counter() - began
pytest.main(["-q"], plugins=[Timer()])
print(spent * 1000)
"""
ALONE = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}


def write_corpus(root: Path, cases: int) -> None:
    for first in range(0, cases, CASES_IN_AN_INDEX):
        numbers = range(first, first + CASES_IN_AN_INDEX)
        corpus, tests = root / f"corpus/{first}", root / "tests"
        for folder in (corpus, tests):
            folder.mkdir(parents=True, exist_ok=True)
        (corpus / "index.yaml").write_text("cases:\n" + "".join(ENTRY.format(number=number) for number in numbers))
        (tests / f"test_{first}.py").write_text("".join(f"def test_{number}(): pass\n" for number in numbers))
        for number in numbers:
            (corpus / f"bug_{number}.py").write_text("import triton\n")


def seconds(root: Path, *arguments: str) -> float:
    began = time.perf_counter()
    subprocess.run([sys.executable, "-m", *arguments], cwd=root, env=ALONE, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


def collection(cases: int) -> None:
    commands = {
        "gpuregress run": ("pytest_gpuregress", "run", "--collect-only"),
        "pytest": ("pytest", "-p", "gpuregress", "-q", "--collect-only", "corpus"),
        "as many plain tests": ("pytest", "-q", "--collect-only", "tests"),
    }
    with tempfile.TemporaryDirectory() as folder:
        write_corpus(Path(folder), cases)
        rounds = [[seconds(Path(folder), *command) for command in commands.values()] for _ in range(3)]
    medians = map(statistics.median, zip(*rounds, strict=True))
    print(f"{cases:,} cases:", ", ".join(f"{name} {each:.1f} s" for name, each in zip(commands, medians, strict=True)))


def start_with_no_corpus() -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        (root / "test_one.py").write_text("def test(): pass\n")
        inside = [subprocess.check_output([sys.executable, "-c", TIMED_START], cwd=root, env=ALONE) for _ in range(15)]
        added = [seconds(root, "pytest", "-p", "gpuregress") - seconds(root, "pytest") for _ in range(40)]
    own = statistics.median(float(output.split()[-1]) for output in inside)
    print(f"With no corpus: {own:.1f} ms in the plugin; a whole start is {statistics.median(added) * 1000:+.0f} ms")


if __name__ == "__main__":
    start_with_no_corpus()
    for size in (10_000, 100_000):
        collection(size)
