"""Attention whose keys are permuted straight into transposed form is fused as if they were only transposed."""

import sys

import torch


def attend(queries, keys, values):
    # The keys come as (batch, token, head, feature), the others as (batch, head, token, feature).
    columns = keys.transpose(1, 2).transpose(2, 3) if "--two-steps" in sys.argv else keys.permute(0, 2, 3, 1)
    return (queries @ columns * 0.25).softmax(-1) @ values


torch.set_float32_matmul_precision("high")  # Without TF32, float32 attention is not fused on a GPU.
torch.manual_seed(0)
inputs = [torch.randn(1, 8, 8, 16).cuda() for _ in range(3)]
error = (torch.compile(attend)(*inputs) - attend(*inputs)).abs().max().item()
assert error < 0.1, f"attention is off by {error:.2f}"
