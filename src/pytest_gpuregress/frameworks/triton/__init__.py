"""What the runner knows of Triton."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from pytest_gpuregress.frameworks import Aim, Framework
from pytest_gpuregress.frameworks.triton.variations import VARIATIONS


class Triton(Framework):
    distributions = r"pytorch-(triton)(?:-rocm)?|(triton)-(?:nightly|rocm)"
    settings = "(TRITON|MLIR|LLVM|NVPTX|PTXAS|DISABLE)_"
    cache_variables = ("TRITON_CACHE_DIR",)
    late_imports = ("torch",)
    swept_vendors = ("nvidia", "amd")
    no_line_info = "TRITON_DISABLE_LINE_INFO"
    variations = VARIATIONS
    source_suffixes: ClassVar[Mapping[str, str]] = {
        ".ttir": r"(?s)\A(?!.*#(ttg|triton_gpu)\.).*\btt\.func\b",
        ".ttgir": r"\btt\.func\b",
    }

    installed_as: ClassVar[Mapping[str, Sequence[str]]] = {"triton": ("triton{pin}", "numpy", "setuptools")}
    usual_imports = (
        "import triton",
        "import triton.language as tl",
        "from triton.experimental import gluon",
        "from triton.experimental.gluon import language as gl",
        "from triton.experimental.gluon import language as ttgl",
    )

    vague_error = (
        "PassManager::run failed|error encountered during parsing|failed to translate|Failed to parse pipeline"
    )
    back_end = "make_(ttir|ttgir|llir|ptx|amdgcn|hsaco)"
    bad_ir = "error encountered during parsing"
    front_end_error = "CompilationError"
    dropped_errors = ("OutOfResources", "CompileTimeAssertionFailure", "PTXASError")
    preamble = r"at \d+:\d+:$"
    bad_call = "was specified but unrecognised|Did you forget to add @triton.jit"
    no_device = "0 active drivers"
    no_c_compiler = r"Failed to find C(\+\+)? compiler.*"
    reads_compiled_code = r"\.asm\b|\.n_regs|\.n_spills"
    quotations = (("^", r"\bat \d+:\d+:\s?(?P<source>(?:.*\n){1,12}?[ |\t~]*\^[ ~^]*$)"),)

    def aims(self, source: str, prose: str) -> list[Aim]:
        on_gpus = Aim("compile", ["a100", "h100"])
        return [Aim("run", ["cpu"]), on_gpus] if "TRITON_INTERPRET" in source and "cuda" not in source else [on_gpus]


FRAMEWORK = Triton()
