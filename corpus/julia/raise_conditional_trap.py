"""A loop that holds a guarded trap, as Julia's sind leaves behind, cannot be raised to StableHLO."""

import sys

from enzyme_ad.jax import enzyme_call

TRAP = """scf.if %bad {
        llvm.intr.trap
      }
      %y = math.sin %x : f64"""
NO_TRAP = """%y = scf.if %bad -> f64 {
        scf.yield %x : f64
      } else {
        %s = math.sin %x : f64
        scf.yield %s : f64
      }"""
module = """
module {
  func.func private @sine(%buf: memref<8xf64, 1>) {
    %inf = arith.constant 0x7FF0000000000000 : f64
    affine.parallel (%i) = (0) to (8) {
      %x = affine.load %buf[%i] : memref<8xf64, 1>
      %bad = arith.cmpf oeq, %x, %inf : f64
      BODY
      affine.store %y, %buf[%i] : memref<8xf64, 1>
    }
    return
  }
  func.func @main(%v: tensor<8xf64>) -> tensor<8xf64> {
    %r = "enzymexla.jit_call"(%v) <{fn = @sine, output_operand_aliases = [
      #stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 0, operand_tuple_indices = []>
    ]}> : (tensor<8xf64>) -> tensor<8xf64>
    return %r : tensor<8xf64>
  }
}
""".replace("BODY", NO_TRAP if "--no-trap" in sys.argv else TRAP)
_, raised = enzyme_call.run_pass_pipeline([], module, "raise-affine-to-stablehlo")
assert "affine.parallel" not in raised, "the loop was not raised"
