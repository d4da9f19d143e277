"""Runs the programs that build and inspect toolchains."""

import contextlib
import os
import signal
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from pytest_gpuregress.locks import Cancelled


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
    with process:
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
        raise Unusable(f"{Path(command[0]).name} failed:\n{''.join(lines[-20:]).rstrip()}")
    return "".join(lines)
