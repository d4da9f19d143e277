"""Built toolchains, kept by what they hold and not by name.

An entry has numbered builds, and a link `ready` to the last that finished. So a build that was
killed is never used, and a refresh leaves the build before it to the runs that are using it.
An edit to the user's own code is installed into the build that is there.
"""

import hashlib
import json
import os
import platform
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields, replace
from enum import Enum
from pathlib import Path

from pytest_gpuregress import locks
from pytest_gpuregress.config.layout import cache_folder
from pytest_gpuregress.config.toolchain import Toolchain
from pytest_gpuregress.progress import Progress
from pytest_gpuregress.toolchains.build import Build, update
from pytest_gpuregress.toolchains.install import Installer, python_request
from pytest_gpuregress.toolchains.processes import Unusable

ASK_AGAIN_SECONDS = 24 * 3600
_WHOLE = "\nend"
_ONE_BUILD_AT_A_TIME = threading.Lock()  # The lines of progress of two builds would mingle.


class BuildState(Enum):
    BUILT = "built"
    NOT_BUILT = "not built"
    STALE = "out of date"
    DAMAGED = "damaged"


_ANNOUNCEMENTS = {
    BuildState.NOT_BUILT: "building {name}: {packages}",
    BuildState.STALE: "updating {name}, since its files have changed",
    BuildState.DAMAGED: "building {name} again, since it is damaged",
}


def inspect(toolchain: Toolchain) -> tuple[BuildState, Build | None]:
    """Return the toolchain's state, with its build if that can be used as it is or after an update."""
    ready = _entry(toolchain) / "ready"
    python, build = ready / "bin/python", Build.read(ready.resolve())
    if not build or (python.is_symlink() and not python.exists()):
        return BuildState.NOT_BUILT, None
    if toolchain.refresh and time.time() - ready.lstat().st_mtime > toolchain.refresh:
        return BuildState.NOT_BUILT, None
    if build.is_damaged():
        return BuildState.DAMAGED, None
    return BuildState.STALE if build.is_stale(toolchain) else BuildState.BUILT, build


def is_built(toolchain: Toolchain) -> bool:
    return inspect(toolchain)[1] is not None


def ensure_built(toolchain: Toolchain, progress: Progress, cancel: threading.Event, *, ask_now: bool = False) -> Build:
    """Build or update the toolchain if need be. Ask again for missing optional packages daily, or if `ask_now`."""
    try:
        state, build = inspect(toolchain)
        if state is not BuildState.BUILT or not build:
            with _ONE_BUILD_AT_A_TIME:
                progress(_ANNOUNCEMENTS[state].format(name=toolchain.name, packages=", ".join(toolchain.packages)))
                with locks.hold(_lock(toolchain), exclusive=True, cancel=cancel):
                    return _mend(toolchain, progress, cancel)
    except OSError as error:
        raise Unusable(cache_fault(error)) from None
    if build.lacking and (ask_now or time.time() - build.asked > ASK_AGAIN_SECONDS):
        # The last answer stands on a machine with no network, or with a cache that it may only read.
        with suppress(Unusable, OSError), locks.hold(_lock(toolchain), exclusive=True, cancel=cancel):
            build = replace(Build.read(build.prefix) or build, asked=time.time()).save()
            return update(build, Installer(toolchain, build.prefix, progress, cancel), ask_again=True)
    return build


def remembered(prefix: Path, list_versions: Callable[[], str]) -> str:
    """Return the listing of a build's versions. It is made once for each Python, unless packages changed by hand."""
    built = (prefix.parent / "ready").lstat().st_mtime
    if any(folder.stat().st_mtime > built for folder in prefix.glob("lib/*/site-packages")):
        return list_versions()
    file = prefix / f"versions-{(prefix / 'bin/python').stat().st_ctime_ns}"
    with suppress(OSError):
        if (listing := file.read_text()).endswith(_WHOLE):
            return listing
    listing = list_versions()
    with suppress(OSError):
        file.write_text(listing + _WHOLE)
    return listing


def cache_fault(error: OSError) -> str:
    return f"cannot write to {cache_folder()}: {error.strerror}. Set GPUREGRESS_CACHE to a writable folder with room."


def remove(toolchain: Toolchain) -> None:
    with locks.hold(_lock(toolchain), exclusive=True, cancel=threading.Event()):
        (_entry(toolchain) / "ready").unlink(missing_ok=True)
        shutil.rmtree(_entry(toolchain), ignore_errors=True)


def recipe_hash(toolchain: Toolchain) -> str:
    """Hash every field that can change what is built, so that a new key counts with no change here."""
    keys = {each.name: getattr(toolchain, each.name) for each in fields(toolchain)}
    keys |= {name: sorted(map(str, keys[name])) for name in ("pip", "conda", "optional")}
    keys |= {"python": python_request(toolchain), "root": toolchain.files and toolchain.root}
    # A later key counts only where it is set, so that a new release finds what an older one built.
    first_keys = [keys.pop(name) for name in ("pip", "conda", "python", "index", "exclude_newer")]
    later_keys = [(name, value) for name, value in keys.items() if value and name not in ("name", "env", "refresh")]
    recipe = json.dumps([*first_keys, platform.machine(), *later_keys], default=str)
    return hashlib.sha256(recipe.encode()).hexdigest()[:16]


def _mend(toolchain: Toolchain, progress: Progress, cancel: threading.Event) -> Build:
    # Another run may have done the work while this one waited for the lock.
    state, build = inspect(toolchain)
    if build:
        installer = Installer(toolchain, build.prefix, progress, cancel)
        return update(build, installer, ask_again=False) if state is BuildState.STALE else build
    flags = ["--refresh"] if toolchain.refresh and not os.environ.get("UV_OFFLINE") else []
    entry = _entry(toolchain)
    entry.mkdir(parents=True, exist_ok=True)
    ready, prefix = entry / "ready", entry.resolve() / str(time.time_ns() // 10**6)
    for older in entry.iterdir():
        if older.resolve() != ready.resolve():
            shutil.rmtree(older, ignore_errors=True)
    try:
        installer = Installer(toolchain, prefix, progress, cancel, flags)
        installer.create()
        build = update(Build(prefix), installer, ask_again=True)
        (prefix / "ready").symlink_to(prefix.name)
    except BaseException:
        shutil.rmtree(prefix, ignore_errors=True)
        raise
    (prefix / "ready").replace(ready)
    return build


def _entry(toolchain: Toolchain) -> Path:
    return cache_folder() / "toolchains" / recipe_hash(toolchain)


def _lock(toolchain: Toolchain) -> Path:
    return cache_folder() / "locks" / _entry(toolchain).name
