"""XLA's fused softmax, checked and then timed."""

import jax
import numpy as np

from pytest_gpuregress.kit import measure

x = jax.device_put(np.random.default_rng(0).standard_normal((8192, 4096), np.float32))
softmax = jax.jit(jax.nn.softmax)
np.testing.assert_allclose(np.asarray(softmax(x)).sum(1), 1, rtol=1e-4)
measure("time", lambda: softmax(x))
