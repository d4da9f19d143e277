format: 1
toolchains:
  triton-{version}:
    versions: ["3.1.0", "3.6.0"]
    pip: ["triton=={version}", numpy, setuptools]
  # jax-latest: {pip: ["jax[tpu]"], refresh: 1d}

runners:
  any: {github: [ubuntu-latest]} # takes every cell that needs no chip
  @RUNNERS@

@PUBLISH@
