"""An int64 arange times a large constant is computed in 32 bits and wraps around."""

import sys

import torch


@torch.compile
def nanoseconds(seconds):
    if seconds is None:
        seconds = torch.arange(8, device="cuda")
    return seconds * torch.tensor([10**9], device="cuda")


stamps = nanoseconds(torch.arange(8, device="cuda") if "--range-as-input" in sys.argv else None).tolist()
assert stamps == [second * 10**9 for second in range(8)], f"the product wrapped around to {stamps[-1]}"
