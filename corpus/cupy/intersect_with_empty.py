"""Intersecting with an empty array reads out of bounds, if the empty one comes second."""

import sys

import cupy as cp

some, none = cp.arange(3.0), cp.empty(0)
common = cp.intersect1d(none, some) if "--empty-first" in sys.argv else cp.intersect1d(some, none)
assert common.get().size == 0
