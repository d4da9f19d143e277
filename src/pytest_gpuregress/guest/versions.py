"""What an interpreter has installed, found without importing any of it."""

from __future__ import annotations

import contextlib
import importlib.util
import json
import os
import platform
import sys
from collections.abc import Iterator
from importlib import metadata


def print_versions() -> None:
    described = (distribution.metadata for distribution in metadata.distributions())
    packages = [(each["Name"], each["Version"] or "") for each in described if each and each["Name"]]
    print("\n" + json.dumps([("python", platform.python_version()), *packages]))


def print_last_change() -> None:
    """Of any file that it could import: a compiler that is rebuilt in place keeps its version."""
    standard_library = os.path.dirname(os.__file__)
    roots = {path for path in [*sys.path, *_package_locations()] if os.path.exists(path)} - {standard_library}
    seen: set[object] = set()
    print(f"\nchanged {max(change for root in roots for change in _changes(root, seen))}")


def _package_locations() -> Iterator[str]:
    """An editable install need not be on the path."""
    for distribution in metadata.distributions():
        if distribution.read_text("direct_url.json"):
            own_name = distribution.metadata["Name"].replace("-", "_").lower()
            for name in (distribution.read_text("top_level.txt") or own_name).split():
                with contextlib.suppress(ImportError, ValueError):
                    if "." not in name and (spec := importlib.util.find_spec(name)):
                        yield from spec.submodule_search_locations or [spec.origin or ""]


def _changes(path: str, seen: set[object]) -> Iterator[float]:
    """A folder's own time tells of files that were removed."""
    with contextlib.suppress(OSError):
        status = os.stat(path)
        yield status.st_ctime
        if os.path.isdir(path) and (status.st_dev, status.st_ino) not in seen:
            seen.add((status.st_dev, status.st_ino))
            for name in os.listdir(path):
                if name != "__pycache__" and not name.startswith("."):
                    yield from _changes(os.path.join(path, name), seen)
