"""JAX and Pallas: whatever JAX would lower for the CPU is first lowered for the target.

Every route (jit, eager calls, vmap, loops, `.lower()`) meets in `lower_sharding_computation`, so
that is the one hook. Arrays stay on the host. What the host can compute cheaply, it computes, so
set-up code gives true values. The rest, such as a Pallas kernel, gives zeros.
"""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import sys
from collections.abc import Callable, Iterator
from typing import Any

import jax
from jax._src.interpreters import pxla
from jax.experimental import topologies

from pytest_gpuregress.guest import journal
from pytest_gpuregress.guest.virtual import target

MAX_HOST_FLOPS = 1e10

_lower = pxla.lower_sharding_computation


def install() -> None:
    pxla.lower_sharding_computation = _lower_for_target
    _disguise_host()


def _chip() -> target.Target:
    return target.current("jax", "google", "nvidia")


def _is_tpu() -> bool:
    return _chip().vendor == "google"


def _lower_for_target(jaxpr: Any, api_name: str, name: str, *args: Any, **options: Any) -> Any:
    if options["lowering_platforms"]:  # an export, for platforms that the script chose
        lowered = _lower(jaxpr, api_name, name, *args, **options)
        _note(name, lowered)
        return lowered

    compiles = _chip().stage == "compile"
    with _described_devices() if compiles else contextlib.nullcontext():
        platforms = ("tpu",) if _is_tpu() else ("cuda",)
        shardings = [tuple(map(_on_target, side)) if compiles else side for side in args[:2]]
        lowered = _lower(jaxpr, api_name, name, *shardings, *args[2:], **{**options, "lowering_platforms": platforms})
    if not compiles:
        _note(name, lowered)
    compile_for_target = lowered.compile

    @functools.cache
    def host_executable() -> Any:
        return _host_executable(jaxpr, lambda body: _lower(body, api_name, name, *args, **options))

    def compile_for_both(*compile_args: Any, **compile_options: Any) -> Any:
        if compiles:
            compile_for_target(*compile_args, **compile_options)
            _note(name, lowered)
        return host_executable()

    lowered.compile = compile_for_both
    return lowered


def _note(name: str, lowered: Any) -> None:
    target.note_kernel(name, str(lowered.stablehlo()).encode())


def _host_executable(jaxpr: Any, lower: Callable[[Any], Any]) -> Any:
    with contextlib.suppress(Exception):  # the host's limits are no news about the target
        executable = lower(jaxpr).compile()
        cost = executable.cost_analysis()
        if (cost[0] if isinstance(cost, list) else cost).get("flops", 0) <= MAX_HOST_FLOPS:
            return executable

    def zeros(*_: object) -> list[Any]:
        return [jax.numpy.zeros(out.shape, out.dtype) for out in jaxpr.out_avals]

    return lower(jax.make_jaxpr(zeros)(*jaxpr.in_avals)).compile()


def _on_target(sharding: Any) -> Any:
    """The same layout, in the chip's own memory unless the script asked for the host's."""
    kind = "pinned_host" if getattr(sharding, "memory_kind", None) == "pinned_host" else None
    if isinstance(sharding, jax.sharding.SingleDeviceSharding):
        return jax.sharding.SingleDeviceSharding(_topology()[0], memory_kind=kind)
    return sharding


@contextlib.contextmanager
def _described_devices() -> Iterator[None]:
    """Assign the computation to libtpu's description of the chip, which compiles but cannot run."""
    devices = _topology()
    assign = pxla._get_and_check_device_assignment

    def assign_to_target(*args: Any, **kwargs: Any) -> tuple[Any, ...]:
        _, on_host, *rest = assign(*args, **kwargs)
        return (devices[0].client, tuple(devices[: len(on_host)]), *rest)

    pxla._get_and_check_device_assignment = assign_to_target
    try:
        yield
    finally:
        pxla._get_and_check_device_assignment = assign


@functools.cache
def _topology() -> list[Any]:
    chip = _chip()
    if not chip.topology:
        journal.give_up("out_of_reach", f"without the chip, JAX can lower for {chip.name} but not compile")
    if not importlib.util.find_spec("libtpu"):
        journal.give_up("out_of_reach", f"compiling for {chip.name} needs libtpu in the toolchain")
    try:
        return list(topologies.get_topology_desc(chip.topology, "tpu").devices)
    except Exception as error:
        journal.give_up("fault", f"this libtpu cannot describe a {chip.name}: {error}")


def _disguise_host() -> None:
    """Make the CPU device answer as the target would."""
    true_platform = jax.Device.platform

    def platform(device: Any) -> Any:
        asker = sys._getframe(1).f_globals.get("__name__", "")
        runs_the_host = asker.startswith(("jax._src", "jaxlib")) and "pallas" not in asker
        return true_platform.__get__(device) if runs_the_host else jax.default_backend()

    jax.default_backend = lambda: "tpu" if _is_tpu() else "gpu"
    jax.Device.platform = property(platform)
    jax.Device.device_kind = property(lambda _: _chip().model or _chip().name)
    jax.Device.num_cores = property(lambda _: 2 if _chip().arch in ("v4", "v5p") else 1)
    jax.Device.compute_capability = property(lambda _: f"{_chip().capability / 10}")
    for name in ("devices", "local_devices", "device_count", "local_device_count"):
        setattr(jax, name, _with_target_as_default(getattr(jax, name)))


def _with_target_as_default(function: Callable[..., Any]) -> Callable[..., Any]:
    def on_host(value: object) -> object:
        return None if value in (("tpu",) if _is_tpu() else ("gpu", "cuda")) else value

    return lambda *args, **kwargs: function(*map(on_host, args), **{k: on_host(v) for k, v in kwargs.items()})
