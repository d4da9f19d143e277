"""Copying a tensor's transposed clone back into it becomes one kernel that reads what it has overwritten."""

import sys

import torch


@torch.compile(options={"loop_ordering_after_fusion": "--keep-loop-order" not in sys.argv})
def transpose_each(stack):
    stack.copy_(stack.mT.clone())


stack = torch.arange(400_000 * 25.0, device="cuda").reshape(-1, 5, 5)
expected = stack.mT.clone()
transpose_each(stack)
assert torch.equal(stack, expected), "some elements were not transposed"
