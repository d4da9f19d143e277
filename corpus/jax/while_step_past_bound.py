"""A while loop from 0 to 1 in steps of 2 is removed although it runs once."""

import sys

import jax
import numpy as np


@jax.jit
def double_per_step(value, bound=1):
    return jax.lax.while_loop(lambda s: s[0] < bound, lambda s: (s[0] + 2, s[1] * 2), (np.int32(0), value))[1]


doubled = double_per_step(21, 1) if "--bound-as-argument" in sys.argv else double_per_step(21)
assert doubled == 42, "the loop's body never ran"
