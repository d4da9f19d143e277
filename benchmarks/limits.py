"""How soon `gpuregress check` refuses a file whose very end passes a limit, beside libyaml only parsing it."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml

from pytest_gpuregress.spec.document import MAX_ALIASED_NODES, MAX_BYTES

ENTRY = """\
  bug-{number}:
    title: Reproducer number {number} aborts the compiler
    script: bug.py
    needs: [triton>=3.0]  # the oldest that was tried
    expect:
      - when: {{triton: "<3.2", hardware: [a100, h100]}}
        match: data type {number} not supported
"""
BOMB = "".join(f"    x-{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(12))
STAIRS = "".join(f"{' ' * (4 + 2 * step)}x-step:\n" for step in range(40))


def files(size: int) -> dict[str, str]:
    cases = "cases:\n" + "".join(ENTRY.format(number=number) for number in range(size // (len(ENTRY) - 5)))
    cases = cases[: cases.rindex("  bug-", 0, size * 9 // 10)]
    tags = f"x-tags: &tags [{'tag, ' * (MAX_ALIASED_NODES // cases.count('script') + 1)}]\n"
    return {
        "brackets": f"{cases}    x-deep: {'[' * 40}{']' * 40}\n",
        "indentation": cases + STAIRS,
        "aliases of aliases": f"{cases}    x-0: &a0 [1]\n{BOMB}",
        "one alias in every case": tags + cases.replace("    script", "    tags: *tags\n    script"),
        "size": cases.ljust(MAX_BYTES + 1),
    }


def seconds_to_refuse(root: Path) -> float:
    started = time.perf_counter()
    check = subprocess.run([sys.executable, "-m", "pytest_gpuregress", "check"], cwd=root, capture_output=True)
    if check.returncode != 4 or b" than " not in check.stderr:
        sys.exit(f"That was not a refusal: {check.stderr[:500]!r}")
    return time.perf_counter() - started


with tempfile.TemporaryDirectory() as folder:
    index = Path(folder, "corpus/index.yaml")
    index.parent.mkdir()
    for size in (2**16, 2**23, MAX_BYTES):
        for name, text in files(size).items():
            index.write_text(text)
            ours = statistics.median(seconds_to_refuse(Path(folder)) for _ in range(3))
            started = time.perf_counter()
            yaml.CBaseLoader(text).raw_parse()
            print(
                f"{len(text) / 2**20:5.1f} MiB {name:<24} {ours:.2f} s; libyaml {time.perf_counter() - started:.2f} s"
            )
