"""Duplicating an outer loop misses the statements that sit in it without using its index."""

import sys

import loopy as lp
import numpy as np

start = "1 + 0*m[r, 0]" if "--use-the-index" in sys.argv else "1"
knl = lp.make_kernel(
    "{[r, c]: 0<=r<6 and 0<=c<5}",
    f"""
    for r
        <float32> total = {start}
        for c
            total = total*m[r, c]
        end
        prod[r] = total
    end
    """,
    [lp.GlobalArg("m", np.float32, shape=(6, 5)), lp.GlobalArg("prod", np.float32, shape=(6,))],
    seq_dependencies=True,
    target=lp.CudaTarget(),
    lang_version=(2018, 2),
)
knl = lp.duplicate_inames(knl, "r", within="id:*", new_inames="r2")
print(lp.generate_code_v2(knl).device_code())
left = [insn.id for insn in knl.default_entrypoint.instructions if "r" in insn.within_inames]
assert not left, "a statement stayed in the old loop"
