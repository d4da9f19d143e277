"""An in-place foreach add of a tensor's own mirror image reads rows that it has already updated."""

import sys

import torch


@torch.compile
def symmetrize(rows):
    if "--plain-add" in sys.argv:
        rows.add_(rows.flip(0))
    else:
        torch._foreach_add_([rows], [rows.flip(0)])


rows = torch.ones(4096, 2048, device="cuda")  # This is too large for all its blocks to run at once.
symmetrize(rows)
assert rows.unique().tolist() == [2], "some rows were added after their update"
