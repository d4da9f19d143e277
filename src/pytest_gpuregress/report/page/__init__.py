"""A run as one HTML page. Its data is JSON, which the page's script only ever shows as text."""

import base64
import hashlib
import json
from collections.abc import Callable, Sequence
from importlib import resources
from string import Template
from typing import Any

from pytest_gpuregress.history.gate import Gate
from pytest_gpuregress.history.moment import Moment
from pytest_gpuregress.history.result import Result
from pytest_gpuregress.history.run import Run
from pytest_gpuregress.judge.metric import Finding
from pytest_gpuregress.judge.verdict import Verdict
from pytest_gpuregress.report.evidence import facts, versions_line
from pytest_gpuregress.report.grid import by_family
from pytest_gpuregress.report.news import news
from pytest_gpuregress.report.terminal import tally

MOMENTS = 30
LOG_BUDGET = 4_000_000  # characters for all quiet cells together, and as many for the others
MIN_LOG = 300


def page(run: Run, results: Sequence[Result], gate: Gate, past: Callable[[Result], Sequence[Moment]]) -> str:
    numbers = {result.cell: number for number, result in enumerate(results)}
    items = news(results, gate)
    loud = {result.cell for item in items for result in item.results}
    logs = {is_loud: sum(bool(r.log) and (r.cell in loud) == is_loud for r in results) for is_loud in (True, False)}
    texts = _Texts()
    data = {
        "run": {"started": run.started, "commit": run.commit, "hosts": run.host},
        "tally": tally(results).plain,
        "verdicts": [verdict.value for verdict in Verdict],
        "news": [{"cells": [numbers[each.cell] for each in item.results], "notes": item.notes} for item in items],
        "grids": [[numbers[result.cell] for result in group] for group in by_family(results)],
        "cells": [
            _cell(
                result, [*past(result), Moment.of(run, result)], LOG_BUDGET // (logs[result.cell in loud] or 1), texts
            )
            for result in results
        ],
        "texts": list(texts),
    }
    files = resources.files(__name__)
    style, script = (files.joinpath(name).read_text("utf-8") for name in ("page.css", "page.js"))
    return Template(files.joinpath("page.html").read_text("utf-8")).substitute(
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )


class _Texts(dict[str, int]):
    """Numbers each text, since most recur in cell after cell."""

    def __missing__(self, text: str) -> int:
        return self.setdefault(text, len(self))


def _cell(result: Result, moments: Sequence[Moment], log_room: int, texts: _Texts) -> dict[str, Any]:
    room = max(log_room, MIN_LOG)
    return {
        "name": result.name,
        "toolchain": result.toolchain,
        "hardware": result.hardware,
        "verdict": result.verdict.value,
        "noisy": bool(result.found(Finding.NOISY)),
        "gist": texts[result.signature or result.reason],
        "facts": [[texts[label], texts[text]] for label, text in facts(result, is_brief=False) if text],
        "log": texts[result.log if len(result.log) <= room else f"[...]{result.log[-room:]}"],
        "command": result.command,
        "history": [texts[f"{each.started}\n{each.verdict.value}\n{versions_line(each.versions)}"] for each in moments],
        "plots": _plots(result, moments),
    }


def _plots(result: Result, moments: Sequence[Moment]) -> list[dict[str, Any]]:
    """Of the metrics that have moved, or have a baseline."""
    alike = [each.metrics if each.case_hash == result.case_hash else {} for each in moments]
    plots = []
    for name, metric in result.metrics.items():
        series = [
            metrics[name].value
            if name in metrics and metrics[name].is_like(metric) and (metric.is_count or each.model == result.model)
            else None
            for each, metrics in zip(moments, alike, strict=True)
        ]
        if len({*series} - {None}) > 1 or metric.baseline:
            plots.append({"name": name, "unit": metric.unit, "values": series, "baseline": metric.baseline})
    return plots
