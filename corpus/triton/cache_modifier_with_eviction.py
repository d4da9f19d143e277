"""A load with both ".cg" and an eviction policy yields PTX that ptxas refuses, naming neither argument."""

import sys

import triton
import triton.language as tl

from pytest_gpuregress.kit import tensor


@triton.jit
def kernel(src_ptr, dst_ptr, POLICY: tl.constexpr):
    i = tl.arange(0, 128)
    tl.store(dst_ptr + i, tl.load(src_ptr + i, cache_modifier=".cg", eviction_policy=POLICY))


kernel[(1,)](tensor(128), tensor(128), POLICY="" if "--no-eviction-policy" in sys.argv else "evict_first")
