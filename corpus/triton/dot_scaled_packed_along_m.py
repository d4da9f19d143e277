"""An FP4 operand that is packed along M stops tl.dot_scaled from being emulated."""

import sys

import triton
import triton.language as tl

from pytest_gpuregress.kit import tensor


@triton.jit
def kernel(w_ptr, scale_ptr, x_ptr, out_ptr, ALONG_K: tl.constexpr):
    square = tl.arange(0, 4096).reshape(64, 64)
    w = tl.load(w_ptr + tl.arange(0, 2048))
    w = w.reshape(64, 32) if ALONG_K else w.reshape(32, 64)
    scale = tl.load(scale_ptr + tl.arange(0, 128).reshape(64, 2))
    product = tl.dot_scaled(w, scale, "e2m1", tl.load(x_ptr + square), None, "bf16", lhs_k_pack=ALONG_K)
    tl.store(out_ptr + square, product)


w, scale, x = tensor(2048, "uint8"), tensor(128, "uint8"), tensor(4096, "bfloat16")
kernel[(1,)](w, scale, x, tensor(4096), "--pack-along-k" in sys.argv)
