"""flatten=True builds invalid IR when two loop-carried variables end an iteration with one value."""

import sys

import triton
import triton.language as tl

from pytest_gpuregress.kit import tensor


@triton.jit
def kernel(out_ptr, rows, cols, FLATTEN: tl.constexpr):
    total, previous = 0, 5
    for _ in tl.range(0, rows, flatten=FLATTEN):
        for col in range(cols):
            total += col
        total += previous
        previous = total
    tl.store(out_ptr, total)


kernel[(1,)](tensor(1, "int32"), 3, 4, FLATTEN="--no-flatten" not in sys.argv)
