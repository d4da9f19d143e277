"""One build of a toolchain, and the record that shows whether it is still whole and up to date."""

import contextlib
import json
import os
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from pytest_gpuregress.config.toolchain import Toolchain
from pytest_gpuregress.files import write_whole
from pytest_gpuregress.toolchains.install import Installer
from pytest_gpuregress.toolchains.local_files import Digests, as_built, digests, installed

RECORD = "gpuregress.json"


@dataclass(frozen=True)
class Build:
    prefix: Path
    sizes: dict[str, int] = field(default_factory=dict)  # Every file that was installed has its size here.
    sources: Digests = field(default_factory=dict)
    lacking: dict[str, str] = field(default_factory=dict)  # This says why each missing optional package cannot be had.
    asked: float = 0  # The index was last asked for those packages at this time.

    @classmethod
    def read(cls, prefix: Path) -> "Build | None":
        with contextlib.suppress(OSError, ValueError, TypeError):
            return cls(prefix, **json.loads((prefix / RECORD).read_bytes()))
        return None

    @property
    def python(self) -> Path:
        return self.prefix / "bin/python"

    def save(self) -> "Build":
        record = {name: value for name, value in vars(self).items() if name != "prefix"}
        write_whole(self.prefix / RECORD, json.dumps(record).encode())
        return self

    def is_damaged(self) -> bool:
        """Tell whether a file is missing or has another size. A release that an installer swapped is no damage."""
        altered = [name for name, size in self.sizes.items() if _size(f"{self.prefix}/{name}") != size]
        packages = {Path(name).parent for name in altered if name.endswith(".dist-info/METADATA")}
        others = (self.prefix.glob(f"{each.parent}/{each.name.partition('-')[0]}-*.dist-info") for each in packages)
        is_swapped = any(path.relative_to(self.prefix) not in packages for paths in others for path in paths)
        return bool(altered) and not is_swapped

    def is_stale(self, toolchain: Toolchain) -> bool:
        return digests(toolchain, self.prefix) != self.sources


def update(build: Build, installer: Installer, *, ask_again: bool) -> Build:
    """Install what is new or has changed, and leave the rest as it is."""
    before = digests(installer.toolchain, build.prefix)
    changed = {name for name in before.keys() | build.sources.keys() if before.get(name) != build.sources.get(name)}
    # If this is cut short, the packages are of neither the old files nor the new.
    replace(build, sources=build.sources | {name: {"": "unfinished"} for name in changed}).save()
    lacking = installer.install(changed, {} if ask_again else build.lacking)
    # Installed files are hard links into uv's cache, so damage to any earlier build of a package has reached it.
    if damaged := _unlike_their_wheels(build.prefix):
        replace(installer, flags=[*installer.flags, "--no-cache"]).install(damaged, lacking)
    after = digests(installer.toolchain, build.prefix)
    sizes = {name: _size(f"{build.prefix}/{name}") for name in _installed_files(build.prefix)}
    sources = as_built({name: files for name, files in before.items() if name in after}, after)
    build = Build(build.prefix, sizes, sources, lacking, time.time() if ask_again else build.asked).save()
    # A dependency that turned out to lie on this disk may have come from uv's cache of an older state.
    return update(build, installer, ask_again=False) if after.keys() - before.keys() else build


def _unlike_their_wheels(prefix: Path) -> set[str]:
    """Name the packages that have a file of another size than their wheel gives. Two wheels may hold one file."""
    owners: dict[str, dict[int, str]] = defaultdict(dict)
    for name, package in installed(prefix).items():
        # conda rewrites the files that it installs, Python those that it compiles, and uv the list itself.
        for file in (package.files or ()) if package.read_text("INSTALLER") == "uv" else ():
            if file.size is not None and file.suffix != ".pyc" and file.name != "RECORD":
                owners[str(file.locate())][file.size] = name
    return {name for file, sizes in owners.items() if _size(file) not in sizes for name in sizes.values()}


def _installed_files(prefix: Path) -> Iterator[str]:
    for folder, subfolders, names in os.walk(prefix):
        subfolders[:] = [name for name in subfolders if name != "__pycache__"]
        if (inside := os.path.relpath(folder, prefix)) != os.curdir:
            yield from (f"{inside}/{name}" for name in names)
        elif "pyvenv.cfg" in names:
            yield "pyvenv.cfg"


def _size(file: str) -> int:
    try:
        return os.lstat(file).st_size
    except OSError:
        return -1
