"""A recording made with no chip, beside what the same tests compiled on the chip.

    python benchmarks/recorded_launches.py CHECKOUT NOTES CUBINS

First sweep the checkout with benchmarks/sweep.py, and get NOTES from real_launches.py on the H100. Of the launches
that both made, CUBINS are drawn at random and compiled here from their scripts.
"""

import json
import random
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

from pytest_gpuregress.config.project import Sources, load_project
from pytest_gpuregress.engine.engine import started
from pytest_gpuregress.engine.settings import Settings, default_jobs
from pytest_gpuregress.plan import Selection, plan

PLUGIN = Path(__file__).with_name("real_launches.py").read_text()


def read(notes: Path) -> list[dict]:
    return [json.loads(line) for line in notes.read_text().splitlines()]


def compare(checkout: Path, real: list[dict], count: int, folder: Path) -> None:
    matrix = checkout / ".gpuregress/benchmark/matrix.yaml"
    project = load_project(Sources.find(checkout, checkout / ".gpuregress/sweep", matrix))
    (cell,) = plan(project, Selection(hardware=["h100"]))
    cubins = {(note["launch"], note.get("cubin")) for note in real}
    made = {launch for launch, _ in cubins}
    with started(project, Settings(project.sources, Selection(), default_jobs())) as engine:
        first = engine.first_attempt(cell, print)
        launches = [each for kernel in engine.recorder.recording(first).kernels.values() for each in kernel]
        files = [folder / each.file_name for each in launches if each.script]
        for launch in (each for each in launches if each.script):
            (folder / launch.file_name).write_text(launch.text)

        def notes_of(files: list[Path], *, compiling: bool) -> list[dict]:
            notes = folder / f"{compiling}.jsonl"
            attempt = replace(
                first,
                cell=replace(cell, case=replace(cell.case, timeout=3600)),
                program=replace(first.program, env={"COMPILED": str(notes), "TRITON_DISABLE_LINE_INFO": "1"}),
            )
            text = f"{PLUGIN}\nnote_scripts({list(map(str, files))}, compiling={compiling})"
            seen = engine.recorder.starter.run_script(attempt, "noting.py", text)
            assert seen.exit == 0, seen.output.log
            return read(notes)

        recorded = {note["launch"]: file for note, file in zip(notes_of(files, compiling=False), files, strict=True)}
        both = made & recorded.keys()
        drawn = random.Random(0).sample(sorted(both & {launch for launch, cubin in cubins if cubin}), count)
        compiled = notes_of([recorded[each] for each in drawn], compiling=True)
    print(f"The recording holds {len(both)} of the chip's {len(made)} launches, and {len(recorded) - len(both)} more.")
    print("It lacks", dict(Counter(json.loads(each)[0] for each in made - recorded.keys())))
    unlike = [note["launch"] for note in compiled if (note["launch"], note.get("cubin")) not in cubins]
    print(f"{count - len(unlike)} of {count} cubins are identical.", *unlike, sep="\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        compare(Path(sys.argv[1]).resolve(), read(Path(sys.argv[2])), int(sys.argv[3]), Path(scratch))
