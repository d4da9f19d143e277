import pytest

pytestmark = pytest.mark.releases

HEAD = """
import jax
import jax.numpy as jnp
from jax.experimental import pallas as pl

def good(x, out):
    out[...] = x[...] + 1

def bad(x, out):
    out[...] = jnp.sort(x[...])

def call(kernel, **options):
    return pl.pallas_call(kernel, out_shape=jax.ShapeDtypeStruct((8, 128), jnp.float32), **options)

x = jnp.ones((8, 128))
"""
ROUTES = {
    "eager": "call({})(x)",
    "jit": "jax.jit(lambda x: call({})(x) * 2)(x)",
    "vmap": "jax.vmap(call({}))(x[None])",
    "loop": "jax.lax.fori_loop(0, 3, lambda i, x: call({})(x), x)",
    "lower": "jax.jit(call({})).lower(x).compile()(x)",
    "trace": "jax.jit(call({})).trace(x).lower().compile()",
    "sharded": "jax.jit(call({}), out_shardings=jax.sharding.SingleDeviceSharding(jax.devices()[0]))(x)",
}
ORDINARY = {
    "devices": "(d,) = jax.devices('tpu'); assert (jax.default_backend(), d.platform, d.device_kind) == "
    "('tpu', 'tpu', 'TPU v6 lite')",
    "set-up": "assert jax.jit(lambda: jnp.arange(4).sum())() == 6 and jax.random.normal(jax.random.key(0)) != 0",
    "interpret": "assert call(good, interpret=True)(x)[0, 0] == 2",
    "weak": "assert jax.jit(lambda a, b: a * b)(jnp.asarray(2.0), x.astype(jnp.bfloat16)).dtype == jnp.bfloat16",
    "text": "assert 'tpu_custom_call' in jax.jit(call(good)).lower(x).as_text()",
}


@pytest.mark.parametrize("stage", ["lower", "compile"])
def test_every_route_reaches_the_target(project, stage):
    project.use_real_releases()
    keys = {"needs": "jax", "hardware": "tpu-v6e", "stage": stage}
    refused = keys | {"expect": {"match": "Unimplemented primitive in Pallas TPU lowering"}}
    passing = {name: route.format("good") for name, route in ROUTES.items()} | ORDINARY
    failing = {f"bad-{name}": route.format("bad") for name, route in ROUTES.items()}
    project.cases(
        **{name: (HEAD + line, refused if name in failing else keys) for name, line in (passing | failing).items()}
    )
    run = project.run("--toolchain", "jax-0.6.2")
    assert run.verdicts == dict.fromkeys(passing, "ok") | dict.fromkeys(failing, "known"), run.output
    project.assert_nothing_left()
