"""What the runner knows of JAX and Pallas."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

from pytest_gpuregress.frameworks import Aim, Framework
from pytest_gpuregress.frameworks.jax.variations import VARIATIONS

if TYPE_CHECKING:
    from pytest_gpuregress.vendors import Placement


_PLATFORMS = {"google": "tpu,cpu", "nvidia": "cuda,cpu"}
_GPU_PLUGIN = "jax-cuda12-pjrt"


class Jax(Framework):
    dependencies = ("jaxlib",)
    settings = "(XLA|JAX|TF)_"
    imitates_several_chips = True
    source_suffixes: ClassVar[Mapping[str, str]] = {".mlir": r"(?s)func\.func .*@main\b.*stablehlo\."}
    swept_vendors = ("nvidia", "google")
    variations = VARIATIONS

    installed_as: ClassVar[Mapping[str, Sequence[str]]] = {
        "jax": ("jax{pin}", "absl-py"),
        _GPU_PLUGIN: (_GPU_PLUGIN + "{pin}", "jax-cuda12-plugin{pin}", "nvidia-cuda-nvcc-cu12"),
    }
    usual_imports = (
        "import jax",
        "import jax.numpy as jnp",
        "from jax import lax",
        "from jax.experimental import pallas as pl",
        "from jax.experimental.pallas import tpu as pltpu",
        "from jax.experimental.pallas import mosaic_gpu as plgpu",
    )

    internal_error = "INTERNAL|RET_CHECK|MLIRError"
    vague_error = "Failed to compile Triton kernel"
    bare_wrapper = "JaxStackTraceBeforeTransformation"
    preamble = ".*Please file a bug.*Error details: ?"
    no_device = "Unable to initialize backend"
    device_is_full = "(?i:Out of memory while trying)"
    reads_compiled_code = r"\.as_text\("

    def variables(self, placement: Placement, inherited: Mapping[str, str]) -> dict[str, str]:
        variables = {
            "XLA_PYTHON_CLIENT_PREALLOCATE": inherited.get("XLA_PYTHON_CLIENT_PREALLOCATE", "false"),
            # With the filter on, JAX's own assertions look like the script's.
            "JAX_TRACEBACK_FILTERING": "off",
            # The cache is opened on import, which a fork server does before the cell has a folder.
            "JAX_ENABLE_COMPILATION_CACHE": "false",
            # A platform that is named makes JAX fail where it would otherwise fall back to the CPU.
            "JAX_PLATFORMS": _PLATFORMS.get(placement.devices[0].vendor, "") if placement.devices else "cpu",
        }
        if not placement.devices:  # Early CUDA plugins would refuse to load, for want of libraries that only run code.
            variables["JAX_SKIP_CUDA_CONSTRAINTS_CHECK"] = "1"
        if placement.virtual_chips > 1:
            count = f"--xla_force_host_platform_device_count={placement.virtual_chips}"
            variables["XLA_FLAGS"] = f"{inherited.get('XLA_FLAGS', '')} {count}".strip()
        return variables

    def aims(self, source: str, prose: str) -> list[Aim]:
        # Lowering comes first, since a bug that shows there needs no more than JAX.
        cpu = [Aim("run", ["cpu"])]
        tpu = [Aim("lower", ["tpu-v6e"]), Aim("compile", ["tpu-v6e"])]
        gpu = [Aim("lower", ["h100"]), Aim("compile", ["h100"], [_GPU_PLUGIN])]
        is_pallas = "pallas" in source and not re.search(r"interpret ?= ?(True|pl)|force_tpu_interpret", source)
        if "device info: cpu" in prose and not is_pallas:  # JAX's own listing outweighs that of nvidia-smi after it.
            return cpu
        for text in (source, prose):
            named = tpu * bool(re.search(r"(?i)tpu(\b|_|v\d)", text))
            named += gpu * bool(re.search("(?i)gpu|triton|cuda|nvidia|[ABH][12]00|RTX", text))
            if named:
                return named if is_pallas else cpu + named if "pallas" in source else named + cpu
        return tpu + gpu if is_pallas else cpu + gpu


FRAMEWORK = Jax()
