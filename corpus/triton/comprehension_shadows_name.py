"""The variable of a list comprehension overwrites an outer variable of the same name."""

import sys

import torch
import triton
import triton.language as tl


@triton.jit
def add_squares(out, n, OTHER_NAME: tl.constexpr):
    squares = [k * k for k in (2, 3)] if OTHER_NAME else [n * n for n in (2, 3)]
    tl.store(out, n + squares[0] + squares[1])


out = torch.zeros(1, dtype=torch.int32, device="cuda")
add_squares[(1,)](out, 100, OTHER_NAME="--other-name" in sys.argv)
assert out.item() == 113, "the comprehension's variable leaked"
