"""Broadcasting the cumulative sum of a one-column tensor over a tile trips an assertion in the scan's lowering."""

import sys

import triton
import triton.language as tl

from pytest_gpuregress.kit import tensor

N = 16


@triton.jit
def kernel(ptr, N: tl.constexpr, SCAN_1D: tl.constexpr):
    i = tl.arange(0, N)
    tile = ptr + i[:, None] * N + i[None, :]
    weight = i.to(tl.float32)
    scale = tl.cumsum(weight, 0)[:, None] if SCAN_1D else tl.cumsum(weight[:, None], 0)
    tl.store(tile, scale * tl.load(tile))


kernel[(1,)](tensor((N, N)), N, SCAN_1D="--scan-1d" in sys.argv)
