"""The gradient of an average pool with ceil_mode divides a window that overhangs the edge by its full size."""

import sys

import torch


def pool(image):
    # There is no padding, so whether it counts should make no difference.
    count_padding = "--exclude-padding" not in sys.argv
    return torch.nn.functional.avg_pool2d(image, 3, stride=3, ceil_mode=True, count_include_pad=count_padding)


image = torch.ones(1, 1, 7, 7, device="cuda", requires_grad=True)
(expected,) = torch.autograd.grad(pool(image).sum(), image)
(actual,) = torch.autograd.grad(torch.compile(pool)(image).sum(), image)
assert torch.allclose(actual, expected), "wrong gradient at the edge"
