"""Eight runs at once in one project, and an indexer beside them, each ended by SIGKILL at a random moment.

A result counts as finished once its run has printed it. None of those may be missing afterwards.
"""

import json
import random
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pytest_gpuregress.history.index import open_index

WRITERS = 8
ROUNDS = 12
CASES = 200


def killed(root, *words):
    command = [sys.executable, "-u", "-m", "pytest_gpuregress", *words]
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            return process.communicate(timeout=random.uniform(1, 12))[0]
        except subprocess.TimeoutExpired:
            process.kill()
            return process.communicate()[0]


def writer(root, name):
    return re.findall(r"::(\S+) PASSED", killed(root, "run", "-v", "-j1", f"{name}-*"))


with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(WRITERS + 1) as threads:
    root, finished = Path(folder), set()
    (root / "corpus").mkdir()
    (root / "corpus/chatty.py").write_text("print('x' * 16000)")  # a result then takes several writes
    for round_number in range(ROUNDS):
        names = [f"r{round_number}w{number}" for number in range(WRITERS)]
        cases = {f"{name}-{number}": {"script": "chatty.py"} for name in names for number in range(CASES)}
        (root / "corpus/index.yaml").write_text(json.dumps({"cases": cases}))
        indexer = threads.submit(killed, root, "history", "*")
        finished.update(*threads.map(writer, [root] * WRITERS, names))
        assert "Traceback" not in indexer.result()
    with open_index(root) as index:
        kept, runs, faults = set(index.cells()), len(index.run_ids()), index.faults()
    ended = sum(file.read_text().endswith('"end"}\n') for file in root.glob(".gpuregress/runs/*"))
    print(f"{runs} runs, {runs - ended} of them cut short; {len(finished)} results finished")
    print(f"{len(finished - kept)} lost; {len(faults)} files with a fault")
    sys.exit(bool(finished - kept or faults))
