"""Virtual targets beside the attached chip, in the `current` toolchain. Usage: fidelity.py HARDWARE"""

import subprocess
import sys
import tempfile
from pathlib import Path

from pytest_gpuregress.history.result import Result
from pytest_gpuregress.history.run import merged
from pytest_gpuregress.history.runfile import whole_runs


def run(*flags: str) -> dict[str, Result]:
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder, "run.jsonl")
        command = [sys.executable, "-m", "pytest_gpuregress", "run", "--toolchain=current", "-m", "lower or compile"]
        subprocess.run([*command, f"--hardware={sys.argv[1]}", f"--results={results}", *flags], check=False)
        return {cell: result for cell, result in merged(whole_runs(results)).results.items() if result.outcome}


virtual, real = run(), run("--on-device")
differences = [f"{cell}: ran on one side only" for cell in virtual.keys() ^ real.keys()]
for family in sorted({cell.partition("-")[0] for cell in virtual}):
    pairs = [(virtual[cell], real[cell]) for cell in virtual.keys() & real.keys() if cell.startswith(f"{family}-")]
    unlike = [(a, b) for a, b in pairs if (a.outcome, a.signature) != (b.outcome, b.signature)]
    differences += [f"{a.cell}: {a.outcome} {a.signature}; on the chip, {b.outcome} {b.signature}" for a, b in unlike]
    print(f"{family}: {len(pairs) - len(unlike)} of {len(pairs)} cells have the same outcome and signature")
    if family == "triton":
        other_code = [a.cell for a, b in pairs if a.kernels != b.kernels]
        differences += [f"{cell}: the cubins differ" for cell in other_code]
        same = sum(len(a.kernels) for a, _ in pairs if a.cell not in other_code)
        print(f"triton: {same} of {sum(len(b.kernels) for _, b in pairs)} cubins are identical")
sys.exit("\n".join(differences) or None)
