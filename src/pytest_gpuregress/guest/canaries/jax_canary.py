import jax

jax.jit(jax.numpy.negative)(jax.numpy.ones(8))
