"""A buffer of zeros to pass to a kernel, with no need for torch."""

from __future__ import annotations

import ctypes
import functools
import math
import mmap
import os
import re
from collections.abc import Sequence

_DTYPE = re.compile(r"bool|u?int(8|16|32|64)|float(16|32|64)|bfloat(16)|float(8)_e\dm\d\w*")


class Tensor:
    """Has the methods of a contiguous torch tensor that a launch uses."""

    def __init__(self, shape: tuple[int, ...], dtype: str, itemsize: int) -> None:
        self.shape, self.dtype, self.itemsize = shape, dtype, itemsize
        size = max(self.numel() * itemsize, 1)
        if os.environ.get("GPUREGRESS_VIRTUAL") == "1" or os.environ.get("GPUREGRESS_HARDWARE") == "cpu":
            # Aligned like device memory, since Triton specialises on that. Untouched pages cost nothing.
            self._pages = mmap.mmap(-1, size)
            self._pointer = ctypes.addressof(ctypes.c_char.from_buffer(self._pages))
        else:
            self._pointer = _device_zeros(size)

    def data_ptr(self) -> int:
        return self._pointer

    def numel(self) -> int:
        return math.prod(self.shape)

    def element_size(self) -> int:
        return self.itemsize

    def stride(self, axis: int | None = None) -> int | tuple[int, ...]:
        strides = tuple(math.prod(self.shape[index + 1 :]) for index in range(len(self.shape)))
        return strides if axis is None else strides[axis]


def tensor(shape: int | Sequence[int], dtype: object = "float32") -> Tensor:
    """Zeros on the cell's GPU, or on the host for a virtual target: `tensor((16, 32), "float16")`."""
    name = str(getattr(dtype, "__name__", dtype)).rpartition(".")[2]
    name = re.sub(r"^bf(?=16)", "bfloat", re.sub(r"^fp(?=\d\d)", "float", name))
    known = _DTYPE.fullmatch(name)
    if not known:
        raise ValueError(f'unknown dtype "{dtype}": use a name such as float16, bfloat16, int32 or bool')
    sizes = (shape,) if isinstance(shape, int) else tuple(shape)
    if any(size < 0 for size in sizes):
        raise ValueError(f"the shape {sizes} has a negative size")
    return Tensor(sizes, name, int(next(filter(None, known.groups()), 8)) // 8)


def _device_zeros(size: int) -> int:
    cuda, pointer = _cuda(), ctypes.c_uint64()
    _check(cuda, cuda.cuMemAlloc_v2(ctypes.byref(pointer), ctypes.c_size_t(size)))
    _check(cuda, cuda.cuMemsetD8_v2(pointer, 0, ctypes.c_size_t(size)))
    return pointer.value


@functools.cache
def _cuda() -> ctypes.CDLL:
    """The driver, in the primary context, which Triton, torch and CuPy share."""
    cuda, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    _check(cuda, cuda.cuInit(0))
    _check(cuda, cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0))
    _check(cuda, cuda.cuCtxSetCurrent(context))
    return cuda


def _check(cuda: ctypes.CDLL, status: int) -> None:
    if status:
        name = ctypes.c_char_p()
        cuda.cuGetErrorName(status, ctypes.byref(name))
        raise RuntimeError(f"kit.tensor: {name.value.decode() if name.value else status}")
