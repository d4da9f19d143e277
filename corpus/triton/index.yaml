format: 1
defaults:
  needs: [triton>=3.0]
  hardware: [a100, h100]
  stage: compile
  tags: [triton]
cases:
  triton-4922-bitpacked-dot:
    title: Unpacked 4-bit weights cast straight to fp16 abort the compiler in tl.dot
    issue: https://github.com/triton-lang/triton/issues/4922
    script: bitpacked_dot.py
    tags: [abort, dot]
    hardware: [t4, a100, h100]
    expect:
      - when: {triton: "<3.2", hardware: [a100, h100]}
        outcome: crash
        match: mma16816 data type not supported
      - when: {triton: "3.2", hardware: [a100, h100]}
        outcome: crash
        match: unimplemented code path UNREACHABLE executed
    control: {args: [--via-fp32]}
