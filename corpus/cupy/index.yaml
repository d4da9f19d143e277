# yaml-language-server: $schema=../../schemas/index.json
format: 1
defaults:
  needs: [cupy>=13.2]
  hardware: [a100, h100]
  stage: compile
  tags: [cupy]
cases:
  cupy-3728-raw-thrust-header:
    title: A RawModule that calls Thrust on the device does not compile
    issue: https://github.com/cupy/cupy/issues/3728
    script: raw_thrust_header.py
    tags: [headers]
    expect:
      # The report is of missing host headers. Each release gets further before it fails.
      - {when: {cupy: "13.2"}, match: cannot open source file "cstddef"}
      - {when: {cupy: "13.6"}, match: cannot open source file "iterator"}
      - {when: {cupy: "14.2"}, match: namespace "cuda" has no member "stream_ref"}
      - {when: {cupy: ">=14.3"}, match: __host__ function is not allowed in JIT mode}
    control: {args: [--by-hand]}
    workaround: Write the algorithm as a plain loop, and leave out Thrust's headers.

  cupy-7549-fuse-complex-abs:
    title: A fused max of complex magnitudes generates CUDA that does not compile
    issue: https://github.com/cupy/cupy/issues/7549
    script: fuse_complex_abs.py
    tags: [bad-code, fuse]
    expect:
      # The report, on an older release, has "no suitable conversion function" from the same type.
      - {when: {cupy: "<14"}, match: identifier "type_in0_raw" is undefined}
    control: {args: [--unfused]}
    workaround: Call the function without cupy.fuse.

  cupy-7743-raw-cub-header:
    title: A RawKernel that includes CUB does not compile
    issue: https://github.com/cupy/cupy/issues/7743
    script: raw_cub_header.py
    tags: [headers]
    expect:
      # The report's CUB, from a CUDA toolkit, stops at "iostream". CuPy's own stops at another host header.
      - {when: {cupy: "<13.6"}, match: cannot open source file "cstdio"}
      # This is cupy-9962-cub-reduction-old-headers, met through CUB's own headers.
      - when: {cupy: ">=14", nvidia-cuda-nvrtc: "12.9", nvidia-cuda-runtime: "12.4"}
        match: incomplete type "__nv_fp8_e8m0" is not allowed

  cupy-8146-raw-bf16-header:
    title: cuda_bf16.h clashes with the older fp16 header that CuPy bundles
    issue: https://github.com/cupy/cupy/issues/8146
    script: raw_bf16_header.py
    tags: [headers]
    expect:
      - {when: {cupy: "<13.6"}, match: no instance of overloaded function "__half::__half"}
    control: {args: [--no-half-conversions]}
    workaround: Pass -D__CUDA_NO_HALF_CONVERSIONS__ in the options of the RawKernel.

  cupy-8979-jit-bare-return:
    title: A bare return in a jit.rawkernel raises AttributeError
    issue: https://github.com/cupy/cupy/issues/8979
    script: jit_bare_return.py
    tags: [jit]
    expect:
      - {when: {cupy: "<13.6"}, raises: AttributeError, match: has no attribute 'lineno'}
    control: {args: [--guard]}
    workaround: Put the rest of the kernel under an if instead of returning early.

  cupy-9005-fuse-infinity:
    title: Infinity in a fused function that indexes becomes an undefined name
    issue: https://github.com/cupy/cupy/issues/9005
    script: fuse_infinity.py
    tags: [bad-code, fuse]
    expect:
      - {when: {cupy: "<13.6"}, match: identifier "inf" is undefined}
    control: {args: [--finite]}
    workaround: Use a large finite number, such as 1e30, in place of cupy.inf.

  cupy-9122-dilation-fp16-constant:
    title: Grey dilation of float16 with a constant border generates CUDA that does not compile
    issue: https://github.com/cupy/cupy/issues/9122
    script: dilation_fp16_constant.py
    needs: [cupy>=13.6]  # older releases compile it through Jitify, which needs a device
    tags: [bad-code]
    expect:
      - {raises: CompileException, match: 'ambiguous "?" operation'}
    control: {args: [--fp32]}
    workaround: Give grey_dilation a float32 image.

  cupy-9267-piecewise-flat-conditions:
    title: piecewise gives other values than NumPy for a flat list of booleans
    issue: https://github.com/cupy/cupy/issues/9267
    script: piecewise_flat_conditions.py
    needs: [cupy==14.2]
    hardware: [h100]
    stage: run
    tags: [wrong-result]
    expect:
      - {outcome: wrong, match: the mask was not applied by element}
    control: {args: [--nested]}
    workaround: Pass the mask as a CuPy array inside a list, as in [cupy.asarray(mask)].

  cupy-9962-cub-reduction-old-headers:
    title: With CUDA headers older than NVRTC, a plain all() does not compile
    issue: https://github.com/cupy/cupy/issues/9962
    script: cub_reduction_old_headers.py
    tags: [headers]
    expect:
      - when: {cupy: ">=14", nvidia-cuda-nvrtc: "12.9", nvidia-cuda-runtime: "12.4"}
        match: incomplete type "__nv_fp8_e8m0" is not allowed
    control: {env: {CUPY_ACCELERATORS: ""}}
    workaround: Set the environment variable CUPY_ACCELERATORS to an empty string.

  cupy-9374-convolve-complex-fill:
    title: A complex fillvalue for a real image ends in NVRTC's error and not in a ValueError
    issue: https://github.com/cupy/cupy/issues/9374
    script: convolve_complex_fill.py
    needs: [cupy>=13.6]
    tags: [unclear-error]
    expect:
      - match: user-defined literal operator not found
    correct: [{raises: ValueError}]
    control: {args: [--real]}
    workaround: Pass a real fillvalue when the image is real.

  cupy-10254-quantile-of-empty:
    title: The quantile of an empty array makes an illegal memory access
    issue: https://github.com/cupy/cupy/issues/10254
    script: quantile_of_empty.py
    needs: [cupy==14.2]
    hardware: [h100]
    stage: run
    tags: [illegal-access]
    expect:
      - match: an illegal memory access
    correct: [{outcome: pass}, {outcome: error, raises: [IndexError, ValueError]}]
    control: {args: [--one-nan]}
    workaround: Pass an array of one NaN in place of an empty array.

  cupy-10268-cumsum-past-32-bits:
    title: A row-wise cumsum over more than 2**32 elements gives wrong sums
    issue: https://github.com/cupy/cupy/issues/10268
    script: cumsum_past_32_bits.py
    needs: [cupy==14.2]
    hardware: [h100]
    stage: run
    tags: [wrong-result, scan]
    expect:
      - {outcome: wrong, match: wrong running sums}
    control: {args: [--fewer-rows]}
    workaround: Keep the array of each cupy.cumsum call under 2**32 elements.

  cupy-8807-remainder-by-infinity:
    title: The remainder of a number divided by infinity is NaN
    issue: https://github.com/cupy/cupy/issues/8807
    script: remainder_by_infinity.py
    needs: [cupy==14.2]
    hardware: [h100]
    stage: run
    tags: [wrong-result]
    expect:
      - {outcome: wrong, match: the remainder is not the number itself}
    control: {args: [--fmod]}
    workaround: Use fmod, which gives the same result for operands of the same sign.
