"""Runs the programs that build and inspect toolchains."""

import contextlib
import os
import re
import signal
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from pytest_gpuregress.lifeline import group_dies_with_us
from pytest_gpuregress.locks import Cancelled

_CAUSES = {
    r"no space left|quota exceeded": "the disk is full.",
    r"read-only file system": "a folder that it needs is read-only.",
    r"dns error|resolve host|network is unreachable|connection refused|connect error": "it cannot reach its index.",
}


class Unusable(Exception):
    """A toolchain cannot be built or started. Its cells are broken."""


def run_tool(
    command: Sequence[str | Path],
    cancel: threading.Event,
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    on_line: Callable[[str], None] = lambda line: None,
) -> str:
    """Its output. Raises Unusable if it fails, and ends it and its children if the run is stopped."""
    try:
        process = subprocess.Popen(
            command,
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            start_new_session=True,
        )
    except OSError as error:
        raise Unusable(f"cannot start {command[0]}: {error.strerror}") from None
    lines: list[str] = []

    def read() -> None:
        for line in process.stdout or ():
            lines.append(line)
            on_line(line.strip())

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    with process, group_dies_with_us(process.pid):
        try:
            while reader.is_alive() or process.poll() is None:
                reader.join(0.05)
                if cancel.wait(0.001):
                    raise Cancelled
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            reader.join(1)
    if process.returncode:
        ending = "".join(lines[-20:]).rstrip()
        raise Unusable(f"{Path(command[0]).name} {_what_happened(process.returncode, ending)}\n{ending}".rstrip())
    return "".join(lines)


def _what_happened(status: int, output: str) -> str:
    if status < 0:
        return f"was ended by signal {-status}."
    causes = (
        cause for pattern, cause in _CAUSES.items() if re.search(pattern, " ".join(output.split()), re.IGNORECASE)
    )
    return f"failed: {next(causes, '')}".rstrip()
