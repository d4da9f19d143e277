"""Built toolchains, kept by what they hold and not by name.

An entry has numbered builds, and a link `ready` to the last that finished. So a build that was
killed is never used, and a refresh leaves the build before it to the runs that are using it.
"""

import hashlib
import json
import platform
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pytest_gpuregress import locks
from pytest_gpuregress.spec.layout import cache_folder
from pytest_gpuregress.spec.toolchain import Toolchain
from pytest_gpuregress.toolchains.install import Progress, install, python_version
from pytest_gpuregress.toolchains.processes import Unusable

_WHOLE = "\nend"
_ONE_BUILD_AT_A_TIME = threading.Lock()  # or their lines of progress would mingle


def built_prefix(toolchain: Toolchain) -> Path | None:
    """Where the toolchain is, if it is built and not due for a refresh."""
    ready = _entry(toolchain) / "ready"
    python = ready / "bin/python"
    if not ready.is_dir() or (python.is_symlink() and not python.exists()):
        return None
    is_stale = toolchain.refresh and time.time() - ready.lstat().st_mtime > toolchain.refresh
    return None if is_stale else ready.resolve()


def ensure_built(toolchain: Toolchain, progress: Progress, cancel: threading.Event) -> Path:
    try:
        if prefix := built_prefix(toolchain):
            return prefix
        with _ONE_BUILD_AT_A_TIME:
            progress(f"building {toolchain.name}: {', '.join(toolchain.packages)}")
            with locks.hold(_lock(toolchain), exclusive=True, cancel=cancel):
                return built_prefix(toolchain) or _build(toolchain, progress, cancel)
    except OSError as error:
        raise Unusable(cache_trouble(error)) from None


def remembered(prefix: Path, list_versions: Callable[[], str]) -> str:
    """Asks a build only once for each Python, unless its packages have been changed by hand."""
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


def cache_trouble(error: OSError) -> str:
    return f"cannot write to {cache_folder()}: {error.strerror}. Set GPUREGRESS_CACHE to a writable folder with room."


def remove(toolchain: Toolchain) -> None:
    with locks.hold(_lock(toolchain), exclusive=True, cancel=threading.Event()):
        (_entry(toolchain) / "ready").unlink(missing_ok=True)
        shutil.rmtree(_entry(toolchain), ignore_errors=True)


def _build(toolchain: Toolchain, progress: Progress, cancel: threading.Event) -> Path:
    entry = _entry(toolchain)
    entry.mkdir(parents=True, exist_ok=True)
    ready, prefix = entry / "ready", entry / str(time.time_ns() // 10**6)
    for older in entry.iterdir():
        if older.resolve() != ready.resolve():
            shutil.rmtree(older, ignore_errors=True)
    try:
        install(toolchain, prefix, progress, cancel)
        (prefix / "ready").symlink_to(prefix.name)
    except BaseException:
        shutil.rmtree(prefix, ignore_errors=True)
        raise
    (prefix / "ready").replace(ready)
    return ready.resolve()


def recipe_hash(toolchain: Toolchain) -> str:
    recipe = [
        sorted(map(str, toolchain.pip)),
        sorted(toolchain.conda),
        python_version(toolchain),
        toolchain.index,
        toolchain.exclude_newer,
        platform.machine(),
    ]
    return hashlib.sha256(json.dumps(recipe).encode()).hexdigest()[:16]


def _entry(toolchain: Toolchain) -> Path:
    return cache_folder() / "toolchains" / recipe_hash(toolchain)


def _lock(toolchain: Toolchain) -> Path:
    return cache_folder() / "locks" / _entry(toolchain).name
