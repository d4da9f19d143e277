"""A row-wise cumsum over more than 2**32 elements in all scans the first rows twice and misses the last."""

import sys

import cupy as cp

rows = 31 if "--fewer-rows" in sys.argv else 33
sums = cp.ones((rows, 2**27), cp.uint8)
cp.cumsum(sums, axis=1, dtype=cp.uint8, out=sums)
assert sums[:, 1].get().tolist() == [2] * rows, "wrong running sums"
