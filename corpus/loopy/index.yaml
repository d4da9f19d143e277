format: 1
defaults:
  needs: [loopy>=2024.1]
  tags: [loopy]
cases:
  loopy-552-callee-inout-arg:
    title: Inlining a callee whose output is also passed as an input dies with a KeyError
    issue: https://github.com/inducer/loopy/issues/552
    script: callee_inout_arg.py
    tags: [unclear-error]
    expect:
      - {outcome: error, raises: KeyError, match: "KeyError: 1"}
    correct: {outcome: error, raises: LoopyError}
    control: {args: [--input-only]}
