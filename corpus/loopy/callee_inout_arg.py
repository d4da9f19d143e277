"""Passing a callee's output array as an input too raises a bare KeyError, not a LoopyError."""

import sys

import loopy as lp
import numpy as np

halve = lp.make_function(
    "{[k]: 0<=k<4}",
    "dst[k] = 0.5*src[k]",
    [lp.GlobalArg("dst, src", np.float32, shape=(4,))],
    name="halve",
    target=lp.CudaTarget(),
)
inputs = "[q]: x[q]" if "--input-only" in sys.argv else "[p]: y[p], [q]: x[q]"
outer = lp.make_kernel(
    "{[p, q]: 0<=p,q<4}",
    f"[p]: y[p] = halve({inputs})",
    [lp.GlobalArg("y, x", np.float32, shape=(4,))],
    name="outer",
    target=lp.CudaTarget(),
    lang_version=(2018, 2),
)
inlined = lp.inline_callable_kernel(lp.merge([outer, halve]), "halve")
print(lp.generate_code_v2(inlined).device_code())
