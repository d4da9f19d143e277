"""A RawModule that calls a Thrust algorithm on the device does not compile with NVRTC."""

import sys

import cupy as cp

WITH_THRUST = r"""
#include <thrust/count.h>
#include <thrust/execution_policy.h>
extern "C" __global__ void sevens(const int* x, int* n) { *n = thrust::count(thrust::seq, x, x + 16, 7); }
"""
BY_HAND = r"""
extern "C" __global__ void sevens(const int* x, int* n) { for (int i = 0; i < 16; i++) *n += x[i] == 7; }
"""
module = cp.RawModule(code=BY_HAND if "--by-hand" in sys.argv else WITH_THRUST, options=("--std=c++17",))
module.get_function("sevens")((1,), (1,), (cp.zeros(16, dtype=cp.int32), cp.zeros(1, dtype=cp.int32)))
