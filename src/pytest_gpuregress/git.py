"""Questions to git, which need not be installed."""

import contextlib
import subprocess
from pathlib import Path


def ask_git(folder: Path, *words: str) -> str:
    """Empty if there is no answer."""
    with contextlib.suppress(OSError):
        git = subprocess.run(["git", *words], cwd=folder, capture_output=True, text=True, errors="replace")
        return git.stdout.strip() if git.returncode == 0 else ""
    return ""
