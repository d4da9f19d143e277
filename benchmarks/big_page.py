"""The HTML report of 10,000 made-up cells with ten runs of history, in Chromium."""

import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from pytest_gpuregress.history.result import Result
from pytest_gpuregress.history.run import Run
from pytest_gpuregress.history.runfile import RunWriter
from pytest_gpuregress.judge.metric import Metric
from pytest_gpuregress.judge.verdict import Verdict

CELLS = [(f"case-{case}", f"triton-3.{n}", chip) for case in range(500) for n in range(10) for chip in ("a100", "h100")]
PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def result(case, toolchain, chip):
    (verdict,) = random.choices([Verdict.OK, Verdict.KNOWN, Verdict.REGRESSED], [50, 49, 1])
    log = "" if verdict is Verdict.OK else random.randbytes(1000).hex()
    facts = {"log": log, "signature": log[:60], "metrics": {"time": Metric((round(random.gauss(100, 1), 2),), "us")}}
    return Result(f"{case}/{toolchain}/{chip}", verdict, case, toolchain=toolchain, hardware=chip, attempts=1, **facts)


def timed(title, action):
    began = time.perf_counter()
    action()
    print(f"{title:<24}{time.perf_counter() - began:6.2f} s")


with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    for day in range(10, 20):
        writer = RunWriter.kept(Path(folder), Run(f"run{day}", f"2026-01-{day}T00:00:00+00:00"))
        for cell in CELLS:
            writer.add(result(*cell))
    file = Path(folder, "report.html")
    command = [sys.executable, "-m", "pytest_gpuregress", "report", "--html", file]
    for title in ("index and write", "write"):
        timed(title, lambda: subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL))
    print(f"{'size':<24}{file.stat().st_size / 1e6:6.1f} MB")
    page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
    timed("load", lambda: (page.goto(file.as_uri()), page.evaluate(PAINTED)))
    timed("filter", lambda: (page.fill("#search", "case-4"), page.evaluate(PAINTED)))
    timed("open a cell", lambda: (page.evaluate("document.querySelector('td button').click()"), page.evaluate(PAINTED)))
