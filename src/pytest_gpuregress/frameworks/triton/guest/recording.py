"""Writes down Triton's launches in place of compiling them, with every config of an autotuner."""

from __future__ import annotations

import contextlib
import functools
import math
import os
import re
from collections.abc import Callable, Mapping
from typing import Any

import triton
import triton.language as tl
from triton.compiler.compiler import make_backend
from triton.runtime.autotuner import Autotuner
from triton.runtime.jit import JITFunction

from pytest_gpuregress.frameworks import BY_IMPORT
from pytest_gpuregress.frameworks.triton.guest import compiled, export
from pytest_gpuregress.guest.suite import launches

_TILE = re.compile(r"(?i)block|tile|^b[a-z]{1,2}\d?$")
_SIDES = {2**power for power in range(4, 21)}  # Whatever its name, such a constant may be the side of a tile.
_ONLY_OF_OUTPUT = re.compile("CACHE|HOME|DUMP|PRINT")

_run, _tune, _compile = JITFunction.run, Autotuner.run, triton.compile
_show_constant = tl.constexpr.__repr__
_tuned: dict[str, Any] = {}


def install() -> None:
    JITFunction.run, Autotuner.run, triton.compile = _record_launch, _try_every_config, _record_source
    # Triton hashes a kernel's constants as text, and that of a function would differ in each process.
    tl.constexpr.__repr__ = lambda constant: launches.without_addresses(_show_constant(constant))
    launches.before_each_test.append(_tuned.clear)


class _Uncompiled:
    """This stands for what a launch returns. Few libraries look at that, and only then is the kernel compiled."""

    def __init__(self, compile_kernel: Callable[[], object]) -> None:
        self._kernel = functools.cache(launches.compiling()(compile_kernel))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._kernel(), name)

    def __getitem__(self, grid: object) -> Any:
        launches.note_reached()
        return self.__getattr__("__getitem__")(grid)


def _record_launch(kernel: Any, /, *args: object, grid: object, warmup: bool, **kwargs: object) -> object:
    _check_the_chip()
    arguments: dict[str, Any] = {**dict(zip(kernel.arg_names, args)), **kwargs}
    variables, slip = _variables(), _slip_in(kernel, args, kwargs, None if warmup else grid)

    def details() -> launches.Details:
        run_time = {each.name for each in kernel.params if not each.is_constexpr}
        settings = {name: value for name, value in arguments.items() if name not in run_time}
        dtypes = [str(each.dtype).rpartition(".")[2] for each in arguments.values() if hasattr(each, "data_ptr")]
        return _details(dtypes, settings, lambda: [] if slip else export.of_launch(kernel, arguments, variables))

    identity = f"{_identity(kernel, arguments)} {variables} {slip}"
    if not launches.meet(kernel.fn.__name__, _home_of(kernel), _source_of(kernel), identity, details):
        return _Uncompiled(lambda: _run(kernel, *args, grid=grid, warmup=True, **kwargs))
    with launches.compiling():
        return _run(kernel, *args, grid=grid, warmup=warmup, **kwargs)


def _slip_in(kernel: Any, args: tuple[object, ...], kwargs: Mapping[str, object], grid: object) -> str:
    """Name the error if the arguments or the grid do not suit the kernel. A script would not have that slip."""
    try:
        bound = kernel.signature.bind(*args, **{name: kwargs[name] for name in kwargs if name in kernel.arg_names})
        if callable(grid):
            bound.apply_defaults()
            grid({**kwargs, **bound.arguments})
    except Exception as error:
        return type(error).__name__
    return ""


def _home_of(kernel: Any) -> str:
    """Return the kernel's module, and the function that it is defined in."""
    if kernel.fn.__module__.startswith("torch._inductor"):  # Inductor names a module by a hash of its text.
        return ""
    return ".".join([kernel.fn.__module__, *kernel.fn.__qualname__.replace(".<locals>", "").split(".")[:-1]])


def _source_of(kernel: Any) -> str:
    """Return Triton's hash of the kernel with its helpers and constants. If that fails, so does the compile."""
    with contextlib.suppress(Exception):
        return str(kernel.cache_key)
    return str(kernel.src)


