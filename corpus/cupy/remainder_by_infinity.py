"""The remainder of a finite number divided by infinity is NaN instead of the number."""

import sys

import cupy as cp

remainder = cp.fmod if "--fmod" in sys.argv else cp.remainder
values = [0.5, 3.0, 40.0]
assert remainder(cp.asarray(values), cp.inf).tolist() == values, "the remainder is not the number itself"
