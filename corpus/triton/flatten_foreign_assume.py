"""With flatten=True a tl.assume in a branch that is not taken makes an empty inner loop run."""

import sys

import torch
import triton
import triton.language as tl


@triton.jit
def count_steps(marks, out, rows, cols, FLATTEN: tl.constexpr):
    steps = 0
    if rows == 0:
        tl.assume(cols > 0)
        steps = cols
    else:
        for row in tl.range(0, rows, flatten=FLATTEN):
            for col in range(cols):
                steps += 1
                tl.store(marks + row, col)
    tl.store(out, steps)


marks = torch.zeros(64, dtype=torch.int32, device="cuda")
out = torch.full((1,), -1, dtype=torch.int32, device="cuda")
count_steps[(1,)](marks, out, 3, 0, FLATTEN="--no-flatten" not in sys.argv)
assert out.item() == 0, f"an empty loop ran {out.item()} times"
