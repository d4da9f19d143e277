"""Floor division of a uint64 is inferred to be a float, so it cannot be an index."""

import sys

import loopy as lp
import numpy as np

slot_type = np.int64 if "--signed" in sys.argv else np.uint64
knl = lp.make_kernel(
    "{[i]: 0<=i<8}",
    "out[i] = table[slot[i] // 4]",
    [lp.GlobalArg("out, table", np.float32, shape=(8,)), lp.GlobalArg("slot", slot_type, shape=(8,))],
    target=lp.CudaTarget(),
    lang_version=(2018, 2),
)
print(lp.generate_code_v2(knl).device_code())
