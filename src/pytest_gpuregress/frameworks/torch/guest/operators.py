"""Gives each of torch's own operators a CUDA kernel that works on the host.

The CPU computes what it can, so set-up code gives true values. `empty`, what only a GPU has, and large
products of matrices give zeros.
"""

from __future__ import annotations

import contextlib
import functools
import math
import re
import warnings
from collections.abc import Callable
from typing import Any

import torch

from pytest_gpuregress.frameworks.torch.guest import tensors
from pytest_gpuregress.guest import target

MAX_MULTIPLICATIONS = 10**9
LARGE = 1 << 16  # A suite checks no values, so it gives zeros for any work on so many floating-point numbers.
HUGE = 1 << 20  # Masks and indices often steer a test, so they are computed up to this size.
skips_large_work = False
unwritten_integer = 0  # A small tensor of indices or counts holds this, since no kernel will write to it.

_LIBRARY = torch.library.Library("aten", "IMPL")
_aten, _has_kernel = torch.ops.aten, torch._C._dispatch_has_kernel_for_dispatch_key
_VIEW = re.compile(r"\) -> .*\(a\)")
# These only read or change how a tensor lies in its memory, which the CPU's kernel does for any device.
_OF_LAYOUT = re.compile(r"aten::(is_set_to|as_strided_|(un)?squeeze_|t_|transpose_|detach_|set_\.source_\w+)(\.|$)")
_MADE_OF_EMPTY = re.compile(r"aten::(empty_like|empty_permuted|new_empty|new_empty_strided)$")
_EMPTY = ("aten::empty.memory_format", "aten::empty_strided")


class FailedOnHost(target.NotImitated, RuntimeError, IndexError):
    """The host lacks the operation, or met values that no kernel computed. Scripts catch it like torch's own errors."""


def install() -> None:
    for name in torch._C._dispatch_get_all_op_names():
        if name.startswith("aten::") and (kernel := _kernel_for(name)):
            register(name, functools.partial(_run, kernel, name), "CUDA")


def register(name: str, kernel: Callable[..., object], key: str) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # A CUDA build warns that its own kernel is replaced.
        _LIBRARY.m.impl(name, key, kernel)


def _kernel_for(name: str) -> Callable[..., object] | None:
    """Choose how an operator is to run. One that is written in terms of others, for any device, may need nothing."""
    if _has_kernel(name, "CompositeImplicitAutograd") and not _has_kernel(name, "CUDA"):
        return None
    base, _, overload = name.partition(".")
    if _OF_LAYOUT.match(name) or _VIEW.search(str(torch._C._dispatch_find_schema_or_throw(base, overload).schema())):
        return _rearrange if _has_kernel(name, "CPU") else None
    if _MADE_OF_EMPTY.match(name):
        return None
    is_computable = torch._C._dispatch_has_computed_kernel_for_dispatch_key(name, "CPU")
    return _give_unwritten if name in _EMPTY else _compute if is_computable else _give_zeros


def _run(kernel: Callable[..., object], name: str, /, *args: Any, **kwargs: Any) -> object:
    base, _, overload = name.removeprefix("aten::").partition(".")
    operator = getattr(getattr(_aten, base), overload or "default")
    try:
        with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch(), torch._C._DisableAutocast():
            return _SPECIAL.get(base, kernel)(operator, *args, **kwargs)
    except Exception as error:
        gist = str(error).partition("\n")[0]
        raise FailedOnHost(f"torch's {base} failed on the host: {gist}") from error


def _rearrange(operator: Any, /, *args: Any, **kwargs: Any) -> object:
    return operator.redispatch(tensors.CPU_KERNEL, *args, **kwargs)


