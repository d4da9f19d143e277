"""With flatten=True an inner loop that ends before it starts runs once for each outer iteration."""

import sys

import torch
import triton
import triton.language as tl


@triton.jit
def count_steps(out, rows, start, stop, FLATTEN: tl.constexpr):
    steps = 0
    for _row in tl.range(0, rows, flatten=FLATTEN):
        for _col in range(start, stop):
            steps += 1
    tl.store(out, steps)


out = torch.full((1,), -1, dtype=torch.int32, device="cuda")
count_steps[(1,)](out, 3, 7, 2, FLATTEN="--no-flatten" not in sys.argv)
assert out.item() == 0, f"an empty loop ran {out.item()} times"
