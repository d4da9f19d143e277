"""Takes the launches that a framework's `recording.py` meets, and tells it which of them to compile."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import NamedTuple

from pytest_gpuregress.guest import failures, journal, target, wire

TEST = "GPUREGRESS_TEST"  # A variable holds the test's id, so that the processes which it starts know that too.
MAX_PARAMETERS = 4  # A launch is tied to at most so many tests of one function.

before_each_test: list[Callable[[], object]] = []  # These make a test launch the same, whichever tests came before.
_first_variables = dict(os.environ)
_configs: ContextVar[list[str] | None] = ContextVar("configs", default=None)
_callers: dict[str, list[str]] = defaultdict(list)
_noted: set[str] = set()
_refusals: dict[str, Exception] = {}


class Details(NamedTuple):
    config: str  # This names the launch for a reader, alike on every release.
    dtypes: str = ""
    size: int = 0  # This grows with its tiles.
    script: Sequence[str] = ()  # These parts make a standalone program. With none, only its test can compile it.
    suffix: str = ".py"
    compiler: str = ""  # This changes whenever the compiler's files do.
    variables: Sequence[tuple[str, str]] = ()  # The tests had given the compiler these settings by then.


@functools.cache
def order() -> wire.Message:
    return wire.read_message(os.environ[wire.SUITE_ORDER])


def note(event: str, value: object) -> None:
    journal.append(order()["notes"], event, value)


def meet(kernel: str, module: str, source: str, arguments: str, details: Callable[[], Details]) -> bool:
    """Write the launch down if it is new, and tell whether it is to be compiled now.

    `source` and `arguments` must be the same in every process for all that is compiled alike, and differ for all else.
    """
    launch, test = digest(f"{module} {kernel} {source} {arguments}"), os.environ.get(TEST, "")
    note_reached()
    if (configs := _configs.get()) is None:
        _note_call([launch])
    else:
        configs.append(launch)
    if is_new(launch):
        facts = details()
        parts = {digest(part): part for part in facts.script}
        for key in filter(is_new, parts):
            note("text", [key, parts[key]])
        names = {"id": launch, "form": digest(arguments), "kernel": kernel, "module": module, "test": test}
        names["source"] = digest(source)
        note("launch", {**names, **facts._asdict(), "script": list(parts)})
    # After a refusal, the project may fall back to another launch of the kernel, or to one that was never recorded.
    is_refused = order()["kernel"] and last_refusal() is not None
    is_fall_back = is_refused and (kernel == order()["kernel"] or launch not in order()["recorded"])
    return bool(launch in order()["launches"] or is_fall_back or not target.is_virtual())


def note_reached() -> None:
    test = os.environ.get(TEST, "")
    if is_new(f"test {test}"):
        note("reached", test)


@contextlib.contextmanager
def tuning(*, is_repeat: bool) -> Iterator[None]:
    """Put this around a call of an autotuner. Of the launches in there, one that fits is enough."""
    configs: list[str] = []
    token = _configs.set(configs)
    try:
        yield
    finally:
        _configs.reset(token)
        if configs and not is_repeat:
            _note_call(list(dict.fromkeys(configs)))


def changed_variables(start_of_names: str) -> dict[str, str]:
    """Return the variables that the tests or their library have set, of those whose names start so."""
    names = filter(re.compile(start_of_names).match, os.environ)
    return {name: os.environ[name] for name in sorted(names) if os.environ[name] != _first_variables.get(name)}


@contextlib.contextmanager
def compiling() -> Iterator[None]:
    """Put this around the compile of a launch that was met. Its failure is then its kernel's, and not the suite's."""
    try:
        yield
    except Exception as error:
        if not failures.failed_compile_in(error):  # A kernel may keep its refusal, and raise a copy.
            failures.note("compile", error)
        _refusals[os.environ.get(TEST, "")] = error
        raise


def last_refusal() -> Exception | None:
    """Return the error of this test's last launch that failed to compile, without any library's wrapping."""
    return _refusals.get(os.environ.get(TEST, ""))


def compile_and_stop(kernel: str, config: str, compile_launch: Callable[[], object]) -> None:
    """Compile a launch that was met, and end its test unless that has a refusal to deal with.

    The rest of the test may take long, crash or need a chip, and none of that must count against this kernel.
    """
    try:
        with compiling():
            compile_launch()
    except Exception as error:
        journal.note_refusal(kernel, config, error)
        raise
    if last_refusal() is None:
        raise journal.GaveUp("skipped", "its launch has compiled")


def digest(text: str) -> str:
    return hashlib.sha256(without_addresses(text).encode(errors="replace")).hexdigest()[:16]


def without_addresses(text: str) -> str:
    return re.sub(r" at 0x\w+", "", text)


def stamp_of(folder: str) -> str:
    """Return a word that changes whenever a file in the folder does."""
    walk = (os.path.join(at, name) for at, _, names in os.walk(folder, followlinks=True) for name in names)
    files = {file: os.stat(file) for file in walk if not file.endswith(".pyc") and os.path.exists(file)}
    return digest(json.dumps(sorted((file, facts.st_size, facts.st_mtime_ns) for file, facts in files.items())))


def _note_call(launches: list[str]) -> None:
    test = os.environ.get(TEST, "")
    tests = _callers[digest(f"{launches} {test.partition('[')[0]}")]
    if test not in tests and len(tests) < MAX_PARAMETERS:
        tests.append(test)
        note("call", [test, launches])


def is_new(key: str) -> bool:
    was_noted = key in _noted
    _noted.add(key)
    return not was_noted
