"""Using the result of a scalar 64-bit atomic_cas yields PTX that ptxas refuses."""

import sys

import triton
import triton.language as tl

from pytest_gpuregress.kit import tensor


@triton.jit
def kernel(slot_ptr, out_ptr):
    seen = tl.load(slot_ptr)
    tl.store(out_ptr, tl.atomic_cas(slot_ptr, seen, seen + 1))


dtype = "int32" if "--int32" in sys.argv else "int64"
kernel[(1,)](tensor(1, dtype), tensor(1, dtype))
