"""A tile that is summed and also feeds a pipelined dot gives a matrix product that is sometimes wrong."""

import sys

import torch
import triton
import triton.language as tl

TILES, PROGRAMS, LAUNCHES = 70, 512, 20  # a race, so it gets many chances


@triton.jit
def moments(xs, ys, first, second, tiles, SUM_FIRST: tl.constexpr):
    col = tl.arange(0, 128)
    column_sum = tl.zeros((128,), tl.float32)
    gram = tl.zeros((128, 128), tl.float32)
    for tile in range(tiles):
        cell = (tile * 64 + tl.arange(0, 64))[:, None] * 128 + col[None, :]
        x, y = tl.load(xs + cell), tl.load(ys + cell)
        if SUM_FIRST:
            column_sum += tl.sum(x.to(tl.float32), axis=0)
        gram += tl.dot(tl.trans(x), y)
        if not SUM_FIRST:
            column_sum += tl.sum(x.to(tl.float32), axis=0)
    tl.store(first + tl.program_id(0) * 128 + col, column_sum)
    tl.store(second + (tl.program_id(0) * 128 + col[:, None]) * 128 + col[None, :], gram)


torch.manual_seed(0)
xs, ys = torch.randint(-3, 4, (2, TILES * 64, 128)).float()  # small integers: every sum is exact
sums, product = xs.sum(0).cuda(), (xs.T @ ys).cuda()
xs, ys = xs.half().cuda(), ys.half().cuda()
first, second = torch.zeros((PROGRAMS, 128), device="cuda"), torch.zeros((PROGRAMS, 128, 128), device="cuda")
stages = 1 if "--one-stage" in sys.argv else 2
for launch in range(LAUNCHES):
    moments[(PROGRAMS,)](xs, ys, first, second, TILES, SUM_FIRST=launch % 2 == 1, num_stages=stages)
    assert (first == sums).all(), "wrong column sums"
    assert (second == product).all(), "wrong matrix product"
