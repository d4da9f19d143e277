"""Pointers that alias one shared-memory buffer are themselves declared __shared__ in CUDA code."""

import re
import sys

import loopy as lp
import numpy as np

storage = None if "--separate-storage" in sys.argv else "pool"
knl = lp.make_kernel(
    "{[t]: 0<=t<32}",
    """
    first[t] = x[t]
    y[t] = first[t]
    second[t] = 2*y[t]
    z[t] = second[t]
    """,
    [lp.GlobalArg("x, y, z", np.float32, shape=(32,))]
    + [
        lp.TemporaryVariable(name, np.float32, shape=(32,), base_storage=storage, address_space=lp.AddressSpace.LOCAL)
        for name in ("first", "second")
    ],
    seq_dependencies=True,
    target=lp.CudaTarget(),
    lang_version=(2018, 2),
)
knl = lp.preprocess_kernel(lp.tag_inames(knl, "t:l.0"))
code = lp.generate_code_v2(lp.allocate_temporaries_for_base_storage(knl)).device_code()
assert not re.search(r"__shared__[^;]*\*", code), "pointer alias is qualified __shared__"
