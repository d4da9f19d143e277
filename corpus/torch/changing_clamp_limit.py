"""A float argument used as both a factor and a clamp limit keeps the limit of an earlier call."""

import sys

import torch

torch._dynamo.config.specialize_float = "--specialize" in sys.argv


@torch.compile
def scale_and_cap(values, limit):
    return (values * limit).clamp(max=limit)


values = torch.full((8,), 100.0, device="cuda")
limits = [1.5, 2.5, 3.5, 4.5]
capped = [scale_and_cap(values, limit)[0].item() for limit in limits]
assert capped == limits, f"a stale limit was used: {capped}"
