"""The peer of `explore`: one to three blind changes to a Triton case, for one of five NVIDIA chips.

    python benchmarks/blind_variations.py TOOLCHAIN SECONDS

It has the same fork server, on one core, and counts failures as `explore` does. It spends no time on work-arounds, and
neither confirms nor reduces.
"""

import ast
import random
import sys
import time
from pathlib import Path

from pytest_gpuregress.config.project import Sources, load_project
from pytest_gpuregress.engine.engine import started
from pytest_gpuregress.engine.settings import Settings
from pytest_gpuregress.plan import Selection
from pytest_gpuregress.triage.explore.novelty import is_internal, kind_of, rules_for
from pytest_gpuregress.triage.explore.seeds import compiled, gather

CHIPS = ["a100", "h100", "b200", "rtx5090", "t4"]
DTYPES = ["float16", "bfloat16", "float32", "float64", "int8", "int16", "int32", "int64"]
OPTIONS = [("num_warps", [1, 2, 8, 16]), ("num_stages", [1, 2, 4, 5]), ("num_ctas", [2, 4])]

rng = random.Random(0)


def swap(nodes: list[ast.AST], olds: list, news: list) -> None:
    places = [(node, "attr" if isinstance(node, ast.Attribute) else "value") for node in nodes]
    places = [(node, field) for node, field in places if getattr(node, field, None) in olds]
    if places:
        old, new = rng.choice(sorted({getattr(*place) for place in places})), rng.choice(news)
        for place in (each for each in places if getattr(*each) == old):
            setattr(*place, new)


def vary(nodes: list[ast.AST]) -> None:
    match rng.choice(["size", "size", "dtype", "option", "option", "axis"]):
        case "size":
            swap(nodes, [4, 8, 16, 32, 64, 128, 256], [1, 2, 8, 16, 32, 64, 128])
        case "dtype":
            swap(nodes, DTYPES, DTYPES)
        case "option":
            name, values = rng.choice(OPTIONS)
            for call in (each for each in nodes if isinstance(each, ast.Call) and isinstance(each.func, ast.Subscript)):
                call.keywords = [each for each in call.keywords if each.arg != name]
                call.keywords.append(ast.keyword(name, ast.Constant(rng.choice(values))))
        case "axis":
            if axes := [each for each in nodes if isinstance(each, ast.keyword) and each.arg == "axis"]:
                rng.choice(axes).value = ast.Constant(rng.choice([0, 1]))


def main(toolchain: str, seconds: float) -> None:
    project, selection = load_project(Sources.find(Path.cwd(), None, None)), Selection((), [toolchain], CHIPS)
    found, tries = set(), 0
    with started(project, Settings(project.sources, selection, 1)) as engine:
        seeds, began = gather(engine, project, selection, print), time.monotonic()
        while time.monotonic() - began < seconds:
            tree = ast.parse((seed := rng.choice(seeds)).source)
            for _ in range(rng.randint(1, 3)):
                vary(list(ast.walk(tree)))
            reading, tries = compiled(engine, seed.cell(rng.choice(seed.chips)), ast.unparse(tree)), tries + 1
            if is_internal(reading) and not rules_for(reading, project.cases) and kind_of(reading) not in found:
                found.add(kind_of(reading))
                print(f"{time.monotonic() - began:4.0f} s  {seed.case.id}  {reading.signature}", flush=True)
    print(f"{len(found)} new signatures in {tries} variations")


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]))
