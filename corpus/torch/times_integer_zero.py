"""A float tensor times the integer 0 is folded to zeros, which loses its NaNs and infinities."""

import sys

import torch


@torch.compile
def not_finite(values, zero):
    return (values * zero).isnan()


values = torch.tensor([1.0, torch.inf, torch.nan], device="cuda")
zero = torch.zeros((), device="cuda") if "--zero-as-tensor" in sys.argv else 0
assert not_finite(values, zero).tolist() == [False, True, True], "the NaNs were folded away"
