# yaml-language-server: $schema=../../schemas/index.json
format: 1
defaults:
  needs: [torch]
  hardware: [h100]
  stage: compile
  tags: [torch]
cases:
  torch-151018-int-to-fp8:
    title: torch.compile cannot cast an integer to float8
    issue: https://github.com/pytorch/pytorch/issues/151018
    script: int_to_fp8.py
    expect:
      - {when: {torch: "<2.13"}, raises: InductorError, match: cannot cast int32}
    control: {args: [--via-float]}
    workaround: Make the tensor float32 first, as multiplying it by a float does, then cast it to float8.

  torch-180221-split-scan:
    title: torch.compile fails on a long cumsum of a sum that broadcasts
    issue: https://github.com/pytorch/pytorch/issues/180221
    script: split_scan.py
    hardware: [h100, mi300x]
    expect:
      - when: {torch: ">=2.9,<2.14", hardware: h100}
        raises: InductorError
        match: list indices must be integers or slices, not NoneType
    control: {args: [--one-block]}
    workaround: No workaround is known for a long cumsum; 128 rows compile where 200 do not.

  torch-193263-scalar-cumsum:
    title: torch.compile fails on the cumsum of a constant with no dimensions
    issue: https://github.com/pytorch/pytorch/issues/193263
    script: scalar_cumsum.py
    expect:
      - {raises: InductorError, match: tuple index out of range}
    control: {args: [--one-element]}
    workaround: Give the constant the shape (1,) instead of ().

  # From here on, a range ends at the last release of the matrix that fails. The releases in between were not tried.
  torch-160495-scalar-complex-add:
    title: torch.compile cannot add a complex tensor with no dimensions
    issue: https://github.com/pytorch/pytorch/issues/160495
    script: scalar_complex_add.py
    expect:
      - {when: {torch: "<=2.8"}, raises: BackendCompilerFailed, match: cannot be 0 to view ComplexFloat as Float}
    control: {args: [--one-element]}
    workaround: Give the complex tensor the shape (1,) instead of ().

  torch-163420-fill-with-item:
    title: torch.compile fails to fill a diagonal with a float from item()
    issue: https://github.com/pytorch/pytorch/issues/163420
    script: fill_with_item.py
    # The report's kernel uses the same undefined zuf0; its last line of error could not be compared.
    expect:
      - {when: {torch: "<=2.8"}, raises: InductorError, match: zuf0 is not defined}
    control: {args: [--keep-tensor]}
    workaround: Keep the value in a tensor, and write it with diagonal_scatter.

  torch-174176-explicit-lift:
    title: torch.compile fails an internal assertion on a call of aten.lift
    issue: https://github.com/pytorch/pytorch/issues/174176
    script: explicit_lift.py
    expect:
      - {when: {torch: "<=2.11"}, raises: BackendCompilerFailed, match: isFunctionalTensor(self) INTERNAL ASSERT FAILED}
    control: {args: [--no-lift]}
    workaround: Leave out the call of lift, which returns its argument.

  torch-182343-searchsorted-slice:
    title: torch.compile fails on searchsorted in a slice of a computed tensor
    issue: https://github.com/pytorch/pytorch/issues/182343
    script: searchsorted_slice.py
    # The report also has a wrong result for a slice of an input, which this case does not cover.
    expect:
      - {when: {torch: "<=2.11"}, raises: InductorError, match: "NotImplementedError: SliceView"}
    control: {args: [--slice-first]}
    workaround: Take the slice before the last operation that computes the boundaries; a clone does not help.

  torch-183988-randperm-index:
    title: torch.compile fails to shuffle a tensor by indexing it with randperm
    issue: https://github.com/pytorch/pytorch/issues/183988
    script: randperm_index.py
    # The text was compared with that of pytorch issue 158457, an earlier report of the same bug.
    expect:
      - {when: {torch: "<=2.11"}, raises: BackendCompilerFailed, match: Not all inputs to pattern found}
    control: {args: [--no-patterns]}
    workaround: Set the Inductor option pattern_matcher to False.

  torch-184089-scalar-flip:
    title: torch.compile fails to flip a tensor with no dimensions
    issue: https://github.com/pytorch/pytorch/issues/184089
    script: scalar_flip.py
    expect:
      - {when: {torch: "<=2.11"}, raises: InductorError, match: list index out of range}
    control: {args: [--one-element]}
    workaround: Give the tensor the shape (1,) instead of (), or skip the flip.

  torch-185222-tma-bool:
    title: torch.compile makes a tensor descriptor for a bool tensor, which Triton refuses
    issue: https://github.com/pytorch/pytorch/issues/185222
    script: tma_bool.py
    needs: [torch>=2.11] # 2.8 has no option for tensor descriptors
    # In the report too Triton fails on the cumsum's kernel, but its message could not be compared.
    expect:
      - {when: {torch: "<=2.11"}, raises: InductorError, match: but got 32 * 0 = 0 bytes}
    control: {args: [--no-tma]}
    workaround: Leave the Inductor option triton.use_tensor_descriptor off.

  torch-185575-area-resize:
    title: torch.compile fails on area interpolation with dynamic shapes
    issue: https://github.com/pytorch/pytorch/issues/185575
    script: area_resize.py
    expect:
      - {when: {torch: "<=2.11"}, raises: InductorError, match: cannot determine truth value of Relational}
    control: {args: [--static]}
    workaround: Compile with dynamic=False.

  torch-186057-far-slice-scatter:
    title: torch.compile picks 32-bit indices for a kernel whose address has a larger constant
    issue: https://github.com/pytorch/pytorch/issues/186057
    script: far_slice_scatter.py
    # The report meets this slice_scatter in a backward graph, with far larger tensors and so another constant.
    expect:
      - {when: {torch: "<=2.11"}, raises: InductorError, match: is out of range for type int32}
    control: {args: [--contiguous]}
    workaround: Make the scattered slice contiguous before it enters the compiled function.

  torch-188224-empty-cummin:
    title: torch.compile fails an assertion on the cummin of an empty tensor along an axis that it lacks
    issue: https://github.com/pytorch/pytorch/issues/188224
    script: empty_cummin.py
    # The report's tensor is on the CPU. Eager torch accepts the axis; the assertion has a message in 2.14.
    expect:
      - {raises: InductorError, match: _validate_dim}
    control: {args: [--valid-axis]}
    workaround: Name an axis that the tensor has.

  torch-188718-strided-complex-view:
    title: torch.compile fails on view_as_complex of a permuted tensor
    issue: https://github.com/pytorch/pytorch/issues/188718
    script: strided_complex_view.py
    expect:
      - {when: {torch: "<=2.11"}, raises: InductorError, match: "KeyError: 'complex64'"}
    control: {args: [--contiguous]}
    workaround: Make the tensor contiguous before it enters the compiled function.

  torch-190363-tma-strided-sum:
    title: torch.compile makes too narrow a tensor descriptor for a long sum of strided values
    issue: https://github.com/pytorch/pytorch/issues/190363
    script: tma_strided_sum.py
    needs: [torch>=2.11] # 2.8 has no option for tensor descriptors
    expect:
      - {when: {torch: ">=2.14"}, raises: InductorError, match: but got 1 * 4 = 4 bytes}
    control: {args: [--no-tma]}
    workaround: Leave the Inductor option triton.use_tensor_descriptor off.

  torch-190418-scalar-softmax:
    title: torch.compile fails on the log_softmax of a product with no dimensions
    issue: https://github.com/pytorch/pytorch/issues/190418
    script: scalar_softmax.py
    # 2.14 raises the IndexError bare, and the earlier releases wrap it in BackendCompilerFailed.
    expect:
      - {match: "IndexError: list index out of range", regex: in _other_is_broadcasted_in_dim}
    control: {args: [--one-element]}
    workaround: Give the factors the shape (1,) instead of ().

  torch-190421-infinity-to-int:
    title: torch.compile fails to cast a constant infinity to an integer
    issue: https://github.com/pytorch/pytorch/issues/190421
    script: infinity_to_int.py
    expect:
      - {when: {torch: "<=2.11"}, raises: InductorError, match: cannot convert float infinity to integer}
    control: {args: [--as-input]}
    workaround: Pass the constant tensor in as an argument, so that it is not folded.

  torch-191330-complex-constant:
    title: torch.compile fails on a complex constant that is made in the compiled function
    issue: https://github.com/pytorch/pytorch/issues/191330
    script: complex_constant.py
    # The error is that of 188718, but the copy has another source, and that bug's fix leaves this one.
    expect:
      - {raises: InductorError, match: "KeyError: 'complex64'"}
    control: {args: [--hoisted]}
    workaround: Make the constant outside the compiled function.

  torch-197002-bf16-floor-divide:
    title: torch.compile fails on the floor division of a bfloat16 arange
    issue: https://github.com/pytorch/pytorch/issues/197002
    script: bf16_floor_divide.py
    expect:
      - {when: {torch: ">=2.14"}, raises: InductorError, match: "KeyError: (triton.language.bfloat16)"}
    control: {args: [--via-float]}
    workaround: Divide in float32, then cast the result to bfloat16.

  # These need the chip. They have been run with torch 2.11 only.
  torch-198094-scatter-then-clear:
    title: Clearing the input of slice_scatter also erases its result
    issue: https://github.com/pytorch/pytorch/issues/198094
    script: scatter_then_clear.py
    <<: &on-h100 {stage: run, needs: [torch==2.11], tags: [torch, wrong-result]}
    expect:
      - {outcome: wrong, match: clearing the input erased the result}
    control: {args: [--clear-outside]}
    workaround: Clear the input after the compiled function has returned.

  torch-175966-scaled-arange:
    title: An int64 arange times a large constant wraps around at 32 bits
    issue: https://github.com/pytorch/pytorch/issues/175966
    script: scaled_arange.py
    <<: *on-h100
    expect:
      - {outcome: wrong, match: the product wrapped around}
    control: {args: [--range-as-input]}
    workaround: Make the range outside the compiled function and pass it in.

  torch-193751-argmax-of-row-sums:
    title: argmax over the row sums of a channels-last tensor gives a position in memory
    issue: https://github.com/pytorch/pytorch/issues/193751
    script: argmax_of_row_sums.py
    <<: *on-h100
    expect:
      - {outcome: wrong, match: argmax points at row}
    control: {args: [--contiguous]}
    workaround: Make the tensor contiguous before passing it in.

  torch-198119-ceil-mode-pool-gradient:
    title: The gradient of an average pool with ceil_mode is wrong at the edge
    issue: https://github.com/pytorch/pytorch/issues/198119
    script: ceil_mode_pool_gradient.py
    <<: *on-h100
    expect:
      - {outcome: wrong, match: wrong gradient at the edge}
    control: {args: [--exclude-padding]}
    workaround: Pass count_include_pad=False, which means the same when there is no padding.

  torch-182012-diagonal-scatter-gradient:
    title: The gradient of a summed diagonal_scatter is zero everywhere
    issue: https://github.com/pytorch/pytorch/issues/182012
    script: diagonal_scatter_gradient.py
    <<: *on-h100
    expect:
      - {outcome: wrong, match: wrong gradient off the diagonal}
    control: {args: [--with-mask]}
    workaround: Replace the diagonal with torch.where and an identity mask.

  torch-195320-attention-with-permuted-keys:
    title: Attention with permuted keys is fused as if they were only transposed
    issue: https://github.com/pytorch/pytorch/issues/195320
    script: attention_with_permuted_keys.py
    <<: *on-h100
    expect:
      - {outcome: wrong, match: attention is off by}
    control: {args: [--two-steps]}
    workaround: Swap heads and tokens first, then transpose the last two axes in a step of its own.

  torch-197829-shift-rows-in-place:
    title: Shifting rows in place through a clone reads rows that were overwritten
    issue: https://github.com/pytorch/pytorch/issues/197829
    script: shift_rows_in_place.py
    <<: *on-h100
    expect:
      - {outcome: wrong, match: some rows moved more than once}
    control: {args: [--clone-outside]}
    workaround: Clone the source rows outside the compiled function and pass them in.

  torch-198033-foreach-add-mirror:
    title: An in-place foreach add of a tensor's own mirror image reads updated rows
    issue: https://github.com/pytorch/pytorch/issues/198033
    script: foreach_add_mirror.py
    <<: *on-h100
    expect:
      - {outcome: wrong, match: some rows were added after their update}
    control: {args: [--plain-add]}
    workaround: Use Tensor.add_ instead of the foreach form.

  torch-198270-index-put-then-mirror:
    title: After index_put_, an in-place add of the tensor's mirror image reads updated rows
    issue: https://github.com/pytorch/pytorch/issues/198270
    script: index_put_then_mirror.py
    <<: *on-h100
    expect:
      - {outcome: wrong, match: some rows were read after their update}
    control: {args: [--graph-break]}
    workaround: Put a graph break between the two updates.

  torch-198280-transpose-in-place:
    title: Copying a transposed clone back into its tensor reads what was overwritten
    issue: https://github.com/pytorch/pytorch/issues/198280
    script: transpose_in_place.py
    <<: *on-h100
    expect:
      - {outcome: wrong, match: some elements were not transposed}
    control: {args: [--keep-loop-order]}
    workaround: Turn off Inductor's loop_ordering_after_fusion option.

  torch-194976-changing-clamp-limit:
    title: A float argument that is both a factor and a limit keeps an earlier call's value
    issue: https://github.com/pytorch/pytorch/issues/194976
    script: changing_clamp_limit.py
    <<: *on-h100
    expect:
      - {outcome: wrong, match: a stale limit was used}
    control: {args: [--specialize]}
    workaround: Set torch._dynamo.config.specialize_float to True.

  torch-196577-decomposed-addmm-factors:
    title: The pass that decomposes a tall addmm drops alpha and beta
    issue: https://github.com/pytorch/pytorch/issues/196577
    script: decomposed_addmm_factors.py
    <<: *on-h100
    expect:
      - {outcome: wrong, match: alpha and beta were ignored}
    control: {args: [--scale-by-hand]}
    workaround: Multiply the operands by alpha and beta yourself.

  torch-186281-times-integer-zero:
    title: A float tensor times the integer 0 loses its NaNs
    issue: https://github.com/pytorch/pytorch/pull/186281
    script: times_integer_zero.py
    <<: *on-h100
    expect:
      - {outcome: wrong, match: the NaNs were folded away}
    control: {args: [--zero-as-tensor]}
    workaround: Pass the zero in as a tensor.
