"""With flatten=True the load of an inner loop's bound runs even when the outer loop is empty."""

import sys

import torch
import triton
import triton.language as tl


@triton.jit
def add_rows(values, length, out, batches, FLATTEN: tl.constexpr):
    lane = tl.arange(0, 64)
    total = tl.zeros((64,), tl.float32)
    for _ in tl.range(0, batches, flatten=FLATTEN):
        for row in range(tl.load(length)):
            total += tl.load(values + row * 64 + lane)
    tl.store(out + lane, total)


values = torch.ones(64, device="cuda")
no_lengths = torch.empty(0, dtype=torch.int32, device="cuda")  # an empty tensor is a null pointer
out = torch.full((64,), -1.0, device="cuda")
add_rows[(1,)](values, no_lengths, out, 0, FLATTEN="--no-flatten" not in sys.argv)
assert out.tolist() == [0.0] * 64, "wrong sum of no rows"
