"""torch: what a script asks for on "cuda" is made on the host, so that Triton can take it."""

from __future__ import annotations

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import torch

from pytest_gpuregress.guest.virtual import target


def install() -> None:
    answers: dict[str, Callable[..., object]] = {
        "_lazy_init": lambda: None,
        "is_available": lambda: True,
        "is_bf16_supported": lambda *_, **__: _properties().major >= 8,
        "device_count": lambda: 1,
        "current_device": lambda: 0,
        "set_device": lambda device: None,
        "synchronize": lambda device=None: None,
        "get_device_properties": _properties,
        "get_device_name": lambda device=None: _properties().name,
        "get_device_capability": lambda device=None: (_properties().major, _properties().minor),
    }
    vars(torch.cuda).update(answers)
    CudaOnHost().__enter__()


def _properties(device: object = None) -> SimpleNamespace:
    chip = target.current("torch", "nvidia")
    major, minor = divmod(chip.capability, 10)
    return SimpleNamespace(
        name=chip.model or chip.name,
        major=major,
        minor=minor,
        multi_processor_count=chip.multiprocessors,
        shared_memory_per_block_optin=chip.shared_memory,
        warp_size=32,
    )


class CudaOnHost(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function is torch.Tensor.cuda:
            return args[0]
        if getattr(function, "__self__", None) is torch._C.TensorBase.is_cuda:
            return True
        if function is torch.device:
            return function(*args, **(kwargs or {}))
        return function(*map(_on_host, args), **{key: _on_host(value) for key, value in (kwargs or {}).items()})


def _on_host(value: object) -> object:
    return "cpu" if isinstance(value, (str, torch.device)) and str(value).startswith("cuda") else value
