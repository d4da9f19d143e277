format: 1
defaults:
  needs: [jax>=0.4.38]
  hardware: [tpu-v6e]
  tags: [jax]
cases:
  jax-26034-smem-float-index:
    title: A float index into SMEM ends in an internal verification error
    issue: https://github.com/jax-ml/jax/issues/26034
    script: smem_float_index.py
    tags: [pallas, unclear-error]
    stage: lower
    expect:
      - outcome: error
        match: "'arith.index_cast' op operand #0 must be signless"
    correct: {outcome: error, raises: [TypeError, ValueError, IndexError], regex: "(?i)integer"}
    control: {args: [--integer-index]}
