"""Makes a suite's tests quick and repeatable. The kernels that Inductor generates are recorded by Triton."""

import sys
from collections.abc import Callable
from typing import Any

import torch

from pytest_gpuregress.frameworks.torch.guest import operators
from pytest_gpuregress.guest import journal, target
from pytest_gpuregress.guest.suite import launches

_start_processes = torch.multiprocessing.start_processes


def install() -> None:
    launches.before_each_test.append(_start_afresh)
    if target.is_virtual():
        varies = launches.order()["varies_values"]
        operators.skips_large_work = not varies
        # With a count of 0 a library may launch no more, and Triton would make a constant of 1.
        operators.unwritten_integer = 3 if varies else 2
        torch.set_num_threads(1)  # Each core has a process of its own.
        torch.utils.deterministic.fill_uninitialized_memory = False
        for name in ("uniform_", "normal_"):  # A layer fills its weights on the host, before it moves to the device.
            setattr(torch.Tensor, name, _unless_large(getattr(torch.Tensor, name)))
        spawning = vars(sys.modules["torch.multiprocessing.spawn"])
        spawning["start_processes"] = torch.multiprocessing.start_processes = _start_one_process


def _unless_large(fill: Callable[..., object]) -> Callable[..., object]:
    def fill_if_small(tensor: Any, *args: object, **options: object) -> object:
        is_skipped = tensor.is_cpu and type(size := tensor.numel()) is int and size > operators.HUGE
        return tensor if is_skipped else fill(tensor, *args, **options)

    return fill_if_small


def _start_one_process(fn: object, args: object = (), nprocs: int = 1, *rest: object, **options: object) -> object:
    if nprocs > 1:  # The processes would wait for each other until the time limit.
        journal.give_up("out_of_reach", "it starts a process for each of several devices")
    return _start_processes(fn, args, nprocs, *rest, **options)


def _start_afresh() -> None:
    torch.manual_seed(0)
    if "torch._dynamo" in sys.modules:  # It would make shapes dynamic, or stop compiling, for what earlier tests did.
        torch._dynamo.reset()
