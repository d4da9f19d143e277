# yaml-language-server: $schema=../../schemas/index.json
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
      - when: {triton: "3.3", hardware: t4}  # another bug, triton-6698, which stops the control too
        outcome: error
        match: Unsupported conversion from f16 to f16
    control: {args: [--via-fp32], when: {triton: "!=3.3"}}
    workaround: Cast the weights to float32 before float16.

  # Dots

  triton-4389-batched-dot-unequal-batch:
    title: tl.dot on batches of unequal size kills the compiler instead of naming the mismatch
    issue: https://github.com/triton-lang/triton/issues/4389
    script: batched_dot_unequal_batch.py
    tags: [abort, unclear-error, dot]
    hardware: &both-vendors [a100, h100, b200, rtx5090, mi300x, rx9070xt]
    expect:
      # The report has a segfault. With these shapes an assertion catches the mismatch first.
      - when: {triton: "<3.2", hardware: rx9070xt}
        outcome: crash
        match: idx < size()
      - when: {triton: "<3.2"}
        outcome: crash
        match: repA[0] == repB[0]
      - when: {triton: "<3.6"}
        outcome: error
        match: "'tt.dot' op expected the first dimension of the first operand"
    correct: {outcome: error, raises: CompilationError, match: must have equal batch shapes}
    control: {args: [--broadcast]}
    workaround: Give both operands the same batch size with tl.broadcast_to before tl.dot.

  triton-5366-fp8-dot-fp16-result:
    title: tl.dot on fp8 operands with a float16 result fails on Ada
    issue: https://github.com/triton-lang/triton/issues/5366
    script: fp8_dot_fp16_result.py
    tags: [unclear-error, dot, fp8]
    hardware: [l4, h100]
    expect:
      - when: {triton: "<3.3", hardware: l4}
        outcome: error
        raises: IndexError
        match: map::at
      - when: {triton: "<3.5", hardware: l4}
        outcome: error
        match: Unsupported MMA instruction for the given mma type
    control: {args: [--via-fp32]}
    workaround: Leave out out_dtype, and cast the float32 result of tl.dot to float16.

  triton-5620-batched-dot-in-loop:
    title: A rank-3 tl.dot fails to compile inside a pipelined loop
    issue: https://github.com/triton-lang/triton/issues/5620
    script: batched_dot_in_loop.py
    tags: [unclear-error, dot, pipelining]
    hardware: [a100, h100, rtx4090]
    expect:
      # Matched to the report by its trigger, a batched dot that fails only in a loop, and not by its message.
      - when: {triton: "<3.3"}
        outcome: error
        match: offsets must have the same rank as input
    control: {args: [--one-stage]}
    workaround: Launch with num_stages=1.

  triton-6157-batched-dot-ieee:
    title: A rank-3 float32 tl.dot aborts the compiler once TF32 is turned off
    issue: https://github.com/triton-lang/triton/issues/6157
    script: batched_dot_ieee.py
    tags: [abort, dot]
    hardware: [a100, h100, rtx4090]
    expect:
      - when: {triton: "<3.3"}
        outcome: crash
        match: Assertion `idx < size()' failed
    control: {args: [--tf32]}
    workaround: Pass input_precision="tf32" to tl.dot, if the loss of precision is acceptable.

  triton-6698-fp16-dot-turing:
    title: A plain float16 tl.dot fails to compile for Turing
    issue: https://github.com/triton-lang/triton/issues/6698
    script: fp16_dot_turing.py
    tags: [unclear-error, dot]
    hardware: [t4, a100]
    expect:
      - when: {triton: "3.3", hardware: t4}
        outcome: error
        match: Unsupported conversion from f16 to f16
    control: {args: [--via-fp32]}
    workaround: Cast both operands to float32, and pass input_precision="ieee" to tl.dot.

  triton-9349-int8-dot-turing:
    title: tl.dot on int8 operands no longer compiles for Turing
    issue: https://github.com/triton-lang/triton/issues/9349
    script: int8_dot_turing.py
    tags: [unclear-error, dot, int8]
    hardware: [t4, a100]
    expect:
      - when: {triton: "3.3", hardware: t4}
        outcome: error
        match: "'tt.fp_to_fp' op operand #0 must be floating-point"
      - when: {triton: ">=3.4", hardware: t4}
        outcome: error
        match: "'arith.extf' op operand #0 must be floating-point-like"
    # On Turing, 3.3 fails on the float16 dot too: triton-6698.
    control: {args: [--via-fp16], when: {triton: "!=3.3"}}
    workaround: Cast both operands to float16 before tl.dot, on a Triton other than 3.3.

  triton-9558-dot-scaled-fp16-by-fp4:
    title: tl.dot_scaled on float16 and 4-bit operands trips an assertion on sm_120
    issue: https://github.com/triton-lang/triton/issues/9558
    script: dot_scaled_fp16_by_fp4.py
    tags: [assertion, dot, fp4]
    needs: [triton>=3.3]
    hardware: [rtx5090]
    expect:
      - when: {triton: ">=3.6,<3.8"}
        outcome: error
        match: repA[2] == repB[1]
    control: {args: [--no-unit-scale]}
    workaround: Pass None as the scale of the float16 operand, instead of a scale of one.

  triton-9728-warp-specialize-pointer-loads:
    title: warp_specialize=True on a matmul loop with pointer loads fails on Hopper
    issue: https://github.com/triton-lang/triton/issues/9728
    script: warp_specialize_pointer_loads.py
    tags: [assertion, dot, warp-specialization]
    needs: [triton>=3.4]
    hardware: [a100, h100, rtx5090]
    expect:
      - when: {triton: "<3.7", hardware: h100}
        outcome: error
        match: Assertion `false' failed in processProducerCommitOp
      - when: {hardware: h100}
        outcome: error
        match: unsupported load type for producer commit
      # The report is of Hopper alone.
      - when: {triton: "3.6", hardware: rtx5090}
        outcome: error
        match: (pass NVWSInsertAref)
      - when: {triton: "3.7", hardware: rtx5090}
        outcome: error
        match: verify(moduleOp).succeeded()
    control: {args: [--no-warp-specialize]}
    workaround: Pass warp_specialize=False to tl.range.

  triton-10918-dot-scaled-fp4-turing:
    title: An FP4 tl.dot_scaled takes many minutes to compile for Turing
    issue: https://github.com/triton-lang/triton/issues/10918
    script: dot_scaled_fp4_turing.py
    tags: [hang, dot, fp4]
    # 3.4 to 3.6 hang too, and are left out because each cell waits for the whole timeout.
    needs: [triton>=3.7]
    hardware: [t4]
    timeout: 15s  # the report gave up after 10 minutes; the control takes a second
    expect:
      - outcome: timeout  # closed without a fix, since Turing is no longer supported
    control: {args: [--small-tiles]}
    workaround: Use small tiles, such as M=16, N=16 and K=64.

  triton-11808-batched-dot-two-ctas:
    title: A rank-3 tl.dot with num_ctas=2 fails in the pass that splits work across CTAs
    issue: https://github.com/triton-lang/triton/issues/11808
    script: batched_dot_two_ctas.py
    tags: [abort, assertion, dot, clusters]
    hardware: [h100, b200, rtx5090]
    expect:
      # The report is of a later pass, AssignCGALayouts. These releases make the same rank mismatch in PlanCTA.
      - when: {triton: "<3.5"}
        match: Index < Length && "Invalid index!"
      - when: {triton: "<3.9"}
        outcome: error
        match: ConcreteT::verifyInvariants
    control: {args: [--one-cta]}
    workaround: Launch with num_ctas=1.

  # Reductions and scans

  triton-4315-loop-sum-single-column:
    title: Summing a one-column loop-carried tensor segfaults the compiler
    issue: https://github.com/triton-lang/triton/issues/4315
    script: loop_sum_single_column.py
    tags: [segfault, reduction]
    hardware: [a100, h100, rtx4090]
    expect:
      - when: {triton: "<3.2"}
        signal: SIGSEGV
        match: in make_ttgir
    control: {args: [--one-axis]}
    workaround: Carry the tensor through the loop with the shape (N,) instead of (N, 1).

  triton-7817-cumsum-of-column-broadcast:
    title: Broadcasting the cumsum of a one-column tensor trips an assertion
    issue: https://github.com/triton-lang/triton/issues/7817
    script: cumsum_of_column_broadcast.py
    tags: [assertion, scan]
    hardware: *both-vendors
    expect:
      - when: {triton: ">=3.3,<3.7", hardware: [nvidia, rx9070xt]}  # The MI300X is spared.
        outcome: error
        match: scanElementsPerThreads == srcValues.size()
    control: {args: [--scan-1d]}
    workaround: Take tl.cumsum of the 1-D tensor, and add the axis afterwards.

  triton-11164-mul-sum-fp16:
    title: A float16 broadcast, multiply and sum is rewritten into an ill-typed dot
    issue: https://github.com/triton-lang/triton/pull/11164
    script: mul_sum_fp16.py
    tags: [abort, assertion, reduction]
    hardware: *both-vendors
    expect:
      # Before 3.8 an assertion stops the splat that the report's verifier error is about.
      - when: {triton: "<3.8"}
        match: expected float attribute type to equal element type
      - outcome: error
        match: "'tt.splat' op requires the same element type for all operands and results"
    control: {args: [--via-dot]}
    workaround: Write the product as tl.dot(a, b).

  triton-11631-loop-reduce-unary-update:
    title: A unary operation between a row sum and a loop-carried variable trips an assertion
    issue: https://github.com/triton-lang/triton/issues/11631
    script: loop_reduce_unary_update.py
    tags: [abort, assertion, reduction]
    hardware: *both-vendors
    expect:
      - when: {triton: "<3.9"}
        match: oldUpdate->getNumOperands() == 2
    control: {args: [--abs-after-loop]}
    workaround: Apply the unary operation after the loop, if only the last value is needed.

  triton-11662-mul-reduce-two-results:
    title: A tl.reduce with two results is mistaken for a matrix product
    issue: https://github.com/triton-lang/triton/issues/11662
    script: mul_reduce_two_results.py
    tags: [abort, assertion, reduction]
    hardware: *both-vendors
    expect:
      - when: {triton: "<3.9"}
        match: ops have different number of results
    control: {args: [--two-reductions]}
    workaround: Reduce each tensor on its own, such as with tl.sum and tl.max, instead of in one tl.reduce.

  triton-11682-loop-reduce-used-twice:
    title: Using a loop-accumulated row sum twice trips an assertion
    issue: https://github.com/triton-lang/triton/pull/11682
    script: loop_reduce_used_twice.py
    tags: [abort, assertion, reduction]
    hardware: *both-vendors
    expect:
      - when: {triton: "<3.9"}
        match: loopResult.hasOneUse()
    control: {args: [--sum-after-loop]}
    workaround: Accumulate whole tiles in the loop, and call tl.sum once after it.

  triton-11829-cumsum-two-ctas:
    title: tl.cumsum with num_ctas=2 trips an assertion instead of compiling or being refused
    issue: https://github.com/triton-lang/triton/issues/11829
    script: cumsum_two_ctas.py
    tags: [abort, assertion, unclear-error, scan, clusters]
    hardware: [h100, b200, rtx5090]
    expect:
      - when: {triton: "<3.9"}
        match: scanElementsPerThreads == srcValues.size()
      - outcome: error  # a refusal, but one that does not point at num_ctas
        match: "TODO: unsupported scan layout"
    # The report accepts either. No release does one or the other yet.
    correct: [{outcome: pass}, {outcome: error, regex: "(?i)scan.*(num_ctas|multi-CTA)"}]
    control: {args: [--one-cta]}
    workaround: Launch with num_ctas=1.

  # Control flow

  triton-2576-return-inside-while:
    title: A return inside a while loop ends in an internal error instead of a refusal
    issue: https://github.com/triton-lang/triton/issues/2576
    script: return_inside_while.py
    tags: [unclear-error, control-flow]
    hardware: *both-vendors
    expect:
      - when: {triton: "<3.5"}
        outcome: error
        match: "'scf.while' op expects the 'after' region to terminate with 'scf.yield'"
      - when: {triton: "<3.7"}
        outcome: error
        match: "'scf.while' op expects region #1 to have 0 or 1 blocks"
      - outcome: error
        raises: CompilationError
        match: AssertionError()
    # Triton says this of a return under an `if` in a loop. No release says it here yet.
    correct: [{outcome: pass}, {outcome: error, match: Cannot have `return` statements inside}]
    control: {args: [--return-last]}
    workaround: Rewrite the function so that its only return comes last, outside any loop.

  triton-5446-tuple-item-assigned-in-if:
    title: Assigning to a tuple's item inside an if builds invalid IR
    issue: https://github.com/triton-lang/triton/issues/5446
    script: tuple_item_assigned_in_if.py
    tags: [abort, unclear-error, control-flow]
    needs: [triton>=3.3]
    hardware: *both-vendors
    expect:
      # The report shows the invalid IR. This assertion is where it leads.
      - when: {triton: "<3.5"}
        outcome: crash
        match: expected that op has no uses
    correct: {outcome: error, raises: CompilationError, match: __setitem__ is not supported}
    control: {args: [--new-tuple]}
    workaround: Build a new tuple, and choose the item with tl.where instead of an if.

  triton-11612-flatten-invariant-inner-loop:
    title: flatten=True fails when the inner loop does not depend on the outer one
    issue: https://github.com/triton-lang/triton/issues/11612
    script: flatten_invariant_inner_loop.py
    tags: [assertion, flatten]
    needs: [triton>=3.3]
    hardware: *both-vendors
    expect:
      - when: {triton: "<3.9", hardware: nvidia}
        outcome: error
        match: "!NodePtr->isKnownSentinel()"
    control: {args: [--no-flatten]}
    workaround: Pass flatten=False to tl.range.

  triton-11620-flatten-shared-result:
    title: flatten=True builds invalid IR when two loop-carried variables share a value
    issue: https://github.com/triton-lang/triton/issues/11620
    script: flatten_shared_result.py
    tags: [unclear-error, flatten]
    needs: [triton>=3.3]
    hardware: *both-vendors
    expect:
      # One verifier error, which MLIR reworded.
      - when: {triton: "<3.4", hardware: nvidia}
        outcome: error
        match: source has 2 operands, but target successor needs 1
      - when: {triton: ">=3.4,<3.7"}
        outcome: error
        match: source has 2 operands, but target successor needs 1
      - when: {triton: ">=3.7,<3.9"}
        outcome: error
        match: region branch point has 2 operands, but region successor needs 1 inputs
    control: {args: [--no-flatten]}
    workaround: Pass flatten=False to tl.range.

  # Memory and indexing

  triton-4826-histogram-odd-bins:
    title: tl.histogram accepts a bin count that is not a power of two
    issue: https://github.com/triton-lang/triton/issues/4826
    script: histogram_odd_bins.py
    tags: [unclear-error, histogram]
    hardware: [a100, h100, rtx4090]
    expect:
      # The report quotes no message. The verifier rejects the tensor that the front end let through.
      - when: {triton: "<3.2"}
        outcome: error
        match: Number of elements must be power-of-two
    correct: {outcome: error, raises: CompilationError, match: Shape element 0 must be a power of 2}
    control: {args: [--pad-bins]}
    workaround: Round the bin count of tl.histogram up to a power of two.

  triton-6958-gather-1d:
    title: tl.gather on a 1-D tensor trips a layout assertion
    issue: https://github.com/triton-lang/triton/issues/6958
    script: gather_1d.py
    tags: [assertion, gather]
    needs: [triton>=3.3]
    hardware: *both-vendors
    expect:
      - when: {triton: "3.3"}
        outcome: error
        match: GatherLoweringHelper(op).isWarpLocal()
    control: {args: [--via-load]}
    workaround: Read the elements from memory with tl.load(table_ptr + index) instead of tl.gather.

  triton-8100-atomic-cas-64bit:
    title: Using the result of a scalar 64-bit atomic_cas yields PTX that ptxas refuses
    issue: https://github.com/triton-lang/triton/issues/8100
    script: atomic_cas_64bit.py
    tags: [bad-code, atomics]
    hardware: *both-vendors
    expect:
      - when: {triton: "<3.6", hardware: nvidia}
        outcome: error
        match: Arguments mismatch for instruction 'st'
    control: {args: [--int32]}
    workaround: Use tl.atomic_cas on int32 instead of int64, if the values fit.

  triton-10003-cache-modifier-with-eviction:
    title: A cache modifier beside an eviction policy yields PTX that ptxas refuses
    issue: https://github.com/triton-lang/triton/pull/10003
    script: cache_modifier_with_eviction.py
    tags: [bad-code, unclear-error, loads]
    hardware: *both-vendors
    expect:
      - when: {hardware: nvidia}
        outcome: error  # the report quotes the same refusal for .cs, and lists .cg
        match: Modifier '.evict_first' cannot be combined with modifier '.cg'
    # A refusal should name the argument. No release does yet.
    correct: [{outcome: pass}, {outcome: error, regex: "cache_modifier.*eviction_policy"}]
    control: {args: [--no-eviction-policy]}
    workaround: Leave out eviction_policy when tl.load has cache_modifier=".cg".

  triton-10909-negative-contiguity-hint:
    title: A negative tl.max_contiguous hint trips an assertion instead of being refused
    issue: https://github.com/triton-lang/triton/issues/10909
    script: negative_contiguity_hint.py
    tags: [assertion, unclear-error, axis-analysis]
    hardware: *both-vendors
    expect:
      - when: {triton: ">=3.5"}
        outcome: error
        match: expected `join` to be monotonic
    # Older releases compile it. No release refuses it yet.
    correct: [{outcome: pass}, {outcome: error, raises: CompilationError, regex: "(?i)positive|power of"}]
    control: {args: [--positive-hint]}
    workaround: Give tl.max_contiguous a positive hint.

  # AMD's back end. Before 3.5 it needs ROCm's linker.

  triton-9815-chained-dots-four-stages:
    title: Two chained dots in a loop kill the pipeliner when it is given four stages
    issue: https://github.com/triton-lang/triton/issues/9815
    script: chained_dots_four_stages.py
    tags: [unclear-error, dot, pipelining]
    needs: [triton>=3.5]
    hardware: &three-amd [mi300x, mi355x, rx9070xt]
    expect:
      - when: {triton: "<3.7", hardware: [mi300x, mi355x]}
        <<: &destroyed {outcome: error, match: operation destroyed but still has uses}
      - when: {triton: "3.6", hardware: rx9070xt}
        <<: *destroyed
    control: {args: [--one-stage]}
    workaround: Launch with num_stages=1.

  triton-9859-small-or-large-pointer:
    title: Choosing between a buffer under 2 GiB and one over it trips an assertion
    issue: https://github.com/triton-lang/triton/issues/9859
    script: small_or_large_pointer.py
    tags: [assertion, buffer-operations]
    needs: [triton>=3.5]
    hardware: *three-amd
    expect:
      - when: {triton: ">=3.6,<3.8"}
        outcome: error
        match: expected both true and false operands to be the same size
    control: {args: [--both-small]}
    workaround: Keep both buffers under 2 GiB.

  triton-10381-where-between-pointers:
    title: tl.where between two base pointers trips an assertion
    issue: https://github.com/triton-lang/triton/issues/10381
    script: where_between_pointers.py
    tags: [assertion, buffer-operations]
    needs: [triton>=3.5]
    hardware: [mi300x, mi355x, rx7900xtx, rx9070xt]
    expect:
      # The report is of 3.7. On 3.6 another assertion of the same pass comes first.
      - when: {triton: "3.6"}
        outcome: error
        match: expected can narrow to be the same for both
      - when: {triton: "3.7"}
        outcome: error
        match: cast<Ty>() argument of incompatible type!
    control: {args: [--of-values]}
    workaround: Load from both pointers, and apply tl.where to the values.

  triton-10649-descriptor-loads-pipelined:
    title: Pipelining a dot of two loads from one tensor descriptor is a fatal error on gfx1250
    issue: https://github.com/triton-lang/triton/issues/10649
    script: descriptor_loads_pipelined.py
    tags: [unclear-error, dot, pipelining]
    needs: [triton>=3.7]  # 3.6 passes, but takes seconds over it
    hardware: [gfx1250]
    expect:
      - when: {triton: "3.7"}
        outcome: error
        match: Fatal pipeliner error
    control: {args: [--one-stage]}
    workaround: Launch with num_stages=1.

  # AMD's back end: atomics, dots, pointers and Gluon

  triton-9116-atomic-cas-float:
    title: tl.atomic_cas on a float builds an invalid cmpxchg
    issue: https://github.com/triton-lang/triton/pull/9116
    script: atomic_cas_float.py
    tags: [unclear-error, atomics]
    needs: [triton>=3.5]
    hardware: *three-amd
    expect:
      # The report quotes no message.
      - when: {triton: "<3.7"}
        outcome: error
        match: "'llvm.cmpxchg' op operand #1 must be signless integer or LLVM pointer type"
    control: {args: [--as-int32]}
    workaround: Cast the pointer to int32, and bitcast the values.

  triton-11019-atomic-xchg-intrinsic:
    title: tl.atomic_xchg on a buffer under 2 GiB calls an LLVM intrinsic that does not exist
    issue: https://github.com/triton-lang/triton/pull/11019
    script: atomic_xchg_int32.py
    tags: [unclear-error, atomics, buffer-operations]
    needs: [triton>=3.5]
    hardware: *three-amd
    expect:
      - when: {triton: ">=3.6,<3.9", hardware: [mi300x, mi355x]}
        <<: &no-exchange {outcome: error, match: 'could not find LLVM intrinsic: "llvm.amdgcn.raw.ptr.buffer.atomic.exch"'}
      - when: {triton: ">=3.7,<3.9", hardware: rx9070xt}
        <<: *no-exchange
    control: {env: {AMDGCN_USE_BUFFER_OPS: "0"}}
    workaround: Set AMDGCN_USE_BUFFER_OPS=0.

  triton-11904-atomic-xchg-float64:
    title: tl.atomic_xchg on float64 becomes a buffer swap that LLVM cannot select
    issue: https://github.com/triton-lang/triton/pull/11904
    script: atomic_xchg_float64.py
    tags: [abort, atomics, buffer-operations]
    needs: [triton>=3.5]
    hardware: *three-amd
    expect:
      # Another bug, triton-11019, comes first on these releases.
      - when: {triton: ">=3.6,<3.9", hardware: [mi300x, mi355x]}
        <<: *no-exchange
      - when: {triton: ">=3.7,<3.9", hardware: rx9070xt}
        <<: *no-exchange
      - when: {triton: ">=3.9"}
        outcome: crash
        match: f64,ch = AMDGPUISD::BUFFER_ATOMIC_SWAP
    control: {env: {AMDGCN_USE_BUFFER_OPS: "0"}}
    workaround: Set AMDGCN_USE_BUFFER_OPS=0.

  triton-9581-mixed-fp8-dot:
    title: A dot of e4m3 by e5m2 fails on RDNA4, which has an instruction for it
    issue: https://github.com/triton-lang/triton/pull/9581
    script: mixed_fp8_dot.py
    tags: [unclear-error, dot, fp8]
    needs: [triton>=3.5]
    hardware: [rx9070xt]
    expect:
      - when: {triton: "<3.7"}
        outcome: error
        match: Unsupported conversion from 'f8E4M3FN' to 'f8E5M2'
    control: {args: [--same-format]}
    workaround: Give both operands the same fp8 format.

  triton-10216-float64-dot-tf32:
    title: A float64 tl.dot that allows TF32 trips an assertion
    issue: https://github.com/triton-lang/triton/pull/10216
    script: float64_dot_tf32.py
    tags: [assertion, dot]
    needs: [triton>=3.5]
    hardware: [mi300x]
    expect:
      # The report names an assertion in the packing of operands, and does not quote it.
      - when: {triton: "<3.8"}
        outcome: error
        match: type.isF16() && "Unsupported data type"
    control: {args: [--ieee]}
    workaround: Pass input_precision="ieee" to tl.dot.

  triton-11727-tf32-dot-small-k:
    title: A TF32 tl.dot with K=4 makes the compiler read past the end of its operands
    issue: https://github.com/triton-lang/triton/pull/11727
    script: tf32_dot_small_k.py
    tags: [assertion, dot]
    needs: [triton>=3.5]
    hardware: [mi300x]
    expect:
      # The report names an access out of bounds, and quotes no message.
      - when: {triton: "<3.9"}
        outcome: error
        match: Assertion `idx < size()' failed
    control: {args: [--ieee]}
    workaround: Pass input_precision="ieee" to tl.dot.

  triton-9055-print-in-pipelined-loop:
    title: tl.device_print in a loop with a dot is a fatal error in the pipeliner
    issue: https://github.com/triton-lang/triton/pull/9055
    script: print_in_pipelined_loop.py
    tags: [unclear-error, pipelining]
    needs: [triton>=3.5]
    hardware: *three-amd
    expect:
      # The report gives the cause, an operation that cannot be predicated, and no message.
      - when: {triton: "<3.7"}
        outcome: error
        match: Fatal pipeliner error
    control: {args: [--one-stage]}
    workaround: Launch with num_stages=1.

  triton-9541-if-yields-two-bases:
    title: An if whose arms give pointers into different buffers trips an assertion
    issue: https://github.com/triton-lang/triton/pull/9541
    script: if_yields_two_bases.py
    tags: [assertion, buffer-operations, control-flow]
    needs: [triton>=3.5]
    hardware: *three-amd
    expect:
      # The report gives the cause, and no message.
      - when: {triton: "3.6"}
        outcome: error
        match: expected then fat ptr canNarrow and else fat ptr canNarrow
    control: {env: {AMDGCN_USE_BUFFER_OPS: "0"}}
    workaround: Set AMDGCN_USE_BUFFER_OPS=0.

  triton-10369-pointer-past-early-return:
    title: A pointer that is set in both arms of an if, one of which may return, trips an assertion
    issue: https://github.com/triton-lang/triton/pull/10369
    script: pointer_past_early_return.py
    tags: [assertion, buffer-operations, control-flow]
    needs: [triton>=3.5]
    hardware: *three-amd
    expect:
      - when: {triton: ">=3.6,<3.8"}
        outcome: error
        match: Index < Length && "Invalid index!"
    control: {args: [--merge-offsets]}
    workaround: Set only an offset in the arms of the if, and add it to the pointer afterwards.

  triton-11217-bf16-multiply-truncates:
    title: A bfloat16 product is truncated instead of rounded on RDNA
    issue: https://github.com/triton-lang/triton/issues/11217
    script: bf16_multiply_truncates.py
    tags: [wrong-result, bad-code]
    needs: [triton>=3.5]
    hardware: [rx9070xt]
    expect:
      # No value is computed here. The script looks for the instruction that the report blames.
      - when: {triton: ">=3.6,<3.9"}
        outcome: wrong
        match: the product is a truncating v_dot2_bf16_bf16
    control: {args: [--via-fp32]}
    workaround: Multiply in float32, and cast the product to bfloat16.

  triton-11313-nested-loop-range:
    title: A counter in nested loops is given too small a range, so a branch that can be taken is removed
    issue: https://github.com/triton-lang/triton/pull/11313
    script: nested_loop_range.py
    tags: [wrong-result, bad-code, control-flow]
    needs: [triton>=3.5]
    hardware: *three-amd
    expect:
      # No value is computed here. The script looks for the branch's one instruction.
      - when: {triton: "<3.9"}
        outcome: wrong
        match: the branch for a count of 12 to 16 is gone
    control: {args: [--runtime-bound]}
    workaround: Pass the outer loop's bound as an argument that is not a constexpr.

  triton-11077-descriptor-wide-rows:
    title: A descriptor load that drops an axis is refused on gfx1250 if its rows have over 1,024 bytes
    issue: https://github.com/triton-lang/triton/pull/11077
    script: descriptor_wide_rows_drop_axis.py
    tags: [unclear-error, descriptors]
    needs: [triton>=3.8]  # 3.7 fails in a later pass, with no message
    hardware: [gfx1250]
    expect:
      # The report names a verifier that is too strict about layouts, and does not quote it.
      - when: {triton: "<3.9"}
        outcome: error
        match: TDM uses a single shared layout so they must match
    control: {args: [--narrow]}
    workaround: Keep the last axis of the descriptor's block within 1,024 bytes.

  triton-10870-descriptor-nan-padding:
    title: A descriptor that pads with NaN is accepted for gfx1250, which can pad only with zeros
    issue: https://github.com/triton-lang/triton/pull/10870
    script: descriptor_nan_padding.py
    tags: [wrong-result, descriptors]
    needs: [triton>=3.7]
    hardware: [gfx1250]
    expect:
      - when: {triton: "<3.9"}
        outcome: pass
    correct: {outcome: error, match: Padding with non-zero in TDM is not supported}

  triton-10340-gluon-buffer-atomic-max:
    title: Gluon's buffer_atomic_max on float64 calls an LLVM intrinsic that does not exist
    issue: https://github.com/triton-lang/triton/pull/10340
    script: gluon_buffer_atomic_max.py
    tags: [unclear-error, atomics, buffer-operations, gluon]
    needs: [triton>=3.6]
    hardware: [mi300x, mi355x]
    expect:
      - when: {triton: "<3.8"}
        outcome: error
        match: 'could not find LLVM intrinsic: "llvm.amdgcn.raw.ptr.buffer.atomic.max"'
    control: {args: [--generic]}
    workaround: Use atomic_max on pointers instead of buffer_atomic_max.

  triton-10886-gluon-masked-load-to-shared:
    title: A load straight to shared memory, with a mask that may split a vector, fails with no hint of why
    issue: https://github.com/triton-lang/triton/pull/10886
    script: gluon_masked_load_to_shared.py
    tags: [unclear-error, loads, gluon]
    needs: [triton>=3.6]
    hardware: [mi355x]
    expect:
      - when: {triton: "<3.9"}
        outcome: error
        match: "LLVM Translation failed for operation: builtin.unrealized_conversion_cast"
    correct: {outcome: error, match: The mask is the limiting factor}
    control: {args: [--aligned-mask]}
    workaround: Make the mask's bound a known multiple of the vector's width.

  triton-11598-gluon-coalesced-layout:
    title: Gluon's CoalescedLayout is never resolved on AMD
    issue: https://github.com/triton-lang/triton/pull/11598
    script: gluon_coalesced_layout.py
    tags: [assertion, gluon]
    needs: [triton>=3.6]
    hardware: [mi300x, mi355x]
    expect:
      # The report has the assertion "unknown layout". Here the unresolved layout gets as far as the lowering to LLVM.
      - when: {triton: "<3.9"}
        outcome: error
        match: cast<Ty>() argument of incompatible type!
    control: {args: [--blocked]}
    workaround: Spell out a BlockedLayout.

  triton-9618-pingpong-fma-dot:
    title: The ping-pong scheduler trips an assertion on a dot that is too small for the matrix cores
    issue: https://github.com/triton-lang/triton/pull/9618
    script: pingpong_fma_dot.py
    tags: [assertion, dot, pipelining]
    needs: [triton>=3.5]
    hardware: [mi300x]
    expect:
      # The report names this pass, and quotes no message.
      - when: {triton: "<3.7"}
        outcome: error
        match: failed (pass TritonAMDGPUBlockPingpong)
    control: {args: [--one-stage]}
    workaround: Launch with num_stages=1.

  triton-8991-constant-offsets-added-twice:
    title: An unrolled loop that advances a one-element tensor of pointers by constants trips an assertion
    issue: https://github.com/triton-lang/triton/pull/8991
    script: constant_offsets_added_twice.py
    tags: [assertion, buffer-operations]
    needs: [triton>=3.5]
    hardware: *three-amd
    expect:
      # The report gives the cause, a null sum of offsets, and no message.
      - when: {triton: "3.6"}
        outcome: error
        match: dyn_cast on a non-existent value
    control: {env: {AMDGCN_USE_BUFFER_OPS: "0"}}
    workaround: Set AMDGCN_USE_BUFFER_OPS=0.

  rocm-triton-958-int8-dot-via-float:
    title: An int8 tl.dot with K=2 keeps its int32 sum in float32
    issue: https://github.com/ROCm/triton/issues/958
    script: int8_dot_via_float.py
    tags: [wrong-result, bad-code, dot, int8]
    needs: [triton>=3.5]
    hardware: *three-amd
    expect:
      # No value is computed here. The script looks for the conversion that the report blames.
      - when: {triton: "<3.8", hardware: [mi300x, mi355x]}
        <<: &through-float {outcome: wrong, match: the int32 sum passes through float32}
      - when: {triton: "<3.7", hardware: rx9070xt}
        <<: *through-float
    control: {args: [--four-deep]}
    workaround: Use a K that is a multiple of 4.

  triton-11223-volatile-load-dropped:
    title: volatile=True is ignored on AMD, so loads that poll a flag may be merged
    issue: https://github.com/triton-lang/triton/pull/11223
    script: volatile_load_dropped.py
    tags: [bad-code, loads]
    needs: [triton>=3.5]
    hardware: *three-amd
    expect:
      # The report has a kernel that hangs. The script looks for the cause, in the LLVM IR.
      - when: {triton: "<3.9"}
        outcome: wrong
        match: the volatile loads are gone

  triton-9777-cache-modifier-dropped:
    title: A cache modifier on a buffer load is dropped for RDNA3
    issue: https://github.com/triton-lang/triton/pull/9777
    script: cache_modifier_dropped.py
    tags: [bad-code, loads, buffer-operations]
    needs: [triton>=3.5]
    hardware: [rx7900xtx]
    expect:
      - when: {triton: ">=3.6,<3.8"}
        outcome: wrong
        match: the load has no cache bits
    control: {env: {AMDGCN_USE_BUFFER_OPS: "0"}}
    workaround: Set AMDGCN_USE_BUFFER_OPS=0.

  triton-10928-gluon-load-to-shared-order:
    title: A load straight to shared memory is refused if the two layouts order their axes differently
    issue: https://github.com/triton-lang/triton/pull/10928
    script: gluon_load_to_shared_other_order.py
    tags: [unclear-error, loads, gluon]
    needs: [triton>=3.6]
    hardware: [mi300x, mi355x]
    expect:
      # The report says that the lowering rejects such layouts, and quotes no message.
      - when: {triton: "<3.8"}
        outcome: error
        match: failed to legalize operation 'ttg.async_copy_global_to_local'
    control: {args: [--via-registers]}
    workaround: Load the tile into registers, and store it to shared memory from there.

  # Casts to and from fp8

  triton-11897-float64-to-fp8:
    title: No back end can cast float64 to fp8, though the front end accepts it
    issue: https://github.com/triton-lang/triton/pull/11897
    script: float64_to_fp8.py
    tags: [abort, unclear-error, fp8]
    needs: [triton>=3.3]  # 3.2 refuses this fp8 type for the MI355X, in the control too.
    hardware: [rtx4090, h100, b200, rtx5090, mi300x, mi355x]
    expect:
      - when: {hardware: nvidia}
        match: Unsupported rounding mode for conversion
      - when: {hardware: amd}
        outcome: error
        match: Unsupported conversion from 'f64' to 'f8E4M3FN'
    control: {args: [--via-fp32]}
    workaround: Cast to float32 first.

  triton-5491-fp8-to-bf16-ada:
    title: Casting fp8 to bfloat16 for Ada yields an instruction that only Hopper has
    issue: https://github.com/triton-lang/triton/issues/5491
    script: fp8_to_bf16_ada.py
    tags: [bad-code, fp8]
    hardware: [rtx4090]
    expect:
      - when: {triton: "<3.3"}
        outcome: error
        match: Feature 'cvt with .bf16.f16' requires .target sm_90 or higher
    control: {args: [--via-fp32]}
    workaround: Cast to float32 first.

  # Blackwell and consumer cards

  triton-7811-two-ctas-before-hopper:
    title: num_ctas=2 on a chip with no clusters kills the compiler instead of being refused
    issue: https://github.com/triton-lang/triton/issues/7811
    script: two_ctas_before_hopper.py
    tags: [abort, unclear-error, clusters]
    hardware: [a100, rtx3090, rtx4090]
    expect:
      # On these releases the read of the cluster's id gets as far as ptxas.
      - when: {triton: "<3.3"}
        outcome: error
        match: Feature '%clusterid' requires .target sm_90 or higher
      - when: {triton: "<3.5"}
        outcome: crash
        match: "Cannot select: intrinsic %llvm.nvvm.read.ptx.sreg.clusterid.x"
    correct: {outcome: error, raises: ValueError, match: num_ctas > 1 requires NVIDIA SM90+}
    control: {args: [--one-cta]}
    workaround: Launch with num_ctas=1.

  triton-7188-fp8-dot-as-fp16:
    title: An fp8 tl.dot uses float16 instructions on sm_120
    issue: https://github.com/triton-lang/triton/issues/7188
    script: fp8_dot_as_fp16.py
    tags: [bad-code, dot, fp8]
    needs: [triton>=3.3]
    hardware: [rtx5090]
    expect:
      - when: {triton: "<3.5"}
        outcome: wrong
        match: no fp8 mma instruction

  triton-7549-nvfp4-one-scale:
    title: An NVFP4 tl.dot_scaled with scales on one side only trips an assertion
    issue: https://github.com/triton-lang/triton/issues/7549
    script: nvfp4_one_scale.py
    tags: [assertion, dot, fp4]
    needs: [triton>=3.3]
    hardware: [rtx4090, h100, b200, rtx5090]
    expect:
      - when: {triton: "<3.8"}
        outcome: error
        match: type.getElementType().isIntOrIndex()
    control: {args: [--mxfp4]}
    workaround: Use MXFP4, with a uint8 scale for every 32 elements.

  triton-10318-dot-scaled-packed-along-m:
    title: tl.dot_scaled with lhs_k_pack=False fails to compile
    issue: https://github.com/triton-lang/triton/pull/10318
    script: dot_scaled_packed_along_m.py
    tags: [assertion, unclear-error, dot, fp4]
    needs: [triton>=3.4]
    hardware: [a100, rtx4090, h100, b200, rtx5090]
    expect:
      # The report says that the operation survives until code is generated, and quotes no message.
      - when: {triton: "<3.6"}
        outcome: error
        match: failed to legalize operation 'tt.dot_scaled'
      - when: {triton: "<3.8"}
        outcome: error
        match: can not unpack null values
    control: {args: [--pack-along-k]}
    workaround: Pack the 4-bit operand along K.

  triton-11245-nvfp4-packed-along-m:
    title: An NVFP4 tl.dot_scaled with lhs_k_pack=False trips an assertion on sm_100
    issue: https://github.com/triton-lang/triton/pull/11245
    script: nvfp4_packed_along_m.py
    tags: [assertion, dot, fp4]
    needs: [triton>=3.4]
    hardware: [b200]
    expect:
      - when: {triton: "<3.9"}
        outcome: error
        match: MMAv5 with kind=mxf4nvf4 does not support transpose
    control: {args: [--pack-along-k]}
    workaround: Pack the 4-bit operand along K.

  triton-11348-nvfp4-single-scale:
    title: tl.dot_scaled refuses an NVFP4 scale tensor that has one element
    issue: https://github.com/triton-lang/triton/pull/11348
    script: nvfp4_single_scale.py
    tags: [unclear-error, dot, fp4]
    needs: [triton>=3.8]  # earlier releases have triton-7549
    hardware: [rtx4090, h100, b200, rtx5090]
    expect:
      # The report says that such a scale is taken to be absent, and quotes no message.
      - outcome: error
        match: lhs_scale must be a tensor of shape [..., 1, 0]
    control: {args: [--sixteen-rows]}
    workaround: Pad the operand to 16 rows, so that it has several scales.

  triton-11613-dot-scaled-packed-along-n:
    title: tl.dot_scaled forgets rhs_k_pack=False when only its right operand has scales
    issue: https://github.com/triton-lang/triton/pull/11613
    script: dot_scaled_rhs_packed_along_n.py
    tags: [unclear-error, dot, fp4]
    needs: [triton>=3.4]
    hardware: [a100, rtx4090, h100, b200, rtx5090]
    expect:
      # The report's message is that of 3.8. Earlier releases fail on the wrong shape in the same pass.
      - when: {triton: "<3.8"}
        outcome: error
        match: "'ttg.convert_layout' op requires the same shape for all operands and results"
      - when: {triton: "3.8"}
        outcome: error
        match: scale factor must be 16 or 32. Got 64
    control: {args: [--pack-along-k]}
    workaround: Pack the 4-bit operand along K.

  triton-11733-batched-dot-scaled:
    title: A rank-3 tl.dot_scaled trips an assertion on sm_120
    issue: https://github.com/triton-lang/triton/issues/11733
    script: batched_dot_scaled.py
    tags: [assertion, dot, fp8]
    needs: [triton>=3.7]
    hardware: [rtx5090]
    expect:
      - when: {triton: "<3.9"}
        outcome: error
        match: ctaLayout.getNumOutDims() == rank
    control: {args: [--one-matrix]}
    workaround: Call tl.dot_scaled on one matrix at a time.

  triton-11776-dot-scaled-fp4-small-k:
    title: An FP4 tl.dot_scaled with K=32 trips an assertion on sm_120
    issue: https://github.com/triton-lang/triton/pull/11776
    script: dot_scaled_fp4_small_k.py
    tags: [assertion, dot, fp4]
    needs: [triton>=3.3]
    hardware: [rtx5090]
    expect:
      - when: {triton: ">=3.6"}
        outcome: error
        match: Index < Length && "Invalid index!"
    control: {args: [--wider-k]}
    workaround: Use a K of at least 64.

  triton-8335-descriptor-gather:
    title: A descriptor's gather yields PTX that ptxas refuses for sm_120
    issue: https://github.com/triton-lang/triton/issues/8335
    script: descriptor_gather.py
    tags: [bad-code, descriptors, gather]
    needs: [triton>=3.4]
    hardware: [rtx5090]
    expect:
      # The report is of sm_121.
      - when: {triton: "<3.6"}
        outcome: error
        match: Feature '.tile::gather4 with destination state space as .shared::cluster' not supported
    control: {args: [--via-load]}
    workaround: Read the rows with tl.load.

  triton-11344-descriptor-scatter:
    title: A descriptor's scatter yields an instruction that sm_120 lacks
    issue: https://github.com/triton-lang/triton/issues/11344
    script: descriptor_scatter.py
    tags: [bad-code, unclear-error, descriptors]
    needs: [triton>=3.4]
    hardware: [rtx5090]
    expect:
      - outcome: error
        match: Feature '.tile::scatter4' not supported on .target 'sm_120a'
    # A refusal should come before ptxas. No release has one yet.
    correct: [{outcome: pass}, {outcome: error, regex: "(?i)scatter is not supported"}]
    control: {args: [--via-store]}
    workaround: Write the rows with tl.store.

  triton-7940-warp-specialize-few-warps:
    title: warp_specialize=True with two warps trips an assertion instead of compiling or being refused
    issue: https://github.com/triton-lang/triton/pull/7940
    script: warp_specialize_few_warps.py
    tags: [assertion, unclear-error, warp-specialization]
    needs: [triton>=3.4]
    hardware: [b200, rtx5090]
    expect:
      # The report names this pass, AllocateWarpGroups, and quotes no message.
      - when: {triton: "<3.5"}
        outcome: error
        match: Assertion `!empty()' failed
    correct: [{outcome: pass}, {outcome: error, match: num_warps to be a multiple of 4}]
    control: {args: [--four-warps]}
    workaround: Launch with num_warps=4.

  triton-8072-warp-specialize-outer-loop:
    title: warp_specialize=True on the outer loop of a persistent attention kernel fails on Blackwell
    issue: https://github.com/triton-lang/triton/issues/8072
    script: warp_specialize_outer_loop.py
    tags: [unclear-error, dot, warp-specialization]
    needs: [triton>=3.4]
    hardware: [b200, rtx5090]
    expect:
      # Matched to the report by its trigger and by the pass that fails on 3.5. On 3.6 an earlier pass gives up.
      - when: {triton: "3.5"}
        outcome: error
        match: PassManager::run failed (pass TritonGPUPartitionLoops)
      - when: {triton: "3.6"}
        outcome: error
        match: "UNREACHABLE executed at PartitionScheduling.cpp: no partition"
    control: {args: [--no-warp-specialize]}
    workaround: Pass warp_specialize=False to tl.range.

  triton-10284-warp-specialize-masked-loads:
    title: warp_specialize=True on a matmul loop with masked loads fails on sm_120
    issue: https://github.com/triton-lang/triton/issues/10284
    script: warp_specialize_masked_loads.py
    tags: [assertion, dot, warp-specialization]
    needs: [triton>=3.4]
    hardware: [rtx5090]
    expect:
      # The report's assertion is that of 3.7. On 3.6 this kernel stops an earlier pass, with no message.
      - when: {triton: "3.6"}
        outcome: error
        match: PassManager::run failed (pass NVWSInsertAref)
      - when: {triton: "3.7"}
        outcome: error
        match: does not have expected attribute ttg.partition
    control: {args: [--no-warp-specialize]}
    workaround: Pass warp_specialize=False to tl.range.

  triton-10726-mxfp4-packed-along-m:
    title: An MXFP4 tl.dot_scaled with lhs_k_pack=False trips an assertion on sm_120
    issue: https://github.com/triton-lang/triton/pull/10726
    script: mxfp4_packed_along_m.py
    tags: [assertion, dot, fp4]
    needs: [triton>=3.6]
    hardware: [rtx5090]
    expect:
      # The report quotes no message. triton-9558 trips this assertion too, for another reason.
      - when: {triton: "<3.9"}
        outcome: error
        match: repA[2] == repB[1]
    control: {args: [--pack-along-k]}
    workaround: Pack the 4-bit operand along K.

  triton-7837-dot-onto-earlier-dot:
    title: Dots that accumulate onto another dot's result in a loop fail on sm_100
    issue: https://github.com/triton-lang/triton/issues/7837
    script: dot_onto_earlier_dot.py
    tags: [unclear-error, dot, tensor-memory]
    needs: [triton>=3.3]
    hardware: [b200]
    expect:
      - when: {triton: "3.4"}
        outcome: error
        match: Failed to hoist tmem_store
    control: {args: [--two-warps]}
    workaround: Launch with num_warps=2, which does without tensor memory.

  triton-9231-noinline-dot:
    title: A tl.dot in a function that is not inlined trips an assertion on sm_100
    issue: https://github.com/triton-lang/triton/issues/9231
    script: noinline_dot.py
    tags: [assertion, dot, tensor-memory]
    needs: [triton>=3.3]
    hardware: [b200]
    expect:
      - outcome: error
        match: isKernel(kernel)
    control: {args: [--inline]}
    workaround: Let the function that holds the tl.dot be inlined.

  triton-10229-descriptor-made-in-loop:
    title: Making a tensor descriptor in a loop with a dot is a fatal error in the pipeliner
    issue: https://github.com/triton-lang/triton/issues/10229
    script: descriptor_made_in_loop.py
    tags: [unclear-error, descriptors, pipelining]
    needs: [triton>=3.4]
    hardware: [h100, b200, rtx5090]
    expect:
      - when: {triton: "<3.9"}
        outcome: error
        match: "'ttng.tensormap_create' op pipeliner doesn't know how to predicate this op"
    control: {args: [--one-stage]}
    workaround: Launch with num_stages=1.

  # Other chips

  triton-8260-warp-specialize-reshaped-load:
    title: warp_specialize=True fails on Hopper when a descriptor's block is reshaped for a dot
    issue: https://github.com/triton-lang/triton/issues/8260
    script: warp_specialize_reshaped_load.py
    tags: [unclear-error, dot, warp-specialization, descriptors]
    needs: [triton>=3.4]
    hardware: [h100]
    expect:
      - when: {triton: "<3.7"}
        outcome: error
        match: "UNREACHABLE executed at WSDataPartition.cpp: Unexpected op"
      # The same pass now gets past the reshape, and builds an invalid copy.
      - outcome: error
        match: descriptor block and tensor must have the same number of elements
    control: {args: [--no-warp-specialize]}
    workaround: Pass warp_specialize=False to tl.range.

  triton-8615-constexpr-in-static-range:
    title: A constexpr cannot be declared inside tl.static_range
    issue: https://github.com/triton-lang/triton/issues/8615
    script: constexpr_in_static_range.py
    tags: [unclear-error, control-flow]
    hardware: *both-vendors
    expect:
      - outcome: error
        match: offset is already defined. constexpr cannot be reassigned
    control: {args: [--no-annotation]}
    workaround: Write the expression where it is used, instead of naming it.

  triton-10165-divide-by-constant-zero:
    title: Dividing a constant tensor by zeros kills the compiler with SIGFPE
    issue: https://github.com/triton-lang/triton/issues/10165
    script: divide_by_constant_zero.py
    tags: [abort, unclear-error, axis-analysis]
    hardware: *both-vendors
    expect:
      - when: {triton: "<3.3"}
        outcome: crash
        match: SIGFPE in make_ttgir
      # These releases catch the signal, and name only the pass.
      - when: {triton: "<3.9"}
        outcome: error
        match: PassManager::run failed (pass TritonGPUCoalesce)

  # `explore` found these, by varying the cases above. Only the first has a report that we could find.

  triton-11898-fp8-arithmetic:
    title: Multiplying two fp8 values passes the front end, and fails in the lowering to LLVM
    issue: https://github.com/triton-lang/triton/issues/11898
    script: fp8_arithmetic.py
    tags: [found-here, unclear-error, fp8]
    needs: [triton>=3.3]
    hardware: [h100, b200, rtx5090, mi300x, mi355x]
    expect:
      - outcome: error
        match: "'llvm.fmul' op operand #0 must be floating point LLVM type"
    # The report accepts either. No release does one or the other yet.
    correct: [{outcome: pass}, {outcome: error, raises: CompilationError}]
    control: {args: [--widen]}
    workaround: Cast fp8 values to float16 before any arithmetic.

  triton-short-bf16-dot:
    title: A bf16 tl.dot with K=4 gives an MI250X's matrix instruction operands of the wrong width
    script: short_bf16_dot.py
    tags: [found-here, assertion, dot]
    needs: [triton>=3.5]
    hardware: [mi250x, mi300x]
    expect:
      - when: {triton: "<3.7", hardware: mi250x}
        match: Calling a function with a bad signature!
      - when: {hardware: mi250x}
        outcome: error
        match: "'rocdl.mfma.f32.32x32x4bf16.1k' op operand #0 must be fixed-length vector"
    control: {args: [--longer]}
    workaround: Use a K of 8.

  triton-dot-into-float64:
    title: An fp16 tl.dot with a float64 accumulator is no longer refused, and fails in the lowering to LLVM
    script: dot_into_float64.py
    tags: [found-here, unclear-error, dot]
    needs: [triton>=3.6]
    hardware: [h100, mi355x]
    expect:
      - when: {triton: ">=3.8", hardware: h100}
        outcome: error
        match: unsupported MMA instruction for the given operand/result types
      - when: {triton: ">=3.8", hardware: mi355x}
        outcome: error
        match: "'rocdl.mfma.f32.32x32x16.f16' op"
    correct: [{outcome: pass}, {outcome: error, raises: CompilationError}]
    control: {args: [--add-afterwards]}
    workaround: Add the dot's result to the float64 total afterwards.

  triton-short-fp4-dot:
    title: An FP4 by bf16 tl.dot_scaled with K=16 fails on AMD's chips
    script: short_fp4_dot.py
    tags: [found-here, assertion, dot, fp4]
    needs: [triton>=3.8]
    hardware: [mi300x, mi355x]
    expect:
      - when: {triton: ">=3.9", hardware: mi355x}
        outcome: error
        match: "'amdg.scaled_upcast_fp4' op requires a multiple of 8 unique values per thread"
      - outcome: error
        match: inputVals.size() % 4 == 0
    control: {args: [--longer]}
    workaround: Use a K of 64.

  # A sweep of flash-linear-attention found this.
  triton-10804-three-way-pointer-choice:
    title: Choosing among three pointers with tl.where yields invalid IR on AMD
    issue: https://github.com/triton-lang/triton/pull/10804
    script: three_way_pointer_choice.py
    tags: [found-here, unclear-error, buffer-operations]
    needs: [triton>=3.8]  # On 3.6 and 3.7, triton-10381 comes first.
    hardware: *three-amd
    expect:
      - when: {triton: "<3.9"}
        outcome: error
        match: "'tt.addptr' op failed to verify that result type matches ptr type"
    control: {args: [--load-first]}
    workaround: Load from each pointer, and choose among the values.

  # These need the chip. They have been run with Triton 3.6 only.

  triton-7749-negative-range-division:
    title: Dividing consecutive negative integers by a constant gives wrong quotients
    issue: https://github.com/triton-lang/triton/issues/7749
    script: negative_range_division.py
    tags: [wrong-result, axis-analysis]
    <<: &on-h100 {stage: run, hardware: [h100], needs: [triton==3.6, torch]}
    expect:
      - outcome: wrong
        match: "wrong quotients: 96 of 1024"
    control: {args: [--via-load]}
    workaround: Read the dividends from memory with tl.load instead of computing them from tl.arange.

  triton-9831-mul-sum-becomes-tf32:
    title: A float32 broadcast, multiply and sum silently becomes a TF32 dot
    issue: https://github.com/triton-lang/triton/pull/9831
    script: mul_sum_becomes_tf32.py
    tags: [wrong-result, reduction, dot]
    <<: *on-h100
    expect:
      - outcome: wrong
        match: "precision lost: 131072.0"
    control: {args: [--ieee-dot]}
    workaround: Write the product as tl.dot(a, b, input_precision="ieee").

  triton-10270-negate-zero:
    title: Negating +0.0 gives +0.0
    issue: https://github.com/triton-lang/triton/pull/10270
    script: negate_zero.py
    tags: [wrong-result, signed-zero]
    <<: *on-h100
    expect:
      - outcome: wrong
        match: the sign of zero was lost
    control: {args: [--multiply]}
    workaround: Write x * -1.0 in place of -x.

  triton-10574-mul-sum-wrong-axis:
    title: A broadcast, multiply and sum over the first axis is mistaken for a matrix product
    issue: https://github.com/triton-lang/triton/pull/10574
    script: mul_sum_wrong_axis.py
    tags: [wrong-result, reduction, dot]
    <<: *on-h100
    expect:
      - outcome: wrong
        match: summed over the wrong axis
    control: {args: [--sum-first]}
    workaround: Sum before multiplying, as in tl.sum(a, axis=0)[:, None] * b.

  triton-10601-uniform-float-overflow:
    title: With debug=True, tl.uint_to_uniform_float trips Triton's own overflow check
    issue: https://github.com/triton-lang/triton/pull/10601
    script: uniform_float_overflow.py
    tags: [assertion, random]
    <<: *on-h100
    expect:
      - outcome: error
        match: int32 overflow detected for operation sub
    control: {args: [--no-debug]}
    workaround: Launch with debug=False.

  triton-11305-product-of-row-sums:
    title: A loop that multiplies its accumulator by row sums returns zero
    issue: https://github.com/triton-lang/triton/pull/11305
    script: product_of_row_sums.py
    tags: [wrong-result, reduction]
    <<: *on-h100
    expect:
      - outcome: wrong
        match: "wrong product: 0.0"
    control: {args: [--unroll]}
    workaround: Unroll the loop fully, with tl.range's loop_unroll_factor set to the number of steps.

  triton-11426-negative-zero-constant:
    title: The constant -0.0 is compiled as +0.0
    issue: https://github.com/triton-lang/triton/pull/11426
    script: negative_zero_constant.py
    tags: [wrong-result, signed-zero]
    <<: *on-h100
    expect:
      - outcome: wrong
        match: the constant lost its sign
    control: {args: [--from-bits]}
    workaround: Make the uint32 constant 0x80000000, and convert it with .to(tl.float32, bitcast=True).

  triton-11519-flatten-foreign-assume:
    title: With flatten=True, a tl.assume in another branch makes an empty loop run
    issue: https://github.com/triton-lang/triton/issues/11519
    script: flatten_foreign_assume.py
    tags: [wrong-result, flatten]
    <<: *on-h100
    expect:
      - outcome: wrong
        match: an empty loop ran 3 times
    control: {args: [--no-flatten]}
    workaround: Pass flatten=False to tl.range.

  triton-11544-remainder-alignment:
    title: A remainder is taken to be even, so a load is vectorised at a misaligned address
    issue: https://github.com/triton-lang/triton/issues/11544
    script: remainder_alignment.py
    tags: [illegal-access, axis-analysis]
    <<: *on-h100
    expect:
      - outcome: error
        match: misaligned address
    control: {args: [--via-load]}
    workaround: Compute the remainders outside the kernel, and read them with tl.load.

  triton-11601-flatten-hoists-bound-load:
    title: With flatten=True, an inner loop's bound is loaded even when the outer loop is empty
    issue: https://github.com/triton-lang/triton/issues/11601
    script: flatten_hoists_bound_load.py
    tags: [illegal-access, flatten]
    <<: *on-h100
    expect:
      - outcome: error
        match: an illegal memory access was encountered
    control: {args: [--no-flatten]}
    workaround: Pass flatten=False to tl.range.

  triton-11656-flatten-reversed-bounds:
    title: With flatten=True, an inner loop that ends before it starts runs anyway
    issue: https://github.com/triton-lang/triton/issues/11656
    script: flatten_reversed_bounds.py
    tags: [wrong-result, flatten]
    <<: *on-h100
    expect:
      - outcome: wrong
        match: an empty loop ran 3 times
    control: {args: [--no-flatten]}
    workaround: Pass flatten=False to tl.range.

  triton-11836-accumulator-read-in-loop:
    title: A running row sum reads as zero inside its loop
    issue: https://github.com/triton-lang/triton/issues/11836
    script: accumulator_read_in_loop.py
    tags: [wrong-result, reduction]
    <<: *on-h100
    expect:
      - outcome: wrong
        match: "wrong running sums: [0.0, 0.0, 0.0]"
    control: {args: [--unroll]}
    workaround: Unroll the loop fully, with tl.range's loop_unroll_factor set to the number of steps.

  triton-6691-sum-beside-pipelined-dot:
    title: A tile that is summed and also feeds a pipelined dot gives a wrong matrix product
    issue: https://github.com/triton-lang/triton/issues/6691
    script: sum_beside_pipelined_dot.py
    tags: [wrong-result, dot, pipelining]
    <<: *on-h100
    expect:
      - outcome: wrong
        match: wrong matrix product
        flaky: true  # one launch of one program can pass, though this script failed 20 times in 20
    control: {args: [--one-stage]}
    workaround: Launch with num_stages=1.

  triton-11406-softmax-along-rows:
    title: tl.softmax over the last axis of a square tile uses the wrong rows' sums
    issue: https://github.com/triton-lang/triton/issues/11406
    script: softmax_along_rows.py
    tags: [wrong-result]
    <<: *on-h100
    expect:
      - {outcome: wrong, match: normalized along the wrong axis}
    control: {args: [--keep-dims]}
    workaround: Pass keep_dims=True to tl.softmax.

  triton-10887-filtered-comprehension:
    title: The if clause of a list comprehension is ignored
    issue: https://github.com/triton-lang/triton/issues/10887
    script: filtered_comprehension.py
    tags: [wrong-result]
    <<: *on-h100
    expect:
      - {outcome: wrong, match: the filter was ignored}
    control: {args: [--conditional-value]}
    workaround: Keep every item and make the unwanted ones neutral with a conditional expression.

  triton-11023-comprehension-shadows-name:
    title: The variable of a list comprehension overwrites an outer one
    issue: https://github.com/triton-lang/triton/pull/11023
    script: comprehension_shadows_name.py
    tags: [wrong-result]
    <<: *on-h100
    expect:
      - {outcome: wrong, match: the comprehension's variable leaked}
    control: {args: [--other-name]}
    workaround: Give the comprehension's variable a name that the kernel does not use otherwise.

  triton-11548-masked-load-varying-other:
    title: A masked load from one address gives neighbouring lanes one fallback value
    issue: https://github.com/triton-lang/triton/pull/11548
    script: masked_load_varying_other.py
    tags: [wrong-result]
    <<: *on-h100
    expect:
      - {outcome: wrong, match: neighbours share one fallback value}
    control: {args: [--where]}
    workaround: Load with a constant fallback and choose the real one with tl.where.

  triton-11624-smallest-dot-scale:
    title: tl.dot_scaled takes the smallest scale for zero
    issue: https://github.com/triton-lang/triton/pull/11624
    script: smallest_dot_scale.py
    tags: [wrong-result]
    <<: *on-h100
    expect:
      - {outcome: wrong, match: wrong scaled product}
    control: {args: [--rebalance]}
    workaround: Keep scale bytes at 1 or more and halve the elements to match.
