"""A RawKernel that includes both 16-bit float headers clashes with the older fp16 header bundled in CuPy."""

import sys

import cupy as cp

SOURCE = r"""
#include <cuda_fp16.h>
#include <cuda_bf16.h>
extern "C" __global__ void round_to_bf16(float* x) {
    x[threadIdx.x] = __bfloat162float(__float2bfloat16(x[threadIdx.x]));
}
"""
options = ("-D__CUDA_NO_HALF_CONVERSIONS__",) if "--no-half-conversions" in sys.argv else ()
cp.RawKernel(SOURCE, "round_to_bf16", options=options)((1,), (8,), (cp.zeros(8, dtype=cp.float32),))
