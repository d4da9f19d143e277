"""Fills a folder with a toolchain's packages: micromamba for `conda`, uv for the rest."""

import os
import re
import shutil
import sys
import threading
from collections.abc import Callable
from pathlib import Path

from pytest_gpuregress.spec.layout import cache_folder
from pytest_gpuregress.spec.toolchain import Toolchain, pinned_version
from pytest_gpuregress.toolchains.processes import Unusable, run_tool

Progress = Callable[[str], None]

_PROGRESS_LINE = re.compile(r"(Downloading|Building|Installed|Bytecode|Total download|Transaction \w)")


def install(toolchain: Toolchain, prefix: Path, progress: Progress, cancel: threading.Event) -> None:
    def show(line: str) -> None:
        if _PROGRESS_LINE.match(line):
            progress(f"  {line}")

    def run(*command: str | Path) -> None:
        # Away from the user's project, whose [tool.uv] would silently beat our pins.
        run_tool(command, cancel, cwd=prefix.parent, on_line=show)

    if toolchain.conda:
        python = [f"python={python_version(toolchain)}"] if toolchain.pip or toolchain.python else []
        options = ("--yes", "--override-channels", "--channel", "conda-forge", "--prefix")
        run(
            micromamba(),
            "create",
            "--root-prefix",
            cache_folder() / "micromamba",
            *options,
            prefix,
            *toolchain.conda,
            *python,
        )
    else:
        run(uv(), "venv", "--no-project", "--python", toolchain.python or sys.executable, prefix)
    if toolchain.pip:
        # A pin beats a dependency's own pin, as when torch pins triton.
        overrides = prefix / "overrides.txt"
        overrides.write_text("".join(f"{each}\n" for each in toolchain.pip if pinned_version(each)) or "#\n")
        run(
            *(uv(), "pip", "install", "--python", prefix / "bin/python", "--compile-bytecode"),
            *("--overrides", overrides.relative_to(prefix.parent)),  # uv splits this path at spaces
            *(f"--index={index}" for index in toolchain.index),
            *([f"--exclude-newer={toolchain.exclude_newer}"] if toolchain.exclude_newer else []),
            *(["--refresh"] if toolchain.refresh and not os.environ.get("UV_OFFLINE") else []),
            *map(str, toolchain.pip),
        )


def python_version(toolchain: Toolchain) -> str:
    return toolchain.python or f"{sys.version_info.major}.{sys.version_info.minor}"


def uv() -> str:
    try:
        from uv import find_uv_bin

        return find_uv_bin()
    except (ImportError, FileNotFoundError):
        return _on_path("uv", "Install it with: pip install uv")


def micromamba() -> str:
    return os.environ.get("MAMBA_EXE") or _on_path("micromamba", "See https://mamba.readthedocs.io.")


def _on_path(program: str, advice: str) -> str:
    if path := shutil.which(program):
        return path
    raise Unusable(f"{program} is not installed. {advice}")
