"""atan2 has no type inference under the CUDA target, though it has under the C target."""

import sys

import loopy as lp
import numpy as np

angle = "atan(y[i] / x[i])" if "--atan" in sys.argv else "atan2(y[i], x[i])"
knl = lp.make_kernel(
    "{[i]: 0<=i<8}",
    f"out[i] = {angle}",
    [lp.GlobalArg("out, x, y", np.float32, shape=(8,))],
    target=lp.CudaTarget(),
    lang_version=(2018, 2),
)
print(lp.generate_code_v2(knl).device_code())
