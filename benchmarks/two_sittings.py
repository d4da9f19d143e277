"""False alarms and detection on an H100, at a 2% threshold. Usage: two_sittings.py take|check FOLDER

`take` writes baselines into FOLDER. Carry it to another sitting, and `check` there.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

KERNELS = Path(__file__).with_name("timed_kernels.py")
RUNS = 20
METRICS = {
    "short": ["spin 5", "scale 5", "spin 10", "scale 20"],
    "long": ["spin 50", "scale 100", "spin 200", "scale 400", "spin 700", "scale 1000"],
    "slowed": ["spin 5", "spin 50", "scale 1000"],
}


def gpuregress(folder, *words, **variables):
    command = [sys.executable, "-m", "pytest_gpuregress", *words]
    return subprocess.run(command, cwd=folder, env=os.environ | variables, capture_output=True, text=True).stdout


def take(folder):
    (folder / "corpus").mkdir(parents=True)
    shutil.copy(KERNELS, folder / "corpus")
    variants = {group: {"args": group, "metrics": dict.fromkeys(names, "2%")} for group, names in METRICS.items()}
    case = {"script": KERNELS.name, "needs": "cupy", "hardware": "h100", "variants": variants}
    (folder / "corpus/index.yaml").write_text(json.dumps({"cases": {"kernels": case}}))
    print(gpuregress(folder, "baseline", "accept"))


def tally(title, folder, groups, **variables):
    seen = defaultdict(list)
    for _ in range(RUNS):
        gpuregress(folder, "run", *(f"kernels[{group}]" for group in groups), "--results=last.jsonl", **variables)
        for line in (folder / "last.jsonl").read_text().splitlines()[1:-1]:
            for name, metric in json.loads(line)["metrics"].items():
                if "threshold" in metric:
                    seen[name].append(metric)
    print(title)
    for name, metrics in seen.items():
        findings = dict(Counter(metric["finding"] for metric in metrics))
        value = statistics.median(metric["value"] for metric in metrics)
        shift = value / statistics.median(metrics[0]["baseline"]) - 1
        print(f"  {name:<11} {value:8.2f} us, {shift:+.1%} as timed: {findings}", flush=True)


def printed_by(mode):
    return subprocess.check_output([sys.executable, KERNELS, mode], text=True).splitlines()[-1]


def check(folder):
    for name, pairs in json.loads(printed_by("do_bench")).items():
        ours, theirs = zip(*pairs, strict=True)
        sides = (f"{statistics.fmean(side):.2f} us ({min(side):.2f} to {max(side):.2f})" for side in (ours, theirs))
        print("{}: measure {}, do_bench {}, {:+.1%}".format(name, *sides, sum(ours) / sum(theirs) - 1), flush=True)
    tally("unchanged", folder, ["short", "long"])
    extra = printed_by("calibrate")
    tally(f"with more work: {extra}", folder, ["slowed"], EXTRA_WORK=extra)


{"take": take, "check": check}[sys.argv[1]](Path(sys.argv[2]))
