"""The gradient of a summed diagonal_scatter is zero everywhere, not only on the diagonal."""

import sys

import torch


@torch.compile
def total(matrix, diagonal):
    if "--with-mask" in sys.argv:
        return torch.where(torch.eye(6, dtype=torch.bool, device="cuda"), diagonal, matrix).sum()
    return matrix.diagonal_scatter(diagonal).sum()


matrix = torch.ones(6, 6, device="cuda", requires_grad=True)
total(matrix, torch.ones(6, device="cuda", requires_grad=True)).backward()
assert torch.equal(matrix.grad.cpu(), 1 - torch.eye(6)), "wrong gradient off the diagonal"
