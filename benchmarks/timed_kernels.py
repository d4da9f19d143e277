"""CuPy kernels of 5 us to 1 ms on an H100. Usage: timed_kernels.py short|long|slowed|calibrate|do_bench

EXTRA_WORK, a JSON object in the environment, makes the named kernels really do more.
"""

import functools
import json
import os
import sys

import cupy

from pytest_gpuregress.kit import measure

SOURCE = r"""
extern "C" __global__ void spin(const float *x, float *y, int turns) {
    float value = threadIdx.x;
    #pragma unroll 1
    for (int turn = 0; turn < turns; turn++) value = value * 0.999f + 1;
    y[blockIdx.x * blockDim.x + threadIdx.x] = value;
}
extern "C" __global__ void scale(const float *x, float *y, int blocks) {
    int at = blockIdx.x * blockDim.x + threadIdx.x;
    y[at] = x[at] * 2 + 1;
}
"""
# Turns of a loop, or blocks of 256 numbers to read and write.
WORK = {
    "short": {"spin 5": 40, "scale 5": 256, "spin 10": 380, "scale 20": 16384},
    "long": {"spin 50": 3200, "scale 100": 110000, "spin 200": 13500, "scale 400": 460000, "spin 700": 48000},
    "slowed": {"spin 5": 40, "spin 50": 3200, "scale 1000": 1150000},
}
WORK["long"]["scale 1000"] = WORK["slowed"]["scale 1000"]

module = cupy.RawModule(code=SOURCE)
x = cupy.arange(1250000 * 256, dtype="float32")
y = cupy.empty_like(x)


def launcher(name, work):
    kernel = name.split()[0]
    grid = (132 if kernel == "spin" else work,)
    return functools.partial(module.get_function(kernel), grid, (256,), (x, y, cupy.int32(work)))


def calibrate():
    """The extra work that adds 5% to the shortest kernel, and 3% to the others."""
    extra = {}
    for name, work in WORK["slowed"].items():
        step = max(work // 20, 100)
        plain, more = (measure(f"{name} {each}", launcher(name, each)) for each in (work, work + step))
        extra[name] = round((0.05 if name == "spin 5" else 0.03) * plain * step / (more - plain))
    return extra


def beside_do_bench():
    from triton.testing import do_bench

    pairs = {}
    for name, work in (WORK["short"] | WORK["long"]).items():
        launch = launcher(name, work)
        turns = range(9 if name in WORK["short"] else 2)
        pairs[name] = [(measure(f"{name} {n}", launch), 1000 * do_bench(launch, return_mode="median")) for n in turns]
    return pairs


if sys.argv[1] in WORK:
    extra = json.loads(os.environ.get("EXTRA_WORK", "{}"))
    for name, work in WORK[sys.argv[1]].items():
        measure(name, launcher(name, work + extra.get(name, 0)))
else:
    print(json.dumps(calibrate() if sys.argv[1] == "calibrate" else beside_do_bench()))