def _compute(operator: Any, /, *args: Any, **kwargs: Any) -> object:
    usual = torch.int64 if operator.overloadpacket in (_aten.randint, _aten.randperm) else torch.float32
    if skips_large_work and _is_large(args, kwargs.get("dtype") or usual):
        if operator in (_aten.allclose.default, _aten.equal.default):
            return True
        if operator is _aten.nonzero.default and args[0].numel() > HUGE:
            return args[0].new_zeros((0, args[0].dim()), dtype=torch.int64)
        with contextlib.suppress(RuntimeError):  # The shape of some results depends on values.
            return _give_zeros(operator, *args, **kwargs)
    originals: dict[int, Any] = {}

    def to_host(value: Any) -> Any:
        if isinstance(value, torch.device) and value.type == "cuda":
            return tensors.CPU
        if not isinstance(value, torch.Tensor):
            return value
        twin = tensors.on_host(value) if value.is_cuda else value
        originals[id(twin)] = value
        return twin

    def back(value: Any) -> Any:
        if not isinstance(value, torch.Tensor):
            return value
        original = originals.get(id(value))
        if original is None:
            return tensors.on_device(value) if tensors.is_cuda(kwargs.get("device") or tensors.CUDA) else value
        if original.is_cuda and (original.shape, original.stride()) != (value.shape, value.stride()):
            tensors.point_at(original, value)
        return original

    on_host = _each(to_host, args), {key: _each(to_host, value) for key, value in kwargs.items()}
    return _each(back, operator(*on_host[0], **on_host[1]))


def _give_zeros(operator: Any, /, *args: Any, **kwargs: Any) -> object:
    originals: dict[int, Any] = {}

    def to_meta(value: Any) -> Any:
        if isinstance(value, torch.device):
            return torch.device("meta")
        if not isinstance(value, torch.Tensor):
            return value
        twin = torch.empty_strided(value.shape, value.stride(), dtype=value.dtype, device="meta")
        originals[id(twin)] = value
        return twin

    def back(value: Any) -> Any:
        if not isinstance(value, torch.Tensor):
            return value
        if id(value) in originals:
            return originals[id(value)]
        zeros = tensors.zeros_as(value)
        return tensors.on_device(zeros) if tensors.is_cuda(kwargs.get("device") or tensors.CUDA) else zeros

    described = _each(to_meta, args), {key: _each(to_meta, value) for key, value in kwargs.items()}
    return _each(back, operator(*described[0], **described[1]))


def _give_unwritten(operator: Any, /, *args: Any, **kwargs: Any) -> object:
    tensor: Any = _give_zeros(operator, *args, **kwargs)
    if unwritten_integer and tensor.dtype in (torch.int32, torch.int64) and tensor.numel() <= LARGE:
        tensors.on_host(tensor).fill_(unwritten_integer)
    return tensor


def _is_large(value: Any, dtype: Any) -> bool:
    """Tell whether any tensor among the arguments is large, or any shape of a result that is to have this dtype."""
    if isinstance(value, torch.Tensor):
        return _is_large([value.numel()], value.dtype)
    if not isinstance(value, (list, tuple)):
        return False
    if value and all(type(each) is int for each in value):
        return bool(math.prod(value) > (LARGE if dtype.is_floating_point else HUGE))
    return any(_is_large(each, dtype) for each in value)


def _each(change: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, (list, tuple)):
        return (list if isinstance(value, list) else tuple)(_each(change, each) for each in value)
    return change(value)


def _multiply(operator: Any, /, *args: Any, **kwargs: Any) -> object:
    left, right = [each for each in args if isinstance(each, torch.Tensor)][-2:]
    is_cheap = left.numel() * right.size(-1) <= MAX_MULTIPLICATIONS and operator._overloadname in ("default", "out")
    return (_compute if is_cheap else _give_zeros)(operator, *args, **kwargs)


def _resize(operator: Any, tensor: Any, size: list[int], **options: Any) -> object:
    host = tensors.on_host(tensor)
    may_grow = math.prod(size) > host.numel()
    return tensors.point_at(tensor, operator(host.clone() if may_grow else host, size, **options))


def _softmax(operator: Any, values: Any, axis: int, half_to_float: bool, **out: Any) -> object:
    return _compute(operator, values.float() if half_to_float else values, axis, False, **out)


def _softmax_backward(operator: Any, gradient: Any, output: Any, axis: int, dtype: Any, **out: Any) -> object:
    result: Any = _compute(operator, gradient, output, axis, gradient.dtype, **out)
    return result.to(dtype)


_SPECIAL: dict[str, Callable[..., object]] = {
    **dict.fromkeys(("mm", "bmm", "addmm", "baddbmm"), _multiply),
    # The CPU's softmax cannot widen its input, as autocast has a GPU's do.
    "_softmax": _softmax,
    "_log_softmax": _softmax,
    "_softmax_backward_data": _softmax_backward,
    "_log_softmax_backward_data": _softmax_backward,
    "resize_": _resize,
    "record_stream": lambda *_: None,
}
