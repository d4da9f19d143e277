"""piecewise reads a flat list of booleans as several conditions, where NumPy reads one mask."""

import sys

import cupy as cp

mask = [False, True]
picked = cp.piecewise(cp.zeros(2), [cp.asarray(mask)] if "--nested" in sys.argv else mask, [5, 7])
assert picked.tolist() == [7, 5], "the mask was not applied by element"
