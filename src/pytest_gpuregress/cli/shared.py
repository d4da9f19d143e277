"""The options and output that commands have in common."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from rich.console import RenderableType

from pytest_gpuregress.history.index import Index, open_index
from pytest_gpuregress.plugin.options import HELP
from pytest_gpuregress.report.terminal import render
from pytest_gpuregress.spec.layout import find_root
from pytest_gpuregress.spec.project import Sources

Cases = Annotated[list[str] | None, typer.Argument(metavar="[CASE]...", help=HELP["case"])]
Corpus = Annotated[Path | None, typer.Option(metavar="DIR", help=HELP["corpus"])]
MatrixFile = Annotated[Path | None, typer.Option(metavar="FILE", help=HELP["matrix"])]
Toolchains = Annotated[list[str] | None, typer.Option(metavar="NAME", help=HELP["toolchain"])]
Hardware = Annotated[list[str] | None, typer.Option(metavar="NAME", help=HELP["hardware"])]
Tags = Annotated[list[str] | None, typer.Option(metavar="NAME", help=HELP["tag"])]
Jobs = Annotated[int | None, typer.Option("--jobs", "-j", metavar="N", help=HELP["jobs"])]
OnDevice = Annotated[bool, typer.Option("--on-device", help=HELP["on-device"])]


def find_sources(corpus: Path | None, matrix: Path | None) -> Sources:
    return Sources.find(find_root(Path.cwd()), corpus, matrix)


@contextmanager
def kept_runs(root: Path) -> Iterator[Index]:
    with open_index(root) as index:
        for fault in index.faults():
            progress(f"warning: passed over {fault}")
        yield index


def progress(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def say(*parts: RenderableType) -> None:
    print(render(parts, colour=sys.stdout.isatty() and not os.environ.get("NO_COLOR")), flush=True)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
