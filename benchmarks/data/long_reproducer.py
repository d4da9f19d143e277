"""A quantised linear layer as a user might report it, with the packed-weights bug of Triton 3.1 inside."""

import argparse
import math
import time
from dataclasses import dataclass

import triton
import triton.language as tl

from pytest_gpuregress.kit import tensor

BITS = 4
PER_WORD = 32 // BITS
EPSILON = 1e-5


@dataclass
class Config:
    batch: int = 16
    inputs: int = 128
    outputs: int = 64
    block_m: int = 16
    block_n: int = 32
    block_k: int = 32
    has_bias: bool = True
    activation: str = "relu"

    def flops(self):
        return 2 * self.batch * self.inputs * self.outputs

    def describe(self):
        return f"{self.batch}x{self.inputs}x{self.outputs}, {BITS} bits"


@triton.jit
def leaky(x):
    return tl.where(x > 0, x, 0.01 * x)


@triton.jit
def rms_norm(x_ptr, gain_ptr, out_ptr, width, epsilon, BLOCK: tl.constexpr):
    row = tl.program_id(0)
    columns = tl.arange(0, BLOCK)
    inside = columns < width
    x = tl.load(x_ptr + row * width + columns, mask=inside, other=0).to(tl.float32)
    mean_square = tl.sum(x * x, 0) / width
    gain = tl.load(gain_ptr + columns, mask=inside, other=1)
    normed = x / tl.sqrt(mean_square + epsilon) * gain
    tl.store(out_ptr + row * width + columns, normed.to(tl.float16), mask=inside)


@triton.jit
def quantised_matmul(
    x_ptr,
    packed_ptr,
    scales_ptr,
    bias_ptr,
    out_ptr,
    M,
    N,
    K,
    stride_xm,
    stride_wk,
    stride_om,
    BLOCK_M: tl.constexpr,
    BLOCK_N: tl.constexpr,
    BLOCK_K: tl.constexpr,
    HAS_BIAS: tl.constexpr,
    ACTIVATION: tl.constexpr,
):
    program = tl.program_id(0)
    blocks_across = tl.cdiv(N, BLOCK_N)
    block_row = program // blocks_across
    block_column = program % blocks_across
    rows = block_row * BLOCK_M + tl.arange(0, BLOCK_M)
    columns = block_column * BLOCK_N + tl.arange(0, BLOCK_N)
    depth = tl.arange(0, BLOCK_K)
    xs = x_ptr + rows[:, None] * stride_xm + depth[None, :]
    words = packed_ptr + (depth[:, None] // 8) * stride_wk + columns[None, :]
    shift = (depth[:, None] % 8) * 4
    acc = tl.zeros((BLOCK_M, BLOCK_N), tl.float32)
    for _ in range(tl.cdiv(K, BLOCK_K)):
        x = tl.load(xs)
        packed = tl.load(words)
        weights = (packed >> shift) & 15
        acc = tl.dot(x, weights.to(tl.float16), acc)
        xs += BLOCK_K
        words += (BLOCK_K // 8) * stride_wk
    scales = tl.load(scales_ptr + columns, mask=columns < N, other=1)
    acc = acc * scales[None, :]
    if HAS_BIAS:
        bias = tl.load(bias_ptr + columns, mask=columns < N, other=0)
        acc += bias[None, :]
    if ACTIVATION == "relu":
        acc = tl.maximum(acc, 0)
    elif ACTIVATION == "leaky":
        acc = leaky(acc)
    inside = (rows[:, None] < M) & (columns[None, :] < N)
    tl.store(out_ptr + rows[:, None] * stride_om + columns[None, :], acc, mask=inside)


def pack(values):
    words = []
    for start in range(0, len(values), PER_WORD):
        word = 0
        for offset, value in enumerate(values[start : start + PER_WORD]):
            word |= (value & 15) << (BITS * offset)
        words.append(word)
    return words


def check_packing():
    words = pack(list(range(16)))
    assert len(words) == 2
    assert words[0] & 15 == 0
    print("packing is fine:", [hex(word) for word in words])


def normalise(x, config):
    gain = tensor(config.inputs, "float32")
    out = tensor((config.batch, config.inputs), "float16")
    block = triton.next_power_of_2(config.inputs)
    rms_norm[(config.batch,)](x, gain, out, config.inputs, EPSILON, BLOCK=block)
    return out


def linear(x, config):
    assert config.inputs % PER_WORD == 0, "the inputs must fill whole words"
    packed = tensor((config.inputs // PER_WORD, config.outputs), "int32")
    scales = tensor(config.outputs, "float32")
    bias = tensor(config.outputs, "float32")
    out = tensor((config.batch, config.outputs), "float32")
    blocks = math.ceil(config.batch / config.block_m) * math.ceil(config.outputs / config.block_n)
    quantised_matmul[(blocks,)](
        x,
        packed,
        scales,
        bias,
        out,
        config.batch,
        config.outputs,
        config.inputs,
        x.stride(0),
        packed.stride(0),
        out.stride(0),
        BLOCK_M=config.block_m,
        BLOCK_N=config.block_n,
        BLOCK_K=config.block_k,
        HAS_BIAS=config.has_bias,
        ACTIVATION=config.activation,
        num_warps=4,
        num_stages=3,
    )
    return out


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    config = Config()
    print(config.describe())
    check_packing()
    x = tensor((config.batch, config.inputs), "float16")
    began = time.perf_counter()
    for _ in range(options.repeats):
        linear(normalise(x, config), config)
    seconds = (time.perf_counter() - began) / options.repeats
    print(f"{config.flops() / seconds / 1e9:.2f} GFLOP/s")


if __name__ == "__main__":
    main()
