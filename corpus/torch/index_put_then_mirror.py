"""After an index_put_, an in-place add of the tensor's mirror image is fused with its own write-back."""

import sys

import torch


@torch.compile
def update(rows, fresh):
    rows[torch.arange(len(rows), device="cuda")] = fresh
    if "--graph-break" in sys.argv:
        torch._dynamo.graph_break()
    rows.add_(rows.flip(0))


rows = torch.zeros(4096, 2048, device="cuda")  # This is too large for all its blocks to run at once.
update(rows, torch.ones_like(rows))
assert rows.unique().tolist() == [2], "some rows were read after their update"
