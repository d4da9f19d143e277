"""Code generation fails when a full-tile loop and its remainder loop share block axis 0."""

import sys

import loopy as lp
import numpy as np

knl = lp.make_kernel(
    [
        "{[b, t]: 0<=b and 8b+8 < n and 0<=t<8}",
        "{[last]: n-8 <= 8last < n}",
        "[last, n] -> {[u]: 0<=u<8 and 0 <= 8last+u < n}",
    ],
    """
    y[8*b + t] = 1
    y[8*last + u] = 2
    """,
    [lp.GlobalArg("y", np.int32, shape=("n",)), lp.ValueArg("n", np.int32)],
    seq_dependencies=True,
    target=lp.CudaTarget(),
    lang_version=(2018, 2),
)
if "--sequential" not in sys.argv:
    knl = lp.tag_inames(knl, {"b": "g.0", "last": "g.0"})
print(lp.generate_code_v2(knl).device_code())
