"""Shifting rows in place through a clone drops the clone, so rows are read after they were overwritten."""

import sys

import torch


@torch.compile
def shift_down(rows, earlier):
    rows[1:] = rows[:-1].clone() if earlier is None else earlier


rows = torch.arange(8192.0, device="cuda")[:, None].repeat(1, 2048)
expected = (rows - 1).clamp(min=0)
shift_down(rows, rows[:-1].clone() if "--clone-outside" in sys.argv else None)
assert torch.equal(rows, expected), "some rows moved more than once"
