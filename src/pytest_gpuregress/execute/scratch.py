"""Scratch folders."""

import os
import shutil
import stat
import tempfile
from pathlib import Path


def new_scratch(parent: Path) -> Path:
    scratch = Path(tempfile.mkdtemp(prefix="", dir=parent))
    for name in ("work", "tmp"):
        (scratch / name).mkdir()
    return scratch


def remove_scratch(scratch: Path) -> None:
    shutil.rmtree(scratch, ignore_errors=True)
    if scratch.exists():  # a script took permissions away
        for folder, subfolders, _ in os.walk(scratch):
            for path in (Path(folder, name) for name in subfolders):
                if not path.is_symlink():
                    path.chmod(stat.S_IRWXU)
        shutil.rmtree(scratch, ignore_errors=True)
