"""How soon `gpuregress check` refuses a file whose very end passes a limit, beside libyaml only parsing it."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml

from pytest_gpuregress.spec.limits import MAX_ALIASED_NODES, MAX_BYTES

ENTRY = """\
  bug-NUMBER:
    title: Reproducer number NUMBER aborts the compiler
    script: bug.py
    tags: [dot]
    needs: [triton>=3.0]  # the oldest that was tried
    expect:
      - when: {triton: "<3.2", hardware: [a100, h100]}
        match: data type NUMBER not supported
"""
BOMB = "    x-0: &a0 [1]\n" + "".join(f"    x-{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(12))
STAIRS = "".join(f"{' ' * (4 + 2 * step)}x-step:\n" for step in range(120))
SPREAD = "".join(f"    x-a{n}: &a{n} [{'a,' * 45}]\n    x-b{n}: [{f'*a{n},' * 130}]\n" for n in range(900))
DEEP = "[" * 120 + "]" * 120


def repeated(entry: str, size: int) -> str:
    count = (size - 2**15) // len(entry.replace("NUMBER", "000000"))
    return "".join(entry.replace("NUMBER", f"{number:06}") for number in range(count))


def typed_files(size: int) -> dict[str, str]:
    cases = "cases:\n" + repeated(ENTRY, size)
    tags = f"x-tags: &tags [{'a,' * (MAX_ALIASED_NODES // cases.count('script') + 1)}]\n"
    return {
        "brackets": f"{cases}    x-deep: {DEEP}\n",
        "brackets beside others": f"{cases}    x-deep: {'[[], ' * 120}{']' * 120}\n",
        "indentation": cases + STAIRS,
        "aliases of aliases": cases + BOMB,
        "one alias in every case": tags + cases.replace("[dot]", "*tags"),
        "a chain of aliases": f"{cases}    x-0: &a [1]\n" + "".join(f"    x-{n + 1}: &a [*a]\n" for n in range(120)),
        "aliases of many anchors": "cases:\n" + repeated(ENTRY, size - len(SPREAD)) + SPREAD,
        "an anchor in every case": "cases:\n" + repeated(ENTRY.replace("[dot]", "&tags [dot]"), max(size, 2**19)),
        "an anchor on all cases": f"cases: &all{cases[6:]}x-copies: [{'*all, ' * 10}]\n",
        "nothing but aliases": f"x-one: &a 1\nx-many: [{'*a,' * (max(size, 2**21) // 3 - 10)}]\n",
        "size": cases.ljust(MAX_BYTES + 1),
    }


def written_files(size: int) -> dict[str, str]:
    entry = yaml.safe_load(ENTRY)
    bomb = yaml.safe_load(BOMB)["x-12"]
    forms = {
        "JSON": (json.dumps(entry), DEEP),
        "indented JSON": (json.dumps(entry, indent=2), DEEP),
        "YAML in brackets": (yaml.dump(entry, default_flow_style=True), DEEP),
        "the same, all in quotes": (
            yaml.dump(entry, default_flow_style=True, default_style='"'),
            yaml.dump(bomb, default_flow_style=True),
        ),
    }
    return {
        name: f'{{"cases": {{{repeated(text.strip()[1:-1] + ",", size)} "last": {excess}}}}}'
        for name, (text, excess) in forms.items()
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
    for size in (2**18, 2**22, MAX_BYTES):
        for name, text in (typed_files(size) | written_files(size)).items():
            index.write_text(text)
            ours = statistics.median(seconds_to_refuse(Path(folder)) for _ in range(3))
            started = time.perf_counter()
            yaml.CBaseLoader(text).raw_parse()
            print(
                f"{len(text) / 2**20:5.1f} MiB {name:<24} {ours:.2f} s; libyaml {time.perf_counter() - started:.2f} s"
            )