def _variables() -> dict[str, str]:
    changed = launches.changed_variables(BY_IMPORT["triton"].settings)
    return {name: value for name, value in changed.items() if not _ONLY_OF_OUTPUT.search(name)}


def _record_source(source: Any, target: object = None, options: Any = None, *rest: object, **more: object) -> object:
    """Record a kernel that is handed straight to the compiler, as Inductor's are. Its caller needs the binary."""
    if isinstance(kernel := getattr(source, "fn", None), JITFunction):
        dtypes, settings = compiled.settings_of(source, options or {})
        identity = f"{source.signature} {source.constants} {source.attrs} {settings}"
        script = functools.partial(export.of_source, source, options or {})
        launches.meet(
            kernel.fn.__name__, _home_of(kernel), kernel.src, identity, lambda: _details(dtypes, settings, script)
        )
    with launches.compiling():
        return _compile(source, target, options, *rest, **more)


def _try_every_config(tuner: Any, /, *args: object, **kwargs: object) -> object:
    """Tune afresh for arguments that may compile differently. On a real chip, any config may have won before them."""
    kernel = tuner.fn
    while not isinstance(kernel, JITFunction) and hasattr(kernel, "fn"):
        kernel = kernel.fn
    if len(tuner.configs) < 2 or not isinstance(kernel, JITFunction):
        return _tune(tuner, *args, **kwargs)
    arguments = {**dict(zip(kernel.arg_names, args)), **kwargs}
    # A heuristic or a pruner may go by any number or shape.
    sizes = [getattr(each, "shape", each) for each in arguments.values() if hasattr(each, "shape") or type(each) is int]
    call = f"{id(tuner)} {_identity(kernel, arguments)} {sizes}"
    with launches.tuning(is_repeat=call in _tuned):
        tuner.cache, tuner.cache_results = _tuned.setdefault(call, {}), False
        return _tune(tuner, *args, **kwargs)


def _details(dtypes: list[str], settings: Mapping[str, Any], write: Callable[[], list[str]]) -> launches.Details:
    script: list[str] = []
    with contextlib.suppress(export.CannotExport):
        script = write()
    numbers = {name: value for name, value in settings.items() if type(value) is int and value > 0}
    tiles = [value for name, value in numbers.items() if _TILE.search(name) or value in _SIDES]
    size = math.prod(tiles) * numbers.get("num_stages", 1)
    config = compiled.config_of(dtypes, settings)
    return launches.Details(
        config, " ".join(dtypes), size, script, compiler=_stamp(), variables=[*_variables().items()]
    )


def _identity(kernel: Any, arguments: Mapping[str, object]) -> str:
    params = {each.name: each for each in kernel.params}
    kinds = []
    for name, value in sorted(arguments.items()):
        param = params.get(name)
        is_unspecialised = param and param.do_not_specialize and not param.is_constexpr and type(value) is int
        kinds.append((name, _width(value) if is_unspecialised else _kind(value, not param or param.is_constexpr)))
    return str(kinds)


def _kind(value: Any, is_constant: bool) -> object:
    """Return what Triton specialises a kernel on, for one argument."""
    if hasattr(value, "data_ptr"):
        return str(value.dtype), value.data_ptr() % 16 == 0, export.is_small(value)
    if hasattr(value, "block_shape") and hasattr(value, "base"):
        return str(value.base.dtype), list(value.block_shape), repr(getattr(value, "layout", None))
    if isinstance(value, tuple):
        return [_kind(each, is_constant) for each in value]
    if type(value) is int and not is_constant:
        return value == 1, value % 16 == 0, _width(value)
    if isinstance(value, JITFunction):
        return _source_of(value)
    return type(value).__name__ if isinstance(value, (float, bool)) and not is_constant else repr(value)


def _width(number: Any) -> tuple[bool, bool]:
    return -(2**31) <= number < 2**31, number < 2**63


@functools.cache
def _check_the_chip() -> None:
    """Make a back end, which gives up if this release cannot compile for the chip."""
    make_backend(triton.runtime.driver.active.get_current_target())


@functools.cache
def _stamp() -> str:
    return launches.stamp_of(os.path.dirname(triton.__file__))
