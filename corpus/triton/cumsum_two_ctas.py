"""tl.cumsum with num_ctas=2 trips an assertion, where it should compile or be refused."""

import sys

import triton
import triton.language as tl

from pytest_gpuregress.kit import tensor

N = 2048


@triton.jit
def kernel(ptr, N: tl.constexpr):
    cells = ptr + tl.arange(0, N)
    tl.store(cells, tl.cumsum(tl.load(cells), 0))


kernel[(1,)](tensor(N), N, num_ctas=1 if "--one-cta" in sys.argv else 2)
