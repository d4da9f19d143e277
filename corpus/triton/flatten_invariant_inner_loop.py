"""flatten=True fails when the inner loop does not depend on the outer one."""

import sys

import triton
import triton.language as tl

from pytest_gpuregress.kit import tensor

ROWS = 3


@triton.jit
def kernel(out_ptr, rows, scale, FLATTEN: tl.constexpr):
    for row in tl.range(0, rows, flatten=FLATTEN):
        total = 0
        for col in range(8):
            total += col * scale
        tl.store(out_ptr + row, total)


kernel[(1,)](tensor(ROWS, "int32"), ROWS, 3, FLATTEN="--no-flatten" not in sys.argv)
