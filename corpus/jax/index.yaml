# yaml-language-server: $schema=../../schemas/index.json
format: 1
defaults:
  needs: [jax>=0.4.38, libtpu]
  hardware: [tpu-v6e]
  stage: compile
  tags: [jax]
cases:
  # Pallas on a TPU

  jax-19291-rank-one-iota:
    title: jnp.indices makes a 1-D iota, which Mosaic does not compile
    issue: https://github.com/jax-ml/jax/issues/19291
    script: rank_one_iota.py
    tags: [pallas]
    expect:
      - when: {jax: "<0.6"}
        outcome: error
        match: iota rank below 2D unsupported
    control: {args: [--broadcasted-iota]}
    workaround: Build each index with jax.lax.broadcasted_iota at the block's full shape.

  jax-21408-bf16-highest-precision:
    title: A bfloat16 matmul at the highest precision ends in an internal error of Mosaic
    issue: https://github.com/jax-ml/jax/issues/21408
    script: bf16_highest_precision.py
    tags: [pallas, dot, unclear-error]
    expect:
      - outcome: error
        match: "Mosaic failed to compile TPU kernel: Bad lhs type"
    correct:
      - outcome: pass
      # No release has such a message yet.
      - {outcome: error, raises: [TypeError, ValueError, NotImplementedError], regex: "(?i)precision"}
    control: {args: [--default-precision]}
    workaround: Pass precision="default" to jnp.dot.

  jax-22204-int8-vector-widening:
    title: Widening a short 1-D int8 block needs a change of tiling that Mosaic lacks
    issue: https://github.com/jax-ml/jax/issues/22204
    script: int8_vector_widening.py
    tags: [pallas, layout]
    expect:
      # The report has the older words, "layout change".
      - when: {jax: "<=0.6"}
        outcome: error
        match: Unsupported tiling change for 'vector<8xi8>'
    control: {args: [--whole-tile]}
    workaround: Use a 2-D int8 block that fills a whole tile, of shape (32, 128).

  jax-21190-scan-with-outputs:
    title: A scan with an output from each step ends in a NotImplementedError that has no message
    issue: https://github.com/jax-ml/jax/issues/21190
    script: scan_with_outputs.py
    tags: [pallas, scan, unclear-error]
    needs: [jax>=0.6.2]
    stage: lower
    expect:
      - when: {jax: "<0.10"}
        raises: NotImplementedError
        match: in _scan_lowering_rule
    correct:
      - outcome: pass
      - {raises: ValueError, match: extensive output(s) is not supported}
    control: {args: [--unrolled]}
    workaround: Replace jax.lax.scan with a Python loop that writes each step's output to the ref.

  jax-25230-index-arrays:
    title: Indexing a ref with two arrays blames a Triton primitive that the kernel never used
    issue: https://github.com/jax-ml/jax/issues/25230
    script: index_arrays.py
    tags: [pallas, gather, unclear-error]
    expect:
      - outcome: error
        match: "`broadcast_to` is a Triton-specific primitive"
    correct:
      - outcome: pass
      # Pallas has this message, but no release reaches it from here.
      - {outcome: error, match: Cannot do int indexing on TPU}
    control: {args: [--slices]}
    workaround: Index the ref with slices, if the elements that you need are contiguous.

  jax-26034-smem-float-index:
    title: A float index into SMEM ends in an internal verification error
    issue: https://github.com/jax-ml/jax/issues/26034
    script: smem_float_index.py
    tags: [pallas, unclear-error]
    needs: [jax>=0.4.38]
    stage: lower
    expect:
      - outcome: error
        match: "'arith.index_cast' op operand #0 must be signless"
    # No release has such a message yet.
    correct: {outcome: error, raises: [TypeError, ValueError, IndexError], regex: "(?i)integer"}
    control: {args: [--integer-index]}
    workaround: Index the SMEM ref with an integer.

  jax-29002-bf16-leading-index:
    title: Indexing the leading axis of a loaded block compiles for float32 but not for bfloat16
    issue: https://github.com/jax-ml/jax/issues/29002
    script: bf16_leading_index.py
    tags: [pallas]
    expect:
      - when: {jax: "<=0.6"}
        outcome: error
        match: Only 32-bit types supported
    control: {args: [--index-the-ref]}
    workaround: Index the ref itself, as in ref[0], instead of the loaded block, as in ref[...][0].

  jax-29278-int8-transpose:
    title: Mosaic cannot transpose an int8 block
    issue: https://github.com/jax-ml/jax/issues/29278
    script: int8_transpose.py
    tags: [pallas]
    hardware: [tpu-v5e, tpu-v5p, tpu-v6e]
    expect:
      - when: {jax: "<0.6"}
        outcome: error
        match: Unsupported type in transpose
    control: {args: [--via-int32]}
    workaround: Cast the block to int32, transpose it, and cast it back to int8.

  jax-29698-batch-of-one-dot:
    title: A batched dot_general with a batch of one is mistaken for a matrix-vector product
    issue: https://github.com/jax-ml/jax/issues/29698
    script: batch_of_one_dot.py
    tags: [pallas, dot]
    needs: [jax>=0.6.2, libtpu]  # 0.4.38 has no batched dot in TPU kernels
    expect:
      - when: {jax: "0.6"}
        outcome: error
        match: Incompatible shapes for broadcasting
    control: {args: [--batch-of-two]}
    workaround: Use a batch of two instead of one.

  jax-30104-bf16-compare:
    title: Two bfloat16 blocks cannot be compared on TPUs before v6e
    issue: https://github.com/jax-ml/jax/issues/30104
    script: bf16_compare.py
    tags: [pallas]
    hardware: [tpu-v5e, tpu-v5p, tpu-v6e]
    expect:
      # These releases stop at another fault first, on every chip.
      - when: {jax: "<=0.6"}
        outcome: error
        match: Elementwise op has no vector operands but returns a vector
      - when: {jax: "<=0.8", hardware: [tpu-v5e, tpu-v5p]}
        outcome: error
        match: Target does not support this comparison
    control: {args: [--via-fp32]}
    workaround: Cast both blocks to float32 before comparing them.

  # The report's own error was on a v3. This is the one that a maintainer met with its kernel.
  jax-30391-bf16-rsqrt:
    title: The rsqrt of a bfloat16 block aborts the compiler on TPUs before v6e
    issue: https://github.com/jax-ml/jax/issues/30391
    script: bf16_rsqrt.py
    tags: [pallas, abort]
    hardware: [tpu-v5e, tpu-v5p, tpu-v6e]
    expect:
      - when: {jax: "<0.6"}
        outcome: error
        match: failed to legalize operation 'math.rsqrt'
      - when: {jax: "<=0.8", hardware: [tpu-v5e, tpu-v5p]}
        outcome: crash
        match: "Operation not supported: kVectorRsqrtBf16AndPop"
    control: {args: [--via-fp32]}
    workaround: Cast the block to float32 before jax.lax.rsqrt, and cast the result back.

  jax-34674-bf16-sigmoid:
    title: The sigmoid of a bfloat16 block ends in an internal verification error
    issue: https://github.com/jax-ml/jax/pull/34674
    script: bf16_sigmoid.py
    tags: [pallas]
    hardware: [tpu-v5e, tpu-v6e]
    expect:
      - when: {jax: "<=0.8"}
        outcome: error
        match: "'vector.broadcast' op failed to verify that source operand and result have same element type"
    control: {args: [--via-fp32]}
    workaround: Cast the block to float32 before jax.nn.sigmoid, and cast the result back.

  jax-36770-aligned-1d-slice:
    title: A slice of a 1-D ref at a multiple of 128 is refused as not provably aligned
    issue: https://github.com/jax-ml/jax/issues/36770
    script: aligned_1d_slice.py
    tags: [pallas, layout]
    expect:
      - when: {jax: "<0.10.2"}
        outcome: error
        match: cannot statically prove that index in dimension 0 is a multiple of 512
    control: {args: [--two-dimensions]}
    workaround: Give the input and the output a leading axis of length 1, and slice the last axis.

  jax-36970-chained-sums:
    title: Two sums in a row ask Mosaic for an invalid relayout
    issue: https://github.com/jax-ml/jax/issues/36970
    script: chained_sums.py
    tags: [pallas, layout]
    expect:
      - when: {jax: "<0.6"}
        outcome: error
        match: "Not implemented at location: loc(unknown)"
      - when: {jax: "0.6"}
        outcome: error
        match: non-natural topology with replication
      - when: {jax: "<0.10.2"}
        outcome: error
        match: "Invalid relayout: Non-singleton logical dimension is replicated in destination"
    control: {args: [--keepdims]}
    workaround: Pass keepdims=True to both sums.

  jax-37006-narrow-take-along-axis:
    title: take_along_axis with one index per row does not compile
    issue: https://github.com/jax-ml/jax/issues/37006
    script: narrow_take_along_axis.py
    tags: [pallas, gather, assertion]
    expect:
      - when: {jax: "<0.6"}
        outcome: error
        match: "Unimplemented primitive in Pallas TPU lowering: gather"
      - when: {jax: "<0.10.2"}
        raises: AssertionError
        match: in _gather_lowering_rule
      # Later than the report: it lowers, and Mosaic refuses rows wider than a register.
      - outcome: error
        match: Multiple source vregs along gather dimension
    control: {args: [--one-hot]}
    workaround: Compare jax.lax.broadcasted_iota with the indices, select with jnp.where, and sum each row.

  jax-37370-mask-new-axis:
    title: Adding a trailing axis to a boolean mask, which 0.4.38 compiled, is an unsupported shape cast
    issue: https://github.com/jax-ml/jax/issues/37370
    script: mask_new_axis.py
    tags: [pallas, layout]
    hardware: [tpu-v5e, tpu-v6e]
    expect:
      - when: {jax: "0.6"}
        outcome: error
        match: Insertion of minor dim that is not a no-op only supported for 32-bit types
      - when: {jax: ">=0.7"}
        outcome: error
        match: "infer-vector-layout: unsupported shape cast"
    control: {args: [--cast-first]}
    workaround: Cast the mask to float32 before adding the axis.

  jax-39366-rank-one-gather:
    title: A gather from a 1-D block, once refused clearly, aborts Mosaic's layout inference
    issue: https://github.com/jax-ml/jax/issues/39366
    script: rank_one_gather.py
    tags: [pallas, gather, abort]
    needs: [jax>=0.6.2, libtpu]  # 0.4.38 has no gather in TPU kernels
    expect:
      - when: {jax: ">=0.10"}
        outcome: crash
        match: "Check failed: arr.size() >= layout_rank(implicit_dim)"
    correct:
      - outcome: pass
      - {outcome: error, raises: NotImplementedError, match: Only 2D gather is supported}
    control: {args: [--two-dimensions]}
    workaround: Gather along the last axis of 2-D blocks, with table and indices of shape (8, 128).

  jax-39840-sparsecore-scatter-add:
    title: A scatter-add on the SparseCore segfaults Mosaic's layout inference
    issue: https://github.com/jax-ml/jax/issues/39840
    script: sparsecore_scatter_add.py
    tags: [pallas, sparsecore, segfault]
    needs: [jax>=0.10.2, libtpu]
    expect:
      # libtpu prints nothing here, so the report's InferVectorLayoutPass cannot be matched.
      - {outcome: crash, signal: SIGSEGV}
    control: {args: [--no-layout-passes]}
    workaround: Pass needs_layout_passes=False in pltpu.CompilerParams.

  jax-18897-loaded-row-in-loop:
    title: A loop in a TPU kernel cannot pick a row of a loaded block by its counter
    issue: https://github.com/jax-ml/jax/issues/18897
    script: loaded_row_in_loop.py
    tags: [pallas]
    needs: [jax>=0.4.38]
    stage: lower
    expect:
      - outcome: error
        regex: "Unimplemented primitive in Pallas TPU lowering.*: dynamic_slice"
    control: {args: [--index-the-ref]}
    workaround: Index the ref itself, as in ref[step], instead of the loaded block.

  # The report widens to int64, which all these releases refuse clearly. Narrowing recurses in the same rule.
  jax-23988-narrowed-int64:
    title: A cast from int64 in a TPU kernel ends in a RecursionError
    issue: https://github.com/jax-ml/jax/issues/23988
    script: narrowed_int64.py
    tags: [pallas, x64, unclear-error]
    needs: [jax>=0.4.38]
    stage: lower
    expect:
      - when: {jax: "<0.10"}
        outcome: error
        match: maximum recursion depth exceeded
    control: {args: [--int32]}
    workaround: Give every integer in the kernel the type int32, or turn jax_enable_x64 off.

  # The report's full message was not at hand.
  jax-25841-offloaded-kernel-outputs:
    title: A checkpoint policy that offloads a kernel with two outputs trips an internal length check
    issue: https://github.com/jax-ml/jax/issues/25841
    script: offloaded_kernel_outputs.py
    tags: [pallas, offload, unclear-error]
    needs: [jax>=0.4.38]
    stage: lower
    expect:
      - when: {jax: "<0.6"}
        raises: ValueError
        match: safe_map() argument 2 is shorter than argument 1
    control: {args: [--keep-on-device]}
    workaround: Have the policy return Saveable for pallas_call, which keeps its outputs on the device.

  jax-32991-tpu-cumsum:
    title: Pallas cannot lower a cumulative sum for a TPU
    issue: https://github.com/jax-ml/jax/issues/32991
    script: tpu_cumsum.py
    tags: [pallas, scan]
    needs: [jax>=0.4.38]
    stage: lower
    expect:
      - outcome: error
        regex: "Unimplemented primitive in Pallas TPU lowering.*: cumsum"
    control: {args: [--triangular-matmul]}
    workaround: Multiply the block by an upper triangular matrix of ones.

  # Reported through Helion, which generates Pallas kernels.
  helion-3101-tpu-top-k:
    title: Pallas cannot lower top_k for a TPU
    issue: https://github.com/pytorch/helion/pull/3101
    script: tpu_top_k.py
    tags: [pallas, sort]
    needs: [jax>=0.4.38]
    stage: lower
    expect:
      - outcome: error
        regex: "Unimplemented primitive in Pallas TPU lowering.*: top_k"
    control: {args: [--repeated-max]}
    workaround: Take the maximum k times and mask it out each time, if no row has ties.

  # Pallas on a GPU

  jax-21618-gpu-batched-dot:
    title: A batched matmul inside one program trips a bare assertion in the lowering to Triton
    issue: https://github.com/jax-ml/jax/issues/21618
    script: gpu_batched_dot.py
    tags: [pallas, dot, assertion]
    needs: [jax>=0.4.38]
    hardware: [a100, h100]
    stage: lower
    expect:
      - when: {jax: "<0.6"}
        raises: LoweringError
        match: "Exception while lowering eqn: a:f32[2,32,32] = dot_general"
      - raises: AssertionError
        match: in _dot_general_lowering
    control: {args: [--unrolled]}
    workaround: Loop over the batch in Python, with one 2-D matmul for each index.

  jax-26013-gpu-vector-dot:
    title: The dot product of two vectors ends in an unpacking error in the lowering to Triton
    issue: https://github.com/jax-ml/jax/issues/26013
    script: gpu_vector_dot.py
    tags: [pallas, dot, unclear-error]
    needs: [jax>=0.4.38]
    hardware: [a100, h100]
    stage: lower
    expect:
      - when: {jax: "<0.6"}
        outcome: error
        match: not enough values to unpack (expected 2, got 1)
    correct:
      - outcome: pass
      - {outcome: error, raises: ValueError, match: a and b must be 2D}
    control: {args: [--multiply-and-sum]}
    workaround: Write jnp.sum(a * b) in place of jnp.dot(a, b).

  jax-39997-mosaic-gpu-rank-three:
    title: Mosaic GPU cannot sum over the middle axis of a 3-D tile
    issue: https://github.com/jax-ml/jax/issues/39997
    script: mosaic_gpu_rank_three.py
    tags: [pallas, mosaic-gpu, layout]
    needs: [jax>=0.10.2]
    hardware: [h100]
    stage: lower
    expect:
      - when: {jax: "<0.11.2"}
        outcome: error
        match: Failed to infer a possible set of layouts
      # The report is closed and layouts are now inferred, but the next step fails.
      - outcome: error
        match: scratch must be provided when cross-warp reduction is required
    control: {args: [--plane-by-plane], when: {jax: ">=0.11.2"}}
    workaround: Loop over the leading axis in Python and sum each 2-D plane, on JAX 0.11.2 or later.

  jax-39763-mosaic-gpu-cumsum:
    title: Mosaic GPU cannot lower a cumulative sum
    issue: https://github.com/jax-ml/jax/issues/39763
    script: mosaic_gpu_cumsum.py
    tags: [pallas, mosaic-gpu, scan]
    needs: [jax>=0.10.2]
    hardware: [h100]
    stage: lower
    expect:
      - raises: NotImplementedError
        match: "Unimplemented primitive in Pallas Mosaic GPU lowering: cumsum"
    control: {args: [--triton]}
    workaround: Use the Triton back end, through pl.pallas_call with pallas.triton.CompilerParams().

  jax-19214-gpu-slice-of-value:
    title: A static slice of a loaded block has no lowering to Triton
    issue: https://github.com/jax-ml/jax/issues/19214
    script: gpu_slice_of_value.py
    tags: [pallas]
    needs: [jax>=0.4.38]
    hardware: [h100]
    stage: lower
    expect:
      - outcome: error
        regex: "Unimplemented primitive in Pallas (GPU|Triton) lowering: slice"
    control: {args: [--slice-the-ref]}
    workaround: Slice the ref itself, as in ref[:, :32], instead of the loaded block.

  jax-24145-gpu-flag-in-loop:
    title: Reading a loaded vector at a loop's counter has no lowering to Triton
    issue: https://github.com/jax-ml/jax/issues/24145
    script: gpu_flag_in_loop.py
    tags: [pallas]
    needs: [jax>=0.4.38]
    hardware: [h100]
    stage: lower
    expect:
      - outcome: error
        regex: "Unimplemented primitive in Pallas (GPU|Triton) lowering: dynamic_slice"
    control: {args: [--index-the-ref]}
    workaround: Index the ref itself, as in ref[step], instead of the loaded vector.

  # The report asks for the feature, and quotes no message.
  jax-24292-gpu-pad:
    title: jnp.pad has no lowering to Triton
    issue: https://github.com/jax-ml/jax/issues/24292
    script: gpu_pad.py
    tags: [pallas]
    needs: [jax>=0.4.38]
    hardware: [h100]
    stage: lower
    expect:
      - outcome: error
        regex: "Unimplemented primitive in Pallas (GPU|Triton) lowering: pad"
    control: {args: [--through-the-ref]}
    workaround: Write the padding and the values to separate slices of the output ref.

  # The report asks for the feature, and quotes no message.
  jax-25321-gpu-stack-pair:
    title: Stacking two blocks along a new last axis has no lowering to Triton
    issue: https://github.com/jax-ml/jax/issues/25321
    script: gpu_stack_pair.py
    tags: [pallas]
    needs: [jax>=0.4.38]
    hardware: [h100]
    stage: lower
    expect:
      - when: {jax: "<0.6"}
        outcome: error
        match: "Unimplemented primitive in Pallas GPU lowering: concatenate"
    control: {args: [--where]}
    workaround: Broadcast both blocks, and choose between them with jnp.where on an iota of the new axis.

  jax-31876-gpu-set-element:
    title: Setting one element of a loaded vector has no lowering to Triton
    issue: https://github.com/jax-ml/jax/issues/31876
    script: gpu_set_element.py
    tags: [pallas, scatter]
    needs: [jax>=0.4.38]
    hardware: [h100]
    stage: lower
    expect:
      - outcome: error
        regex: "Unimplemented primitive in Pallas (GPU|Triton) lowering: scatter"
    control: {args: [--where]}
    workaround: Write jnp.where(jnp.arange(n) == index, value, x) in place of x.at[index].set(value).

  # The pull request describes the compiler's error, and does not quote it.
  jax-35654-gpu-f64-dot:
    title: A float64 matmul is given a float32 accumulator, which Triton cannot compile
    issue: https://github.com/jax-ml/jax/pull/35654
    script: gpu_f64_dot.py
    tags: [pallas, dot, x64]
    needs: [jax>=0.8.3]
    hardware: [h100]
    expect:
      - when: {jax: "<0.10"}
        outcome: error
        match: Unsupported MMA instruction for the given mma type
    control: {args: [--multiply-and-sum]}
    workaround: Broadcast the blocks to three axes, multiply them, and sum over the shared axis.

  jax-32123-mosaic-gpu-short-copy:
    title: Mosaic GPU cannot take an input of under 128 bytes
    issue: https://github.com/jax-ml/jax/issues/32123
    script: mosaic_gpu_short_copy.py
    tags: [pallas, mosaic-gpu]
    needs: [jax>=0.8.3]
    hardware: [h100]
    stage: lower
    expect:
      - raises: NotImplementedError
        match: Only copies transferring a number of bytes divisible by the warpgroup size are supported
    control: {args: [--padded]}
    workaround: Pad the arrays to a multiple of 128 elements.

  jax-38595-mosaic-gpu-short-broadcast:
    title: A broadcast to 16 rows fails in a tiling that Mosaic GPU picked itself
    issue: https://github.com/jax-ml/jax/pull/38595
    script: mosaic_gpu_short_broadcast.py
    tags: [pallas, mosaic-gpu, layout, unclear-error]
    needs: [jax>=0.10.2]
    hardware: [h100]
    stage: lower
    expect:
      - raises: ValueError
        match: Tiling ((64, 8), (16, 8), (8, 8), (2,)) does not apply to shape (16, 128)
    correct:
      - outcome: pass
      # The fix is a clearer message. No release of the matrix has it, so its words are our guess.
      - {outcome: error, raises: [ValueError, NotImplementedError], regex: "(?i)layout_cast|output layout"}
    control: {args: [--whole-tile]}
    workaround: Broadcast to a multiple of 64 rows.

  # The report's full message was not at hand.
  jax-39966-mosaic-gpu-keepdims:
    title: Mosaic GPU infers no layout for a reduction of rows with keepdims=True
    issue: https://github.com/jax-ml/jax/issues/39966
    script: mosaic_gpu_keepdims.py
    tags: [pallas, mosaic-gpu, layout]
    needs: [jax>=0.10.2]
    hardware: [h100]
    stage: lower
    expect:
      - outcome: error
        match: Failed to infer a possible set of layouts
    control: {args: [--broadcast-in-dim]}
    workaround: Reduce without keepdims, and restore the axis with jax.lax.broadcast_in_dim.

  jax-40081-mosaic-gpu-batched-broadcast:
    title: Mosaic GPU cannot broadcast to three axes under a layout that tiles two
    issue: https://github.com/jax-ml/jax/issues/40081
    script: mosaic_gpu_batched_broadcast.py
    tags: [pallas, mosaic-gpu, layout]
    needs: [jax>=0.10.2]
    hardware: [h100]
    stage: lower
    expect:
      - raises: NotImplementedError
        match: Tiling rank different than broadcast result rank
    control: {args: [--plane-by-plane]}
    workaround: Loop over the leading axis in Python, and broadcast each 2-D plane.

  # The report says that layout inference fails, and quotes no message.
  jax-40610-mosaic-gpu-drop-unit-axis:
    title: Mosaic GPU infers no layout for a reshape that drops a tiled axis of length 1
    issue: https://github.com/jax-ml/jax/issues/40610
    script: mosaic_gpu_drop_unit_axis.py
    tags: [pallas, mosaic-gpu, layout]
    needs: [jax>=0.10.2]
    hardware: [h100]
    stage: lower
    expect:
      - outcome: error
        match: Failed to infer a possible set of layouts
    control: {args: [--untiled-axis]}
    workaround: Leave the axis of length 1 out of the layout's tiling.

  # XLA on a GPU

  jax-39157-fused-concatenate:
    title: A fusion with a concatenation fails XLA's own verifier
    issue: https://github.com/jax-ml/jax/issues/39157
    script: fused_concatenate.py
    tags: [xla, bad-code]
    needs: [jax>=0.8.3]
    hardware: [a100, h100]
    expect:
      - when: {jax: ==0.10.2}
        match: "'scf.if' op along control flow edge from Operation scf.yield to parent"
    control: {args: [--barrier]}
    workaround: Pass the slice through jax.lax.optimization_barrier before jnp.concatenate.

  # Reported on a CPU, through odeint, in a pass that every back end shares.
  jax-26051-abs-of-complex-ramp:
    title: The absolute value of a complex constant that counts up from 0 aborts XLA's simplifier
    issue: https://github.com/jax-ml/jax/issues/26051
    script: abs_of_complex_ramp.py
    tags: [xla, abort]
    needs: [jax>=0.8.3]
    hardware: [h100]
    expect:
      - outcome: crash
        match: (f32[3]{0}) vs "iota" (c64[3]{0})
    control: {args: [--barrier]}
    workaround: Pass the constant through jax.lax.optimization_barrier.

  jax-28927-gpu-matrix-root:
    title: sqrtm cannot be lowered for a GPU, which has no Schur decomposition
    issue: https://github.com/jax-ml/jax/issues/28927
    script: gpu_matrix_root.py
    tags: [xla, linalg]
    needs: [jax>=0.8.3]
    hardware: [h100]
    expect:
      - raises: NotImplementedError
        match: MLIR translation rule for primitive 'schur' not found for platform cuda
    control: {args: [--eigh]}
    workaround: Build the root from jnp.linalg.eigh, if the matrix is symmetric and positive semidefinite.

  jax-34096-inverse-permutation:
    title: With 64-bit types on, the argsort of an argsort fails XLA's own verifier
    issue: https://github.com/jax-ml/jax/issues/34096
    script: inverse_permutation.py
    tags: [xla, sort, x64, bad-code]
    needs: [jax>=0.8.3]
    hardware: [h100]
    expect:
      - when: {jax: "<0.10"}
        outcome: error
        match: "accumulator shape at index 0 differs from the init_value shape: s32[] vs s64[]"
    control: {args: [--scatter]}
    workaround: Invert the permutation with jnp.zeros_like(order).at[order].set(jnp.arange(order.size)).

  xla-35568-scheduled-host-loop:
    title: The latency-hiding scheduler fails on a loop that is offloaded to the host
    issue: https://github.com/openxla/xla/pull/35568
    script: scheduled_host_loop.py
    tags: [xla, offload, unclear-error]
    needs: [jax>=0.8.3]
    hardware: [h100]
    expect:
      # The pull request names C++'s std::out_of_range, which reaches Python as an IndexError.
      - when: {jax: "<0.10"}
        raises: IndexError
        match: raw_hash_map<>::at
    control: {args: [--plain-scheduler]}
    workaround: Set xla_gpu_enable_latency_hiding_scheduler to false.

  # Reported on a CPU, in a pass that every back end shares.
  xla-48719-cropping-reduce-window:
    title: A reduce_window of one element with negative padding aborts XLA's simplifier
    issue: https://github.com/openxla/xla/issues/48719
    script: cropping_reduce_window.py
    tags: [xla, abort]
    needs: [jax>=0.8.3]
    hardware: [h100]
    expect:
      - outcome: crash
        regex: 'ShapeUtil::Compatible.*"reduce_window\S*" \(f32\[6,8\]'
    control: {args: [--slice]}
    workaround: Crop the array with a slice instead of negative padding.

  # XLA on a TPU

  # Reported through PyTorch/XLA, which uses the same compiler.
  jax-6707-int64-dot:
    title: The TPU compiler's emulation of 64-bit types has no integer dot product
    issue: https://github.com/pytorch/xla/pull/6707
    script: int64_dot.py
    tags: [xla, dot, x64]
    expect:
      - outcome: error
        regex: 'this rewriting is not implemented: \S+ = s64\[\] dot\('
    control: {args: [--multiply-and-sum]}
    workaround: Write jnp.sum(a * b) in place of jnp.dot(a, b).

  jax-21108-f64-nextafter:
    title: nextafter of float64 values fails inside the TPU compiler's emulation of 64-bit types
    issue: https://github.com/jax-ml/jax/pull/21108
    script: f64_nextafter.py
    tags: [xla, x64]
    expect:
      - when: {jax: "<=0.8"}
        outcome: error
        regex: 'this rewriting is not implemented: \S+ = s64\[4\]\S* bitcast-convert\('
      # Later than the report: the rewriting goes through, and its result is invalid.
      - outcome: error
        match: "Binary op and with different element types: s32[4] and u32[4]"
    control: {args: [--float32]}
    workaround: Call jnp.nextafter on float32 values, if steps of float32 size will do.

  jax-28315-large-svd:
    title: Compiling the SVD of a 4096 by 4096 matrix takes minutes
    issue: https://github.com/jax-ml/jax/issues/28315
    script: large_svd.py
    tags: [xla, hang]
    needs: [jax>=0.8.3, libtpu]  # 0.4.38 is slow too, but each cell costs its whole timeout
    timeout: 15s
    expect:
      - outcome: timeout

  jax-40581-mixed-dot-int-accumulator:
    title: An int8 by bfloat16 matmul that accumulates in int32 aborts the TPU compiler
    issue: https://github.com/jax-ml/jax/issues/40581
    script: mixed_dot_int_accumulator.py
    tags: [xla, dot, abort]
    hardware: [tpu-v5e, tpu-v5p, tpu-v6e]
    expect:
      - when: {jax: ">=0.10"}
        outcome: crash
        match: "Check failed: shift_amount >= 0"
    control: {args: [--cast-first]}
    workaround: Cast the bfloat16 operand to int8 before jax.lax.dot, if int8 can hold its values.

  jax-39056-tpu-scaled-matmul:
    title: jax.nn.scaled_matmul cannot be lowered for a TPU
    issue: https://github.com/jax-ml/jax/pull/39056
    script: tpu_scaled_matmul.py
    tags: [xla, dot]
    needs: [jax>=0.6.2]
    stage: lower
    expect:
      - raises: NotImplementedError
        match: MLIR translation rule for primitive 'scaled_matmul' not found for platform tpu
    control: {args: [--dequantize]}
    workaround: Multiply each operand by its repeated scales in float32, and use a plain matmul.

  # XLA on a CPU

  # The report says only that the process dies, on Windows.
  jax-33348-idle-inner-loop:
    title: A while loop over constants that holds an idle inner loop segfaults XLA
    issue: https://github.com/jax-ml/jax/issues/33348
    script: idle_inner_loop.py
    tags: [xla, segfault]
    needs: [jax>=0.4.38]
    hardware: [cpu]
    stage: run
    expect:
      - {when: {jax: "<0.8.3"}, outcome: crash, signal: SIGSEGV}
    control: {args: [--no-inner-loop]}
    workaround: Remove the inner loop, whose result is not used.

  # XLA on a real GPU

  # Reported on a CPU, in a pass that every back end shares.
  jax-40849-nested-dynamic-slice:
    title: Two nested dynamic slices are merged into one that reads the wrong elements
    issue: https://github.com/jax-ml/jax/issues/40849
    script: nested_dynamic_slice.py
    tags: [xla, wrong-result]
    needs: [jax>=0.11.2]
    hardware: [h100]
    stage: run
    expect:
      - outcome: wrong
        match: the slice is from the wrong place
    control: {args: [--barrier]}
    workaround: Pass the first slice through jax.lax.optimization_barrier before slicing it again.

  jax-49120-unclamped-update:
    title: dynamic_update_slice at a constant start that is out of range writes to the wrong place
    issue: https://github.com/openxla/xla/issues/49120
    script: unclamped_update.py
    tags: [xla, wrong-result]
    needs: [jax>=0.11.2]
    hardware: [h100]
    stage: run
    expect:
      - outcome: wrong
        match: the update is in the wrong place
    control: {args: [--clamp-first]}
    workaround: Clamp the start indices yourself, so that the update fits inside the array.

  # Reported on a CPU, in a pass that every back end shares.
  xla-48454-while-step-past-bound:
    title: A while loop whose one step passes its bound is removed
    issue: https://github.com/openxla/xla/pull/48454
    script: while_step_past_bound.py
    tags: [xla, wrong-result]
    needs: [jax>=0.11.2]
    hardware: [h100]
    stage: run
    expect:
      - {outcome: wrong, match: the loop's body never ran}
    control: {args: [--bound-as-argument]}
    workaround: Pass the bound as an argument so that the trip count is not computed at compile time.

  # Reported on a CPU, in a pass that every back end shares.
  xla-48715-crop-before-window:
    title: A window sums elements that a negative pad has cropped
    issue: https://github.com/openxla/xla/issues/48715
    script: crop_before_window.py
    tags: [xla, wrong-result]
    needs: [jax>=0.11.2]
    hardware: [h100]
    stage: run
    expect:
      - {outcome: wrong, match: a cropped element was summed}
    control: {args: [--barrier]}
    workaround: Put an optimization barrier between the crop and the window.

  xla-48024-update-inside-window:
    title: Two nested updates are merged into one that does not clamp its start
    issue: https://github.com/openxla/xla/pull/48024
    script: update_inside_window.py
    tags: [xla, wrong-result]
    needs: [jax>=0.11.2]
    hardware: [h100]
    stage: run
    expect:
      - {outcome: wrong, match: the marks are in the wrong place}
    control: {args: [--barrier]}
    workaround: Put an optimization barrier between the two updates.
