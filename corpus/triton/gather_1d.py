"""tl.gather on a 1-D tensor with more indices than source elements trips a layout assertion."""

import sys

import triton
import triton.language as tl

from pytest_gpuregress.kit import tensor

T, N = 32, 256


@triton.jit
def kernel(table_ptr, index_ptr, out_ptr, T: tl.constexpr, N: tl.constexpr, VIA_LOAD: tl.constexpr):
    i = tl.arange(0, N)
    index = tl.load(index_ptr + i)
    picked = tl.load(table_ptr + index) if VIA_LOAD else tl.gather(tl.load(table_ptr + tl.arange(0, T)), index, 0)
    tl.store(out_ptr + i, picked)


kernel[(1,)](tensor(T), tensor(N, "int64"), tensor(N), T, N, VIA_LOAD="--via-load" in sys.argv)
