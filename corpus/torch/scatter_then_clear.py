"""The result of slice_scatter shares memory with its input, so clearing the input erases the result."""

import sys

import torch

CLEAR_OUTSIDE = "--clear-outside" in sys.argv


@torch.compile
def flush(pending, patch):
    merged = pending.slice_scatter(patch, start=2, end=4)
    if not CLEAR_OUTSIDE:
        pending.zero_()
    return merged


pending = torch.ones(6, device="cuda")
merged = flush(pending, torch.full((2,), 7.0, device="cuda"))
if CLEAR_OUTSIDE:
    pending.zero_()
assert merged.tolist() == [1, 1, 7, 7, 1, 1], "clearing the input erased the result"
