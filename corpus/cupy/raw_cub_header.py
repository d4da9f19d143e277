"""A RawKernel that uses CUB does not compile with NVRTC, for want of the host's standard headers."""

import cupy as cp

SOURCE = r"""
#include <cub/block/block_reduce.cuh>
extern "C" __global__ void total(int* x) {
    using Reduce = cub::BlockReduce<int, 32>;
    __shared__ Reduce::TempStorage storage;
    int sum = Reduce(storage).Sum(x[threadIdx.x]);
    if (threadIdx.x == 0) *x = sum;
}
"""
cp.RawKernel(SOURCE, "total", options=("--std=c++17",))((1,), (32,), (cp.zeros(32, cp.int32),))
