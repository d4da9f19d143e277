"""A fused reduction over the magnitudes of complex numbers generates CUDA that does not compile."""

import os
import sys

import cupy as cp

# CuPy 13 prints this kernel's CompileException and carries on.
sys.unraisablehook = lambda _: os._exit(1)


def peak(signal):
    return cp.max(cp.abs(signal))


(peak if "--unfused" in sys.argv else cp.fuse(peak))(cp.zeros(8, cp.complex64))
