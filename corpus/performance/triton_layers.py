"""Everyday Triton kernels, checked against torch and then timed. Usage: triton_layers.py matmul|attention|softmax"""

import sys

import torch
import triton
import triton.language as tl

from pytest_gpuregress.kit import measure


@triton.jit
def matmul(a_ptr, b_ptr, out_ptr, SIZE: tl.constexpr, TILE: tl.constexpr, DEPTH: tl.constexpr):
    rows, columns = tl.program_id(0) * TILE + tl.arange(0, TILE), tl.program_id(1) * TILE + tl.arange(0, TILE)
    acc = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, SIZE, DEPTH):
        k = start + tl.arange(0, DEPTH)
        a = tl.load(a_ptr + rows[:, None] * SIZE + k[None, :])
        acc = tl.dot(a, tl.load(b_ptr + k[:, None] * SIZE + columns[None, :]), acc)
    tl.store(out_ptr + rows[:, None] * SIZE + columns[None, :], acc.to(tl.float16))


@triton.jit
def attention(q_ptr, k_ptr, v_ptr, out_ptr, LENGTH: tl.constexpr, HEAD: tl.constexpr, ROWS: tl.constexpr):
    tile = tl.program_id(1) * LENGTH * HEAD + tl.arange(0, ROWS)[:, None] * HEAD + tl.arange(0, HEAD)[None, :]
    own = tile + tl.program_id(0) * ROWS * HEAD
    q = tl.load(q_ptr + own)
    peak, total = tl.full((ROWS,), float("-inf"), tl.float32), tl.zeros((ROWS,), tl.float32)
    acc = tl.zeros((ROWS, HEAD), tl.float32)
    for start in range(0, LENGTH, ROWS):
        scores = tl.dot(q, tl.trans(tl.load(k_ptr + tile + start * HEAD))) * HEAD**-0.5
        new_peak = tl.maximum(peak, tl.max(scores, 1))
        weights, fade = tl.exp(scores - new_peak[:, None]), tl.exp(peak - new_peak)
        acc = tl.dot(weights.to(tl.float16), tl.load(v_ptr + tile + start * HEAD), acc * fade[:, None])
        peak, total = new_peak, total * fade + tl.sum(weights, 1)
    tl.store(out_ptr + own, (acc / total[:, None]).to(tl.float16))


@triton.jit
def softmax(x_ptr, out_ptr, WIDTH: tl.constexpr):
    at = tl.program_id(0) * WIDTH + tl.arange(0, WIDTH)
    row = tl.load(x_ptr + at).to(tl.float32)
    weights = tl.exp(row - tl.max(row, 0))
    tl.store(out_ptr + at, (weights / tl.sum(weights, 0)).to(tl.float16))


def random(count, *shape):
    return torch.randn(count, *shape, device="cuda", dtype=torch.float16)


def check_and_time(launch, out, expected, tolerance):
    launch()
    torch.testing.assert_close(out, expected, atol=tolerance, rtol=0.01)
    measure("time", launch)


torch.manual_seed(0)
if sys.argv[1] == "matmul":
    a, b, out = random(3, 2048, 2048)
    check_and_time(lambda: matmul[16, 16](a, b, out, 2048, 128, 64, num_warps=8, num_stages=3), out, a @ b, 0.1)
elif sys.argv[1] == "attention":
    q, k, v, out = random(4, 32, 2048, 64)
    expected = torch.nn.functional.scaled_dot_product_attention(q, k, v)
    check_and_time(lambda: attention[32, 32](q, k, v, out, 2048, 64, 64), out, expected, 0.01)
else:
    x, out = random(2, 16384, 4096)
    check_and_time(lambda: softmax[(16384,)](x, out, 4096, num_warps=8), out, x.softmax(1), 1e-4)
