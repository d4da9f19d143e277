"""Infinity in a fused function that also indexes is written into the CUDA source as `inf`."""

import sys

import cupy as cp

FAR = 1e30 if "--finite" in sys.argv else cp.inf


@cp.fuse()
def hide_rows(distances, hidden):
    return cp.where(hidden[:, None], FAR, distances)


hide_rows(cp.zeros((4, 3)), cp.zeros(4, bool))
