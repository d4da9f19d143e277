"""The if clause of a list comprehension is ignored, so every item is kept."""

import sys

import torch
import triton
import triton.language as tl


@triton.jit
def sum_of_odd(out, CONDITIONAL_VALUE: tl.constexpr):
    if CONDITIONAL_VALUE:
        terms = [n if n % 2 == 1 else 0 for n in (1, 2, 3, 4)]
    else:
        terms = [n for n in (1, 2, 3, 4) if n % 2 == 1]
    total = 0
    for index in tl.static_range(len(terms)):
        total += terms[index]
    tl.store(out, total)


out = torch.zeros(1, dtype=torch.int32, device="cuda")
sum_of_odd[(1,)](out, CONDITIONAL_VALUE="--conditional-value" in sys.argv)
assert out.item() == 4, "the filter was ignored"
