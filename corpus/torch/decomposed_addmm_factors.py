"""The pass that decomposes a tall and thin addmm drops its alpha and beta."""

import sys

import torch


@torch.compile(options={"post_grad_fusion_options": {"decompose_mm_pass": {}}})
def project(bias, points, weights):
    if "--scale-by-hand" in sys.argv:
        return torch.addmm(2 * bias, points, 3 * weights)
    return torch.addmm(bias, points, weights, beta=2, alpha=3)


bias, points, weights = (torch.ones(shape, device="cuda") for shape in [(4,), (16384, 4), (4, 4)])
assert project(bias, points, weights).unique().tolist() == [2 + 3 * 4], "alpha and beta were ignored"
