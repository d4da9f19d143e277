"""A loop's running row sum reads as zero inside the loop, though its final value is right."""

import sys

import torch
import triton
import triton.language as tl

STEPS = 3


@triton.jit
def running_sums(tiles, history, last, STEPS: tl.constexpr, UNROLL: tl.constexpr):
    row = tl.arange(0, 16)
    cell = row[:, None] * 256 + tl.arange(0, 256)[None, :]
    total = tl.zeros((16,), tl.float32)
    for step in tl.range(0, STEPS, loop_unroll_factor=UNROLL):
        part = tl.sum(tl.load(tiles + step * 4096 + cell), axis=1)
        tl.store(history + step * 16 + row, total)
        total += part
    tl.store(last + row, total)


tiles = torch.full((STEPS, 16, 256), 0.5, device="cuda")
history = torch.full((STEPS, 16), -1.0, device="cuda")
last = torch.zeros(16, device="cuda")
running_sums[(1,)](tiles, history, last, STEPS, UNROLL=STEPS if "--unroll" in sys.argv else 1)
assert last.tolist() == [384.0] * 16, f"wrong final sum: {last.tolist()}"
assert history[:, 0].tolist() == [0.0, 128.0, 256.0], f"wrong running sums: {history[:, 0].tolist()}"
